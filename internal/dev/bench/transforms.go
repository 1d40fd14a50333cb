package main

import (
	"cmp"
	"strings"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
)

// transformLoad is one publisher's batches through a function. Without a payload it sends orders'.
type transformLoad struct{ name, body, payload string }

func transformLoads() []transformLoad {
	const rewrite = `const order = JSON.parse(message.data); delete order.customer; message.data = JSON.stringify(order)`
	items := strings.Repeat(`,{"sku":"A-1001","name":"green tea","count":2,"price":12.5,"gift":false}`, 14)
	return []transformLoad{
		{"set-attribute", `message.attributes.bytes = "" + message.data.length`, ""},
		{"rewrite-6-fields", rewrite, ""},
		{"rewrite-72-fields", rewrite, `{"customer":"customer-7","items":[` + items[1:] + `]}`},
	}
}

func javaScript(function, code string) []*pubsubpb.MessageTransform {
	return []*pubsubpb.MessageTransform{{
		Transform: &pubsubpb.MessageTransform_JavascriptUdf{JavascriptUdf: &pubsubpb.JavaScriptUDF{FunctionName: function, Code: code}},
	}}
}

// on returns the microseconds for a message on a fresh emulator, which it then discards.
func (l transformLoad) on(s *session, p *process) float64 {
	defer p.discard()
	c := p.orders(&pubsubpb.Topic{MessageTransforms: javaScript("change", "function change(message) {"+l.body+"; return message; }")})
	defer c.close()
	c.payload = []byte(cmp.Or(l.payload, string(c.payload)))
	return 1000 * typicalTime(s.span, func() { c.publish(0, batches.batch) }) / float64(batches.batch)
}

func (s *session) transformTime() {
	for _, l := range transformLoads() {
		s.recordAtMost("a message, "+l.name, l.on(s, s.startEmulator()), 34, "µs")
	}
}
