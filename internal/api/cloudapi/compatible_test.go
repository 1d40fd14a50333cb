package cloudapi_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	dataColumn      = `{"name":"data","type":"BYTES"}`
	metadataColumns = `{"name":"subscription_name","type":"STRING"},{"name":"message_id","type":"STRING","mode":"REQUIRED"},
		{"name":"publish_time","type":"TIMESTAMP"},{"name":"attributes","type":"JSON"}`
	withMetadata, dropping = `"writeMetadata":true`, `,"dropUnknownFields":true`
	checkPath              = "GET /v1/domains/local/projects/shop/check"
)

func TestASubscriptionMustFitItsTable(t *testing.T) {
	s := startSales(t)
	const other, oneof = `{"name":"w","type":"STRING"}`, `syntax = "proto3"; message Row { oneof choice { string v = 1; } string w = 2; }`
	const recursive = `{"type":"record","name":"Row","fields":[{"name":"v","type":["null","Row"]}]}`
	for i, test := range []struct{ schema, columns, settings, refusal string }{
		{"", dataColumn + "," + metadataColumns, withMetadata, ""},
		{"", other, `"dropUnknownFields":true`, `no column \"data\"`},
		{"", other, byTopic, `no column \"data\"`},
		{"", "", "", `no column \"data\"`},
		{"", `{"name":"data","type":"INTEGER"}`, "", "go to BYTES, STRING, JSON"},
		{"", dataColumn + "," + columnOf("STRING", required), "", "no field fills it"},
		{"", dataColumn + "," + columnOf("STRING", required, `"defaultValueExpression":"'x'"`), "", ""},
		{"", dataColumn, withMetadata, `no column \"subscription_name\"`},
		{"", columnOf("STRING", required) + "," + metadataColumns, byTable + "," + withMetadata, ""},
		{"", strings.Replace(metadataColumns, "TIMESTAMP", "STRING", 1), byTable + "," + withMetadata, "go to TIMESTAMP"},
		{avroOf(`"string"`), columnOf("FLOAT"), byTopic, "is FLOAT, and gets string"},
		{avroOf(`"string"`), columnOf("DATE", required), byTopic, ""},
		{avroOf(`["long","null"]`), columnOf("INTEGER", required), byTopic, "is optional"},
		{avroOf(`["long","string"]`), columnOf("STRING"), byTopic, "union"},
		{avroOf(avroEnum), columnOf("STRING"), byTopic, "go to INTEGER"},
		{avroOf(`"int"`), columnOf("INTEGER", repeated), byTopic, "must not be REPEATED"},
		{avroOf(`{"type":"map","values":"int"}`), columnOf("JSON"), byTopic, "must be REPEATED"},
		{avroOf(`{"type":"map","values":"int"}`), entries("STRING", "STRING"), byTopic, `\"v.value\" is STRING`},
		{avroOf(`"int"`), other, byTopic, "set drop_unknown_fields"},
		{recursive, columnOf("RECORD", fieldsOf(other)), byTopic, `\"v.v\"`},
		{recursive, columnOf("RECORD", fieldsOf(other)), byTopic + dropping, ""},
		{protobufOf("uint64"), columnOf("INTEGER"), byTopic, "go to NUMERIC, BIGNUMERIC"},
		{protobufOf("string"), columnOf("STRING", required), byTopic, "is optional"},
		{`syntax = "proto2"; message Row { required string v = 1; }`, columnOf("STRING", required), byTopic, ""},
		{oneof, columnOf("STRING") + "," + other, byTopic, "oneof"},
		{oneof, other, byTopic + dropping, ""},
		{`syntax = "proto3"; message Row { string _CHANGE_TYPE = 1; }`, other, byTopic + dropping, "no primary key"},
	} {
		p := s.declare(fmt.Sprint("case", i), test.schema, test.columns, "")
		if test.refusal == "" {
			p.subscribe(200, test.settings)
		} else {
			p.subscribe(400, test.settings, test.refusal)
		}
	}
}

