package cloudapi_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"
)

// pipeline is a topic, a declared table and a subscription between them, all of one name.
type pipeline struct {
	setup
	name string
}

func startSales(t *testing.T) setup {
	s := start(t)
	s.ok("POST "+datasets, `{"datasetReference":{"datasetId":"sales"}}`)
	return s
}

// declare takes the topic's schema in Avro or protobuf, or "" for none. more adds to the table's JSON.
func (s setup) declare(name, definition, fields, more string) pipeline {
	s.t.Helper()
	s.ok("POST "+tables, strings.TrimSuffix(schemaOf(name, fields), "}")+more+"}")
	topic := ""
	if definition != "" {
		s.ok("POST "+shop+"/schemas?schemaId="+name, schemaJSON(definition))
		topic = `{"schemaSettings":{"schema":"projects/shop/schemas/` + name + `","encoding":"JSON"}}`
	}
	s.ok("PUT "+shop+"/topics/"+name, topic)
	return pipeline{s, name}
}

func schemaJSON(definition string) string {
	if strings.HasPrefix(definition, "{") {
		return `{"type":"AVRO","definition":` + strconv.Quote(definition) + `}`
	}
	return `{"type":"PROTOCOL_BUFFER","definition":` + strconv.Quote(definition) + `}`
}

func (p pipeline) config(settings string) string {
	return `{"topic":"projects/shop/topics/` + p.name + `","bigqueryConfig":{"table":"shop.sales.` + p.name + `",` + cmp.Or(settings, `"writeMetadata":false`) + `}}`
}

func (p pipeline) subscribe(status int, settings string, parts ...string) {
	p.t.Helper()
	p.want(status, "PUT "+shop+"/subscriptions/"+p.name, p.config(settings), parts...)
}

// rows publishes messages, and returns the table's rows as arrays of their cells.
func (p pipeline) rows(messages ...string) string {
	p.t.Helper()
	for _, message := range messages {
		p.publish(p.name, message)
	}
	p.Advance(time.Millisecond)
	var page struct{ Rows []any }
	p.decode(p.ok("GET "+tables+"/"+p.name+"/data?formatOptions.timestampOutputFormat=ISO8601_STRING", ""), &page)
	text, err := json.Marshal(plainCells(page.Rows))
	p.must(err)
	return string(text)
}

func plainCells(value any) any {
	switch value := value.(type) {
	case map[string]any:
		if cells, isRecord := value["f"]; isRecord {
			return plainCells(cells)
		}
		return plainCells(value["v"])
	case []any:
		for i := range value {
			value[i] = plainCells(value[i])
		}
	}
	return value
}

func (p pipeline) expectRows(want string, messages ...string) {
	p.t.Helper()
	if got := p.rows(messages...); got != want {
		p.t.Errorf("after %s the rows are %s, want %s; %s", messages, got, want, p.status())
	}
}

func (p pipeline) status() string {
	p.t.Helper()
	var subscription struct{ StatusMessage string }
	p.decode(p.ok("GET /v1/domains/local/projects/shop/subscriptions/"+p.name, ""), &subscription)
	return subscription.StatusMessage
}

func (p pipeline) expectRefusal(message, reason string) {
	p.t.Helper()
	p.expectRows(p.rows(), message)
	if status := p.status(); !strings.Contains(status, reason) {
		p.t.Errorf("after %s the status is %q, want %q", message, status, reason)
	}
}

// These make a schema or a column of the one field v.
func avroOf(kind string) string {
	return `{"type":"record","name":"Row","fields":[{"name":"v","type":` + kind + `}]}`
}

func protobufOf(kind string) string {
	return `syntax = "proto3"; message Row { enum Size { S = 0; L = 7; } message Pair { Size size = 1; } ` + kind + ` v = 1; }`
}

func columnOf(kind string, more ...string) string {
	return `{"name":"v",` + strings.Join(append(more, `"type":"`+kind+`"`), ",") + `}`
}

func fieldsOf(fields ...string) string { return `"fields":[` + strings.Join(fields, ",") + `]` }

func entries(key, value string) string {
	return columnOf("RECORD", repeated, fieldsOf(`{"name":"key","type":"`+key+`"}`, `{"name":"value","type":"`+value+`"}`))
}

const (
	repeated, required    = `"mode":"REPEATED"`, `"mode":"REQUIRED"`
	byTopic, byTable      = `"useTopicSchema":true`, `"useTableSchema":true`
	avroEnum              = `{"type":"enum","name":"Size","symbols":["S","M","L"]}`
	avroDuration          = `{"type":"fixed","name":"Span","size":12,"logicalType":"duration"}`
	largestNumeric        = "99999999999999999999999999999.999999999"
	largestBigNumericHead = "578960446186580977117854925043439539266.3499233282028201972879200395656481996"
)

