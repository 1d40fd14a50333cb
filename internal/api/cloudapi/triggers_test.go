package cloudapi_test

import (
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
)

// putTrigger makes a trigger of the function that has the same name.
func (s setup) putTrigger(name, fields string) {
	s.t.Helper()
	s.ok("PUT "+nativeShop+"/triggers/"+name, `{"trigger":{"url":"`+cloud.RunURL("shop", name)+`",`+fields+`}}`)
}

func TestWhatAFunctionGetsForAMessage(t *testing.T) {
	s := start(t)
	second, first := s.newReceiver(), s.newReceiver()
	s.withWorker()
	s.putTrigger("second", `"eventType":"google.cloud.pubsub.topic.v1.messagePublished","topic":"orders","serviceAccountEmail":"fn@shop.test"`)
	s.putTrigger("first", `"eventType":"google.pubsub.topic.publish","topic":"projects/shop/topics/orders"`)
	s.mapTo("second", second.URL)
	s.mapTo("first", first.URL)
	s.ok("POST "+shop+"/topics/orders:publish", `{"messages":[{"data":"b25l","attributes":{"a":"b"}}]}`)
	id := s.drain(1)[0].MessageID

	got := s.take(second, 1)[0]
	at := got.header.Get("ce-time")
	_, err := time.Parse(time.RFC3339, at)
	s.must(err)
	for name, want := range map[string]string{
		"ce-id": id, "ce-specversion": "1.0", "ce-type": "google.cloud.pubsub.topic.v1.messagePublished",
		"ce-source": "//pubsub.googleapis.com/projects/shop/topics/orders", "content-type": "application/json",
	} {
		s.equal(got.header.Get(name), want)
	}
	s.equal(got.line, "POST /")
	s.holds(got.body, `{"message":{"attributes":{"a":"b"},"data":"b25l","messageId":"`+id, `"subscription":"projects/shop/subscriptions/second"`)
	s.holds(s.claims(got), "fn@shop.test", cloud.RunURL("shop", "second"))

	const kind = "type.googleapis.com/google.pubsub.v1.PubsubMessage"
	s.equal(s.take(first, 1)[0].body, `{"context":{"eventId":"`+id+`","timestamp":"`+at+`","eventType":"google.pubsub.topic.publish",`+
		`"resource":{"service":"pubsub.googleapis.com","name":"projects/shop/topics/orders","type":"`+kind+`"}},`+
		`"data":{"@type":"`+kind+`","attributes":{"a":"b"},"data":"b25l"}}`)
}

func TestWhatAFunctionGetsForAFile(t *testing.T) {
	s := start(t, enforceIAM)
	second, first := s.newReceiver(), s.newReceiver()
	s.putTrigger("second", `"eventType":"google.cloud.storage.object.v1.finalized","bucket":"inbox"`)
	s.putTrigger("first", `"eventType":"google.storage.object.delete","bucket":"inbox"`)
	s.mapTo("second", second.URL)
	s.mapTo("first", first.URL)
	// Only Eventarc leaves the grant to its user.
	s.equal(strings.Count(s.ok("GET "+nativeShop+"/check", "", "google_project_iam_member"), `"problem"`), 1)
	s.letPublish(cloud.AgentOf(cloud.StorageService, "shop"))

	s.put("in/주문 1.csv", "one")
	got := s.take(second, 1)[0]
	for name, want := range map[string]string{
		"ce-type": "google.cloud.storage.object.v1.finalized", "ce-source": "//storage.googleapis.com/projects/_/buckets/inbox",
		"ce-subject": "objects/in/%EC%A3%BC%EB%AC%B8%201.csv", "ce-bucket": "inbox",
	} {
		s.equal(got.header.Get(name), want)
	}
	s.holds(got.body, `{"bucket":"inbox"`, `"name":"in/주문 1.csv"`)
	s.take(first, 0)
	s.put("in/주문 1.csv", "two")
	s.holds(s.take(first, 1)[0].body, `"eventType":"google.storage.object.delete"`, `"data":{"bucket":"inbox"`,
		`"resource":{"service":"storage.googleapis.com","name":"projects/_/buckets/inbox/objects/in/주문 1.csv","type":"storage#object"}`)

	for range 2 {
		s.ok("DELETE "+nativeShop+"/triggers/first", "")
		s.ok("DELETE "+nativeShop+"/triggers/second", "")
	}
	s.ok("GET "+notifications, "", `"items":[]`)
	s.ok("GET "+nativeShop+"/topics", "", `"topics":[]`)
}

func TestAFunctionIsRetriedOnlyIfItsTriggerAsks(t *testing.T) {
	s := start(t)
	r := s.newReceiver()
	r.status.Store(500)
	const event = `"eventType":"google.cloud.pubsub.topic.v1.messagePublished"`
	s.putTrigger("resize", event)
	s.mapTo("resize", r.URL)
	s.publish("resize", "one")
	s.take(r, 1)
	s.Advance(time.Hour)
	s.take(r, 0)

	s.putTrigger("resize", event+`,"retries":true`)
	s.ok("GET "+nativeShop+"/subscriptions/resize", "", `"exhaustedMessageCount":1`, `"creator":"trigger"`, `"format":"cloudevent"`)
	s.publish("resize", "two")
	s.take(r, 1)
	s.Advance(9 * time.Second)
	s.take(r, 0)
	s.Advance(time.Second)
	s.take(r, 1)

	s.ok("PUT "+shop+"/topics/orders", "")
	s.putTrigger("resize", event+`,"topic":"orders"`)
	s.want(404, "GET "+shop+"/topics/resize", "")
	s.ok("GET "+shop+"/subscriptions/resize", "", "topics/orders")
}

func TestATriggerLeavesOthersResourcesAlone(t *testing.T) {
	s := start(t)
	s.withWorker()
	put := func(status int, name, fields, want string) {
		s.want(status, "PUT "+nativeShop+"/triggers/"+name, `{"trigger":{"url":"http://127.0.0.1:1",`+fields+`}}`, want)
	}
	put(409, "worker", `"eventType":"google.pubsub.topic.publish","topic":"orders"`, "already exists")
	put(400, "other", `"eventType":"google.cloud.audit.log.v1.written"`, "must be an event of a topic or a bucket")
	put(400, "other", `"eventType":"google.storage.object.finalize"`, "bucket must be set")
	s.ok("DELETE "+nativeShop+"/triggers/worker", "")
	s.ok("DELETE "+nativeShop+"/triggers/orders", "")
	s.publish("orders", "one")
	s.drain(1)
}
