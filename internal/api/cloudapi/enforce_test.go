package cloudapi_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

func enforceIAM(o *emulator.Options) { o.EnforceIAM = true }

func TestDeadLettersComeBackUntilBothGrantsAreGiven(t *testing.T) {
	s := start(t, enforceIAM)
	s.ok("PUT "+shop+"/topics/orders", "")
	s.ok("PUT "+shop+"/topics/dead", "")
	s.ok("PUT "+shop+"/subscriptions/keeper", `{"topic":"projects/shop/topics/dead"}`)
	s.ok("PUT "+shop+"/subscriptions/worker", `{"topic":"projects/shop/topics/orders","deadLetterPolicy":{"deadLetterTopic":"projects/shop/topics/dead"}}`)
	s.publish("orders", "one")
	const pull = `{"maxMessages":1,"returnImmediately":true}`
	fail := func() {
		t.Helper()
		s.ok("POST "+shop+"/subscriptions/worker:pull", pull, "b25l")
		s.Advance(20 * time.Minute)
	}
	for range 7 {
		fail()
	}
	s.grant(shop+"/topics/dead", "pubsub.publisher")
	fail()
	s.ok("GET /v1/domains/d/projects/shop/subscriptions/worker", "", "lacks roles/pubsub.subscriber on projects/shop/subscriptions/worker")
	s.grant(shop, "pubsub.subscriber")
	fail()
	s.ok("POST "+shop+"/subscriptions/keeper:pull", pull, "b25l")
}

func TestAnExportWaitsForItsGrants(t *testing.T) {
	s := start(t, enforceIAM)
	s.ok("PUT "+shop+"/topics/orders", "")
	s.ok("POST /storage/v1/b?project=shop", `{"name":"archive"}`)
	s.ok("PUT "+shop+"/subscriptions/files", `{"topic":"projects/shop/topics/orders","cloudStorageConfig":{"bucket":"archive"}}`)
	s.publish("orders", "one")
	expect := func(state string, files int) {
		t.Helper()
		s.Advance(time.Hour)
		s.ok("GET "+shop+"/subscriptions/files", "", `"state":"`+state+`"}`)
		if entries, err := os.ReadDir(filepath.Join(s.DataDir(), "buckets", "archive")); err != nil || len(entries) != files {
			t.Fatalf("the bucket holds %v, %v; want %d files", entries, err, files)
		}
	}
	expect("PERMISSION_DENIED", 0)
	s.ok("PUT /storage/v1/b/archive/iam", agentHas("storage.objectCreator"))
	expect("PERMISSION_DENIED", 0)
	s.ok("PUT /storage/v1/b/archive/iam", agentHas("storage.objectCreator", "storage.legacyBucketReader"))
	expect("ACTIVE", 1)
	s.ok("PUT /storage/v1/b/archive/iam", "{}")
	s.publish("orders", "two")
	expect("PERMISSION_DENIED", 1)
}

func TestAPublishNeedsTheGrantOnItsKey(t *testing.T) {
	s := start(t, enforceIAM)
	s.ok("PUT "+shop+"/topics/orders", `{"kmsKeyName":"projects/vault/locations/eu/keyRings/ring/cryptoKeys/key"}`)
	s.want(400, "POST "+shop+"/topics/orders:publish", `{"messages":[{"data":"b25l"}]}`, "FAILED_PRECONDITION", "lacks roles/cloudkms.cryptoKeyEncrypterDecrypter")
	s.grant("/v1/projects/vault", "cloudkms.cryptoKeyEncrypterDecrypter")
	s.publish("orders", "one")
}

func TestAProductionEndpointGetsNoPushes(t *testing.T) {
	s := start(t)
	pushed := make(chan struct{}, 2)
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { pushed <- struct{}{} }))
	defer receiver.Close()
	s.ok("PUT "+shop+"/topics/orders", "")
	for name, endpoint := range map[string]string{"local": receiver.URL, "remote": "https://orders.invalid/"} {
		body := `{"topic":"projects/shop/topics/orders","pushConfig":{"pushEndpoint":"` + endpoint + `"}}`
		if status, reply := s.send("PUT", shop+"/subscriptions/"+name, body, http.Header{"User-Agent": {"Terraform/1 " + wire.SandboxAgent}}); status != 200 {
			t.Fatal(reply)
		}
	}
	s.Advance(time.Second)
	s.ok("GET /v1/domains/d/projects/shop/subscriptions/remote", "", "nothing is sent")
	s.publish("orders", "one")
	<-pushed
	s.Advance(time.Hour)
	s.ok("POST "+shop+"/subscriptions/remote:modifyPushConfig", `{"pushConfig":{"pushEndpoint":"`+receiver.URL+`"}}`)
	<-pushed
}
