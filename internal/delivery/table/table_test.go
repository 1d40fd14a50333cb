package table_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func TestPlainRowsKeepEveryByte(t *testing.T) {
	f := start(t)
	f.subscribe(spec.BigQuery{Table: "local:shop.select 주문-1"})
	f.expect(`SELECT count(*) FROM "select 주문-1"`, "0")
	f.publish(text("007"), text("'); DROP TABLE x;--"), text("\xff\n"), text("a\x00b"), spec.Message{Attributes: map[string]string{"k": "v"}})
	f.expect(`SELECT quote(data) FROM "select 주문-1"`, "'007'", "'''); DROP TABLE x;--'", "X'FF0A'", "X'610062'", "''")
	f.expectStatus(0, "", "")
}

func TestMetadata(t *testing.T) {
	f := start(t)
	f.subscribe(spec.BigQuery{WriteMetadata: true})
	ids := f.publish(spec.Message{Data: []byte("one"), Attributes: map[string]string{"k": "a&b"}, Tag: "paid", OrderingKey: "c1"}, text("two"))
	const name, at = "projects/local/subscriptions/rows", "2030-03-04T05:06:07.000000Z"
	f.expect(`SELECT concat_ws(' ', data, subscription_name, message_id, publish_time, attributes) FROM orders`,
		strings.Join([]string{"one", name, ids[0], at, `{"TAGS":"paid","googclient_orderingkey":"c1","k":"a&b"}`}, " "),
		strings.Join([]string{"two", name, ids[1], at, "{}"}, " "))
}

const orderSchema = `{"type":"record","name":"Order","fields":[
	{"name":"id","type":"long"},{"name":"code","type":"string"},{"name":"paid","type":"boolean"},{"name":"price","type":"float"},
	{"name":"at","type":{"type":"long","logicalType":"timestamp-millis"}},{"name":"raw","type":"bytes"},
	{"name":"tags","type":{"type":"array","items":"string"}}%s]}`

const order = `{"id":7,"code":"007","paid":true,"price":0.1,"at":1000,"raw":"\u00ff","tags":["a"]%s}`

func TestTopicSchemaMakesColumnsAndFollowsRevisions(t *testing.T) {
	f := start(t)
	f.useSchema(spec.SchemaAvro, fmt.Sprintf(orderSchema, ""))
	f.subscribe(spec.BigQuery{UseTopicSchema: true})
	f.publish(text(fmt.Sprintf(order, "")))
	f.expect(`SELECT concat_ws(' ', quote(id), quote(code), paid, quote(price), at, quote(raw), tags) FROM orders`,
		`7 '007' 1 0.1 1970-01-01T00:00:01.000000Z X'FF' ["a"]`)

	f.check(f.broker.CommitSchema(t.Context(), named("order").Name, spec.SchemaAvro,
		fmt.Sprintf(orderSchema, `,{"name":"note","type":["null","string"],"default":null}`)))
	f.publish(text(fmt.Sprintf(order, `,"note":{"string":"gift"}`)))
	f.expect(`SELECT quote(note) FROM orders`, "NULL", "'gift'")
}

func TestEnumFitsTextAndIntegers(t *testing.T) {
	for kind, test := range map[spec.SchemaType]struct{ definition, payload, want string }{
		spec.SchemaAvro: {`{"type":"record","name":"Order","fields":[
			{"name":"word","type":{"type":"enum","name":"State","symbols":["NEW","PAID"]}},{"name":"number","type":["null","State"]}]}`,
			`{"word":"PAID","number":{"State":"PAID"}}`, "PAID 1"},
		spec.SchemaProtobuf: {`syntax = "proto3"; message Order { enum State { NEW = 0; PAID = 5; } State word = 1; State number = 2; }`,
			`{"word":"PAID","number":"PAID"}`, "PAID 5"},
	} {
		t.Run(string(kind), func(t *testing.T) {
			f := start(t)
			f.exec(`CREATE TABLE orders (word STRING, number INT64)`)
			f.useSchema(kind, test.definition)
			f.subscribe(spec.BigQuery{UseTopicSchema: true})
			f.publish(text(test.payload))
			f.expect(`SELECT concat_ws(' ', word, number) FROM orders`, test.want)
		})
	}
}

func TestCreatedTableHoldsEveryUint64(t *testing.T) {
	f := start(t)
	f.useSchema(spec.SchemaProtobuf, `syntax = "proto3"; message Order { uint64 hash = 1; }`)
	f.subscribe(spec.BigQuery{UseTopicSchema: true})
	f.publish(text(`{}`), text(`{"hash":"9223372036854775807"}`), text(`{"hash":"18446744073709551615"}`))
	f.expect(`SELECT quote(hash) FROM orders`, "0", "9223372036854775807", "'18446744073709551615'")
}

