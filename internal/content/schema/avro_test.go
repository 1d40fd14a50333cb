package schema_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/linkedin/goavro/v2"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const avroOrder = `{"type": "record", "name": "Order", "namespace": "shop", "fields": [
	{"name": "id", "type": "int"},
	{"name": "note", "type": ["null", "string"], "default": null},
	{"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}, "default": "NEW"},
	{"name": "lines", "default": [], "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
		{"name": "price", "type": "float"}, {"name": "gift", "type": "boolean", "default": true}]}}},
	{"name": "extra", "type": {"type": "map", "values": "double"}, "default": {"tax": 0.5}},
	{"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 2}, "default": "\u00ff\u0000"},
	{"name": "next", "type": ["null", "Order", "bytes"], "default": null}]}`

func avroRecord(fields string) string {
	return `{"type":"record","name":"R","fields":[` + fields + `]}`
}

// avroDoubling describes 2^levels empty records.
func avroDoubling(levels int, suffix string) string {
	definition := `{"type":"record","name":"R0","fields":[]}`
	for i := range levels {
		definition = fmt.Sprintf(`{"type":"record","name":"R%d","fields":[{"name":"a","type":%s%s},{"name":"b","type":"R%d"%s}]}`,
			i+1, definition, suffix, i, suffix)
	}
	return definition
}

func varint(n int64) string { return string(binary.AppendVarint(nil, n)) }

func TestAvroJSON(t *testing.T) {
	wantVerdicts(t, compile(t, spec.SchemaAvro, avroOrder), spec.EncodingJSON, map[string]string{
		`{"id":1,"extra":{"a":"NaN"}}`:       "",
		`{}`:                                 `field "id": it is missing`,
		`[]`:                                 "expected shop.Order, found an array",
		`{"id":"1"}`:                         `field "id": expected int, found the string "1"`,
		`{"id":1.5}`:                         `field "id": expected int, found 1.5`,
		`{"id":2147483648}`:                  `field "id": the int is 2147483648`,
		`{"id":1,"nick":1}`:                  `field "nick": the record shop.Order has no such field`,
		`{"id":1,"note":"x"}`:                `field "note": expected null or {"string": …}`,
		`{"id":1,"next":{"Order":{"id":2}}}`: `{"shop.Order": …} or {"bytes": …}, found {"Order": …}`,
		`{"id":1,"state":"LOST"}`:            `field "state": expected one of NEW, PAID`,
		`{"id":1,"lines":[{"price":1},{"price":"1"}]}`: `field "lines[1].price"`,
		`{"id":1,"extra":{"a":null}}`:                  `field "extra.a"`,
		`{"id":1,"hash":"abc"}`:                        `field "hash": expected a string of 2 bytes`,
		`{"id":1,"next":{"bytes":"€"}}`:                `field "next": expected bytes`,
		`{"id":1,"next":{"shop.Order":{"id":null}}}`:   `field "next.id"`,
		`{"id":1} x`: "more text follows",
		`{"id":"1","extra":{"a":"x","a":2},"note":{"string":1,"string":"x"},"id":1}`: "", // The last of a name counts.
		`{"id":1,"note":{"string":"x","null":null}}`:                                 "found an object",
	})
}

func TestADefaultCountsByItsValue(t *testing.T) {
	s := compile(t, spec.SchemaAvro, avroRecord(`{"name":"a","type":"long","default":1.0e2},{"name":"b","type":"int","default":0.0},
		{"name":"c","type":"float","default":1e999},{"name":"d","type":"float","default":-0.0}`))
	got, err := s.AvroBinary([]byte("{}"), spec.EncodingJSON)
	if want := varint(100) + varint(0) + "\x00\x00\x80\x7f" + "\x00\x00\x00\x80"; string(got) != want || err != nil {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func TestAvroBinaryAgreesWithAnotherLibrary(t *testing.T) {
	s := compile(t, spec.SchemaAvro, avroOrder)
	other, err := goavro.NewCodec(strings.ReplaceAll(avroOrder, `\u00ff`, "a")) // It reads a default of bytes as UTF-8.
	if err != nil {
		t.Fatal(err)
	}
	const payload = `{"id":-7,"note":{"string":"é"},"state":"PAID","lines":[{"price":1.5,"gift":false}],"extra":{"a":1,"b":2},
		"hash":"\u00fea","next":{"shop.Order":{"id":1,"note":null,"state":"NEW","lines":[],"extra":{},"hash":"ab","next":{"bytes":"\u0000"}}}}`
	want, _, err := other.NativeFromTextual([]byte(payload))
	if err != nil {
		t.Fatal(err)
	}
	ours, err := s.AvroBinary([]byte(payload), spec.EncodingJSON)
	if err != nil {
		t.Fatal(err)
	}
	got, rest, err := other.NativeFromBinary(ours)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || len(rest) > 0 || diff != "" {
		t.Errorf("error %v, %d bytes left\n%s", err, len(rest), diff)
	}
	theirs, err := other.BinaryFromNative(nil, want)
	if err != nil {
		t.Fatal(err)
	}
	verdicts := map[string]string{string(theirs): "", string(theirs) + "\x00": "1 bytes follow"}
	for cut := range theirs {
		verdicts[string(theirs[:cut])] = "the payload ends"
	}
	wantVerdicts(t, s, spec.EncodingBinary, verdicts)
}

func TestAvroDefinitionErrorsNameTheField(t *testing.T) {
	const before, after = `{"name":"a","type":{"type":"enum","name":"E","symbols":["A"]}},`, `,{"name":"z","type":["null","E"]}`
	for field, want := range map[string]string{
		`{"name":"b","type":"integer"}`:  `definition: field "b": unknown type "integer"`,
		`{"name":"b","type":[null,"E"]}`: `definition: field "b": invalid schema`,
		`{"name":"a","type":"int"}`:      `definition: field "a": duplicate record field`,
		`{"name":"b","type":["null",{"type":"array","items":{"type":"record","name":"B","fields":[
			{"name":"c","type":"R"},{"name":"d","type":["int","int"]},{"name":"e","type":"int"}]}}]}`: `definition: field "b.d": duplicate union type`,
		`{"name":"b","type":{"type":"record","name":"B-","fields":[{"name":"c","type":"int"}]}}`: `definition: field "b": invalid record name`,
	} {
		_, err := schema.Compile(spec.SchemaAvro, avroRecord(before+field+after))
		wantError(t, field, err, want)
	}
	_, err := schema.Compile(spec.SchemaAvro, `{"type":"record","name":"R-","fields":[{"name":"a","type":"int"}]}`)
	wantError(t, "a fault of no field", err, "definition: invalid record name")
}

func TestAnInvalidDecimalIsItsUnderlyingType(t *testing.T) {
	for fieldType, want := range map[string]schema.FieldType{
		`{"type":"bytes","logicalType":"decimal"}`:                                   schema.Bytes,
		`{"type":"bytes","logicalType":"decimal","precision":2,"scale":5}`:           schema.Bytes,
		`{"type":"bytes","logicalType":"decimal","precision":"4"}`:                   schema.Bytes,
		`{"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":5}`: schema.Bytes,
		`{"type":"fixed","name":"D","size":2,"logicalType":"decimal","precision":4}`: schema.String,
		`"bytes","logicalType":"decimal"`:                                            schema.Bytes,
	} {
		s := compile(t, spec.SchemaAvro, avroRecord(`{"name":"a","type":`+fieldType+`}`))
		wantVerdicts(t, s, spec.EncodingJSON, map[string]string{`{"a":"xy"}`: ""})
		if _, err := goavro.NewCodec(s.Definition()); s.Fields()[0].Type != want || err != nil {
			t.Errorf("%s is %s, want %s; another library's error is %v", fieldType, s.Fields()[0].Type, want, err)
		}
	}
}

func TestHostileAvroBinary(t *testing.T) {
	const nulls = `{"type":"array","items":"null"}`
	const ints = `{"type":"array","items":"int"}`
	for _, c := range []struct{ fieldType, payload, want string }{
		{`"string"`, varint(1 << 60), `field "a": the payload ends`},
		{`"bytes"`, varint(-1), "the length is -1"},
		{`"string"`, "\x02\xff", "not UTF-8"},
		{`"boolean"`, "\x02", "not a boolean"},
		{`"long"`, strings.Repeat("\x80", 11), "too many bytes"},
		{`["null","int"]`, "\x04", "the union index is 2"},
		{`{"type":"enum","name":"E","symbols":["A"]}`, "\x02", "the enum index is 1"},
		{ints, varint(-2) + varint(2) + "\x02\x04\x00", ""},
		{ints, varint(-2) + varint(3) + "\x02\x04\x00", "declares 3 bytes and holds 2"},
		{ints, strings.Repeat(varint(schema.MaxValues/2)+strings.Repeat("\x00", schema.MaxValues/2), 2) + "\x00", "more than 1000000 values"},
		{nulls, varint(schema.MaxEmptyValues) + "\x00", ""},
		{nulls, varint(schema.MaxEmptyValues+1) + "\x00", "take no bytes"},
		{nulls, varint(-1 << 63), "the item count"},
		{`{"type":"array","items":` + nulls + `}`, varint(2) + strings.Repeat(varint(4000)+"\x00", 2) + "\x00", "take no bytes"},
		{avroDoubling(38, ""), "", "take no bytes"},
		{`"R"`, "", "more than 128 levels"},
		{`["null","R"]`, strings.Repeat("\x02", schema.MaxDepth-1) + "\x00", ""},
		{`["null","R"]`, strings.Repeat("\x02", schema.MaxDepth) + "\x00", "more than 128 levels"},
	} {
		s := compile(t, spec.SchemaAvro, avroRecord(`{"name":"a","type":`+c.fieldType+`}`))
		wantError(t, c.fieldType, s.Validate([]byte(c.payload), spec.EncodingBinary), c.want)
	}
}

func TestDefaultsCannotInflateAPayload(t *testing.T) {
	padded := avroRecord(`{"name":"a","type":"string","default":"` + strings.Repeat("x", 250_000) + `"}`)
	s := compile(t, spec.SchemaAvro, `{"type":"array","items":`+padded+`}`)
	wantVerdicts(t, s, spec.EncodingJSON, map[string]string{"[" + strings.Repeat("{},", 1000) + "{}]": "with its defaults"})

	// Members that a default's record lacks cost a payload nothing, but count in the definition.
	var ignored []string
	for i := range 10_000 {
		ignored = append(ignored, fmt.Sprintf(`"%d":0`, i))
	}
	padded = avroRecord(`{"name":"a","type":{"type":"record","name":"A","fields":[]},"default":{` + strings.Join(ignored, ",") + `}}`)
	many := "[" + strings.Repeat("{},", 1000) + "{}]"
	wantVerdicts(t, compile(t, spec.SchemaAvro, `{"type":"array","items":`+padded+`}`), spec.EncodingJSON, map[string]string{many: ""})
	_, err := schema.Compile(spec.SchemaAvro, `{"type":"record","name":"Top","fields":[{"name":"a","type":{"type":"array","items":`+padded+`},"default":`+many+`}]}`)
	wantError(t, "a default of such defaults", err, "more than 1000000 values")
}

// FuzzAvro checks that the library can decode whatever this package accepts.
func FuzzAvro(f *testing.F) {
	s := compile(f, spec.SchemaAvro, avroOrder)
	f.Add([]byte(`{"id":1,"lines":[{"price":1}],"next":{"shop.Order":{"id":2}}}`))
	f.Add([]byte("\x02\x02\x02a\x00\x00\x00ab\x00"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		for _, encoding := range []spec.Encoding{spec.EncodingJSON, spec.EncodingBinary} {
			if _, err := s.Decode(payload, encoding); (err == nil) != (s.Validate(payload, encoding) == nil) {
				t.Errorf("as %s, Decode gives %v and Validate differs", encoding, err)
			}
		}
	})
}