func TestAnUpdateIsCheckedAndATableMustExist(t *testing.T) {
	s := startSales(t)
	p := s.declare("orders", "", dataColumn, "")
	p.subscribe(200, "")
	update := func(status int, config, refusal string) {
		t.Helper()
		s.want(status, "PATCH "+shop+"/subscriptions/orders?updateMask=bigqueryConfig", `{"subscription":`+config+`}`, refusal)
	}
	update(400, p.config(withMetadata), "write_metadata needs")
	update(404, strings.Replace(p.config(""), "sales.orders", "sales.Orders", 1), "shop.sales.Orders does not exist")
	s.ok("POST "+tables, `{"tableReference":{"tableId":"recent"},"view":{"query":"SELECT 1"}}`)
	update(400, strings.Replace(p.config(""), "sales.orders", "sales.recent", 1), "has the type VIEW")

	s.want(204, "DELETE "+tables+"/orders", "")
	s.publish("orders", "one")
	s.Advance(0)
	s.want(404, "GET "+tables+"/orders", "")
	s.ok(checkPath, "", "New messages are not exported: table shop.sales.orders does not exist")
	s.ok("POST "+tables, schemaOf("orders", dataColumn))
	p.expectRows(`[["b25l"],["dHdv"]]`, "two")
}

func TestCheckReportsARevisionThatNoLongerFits(t *testing.T) {
	s := startSales(t)
	p := s.declare("orders", protobufOf("string"), columnOf("STRING"), "")
	p.subscribe(200, byTopic)
	revision := strings.Replace(protobufOf("string"), "v = 1;", "v = 1; bool gift = 2;", 1)
	s.ok("POST "+shop+"/schemas/orders:commit", `{"schema":`+schemaJSON(revision)+`}`)
	s.ok(checkPath, "", `no column for the field \"gift\"`)
	p.expectRefusal(`{"v":"a"}`, `"gift"`)

	s.want(400, "PATCH "+tables+"/orders", schemaOf("orders", columnOf("STRING")+`,{"name":"gift","type":"BOOL",`+required+`}`), "cannot be added as REQUIRED")
	s.ok("PATCH "+tables+"/orders", schemaOf("orders", columnOf("STRING")+`,{"name":"gift","type":"BOOL"}`))
	s.Advance(time.Minute)
	p.expectRows(`[["a","false"]]`)
	if findings := s.ok(checkPath, ""); strings.Contains(findings, "gift") {
		t.Errorf("the findings are %s", findings)
	}
}

func TestADeclarationIsChecked(t *testing.T) {
	s := startSales(t)
	for fields, refusal := range map[string]string{
		columnOf("INTEGER", `"maxLength":"3"`):               "fields[0].maxLength",
		columnOf("STRING", `"maxLength":"few"`):              "fields[0].maxLength",
		columnOf("FLOAT", `"precision":"3"`):                 "only NUMERIC and BIGNUMERIC",
		columnOf("NUMERIC", `"precision":"12","scale":"10"`): "from 0 to 9",
		columnOf("NUMERIC", `"precision":"32","scale":"2"`):  "from 2 to 31",
		`{"name":"_change_type","type":"STRING"}`:            "reserves",
		`{"name":7}`: "schema.fields.name must not be a JSON number",
	} {
		s.want(400, "POST "+tables, schemaOf("bad", fields), refusal)
	}
	s.want(400, "POST "+tables, strings.TrimSuffix(schemaOf("bad", dataColumn), "}")+keyedBy(`"id"`)+"}", `primaryKey.columns names \"id\"`)
}

func TestADeclaredTableOutlastsItsFile(t *testing.T) {
	s := startSales(t)
	p := s.declare("orders", "", columnOf("NUMERIC"), "")
	p.subscribe(200, byTable)
	p.expectRows(`[["1"]]`, `{"v":1}`)
	s.must(os.RemoveAll(filepath.Join(s.DataDir(), "tables")))
	p.expectRows(`[["2"]]`, `{"v":2}`)
}