func TestValuesAreConvertedAsInBigQuery(t *testing.T) {
	s := startSales(t)
	price := columnOf("NUMERIC", `"precision":"4","scale":2`)
	// A result that starts with ! is part of the reason for a refusal.
	for i, test := range []struct{ schema, column, value, result string }{
		{avroOf(`{"type":"map","values":"long"}`), entries("STRING", "INTEGER"), `{"y":2,"x":1}`, `[["x","1"],["y","2"]]`},
		{protobufOf("map<int32, Size>"), entries("INTEGER", "INTEGER"), `{"5":"L"}`, `[["5","7"]]`},
		{avroOf(`{"type":"array","items":` + avroEnum + `}`), columnOf("INTEGER", repeated), `["L","S"]`, `["2","0"]`},
		{protobufOf("Pair"), columnOf("RECORD", fieldsOf(`{"name":"size","type":"INTEGER"}`)), `{"size":"L"}`, `["7"]`},
		{avroOf(`{"type":"array","items":` + avroDuration + `}`), columnOf("INTERVAL", repeated),
			`["\u000e\u0000\u0000\u0000\u0003\u0000\u0000\u0000\u0064\u00f4\u0036\u0000"]`, `["1-2 3 1:0:1.508"]`},
		{avroOf(`{"type":"array","items":["null","int"]}`), columnOf("INTEGER", repeated), `[null]`, "!cannot hold null"},
		{avroOf(`{"type":"map","values":"string"}`), entries("STRING", "JSON"), `{"k":"{"}`, `!item 0: column "value" is JSON`},
		{avroOf(`{"type":"long","logicalType":"local-timestamp-millis"}`), columnOf("INTEGER"), `1500`, `"1500"`},
		{avroOf(`{"type":"fixed","name":"Id","size":16,"logicalType":"uuid"}`), columnOf("BYTES"), `"0123456789abcdef"`, `"MDEyMzQ1Njc4OWFiY2RlZg=="`},
		{avroOf(`{"type":"bytes","logicalType":"decimal","precision":5,"scale":3}`), price, `"\u0004\u00d3"`, `"1.24"`},
		{avroOf(`"null"`), columnOf("DATE"), `null`, `null`},
		{protobufOf("fixed64"), columnOf("NUMERIC"), `"18446744073709551615"`, `"18446744073709551615"`},
		{protobufOf("bytes"), columnOf("NUMERIC"), `"/////////38="`, `"9223372036.854775807"`},
		{protobufOf("double"), columnOf("NUMERIC"), `"NaN"`, "!not a decimal number"},
		{protobufOf("repeated double"), columnOf("FLOAT", repeated), `["NaN","-Infinity",1e21]`, `["NaN","-Infinity","1000000000000000000000"]`},
		{protobufOf("string"), columnOf("TIMESTAMP"), `"20300102"`, "!not a time"},
		{protobufOf("int32"), columnOf("DATE"), `-719162`, `"0001-01-01"`},
		{protobufOf("int32"), columnOf("DATE"), `-719163`, "!years 1 to 9999"},
		{protobufOf("int64"), columnOf("DATETIME"), fmt.Sprint(int64(987<<46 | 6<<42 | 5<<37 | 4<<32 | 3)), `"0987-06-05T04:00:00.000003"`},
		{protobufOf("int64"), columnOf("DATETIME"), `1900000000000`, "!CivilTimeEncoder"},

		{"", columnOf("RECORD", fieldsOf(`{"name":"doc","type":"JSON"}`)), `{"DOC":"[1,{\"b\":2}]"}`, `["[1,{\"b\":2}]"]`},
		{"", columnOf("RECORD", fieldsOf(`{"name":"doc","type":"JSON"}`)), `{"doc":"no"}`, "!is not JSON"},
		{"", columnOf("JSON", repeated), `["\"text\"","7"]`, `["\"text\"","7"]`},
		{"", columnOf("JSON"), `{"b":2}`, "!put it in quotes"},
		{"", entries("STRING", "STRING"), `{"k":"v"}`, "!not an array"},
		{"", columnOf("STRING", repeated), `["007","1.50"]`, `["007","1.50"]`},
		{"", columnOf("STRING"), `7`, "!not a string"},
		{"", columnOf("STRING", `"maxLength":"2"`), `"서울"`, `"서울"`},
		{"", columnOf("STRING", `"maxLength":2`, repeated), `["abc"]`, "!maxLength is 2"},
		{"", columnOf("BYTES", `"maxLength":"2"`), `"_-8"`, `"/+8="`},
		{"", columnOf("BYTES", `"maxLength":"2"`), `"AAAA"`, "!length of 3"},
		{"", columnOf("NUMERIC"), `"-` + largestNumeric + `"`, `"-` + largestNumeric + `"`},
		{"", columnOf("NUMERIC"), `"` + largestNumeric + `5"`, "!out of range"},
		{"", columnOf("NUMERIC", repeated), `["98765432109876543.21",1.50,"1e-10","2e3"]`, `["98765432109876543.21","1.5","0","2000"]`},
		{"", columnOf("NUMERIC"), `"1e999999999"`, "!not a decimal number"},
		{"", columnOf("NUMERIC"), `"1/3"`, "!not a decimal number"},
		{"", columnOf("BIGNUMERIC"), `"-` + largestBigNumericHead + `8"`, `"-` + largestBigNumericHead + `8"`},
		{"", columnOf("BIGNUMERIC"), `"` + largestBigNumericHead + `8"`, "!out of range"},
		{"", price, `"-1.125"`, `"-1.13"`},
		{"", price, `"99.995"`, "!holds up to 99.99"},
		{"", columnOf("NUMERIC", repeated, `"precision":"2","roundingMode":"ROUND_HALF_EVEN"`), `[0.5,1.5,-2.5,2.51]`, `["0","2","-2","3"]`},
		{"", columnOf("DATETIME"), `"2030-1-2 3:04:05.5"`, `"2030-01-02T03:04:05.500000"`},
		{"", columnOf("DATETIME"), `"2030-01-02T03:04:05Z"`, "!no zone"},
		{"", columnOf("TIMESTAMP"), `"2030-01-02 09:00:00 Asia/Seoul"`, `"2030-01-02T00:00:00.000000Z"`},
		{"", columnOf("TIMESTAMP"), `"2030-01-02T03:04:05.123456789Z"`, "!at most 6 digits"},
		{"", columnOf("TIMESTAMP"), `"9999-12-31T23:00:00-05:00"`, "!years 1 to 9999"},
		{"", columnOf("TIME", repeated), `["3:04:05.5","03:04:05"]`, `["03:04:05.500000","03:04:05"]`},
		{"", columnOf("INTERVAL"), `"3 days"`, "!not an interval"},
	} {
		p := s.declare(fmt.Sprint("case", i), test.schema, test.column, "")
		settings := byTopic
		if test.schema == "" {
			settings = byTable
		}
		p.subscribe(200, settings)
		if reason, refused := strings.CutPrefix(test.result, "!"); refused {
			p.expectRefusal(`{"v":`+test.value+`}`, reason)
		} else {
			p.expectRows("[["+test.result+"]]", `{"v":`+test.value+`}`)
		}
	}
}

