package provider_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/linkedin/goavro/v2"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

// scene is an example that has been applied.
type scene struct {
	*setup
	w    *workspace
	hook *receiver
}

// scenes shows that each example does what its comments say.
func scenes() map[string]func(scene) {
	return map[string]func(scene){
		"provider":                      scene.delivers,
		"resources/pubsub_topic":        scene.reimports,
		"resources/pubsub_subscription": scene.subscriptionUses,
		"resources/pubsub_schema":       scene.reimports,
		"resources/pubsub_fault":        scene.reimports,
		"resources/pubsub_bucket":       scene.reimports,
		"quickstart":                    scene.quickstart,
		"dead-letters":                  scene.deadLetters,
		"push":                          scene.push,
		"export":                        scene.export,
		"export-avro":                   scene.exportAvro,
		"bigquery":                      scene.bigQuery,
		"filters":                       scene.filters,
		"schema":                        scene.schema,
		"encryption":                    scene.encryption,
		"transforms":                    scene.transforms,
		"consumer-group":                scene.consumerGroup,
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	for folder, check := range scenes() {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			s := scene{setup: newSetup(t), hook: newReceiver(t)}
			s.w = s.example(folder).with("TF_VAR_receiver="+s.hook.URL, "TF_VAR_push_endpoint="+s.hook.URL+"/hook")
			s.w.apply()
			check(s)
			s.w.plansNothing()
		})
	}
}

func (s scene) delivers() {
	s.publish("orders", text("hello")...)
	s.receives("worker", "hello")
}

// reimports runs the command in the example's import.sh.
func (s scene) reimports() {
	_, command, _ := strings.Cut(s.w.read("import.sh"), "terraform ")
	args := strings.Fields(command)
	s.w.run("state", "rm", args[1])
	s.w.run(args...)
}

// subscriptionUses covers each example on the subscription's page.
func (s scene) subscriptionUses() {
	s.publish("orders", wire.Message{Data: []byte("hello"), Attributes: map[string]string{"region": "eu"}})
	for _, subscription := range []string{"worker", "europe", "ledger", "payments"} {
		s.receives(subscription, "hello")
	}
	equal(s.t, "ordering", s.subscription("ledger").EnableMessageOrdering, true)
	equal(s.t, "exactly-once", s.subscription("payments").EnableExactlyOnceDelivery, true)
	mentions(s.t, s.pushed("webhook", s.hook, "/hook").header.Get("Authorization"), "Bearer ey")
	s.drained("warehouse")
	equal(s.t, "the row", s.row("SELECT data FROM orders"), "hello")

	for range 5 {
		s.nacks("billing", "hello")
		s.Advance(time.Minute)
	}
	s.receives("triage", "hello")
	equal(s.t, "the files", s.exported("orders/*/*/*/*/*.log"), []string{"hello\n"})

	s.publish("orders", text("no region")...)
	s.receives("europe")
	s.reimports()
}

func (s scene) quickstart() {
	s.delivers()
	mentions(s.t, s.pushed("webhook", s.hook, "/hook").body, `"data":"aGVsbG8="`)
	s.Advance(time.Minute)
	equal(s.t, "the files", s.exported("orders/*/*/*/*/*.log"), []string{"hello\n"})
}

func (s scene) deadLetters() {
	s.publish("orders", text("poison")...)
	for _, delay := range []time.Duration{time.Second, 2 * time.Second} {
		s.nacks("worker", "poison")
		s.receives("triage")
		s.Advance(delay)
	}
	s.nacks("worker", "poison")
	s.receives("triage", "poison")
	s.drained("worker")
}

func (s scene) push() {
	s.publish("orders", wire.Message{Data: []byte("hello"), Attributes: map[string]string{"region": "eu"}})
	mentions(s.t, s.pushed("wrapped", s.hook, "/wrapped").body, `"messages":[{"message":{`, `"data":"aGVsbG8="`)
	raw, signed := s.pushed("raw", s.hook, "/raw"), s.pushed("signed", s.hook, "/signed")
	equal(s.t, "the raw push", []string{raw.body, raw.header.Get("region")}, []string{"hello", "eu"})
	mentions(s.t, signed.header.Get("Authorization")+signed.body, "Bearer ey", `"data":"aGVsbG8="`)
	mentions(s.t, s.pushed("smq", s.hook, "/smq").body, "<Message>hello</Message>")
}

func (s scene) export() {
	s.publish("orders", text("a", "b", "c")...)
	s.Advance(time.Minute)
	lines := strings.Fields(strings.Join(s.exported("orders/*/*/*/*/*.log"), ""))
	equal(s.t, "the lines", slices.Sorted(slices.Values(lines)), []string{"a", "b", "c"})
}

func (s scene) exportAvro() {
	s.publish("orders", text("two\nlines")...)
	s.Advance(5 * time.Minute)
	file, err := goavro.NewOCFReader(strings.NewReader(strings.Join(s.exported("*/*/*/*/*.avro"), "")))
	must(s.t, err)
	file.Scan()
	record, err := file.Read()
	must(s.t, err)
	fields := record.(map[string]any)
	equal(s.t, "the payload", fields["data"], any([]byte("two\nlines")))
	mentions(s.t, fmt.Sprint(fields["subscription_name"]), "archive")
}

func (s scene) bigQuery() {
	s.publish("orders", text(`{"id":7,"customer":"shop"}`)...)
	s.drained("warehouse")
	equal(s.t, "the row", s.row("SELECT id || ' ' || customer FROM orders WHERE message_id <> ''"), "7 shop")
}

func (s scene) filters() {
	s.publish("orders",
		wire.Message{Data: []byte("sent"), Tag: "sent", Attributes: map[string]string{"amount": "900", "region": "asia"}},
		wire.Message{Data: []byte("large"), Attributes: map[string]string{"amount": "101", "region": "eu"}},
		wire.Message{Data: []byte("vip"), Tag: "open", Attributes: map[string]string{"vip": ""}})
	s.receives("settled", "sent")
	s.receives("large", "large")
	s.receives("vip", "vip")
}

func (s scene) schema() {
	const order = `{"id":7,"customer":"shop"}`
	s.refuses("orders", `{"id":"7","customer":"shop"}`, `field "id"`)
	s.publish("orders", text(order)...)
	s.receives("worker", order)
}

func (s scene) encryption() {
	const payload = "card 4111-1111"
	s.publish("orders", text(payload)...)
	s.receives("worker", payload)
	s.call(http.MethodPost, "/emulator/keys/orders-key/disable", "{}")
	s.refuses("orders", payload, "disabled")
}

func (s scene) transforms() {
	s.publish("orders", text(`{"id":1,"test":true}`, `{"id":2,"card":"4111"}`)...)
	s.receives("worker", `{"id":2}`)
}

func (s scene) consumerGroup() {
	s.publish("orders", wire.Message{Data: []byte("open"), Tag: "open"}, wire.Message{Data: []byte("paid"), Tag: "paid"})
	s.receives("billing", "paid")
	equal(s.t, "the group", s.subscription("billing").ConsumerGroup, "billing")
}