func TestFieldNamesStayNames(t *testing.T) {
	f := start(t)
	const name = `"a\" TEXT); DROP TABLE orders; --?"`
	f.useSchema(spec.SchemaJSON, `{"type":"object","properties":{`+name+`:{"type":"string"}}}`)
	f.subscribe(spec.BigQuery{UseTopicSchema: true, DropUnknownFields: true})
	f.publish(text(`{` + name + `:"value","unnamed":1}`))
	f.expect(`SELECT name FROM pragma_table_info('orders')`, `a" TEXT); DROP TABLE orders; --?`)
	f.expect(`SELECT * FROM orders`, "value")
}

func TestUsersTableIsNeverAltered(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE orders (ID INTEGER)`)
	f.useSchema(spec.SchemaProtobuf, `syntax = "proto3"; message Order { int64 id = 1; string note = 2; }`)
	f.subscribe(spec.BigQuery{UseTopicSchema: true})
	f.publish(text(`{"id":"7","note":"gift"}`))
	f.expectStatus(1, spec.StateSchemaMismatch, `no column for the field "note"`)

	f.check(f.broker.UpdateSubscription(t.Context(), named("rows").Name, func(s *spec.Subscription, _ broker.Surroundings) error {
		s.BigQuery.DropUnknownFields = true
		return nil
	}))
	f.wait(time.Minute)
	f.expect(`SELECT * FROM orders`, "7")
	f.expectStatus(0, "", "")
}

func TestTopicWithNoSchemaFillsTheDataColumn(t *testing.T) {
	f := start(t)
	f.subscribe(spec.BigQuery{UseTopicSchema: true})
	f.publish(text("plain"))
	f.expect(`SELECT data FROM orders`, "plain")
}

func TestTopicSchemaMustLeaveRoomForMetadata(t *testing.T) {
	f := start(t)
	settings := spec.BigQuery{Table: "local.shop.orders", UseTopicSchema: true, WriteMetadata: true}
	f.useSchema(spec.SchemaAvro, `{"type":"record","name":"Order","fields":[{"name":"message_id","type":"long"}]}`)
	f.subscribe(settings)
	f.expectStatus(0, spec.StateSchemaMismatch, `a field "message_id" of its own`)
}

func TestTableSchemaWaitsForTheTable(t *testing.T) {
	f := start(t)
	f.subscribe(spec.BigQuery{UseTableSchema: true}, func(s *spec.Subscription) { s.MaxAttempts = 1 })
	f.expectStatus(0, spec.StateNotFound, f.file)
	f.publish(text("\ufeff{\"id\":1}\r\n"))
	f.wait(time.Hour)
	f.expectStatus(1, spec.StateNotFound, "table local.shop.orders does not exist")
	f.exec(`CREATE TABLE orders (id INTEGER, state TEXT DEFAULT 'new')`)
	f.wait(time.Minute)
	f.expect(`SELECT id || state FROM orders`, "1new")

	f.exec(`DROP TABLE orders`)
	f.publish(text(`{"id":2}`))
	f.expectStatus(1, spec.StateNotFound, "does not exist")
	f.exec(`CREATE TABLE orders (id INTEGER)`)
	f.publish(text(`{"id":3}`), text(`{}`))
	f.expect(`SELECT quote(id) FROM orders`, "2", "3", "NULL")
	f.expectStatus(0, "", "")
}

func TestColumnsEnforceTheirTypes(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE orders (i INT64, s STRING, t TEXT, b BYTES, r FLOAT64, n NUMERIC, y BOOL, at TIMESTAMP, d DATE, j JSON, u,
		dt DATETIME, tm TIME, span INTERVAL)`)
	f.subscribe(spec.BigQuery{UseTableSchema: true}, func(s *spec.Subscription) { s.MaxAttempts = 1 })
	for _, test := range []struct{ column, value, stored, refusal string }{
		{"i", `9223372036854775807`, "9223372036854775807", ""},
		{"i", `"-12"`, "-12", ""},
		{"i", `1e3`, "1000", ""},
		{"i", `null`, "NULL", ""},
		{"i", `1.5`, "", "not a 64-bit integer"},
		{"i", `1.00000000000000000001`, "", "not a 64-bit integer"},
		{"i", `9223372036854775808`, "", "not a 64-bit integer"},
		{"i", `"many"`, "", `column "i" is INT64: "many" is not`},
		{"s", `"Seoul"`, "'Seoul'", ""},
		{"s", `"12"`, "12", ""},
		{"s", `"007"`, "", "declare the column as TEXT"},
		{"s", `"1.50"`, "", "declare the column as TEXT"},
		{"t", `"007"`, "'007'", ""},
		{"t", `1.50`, "'1.50'", ""},
		{"b", `"/wA="`, "X'FF00'", ""},
		{"b", `""`, "X''", ""},
		{"b", `"?"`, "", "base64"},
		{"r", `2.5`, "2.5", ""},
		{"r", `"NaN"`, "'NaN'", ""},
		{"r", `true`, "", "not a number"},
		{"n", `"12.50"`, "12.5", ""},
		{"n", `0.12345678901234567`, "", "at most 15 digits"},
		{"n", `0.30000000000000004`, "0.30000000000000004", ""},
		{"n", `1e-400`, "", "at most 15 digits"},
		{"i", `1e-400`, "", "not a 64-bit integer"},
		{"s", `"0.30000000000000004"`, "", "declare the column as TEXT"},
		{"y", `false`, "0", ""},
		{"y", `2`, "", "not true or false"},
		{"at", `"2030-01-02T09:00:00.5+09:00"`, "'2030-01-02T00:00:00.500000Z'", ""},
		{"at", `"2030-01-02 03:04:05 UTC"`, "'2030-01-02T03:04:05.000000Z'", ""},
		{"at", `1000001`, "'1970-01-01T00:00:01.000001Z'", ""},
		{"at", `"2030-1-2 3:04:05"`, "'2030-01-02T03:04:05.000000Z'", ""},
		{"at", `"2030-01-02t03:04:05z"`, "'2030-01-02T03:04:05.000000Z'", ""},
		{"at", `"2030-01-02 09:00:00 +09:00"`, "'2030-01-02T00:00:00.000000Z'", ""},
		{"dt", `1000001`, "'1970-01-01T00:00:01.000001Z'", ""},
		{"dt", fmt.Sprint(int64(2030<<46 | 12<<42 | 31<<37 | 23<<32 | 58<<26 | 59<<20 | 8)), "'2030-12-31T23:58:59.000008Z'", ""},
		{"dt", fmt.Sprint(int64(2030<<46 | 13<<42 | 1<<37)), "", "not a time"},
		{"tm", `"5:06:07.50"`, "'05:06:07.5'", ""},
		{"tm", fmt.Sprint(int64(23<<32 | 58<<26 | 59<<20 | 8)), "'23:58:59.000008'", ""},
		{"tm", `1000000`, "", "not a time"},
		{"tm", `-1`, "", "not a time"},
		{"span", `"0-1 2 3:04:05"`, "'0-1 2 3:04:05'", ""},
		{"d", `"2030-3-4"`, "'2030-03-04'", ""},
		{"d", `21977`, "'2030-03-04'", ""},
		{"d", `-1`, "'1969-12-31'", ""},
		{"d", `20300304`, "", "not a date"},
		{"d", `"2030"`, "", "not a date"},
		{"at", `"noon"`, "", "not a time"},
		{"d", `"2030-02-28"`, "'2030-02-28'", ""},
		{"d", `"2030-02-30"`, "", "not a date"},
		{"j", `"{\"a\":1}"`, `'{"a":1}'`, ""},
		{"j", `[1,{}]`, "'[1,{}]'", ""},
		{"j", `"{"`, "", "not JSON"},
		{"u", `123456789012345678901234567890`, "'123456789012345678901234567890'", ""},
		{"u", `2.5`, "2.5", ""},
		{"u", `1,"U":2`, "", "two values"},
		{"u", `}`, "", "the payload is not JSON"},
	} {
		f.exec(`DELETE FROM orders`)
		ids := f.publish(text(fmt.Sprintf(`{%q:%s}`, test.column, test.value)))
		if test.refusal == "" {
			f.expect(`SELECT quote(`+test.column+`) FROM orders`, test.stored)
			continue
		}
		f.expect(`SELECT 1 FROM orders`)
		f.expectInTrace(ids[0], test.refusal)
	}
}

