package schema_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type column struct {
	name      string
	fieldType schema.FieldType
	value     any
}

func TestFieldsAndDecode(t *testing.T) {
	type raw = json.RawMessage
	logical := avroRecord(`
		{"name":"at","type":["null",{"type":"long","logicalType":"timestamp-millis"}]},
		{"name":"day","type":{"type":"int","logicalType":"date"}},
		{"name":"clock","type":{"type":"int","logicalType":"time-millis"}},
		{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":5,"scale":2}},
		{"name":"key","type":{"type":"fixed","name":"K","size":16,"logicalType":"uuid"}},
		{"name":"misplaced","type":"long","logicalType":"timestamp-millis"},
		{"name":"mismatched","type":{"type":"int","logicalType":"timestamp-millis"}},
		{"name":"big","type":"long","default":9007199254740993},
		{"name":"pair","type":{"type":"array","items":["K","float"]},"default":[0.1]}`)
	for _, c := range []struct {
		schemaType          spec.SchemaType
		definition, payload string
		columns             []column
	}{
		{spec.SchemaAvro, avroOrder, `{"id":1,"note":{"string":"a"},"lines":[{"price":"NaN"}],"next":{"shop.Order":{"id":2,"extra":{}}}}`, []column{
			{"id", schema.Integer, int64(1)},
			{"note", schema.String, "a"},
			{"state", schema.String, schema.Annotated{Meaning: "NEW", Encoded: int64(0)}},
			{"lines", schema.JSON, raw(`[{"gift":true,"price":"NaN"}]`)},
			{"extra", schema.JSON, raw(`{"tax":0.5}`)},
			{"hash", schema.Bytes, []byte{0xff, 0}},
			{"next", schema.JSON, raw(`{"extra":{},"hash":"/wA=","id":2,"lines":[],"next":null,"note":null,"state":"NEW"}`)},
		}},
		{spec.SchemaAvro, logical, `{"at":{"long":1500},"day":1,"clock":61500,"price":"\u0004\u00ce","key":"0123456789abcdef","misplaced":5,"mismatched":6}`, []column{
			{"at", schema.Timestamp, time.UnixMilli(1500).UTC()},
			{"day", schema.String, "1970-01-02"},
			{"clock", schema.String, "00:01:01.5"},
			{"price", schema.String, "12.30"},
			{"key", schema.String, schema.Annotated{Meaning: "30313233-3435-3637-3839-616263646566", Encoded: []byte("0123456789abcdef")}},
			{"misplaced", schema.Integer, int64(5)},
			{"mismatched", schema.Integer, int64(6)},
			{"big", schema.Integer, int64(9007199254740993)},
			{"pair", schema.JSON, raw(`[0.1]`)},
		}},
		{spec.SchemaProtobuf, protobufOrder, `{"next":{"id":2,"counts":[3]},"extra":{"<a&b>":0.1},"serial":"18446744073709551615"}`, []column{
			{"id", schema.Integer, int64(0)},
			{"gift_note", schema.String, nil},
			{"next", schema.JSON, raw(`{"counts":[3],"extra":{},"hash":"","id":2,"serial":0,"state":"NEW"}`)},
			{"counts", schema.JSON, raw(`[]`)},
			{"extra", schema.JSON, raw(`{"<a&b>":0.1}`)},
			{"state", schema.String, schema.Annotated{Meaning: "NEW", Encoded: int64(0)}},
			{"serial", schema.Integer, "18446744073709551615"},
			{"hash", schema.Bytes, []byte{}},
		}},
		{spec.SchemaJSON, jsonOrder, `{"id":1e2,"total":2.5,"lines":[{"price":1.10}],"note":"a"}`, []column{
			{"id", schema.Integer, int64(100)},
			{"lines", schema.JSON, raw(`[{"price":1.10}]`)},
			{"next", schema.JSON, nil},
			{"note", schema.String, "a"},
			{"total", schema.Float, 2.5},
		}},
	} {
		var fields []schema.Field
		row := map[string]any{}
		for _, each := range c.columns {
			field := schema.Field{Name: each.name, Type: each.fieldType, Unsigned: each.name == "serial"}
			fields = append(fields, field)
			row[each.name] = each.value
		}
		s := compile(t, c.schemaType, c.definition)
		got, err := s.Decode([]byte(c.payload), spec.EncodingJSON)
		if diff := cmp.Diff(fields, s.Fields()) + cmp.Diff(row, got); err != nil || diff != "" {
			t.Errorf("%s: error %v\n%s", c.payload, err, diff)
		}
	}
}

func TestDefaultsCannotInflateAProtobufRow(t *testing.T) {
	s := compile(t, spec.SchemaProtobuf, `message M { repeated M m = 1; optional string a = 2 [default = "`+strings.Repeat("x", 250_000)+`"]; }`)
	_, err := s.Decode([]byte(strings.Repeat(delimited(1, ""), 1000)), spec.EncodingBinary)
	wantError(t, "1,000 empty messages", err, "with its defaults")
}

func TestDecodeKeepsUnnamedProperties(t *testing.T) {
	got, err := compile(t, spec.SchemaJSON, "{}").Decode([]byte(`{"a":"b"}`), spec.EncodingJSON)
	if diff := cmp.Diff(map[string]any{"a": json.RawMessage(`"b"`)}, got); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}

func TestDecodeNeedsARecord(t *testing.T) {
	for schemaType, definition := range map[spec.SchemaType]string{spec.SchemaAvro: `"int"`, spec.SchemaJSON: "{}"} {
		_, err := compile(t, schemaType, definition).Decode([]byte("1"), spec.EncodingJSON)
		wantError(t, definition, err, "no fields")
	}
}