func TestAColumnWithNoFieldGetsItsDefault(t *testing.T) {
	s := startSales(t)
	s.Advance(1000 * time.Hour)
	for i, test := range []struct{ kind, expression, want string }{
		{"STRING", `'it\'s, "new"\n'`, `"it's, \"new\"\n"`},
		{"BYTES", `b"\xff"`, `"/w=="`},
		{"NUMERIC", `-1.50`, `"-1.5"`},
		{"BOOLEAN", `true`, `"true"`},
		{"DATE", `DATE '2030-1-2'`, `"2030-01-02"`},
		{"JSON", `JSON '{"a":1}'`, `"{\"a\":1}"`},
		{"STRING", `['a,b', "c"]`, `["a,b","c"]`},
		{"TIMESTAMP", `CURRENT_TIMESTAMP()`, `"` + strconv.Itoa(s.Now().UTC().Year())},
		{"STRING", `generate_uuid()`, `"`},
	} {
		mode := required
		if test.want[0] == '[' {
			mode = repeated
		}
		p := s.declare(fmt.Sprint("case", i), "", columnOf(test.kind, mode, `"defaultValueExpression":`+strconv.Quote(test.expression)), "")
		p.subscribe(200, byTable)
		if got := p.rows(`{}`); !strings.HasPrefix(got, "[["+test.want) {
			t.Errorf("%s gives %s, want %s; %s", test.expression, got, test.want, p.status())
		}
	}
	p := s.declare("unknown", "", columnOf("STRING", `"defaultValueExpression":"SESSION_USER()"`), "")
	p.subscribe(200, byTable)
	p.expectRows(`[["given"],[null]]`, `{"v":"given"}`, `{"v":null}`)
	p.expectRefusal(`{}`, "cannot compute the default SESSION_USER()")
}
