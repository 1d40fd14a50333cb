package schema_test

import (
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func BenchmarkValidateJSON(b *testing.B) {
	order := []byte(`{"customer":"customer-7","id":1234567,"items":["tea","cup","pot"],"note":"` + strings.Repeat("x", 920) + `","paid":true,"total":120.5}`)
	for schemaType, definition := range map[spec.SchemaType]string{
		spec.SchemaAvro: `{"type": "record", "name": "Order", "fields": [
			{"name": "id", "type": "long"}, {"name": "customer", "type": "string"}, {"name": "paid", "type": "boolean"},
			{"name": "total", "type": "double"}, {"name": "items", "type": {"type": "array", "items": "string"}}, {"name": "note", "type": "string"}]}`,
		spec.SchemaJSON: `{"type": "object", "required": ["id"], "properties": {"id": {"type": "integer"}, "items": {"items": {"type": "string"}}}}`,
	} {
		compiled, err := schema.Compile(schemaType, definition)
		b.Run(string(schemaType), func(b *testing.B) {
			b.ReportAllocs()
			for err == nil && b.Loop() {
				err = compiled.Validate(order, spec.EncodingJSON)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}