func keyedBy(columns string) string {
	return `,"tableConstraints":{"primaryKey":{"columns":[` + columns + `]}}`
}

func changeOf(kind, sequence string, id int, value string) string {
	return fmt.Sprintf(`{"_CHANGE_TYPE":%q,"_CHANGE_SEQUENCE_NUMBER":%q,"id":%d,"v":%q}`, kind, sequence, id, value)
}

func TestChangesReplaceAndDeleteRows(t *testing.T) {
	const columns = `{"name":"id","type":"INTEGER"},{"name":"v","type":"STRING"}`
	for name, definition := range map[string]string{
		"json":     "",
		"protobuf": `syntax = "proto3"; message Row { int64 id = 1; string v = 2; string _CHANGE_TYPE = 3; string _CHANGE_SEQUENCE_NUMBER = 4; }`,
	} {
		t.Run(name, func(t *testing.T) {
			s := startSales(t)
			p := s.declare("stock", definition, columns, keyedBy(`"id"`))
			p.subscribe(200, map[string]string{"json": byTable, "protobuf": byTopic}[name]+dropping)
			p.expectRows(`[["1","a"],["1","b"],["2","c"]]`, `{"id":1,"v":"a"}`, `{"id":1,"v":"b"}`, changeOf("UPSERT", "", 2, "c"))
			p.expectRows(`[["1","d"]]`, changeOf("UPSERT", "", 1, "d"), changeOf("DELETE", "", 2, ""), changeOf("DELETE", "", 9, ""))

			p.expectRows(`[["1","new"]]`, changeOf("UPSERT", "f/10", 1, "new"), changeOf("UPSERT", "F/F", 1, "old"), changeOf("DELETE", "f", 1, ""))
			p.expectRows(`[["1","tie"]]`, changeOf("UPSERT", "0F/10/0", 1, "tie"))
			p.expectRows(`[["3","kept"]]`, changeOf("DELETE", "10", 1, ""), changeOf("UPSERT", "1", 3, "kept"))
			s.ok("PATCH "+tables+"/stock", schemaOf("stock", columns+`,{"name":"w","type":"DATE"}`))
			s.Restart()
			p.expectRows(`[["3","kept",null]]`, changeOf("UPSERT", "F/FF", 1, "late"))
			if listed := s.ok("GET "+tables, ""); strings.Contains(listed, "sequences") {
				t.Errorf("the tables are %s", listed)
			}

			s.want(204, "DELETE "+tables+"/stock", "")
			s.ok("POST "+tables, strings.TrimSuffix(schemaOf("stock", columns), "}")+keyedBy(`"id"`)+"}")
			p.expectRows(`[["1","afresh"]]`, changeOf("UPSERT", "1", 1, "afresh"))
		})
	}
}

func TestABrokenChangeIsRefused(t *testing.T) {
	s := startSales(t)
	const columns = `{"name":"id","type":"INTEGER"},{"name":"v","type":"STRING"}`
	for i, test := range []struct{ key, message, reason string }{
		{"", changeOf("DELETE", "", 1, ""), "no primary key"},
		{`"id"`, changeOf("INSERT", "", 1, ""), "must be UPSERT or DELETE"},
		{`"id"`, changeOf("UPSERT", "1/2/3/4/5", 1, ""), "1 to 4 hexadecimal"},
		{`"id"`, `{"id":1,"_CHANGE_TYPE":"UPSERT","_CHANGE_SEQUENCE_NUMBER":5}`, "must be a string"},
		{`"id"`, changeOf("", "1", 1, ""), "and no _CHANGE_TYPE"},
		{`"id","v"`, `{"id":1,"_change_type":"DELETE"}`, `needs a value for "v"`},
	} {
		p := s.declare(fmt.Sprint("case", i), "", columns, keyedBy(test.key))
		p.subscribe(200, byTable+dropping)
		p.expectRefusal(test.message, test.reason)
	}
}