func TestMismatchHoldsUpItsOwnKeyOnly(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE orders (id TEXT NOT NULL ON CONFLICT ROLLBACK)`)
	f.check(f.broker.CreateTopic(t.Context(), spec.Topic{Metadata: named("dead")}))
	f.subscribe(spec.BigQuery{Table: "local.shop.dead"}, func(s *spec.Subscription) { s.Metadata, s.Topic = named("dead"), named("dead").Name })
	f.subscribe(spec.BigQuery{UseTableSchema: true}, func(s *spec.Subscription) {
		s.Ordered, s.MaxAttempts, s.DeadLetterTopic = true, 2, named("dead").Name
	})
	keyed := func(key, id string) spec.Message {
		return spec.Message{OrderingKey: key, Data: []byte(`{"id":` + id + `}`)}
	}
	f.publish(keyed("a", `"a1"`), keyed("a", "null"), keyed("b", `"b1"`), keyed("a", `"a3"`), keyed("", `"none"`))
	f.expect(`SELECT id FROM orders`, "a1", "b1", "none")
	f.expectStatus(2, spec.StateSchemaMismatch, "NOT NULL")
	for range 3 {
		f.wait(time.Minute)
	}
	f.expect(`SELECT id FROM orders`, "a1", "b1", "none", "a3")
	f.expect(`SELECT data FROM dead`, `{"id":null}`)
	f.expectStatus(0, "", "")
}

func TestUnusableTableKeepsTheBacklog(t *testing.T) {
	f := start(t)
	f.exec("CREATE TABLE orders (data TEXT)")
	f.subscribe(spec.BigQuery{WriteMetadata: true, DropUnknownFields: true}, func(s *spec.Subscription) { s.MaxAttempts = 1 })
	f.publish(text("one"))
	f.wait(time.Hour)
	f.expectStatus(1, spec.StateSchemaMismatch, "no column subscription_name")
}
