package cloudapi_test

import (
	"encoding/json"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
)

const notifications = "/storage/v1/b/inbox/notificationConfigs"

func notificationWith(fields string) string {
	return `{"topic":"//pubsub.googleapis.com/projects/shop/topics/orders",` + fields + `}`
}

// notify has the bucket "inbox", which it creates if need be, publish to "orders".
func (s setup) notify(fields string) string {
	s.t.Helper()
	s.send("POST", "/storage/v1/b?project=shop", `{"name":"inbox"}`, nil)
	return s.ok("POST "+notifications, notificationWith(fields))
}

// put uploads to "inbox", and returns the generation.
func (s setup) put(name, content string) string {
	s.t.Helper()
	var file struct{ Generation string }
	s.decode(s.ok("POST /upload/storage/v1/b/inbox/o?name="+url.QueryEscape(name), content), &file)
	return file.Generation
}

func TestEachChangeOfAFileIsPublished(t *testing.T) {
	s := start(t)
	s.withWorker()
	s.holds(s.notify(`"payload_format":"JSON_API_V1","custom_attributes":{"team":"sales"}`), `"id":"1"`, `"kind":"storage#notification"`)
	s.ok("POST /emulator/clock/advance", `{"by":"3650d","project":"shop"}`)
	s.ok("PUT "+shop+"/subscriptions/worker", `{"topic":"projects/shop/topics/orders"}`) // The first has expired.
	first := s.put("in/a b.txt", "one")
	created := s.drain(1)[0]
	var file struct{ Name, Size, Updated, MediaLink string }
	s.must(json.Unmarshal(created.Data, &file))
	s.equal([]string{file.Name, file.Size, s.ok("GET "+strings.TrimPrefix(file.MediaLink, s.URL()), "")}, []string{"in/a b.txt", "3", "one"})
	s.equal([]string{file.Updated[:4], created.Attributes["eventTime"][:4]}, []string{created.PublishTime[:4], created.PublishTime[:4]})
	delete(created.Attributes, "eventTime")
	s.equal(created.Attributes, map[string]string{
		"notificationConfig": "projects/_/buckets/inbox/notificationConfigs/1", "eventType": "OBJECT_FINALIZE", "payloadFormat": "JSON_API_V1",
		"bucketId": "inbox", "objectId": "in/a b.txt", "objectGeneration": first, "team": "sales",
	})
	s.ok("GET /emulator/messages/"+created.MessageID+"/trace", "", `"publisher":"buckets/inbox"`)

	const object = "/storage/v1/b/inbox/o/in%2Fa%20b.txt"
	second := s.put("in/a b.txt", "two")
	s.ok("PATCH "+object, `{"metadata":{"seen":"yes"}}`)
	s.want(412, "DELETE "+object+"?ifGenerationMatch="+first, "")
	s.want(204, "DELETE "+object, "")
	s.ok("PATCH /storage/v1/b/inbox", `{"versioning":{"enabled":true}}`)
	third := s.put("in/a b.txt", "three")
	s.want(204, "DELETE "+object, "")
	s.equal(slice.Map(s.drain(6), func(m pulled) [4]string {
		return [4]string{m.Attributes["eventType"], m.Attributes["objectGeneration"], m.Attributes["overwrittenByGeneration"], m.Attributes["overwroteGeneration"]}
	}), [][4]string{
		{"OBJECT_DELETE", first, second}, {"OBJECT_FINALIZE", second, "", first}, {"OBJECT_METADATA_UPDATE", second},
		{"OBJECT_DELETE", second}, {"OBJECT_FINALIZE", third}, {"OBJECT_ARCHIVE", third},
	})
}

func TestANotificationChoosesItsFilesAndEvents(t *testing.T) {
	s := start(t)
	s.withWorker()
	s.notify(`"payload_format":"NONE","object_name_prefix":"in/","event_types":["OBJECT_DELETE"]`)
	for _, name := range []string{"in/a", "out/a", "in/a", "out/a"} {
		s.put(name, "x")
	}
	s.equal(len(s.drain(1)[0].Data), 0)
	s.ok("GET "+notifications, "", `"object_name_prefix":"in/"`)
	s.want(204, "DELETE "+notifications+"/1", "")
	s.want(404, "GET "+notifications+"/1", "")
	s.put("in/a", "x")
	s.drain(0)

	for fields, want := range map[string]string{
		`"payload_format":"XML"`: "payload_format is", `"event_types":["OBJECT_MOVE"]`: "event_types is",
		`"custom_attributes":{"google":"x"}`: "custom_attributes has the key", `"event_types":"all"`: "cannot be read",
	} {
		s.want(400, "POST "+notifications, notificationWith(fields), want)
	}
	s.want(404, "POST "+notifications, `{"topic":"//pubsub.googleapis.com/projects/shop/topics/none"}`, "topics/none does not exist")
	for range 10 {
		s.notify(`"event_types":["OBJECT_FINALIZE"]`)
	}
	s.want(400, "POST "+notifications, notificationWith(`"object_name_prefix":"in/"`), "10 notifications of OBJECT_FINALIZE")
	s.ok("DELETE "+nativeShop+"/buckets/inbox?force=true", "")
	s.ok("PUT "+nativeShop+"/buckets/inbox", "")
	s.ok("GET "+notifications, "", `"items":[]`)
}

