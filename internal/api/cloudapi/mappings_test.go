package cloudapi_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
)

func (s setup) pushTo(name, endpoint string) {
	s.t.Helper()
	push := `{"pushEndpoint":"` + endpoint + `","oidcToken":{"serviceAccountEmail":"invoker@shop.iam.gserviceaccount.com"}}`
	s.ok("PUT "+shop+"/subscriptions/"+name, `{"topic":"projects/shop/topics/orders","pushConfig":`+push+`,`+
		`"deadLetterPolicy":{"deadLetterTopic":"projects/shop/topics/orders"},"retryPolicy":{"minimumBackoff":"600s"}}`)
}

func TestMessagesWaitUntilTheirServiceIsMapped(t *testing.T) {
	var log bytes.Buffer
	s := start(t, func(o *emulator.Options) { o.Log = slog.New(slog.NewTextHandler(&log, nil)) })
	const endpoint, command = "https://orders-api-a1b2c3-uc.a.run.app/push?key=secret", "pubsub-emulator map orders-api http://127.0.0.1:8080 --project shop"
	s.ok("PUT "+shop+"/topics/orders", "")
	s.pushTo("handler", endpoint)
	s.publish("orders", "one")
	s.Advance(time.Hour)
	s.ok("GET "+nativeShop+"/subscriptions/handler", "", `"status":"UNMAPPED"`, command)
	s.ok("GET "+nativeShop+"/check", "", command)
	s.want(504, "POST "+nativeShop+"/wait", `{"until":"drained","timeout":"0.01s"}`, command)

	wrong, right := s.newReceiver(), s.newReceiver()
	wrong.status.Store(500)
	s.ok("POST /v1/domains/d/projects/other/mappings", `{"from":"orders-api","to":"`+wrong.URL+`"}`)
	s.take(wrong, 0)
	s.mapTo("orders-api", wrong.URL)
	got := s.take(wrong, 1)[0]
	s.equal(got.line, "POST /push?key=secret")
	s.holds(got.body, `"deliveryAttempt":1`)
	s.holds(s.claims(got), `"aud":"`+endpoint+`"`)
	// The old place's failure does not delay the new one.
	s.mapTo("Orders_API", right.URL)
	s.holds(s.take(right, 1)[0].body, `"deliveryAttempt":2`)

	s.Restart()
	s.ok("GET "+nativeShop+"/mappings", "", `{"mappings":[{"from":"Orders_API","to":"`+right.URL+`"}]}`)
	s.publish("orders", "two")
	s.take(right, 1)
	s.ok("DELETE "+nativeShop+"/mappings?from=orders-api", "")
	s.want(404, "DELETE "+nativeShop+"/mappings?from=orders-api", "", "has no mapping")
	s.publish("orders", "three")
	s.take(right, 0)
	s.mapTo("orders-api", right.URL)
	s.Reset("shop")
	s.ok("GET "+nativeShop+"/mappings", "", `{"mappings":[]}`)
	s.Restart()
	s.holds(log.String(), command)
}

func TestWhereAMappingSends(t *testing.T) {
	s := start(t)
	r := s.newReceiver()
	s.mapTo("orders", r.URL+"/orders")
	s.mapTo("resize_image", r.URL+"/resize/")
	s.mapTo("https://ORDERS-1.europe-west1.run.app/admin/", r.URL+"/admin")
	s.mapTo("https://shop.appspot.com", r.URL)
	s.mapTo("https://shop.appspot.com/v2", r.URL+"/new")
	s.ok("PUT "+shop+"/topics/orders", "")
	for i, c := range []struct{ endpoint, want string }{
		{"https://orders-a1b2-ew.a.run.app", "/orders"},
		{"https://orders-123456789012.us-central1.run.app/a%2Fb?x=1", "/orders/a%2Fb?x=1"},
		{"https://canary---orders-a1b2-ew.a.run.app/", "/orders/"},
		{"https://orders-a1b2.run.app/push", "/orders/push"},
		{"https://orders-api-a1b2-ew.a.run.app/", ""},
		{"https://us-central1-shop.cloudfunctions.net/resize_image", "/resize/"},
		{"https://us-central1-shop.cloudfunctions.net/resize_image/small", "/resize/small"},
		{"https://resize-image-a1b2-uc.a.run.app/small", "/resize/small"},
		{"https://us-central1-shop.cloudfunctions.net/resize_images", ""},
		{"https://orders-1.europe-west1.run.app/admin/users", "/admin/users"},
		{"https://orders-1.europe-west1.run.app/administer", "/orders/administer"},
		{"https://shop.appspot.com/v2/tasks", "/new/tasks"},
		{"https://shop.appspot.com/v21", "/v21"},
		{"https://shop.appspot.com.appspot.com/", ""},
	} {
		name := fmt.Sprint("case", i)
		s.pushTo(name, c.endpoint)
		s.publish("orders", "one")
		if c.want == "" {
			s.take(r, 0)
			s.ok("GET "+nativeShop+"/subscriptions/"+name, "", "UNMAPPED")
		} else {
			s.equal(s.take(r, 1)[0].line, "POST "+c.want)
		}
		s.ok("DELETE "+shop+"/subscriptions/"+name, "")
	}
}

func TestASharedMappingAppliesUnlessTheProjectHasItsOwn(t *testing.T) {
	shared := setup{t: t}.newReceiver()
	s := start(t, func(o *emulator.Options) { o.Map = map[string]string{"orders": shared.URL} })
	s.ok("PUT "+shop+"/topics/orders", "")
	s.pushTo("handler", "https://orders-a1b2-ew.a.run.app")
	s.publish("orders", "one")
	s.take(shared, 1)
	s.want(400, "DELETE "+nativeShop+"/mappings?from=orders", "", "serve --map")
	own := s.newReceiver()
	s.mapTo("orders", own.URL)
	s.publish("orders", "two")
	s.take(own, 1)
	s.ok("GET "+nativeShop+"/mappings", "", own.URL+`"},{"from":"orders","to":"`+shared.URL+`","shared":true}`)
}

func TestMappingsThatCannotWorkAreRefused(t *testing.T) {
	s := start(t)
	for body, want := range map[string]string{
		`{"to":"http://127.0.0.1:1"}`:                                       "from must be",
		`{"from":"orders.example","to":"http://127.0.0.1:1"}`:               "from must be",
		`{"from":"https://u:secret@orders.test","to":"http://127.0.0.1:1"}`: "no password",
		`{"from":"orders","to":"127.0.0.1:8080"}`:                           "to must be a URL such as",
		`{"from":"orders","to":"http://127.0.0.1:1/?a=b"}`:                  "no query",
		`{"from":"orders","to":"http://169.254.1.1"}`:                       "link-local",
	} {
		if reply := s.want(400, "POST "+nativeShop+"/mappings", body, want); strings.Contains(reply, "secret") {
			t.Errorf("%s repeats the password", reply)
		}
	}
	s.want(400, "DELETE "+nativeShop+"/mappings", "", "from is missing")
	options := emulator.Options{HostPort: "127.0.0.1:0", Ephemeral: true, Project: "local", Map: map[string]string{"orders": "8080"}}
	if _, err := emulator.Start(context.Background(), options); err == nil || !strings.Contains(err.Error(), "--map FROM=TO: to must be") {
		t.Errorf("got %v", err)
	}
}