func TestABucketNeedsItsAgentsGrantAndItsTopic(t *testing.T) {
	agent := cloud.AgentOf(cloud.StorageService, "shop")
	s := start(t, enforceIAM)
	s.withWorker()
	s.ok("GET /storage/v1/projects/shop/serviceAccount", "", agent)
	s.ok("POST /storage/v1/b?project=shop", `{"name":"inbox"}`)
	s.want(403, "POST "+notifications, notificationWith(`"payload_format":"NONE"`), agent+" lacks roles/pubsub.publisher")
	s.letPublish(agent)
	s.notify(`"payload_format":"NONE"`)
	s.put("a", "x")
	s.drain(1)

	s.letPublish("other@shop.iam.gserviceaccount.com")
	s.put("b", "x")
	s.drain(0)
	s.ok("GET "+nativeShop+"/check", "", "buckets/inbox/notificationConfigs/1", ".number}@gs-project-accounts")
	s.ok("DELETE "+shop+"/topics/orders", "")
	s.put("c", "x")
	s.ok("GET "+nativeShop+"/check", "", "Nothing is published: topic projects/shop/topics/orders does not exist")
}

func TestAnExportsFilesArePublished(t *testing.T) {
	s := start(t)
	s.withWorker()
	s.notify(`"payload_format":"JSON_API_V1"`)
	s.ok("PUT "+shop+"/topics/events", "")
	s.ok("PUT "+shop+"/subscriptions/files", `{"topic":"projects/shop/topics/events","cloudStorageConfig":{"bucket":"inbox","maxDuration":"300s"}}`)
	s.ok("POST "+jobs, jobNamed("tick", `"schedule":"* * * * *",`+strings.Replace(toOrders, "orders", "events", 1)))
	// The export sees each run at its time, and so fills one file in every five or six minutes.
	s.Advance(32 * time.Minute)
	var reply struct{ Items []struct{ Name string } }
	s.decode(s.ok("GET /storage/v1/b/inbox/o", ""), &reply)
	if len(reply.Items) < 5 || len(reply.Items) > 6 {
		t.Fatalf("got %d files", len(reply.Items))
	}
	for i, m := range s.drain(len(reply.Items)) {
		s.equal(m.Attributes["objectId"], reply.Items[i].Name)
		s.holds(string(m.Data), `"crc32c"`)
	}
	s.equal(strings.Contains(s.ok("GET "+nativeShop+"/check", ""), "for ever"), false)
}

func TestAnExportThatFeedsItselfDoesNotHoldAnAdvance(t *testing.T) {
	s := start(t)
	s.ok("PUT "+shop+"/topics/orders", "")
	s.notify(`"object_name_prefix":"in/"`)
	export := func(name, fields string) {
		s.ok("PUT "+shop+"/subscriptions/"+name, `{"topic":"projects/shop/topics/orders","expirationPolicy":{},`+fields+`}`)
	}
	export("apart", `"cloudStorageConfig":{"bucket":"inbox"}`)
	export("filtered", `"filter":"NOT attributes:bucketId","cloudStorageConfig":{"bucket":"inbox","filenamePrefix":"in/"}`)
	s.equal(strings.Contains(s.ok("GET "+nativeShop+"/check", ""), "for ever"), false)
	export("circle", `"cloudStorageConfig":{"bucket":"inbox","filenamePrefix":"in/circle/","maxDuration":"60s"}`)
	s.ok("GET "+nativeShop+"/check", "", "for ever: buckets/inbox → projects/shop/topics/orders → projects/shop/subscriptions/circle.")

	s.publish("orders", "one")
	s.ok("POST /emulator/clock/advance", `{"by":"365d"}`, `"expiredMessageCount":0`)
	files, err := os.ReadDir(filepath.Join(s.DataDir(), "buckets", "inbox", "in", "circle"))
	s.must(err)
	// It writes a file whenever a message would otherwise expire, which is once a week.
	s.equal(len(files), 54)
}
