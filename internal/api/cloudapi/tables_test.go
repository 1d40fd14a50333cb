package cloudapi_test

import (
	"testing"
	"time"
)

const (
	datasets = "/bigquery/v2/projects/shop/datasets"
	tables   = datasets + "/sales/tables"
)

func (s setup) exportTo(table, settings string) {
	s.t.Helper()
	s.ok("PUT "+shop+"/topics/orders", "")
	s.ok("PUT "+shop+"/subscriptions/rows", `{"topic":"projects/shop/topics/orders","bigqueryConfig":{"table":"shop.sales.`+table+`"`+settings+`}}`)
}

func schemaOf(table, fields string) string {
	return `{"tableReference":{"tableId":"` + table + `"},"schema":{"fields":[` + fields + `]}}`
}

func TestADeclaredSchemaIsEnforcedAndRead(t *testing.T) {
	s := start(t)
	s.ok("POST "+datasets, `{"datasetReference":{"datasetId":"sales"},"location":"EU"}`, `"id":"shop:sales"`)
	s.ok("POST "+tables, schemaOf("orders", `{"name":"id","type":"int64","mode":"REQUIRED","description":"Kept"},{"name":"code","type":"STRING"},
		{"name":"paid","type":"BOOL"},{"name":"at","type":"TIMESTAMP"},{"name":"raw","type":"BYTES"},
		{"name":"lines","type":"STRUCT","mode":"REPEATED","fields":[{"name":"price","type":"FLOAT","mode":"REQUIRED"},{"name":"due","type":"DATETIME"}]}`),
		`"description":"Kept"`, `"type":"INTEGER"`, `"type":"RECORD"`, `"location":"EU"`)
	s.exportTo("orders", `,"useTableSchema":true`)
	for _, data := range []string{
		`{"id":1,"code":"007","paid":true,"at":"2030-01-02T03:04:05.5Z","raw":"/w==","lines":[{"price":1.5,"due":"2030-01-02 03:04:05"}]}`, `{"id":2}`,
		`{"code":"no id"}`, `{"id":"x"}`, `{"id":3,"other":1}`, `{"id":4,"lines":{}}`, `{"id":5,"lines":[{}]}`, `{"id":6,"lines":[{"price":1,"other":1}]}`,
	} {
		s.publish("orders", data)
	}
	s.Advance(time.Second)
	s.ok("GET "+tables+"/orders", "", `"numRows":"2"`)
	s.ok("GET "+tables+"/orders/data?maxResults=1", "", `"pageToken":"MQ"`, `"totalRows":"2"`,
		`[{"f":[{"v":"1"},{"v":"007"},{"v":"true"},{"v":"1893553445.500000"},{"v":"/w=="},{"v":[{"v":{"f":[{"v":"1.5"},{"v":"2030-01-02T03:04:05.000000"}]}}]}]}]`)
	s.ok("GET "+tables+"/orders/data?pageToken=MQ", "", `[{"f":[{"v":"2"},{"v":null},{"v":null},{"v":null},{"v":null},{"v":[]}]}]`)
	s.ok("GET "+tables+"/orders/data?selectedFields=at&formatOptions.useInt64Timestamp=True", "", `{"f":[{"v":"1893553445500000"}]}`)
	s.want(400, "DELETE "+datasets+"/sales?deleteContents=yes", "", "must be true or false")

	s.want(400, "POST /bigquery/v2/projects/shop/queries", `{"query":"SELECT 1"}`, "runs no SQL queries")
	s.want(400, "POST "+tables+"/orders/insertAll", "", "insertAll of bigquery.googleapis.com")
	s.want(400, "POST "+tables, schemaOf("bad", `{"name":"a","type":"TEXT); DROP TABLE orders"}`), "schema.fields[0].type")
	s.ok("DELETE "+shop+"/subscriptions/rows", "")
	s.want(400, "DELETE "+datasets+"/sales", "", "still holds")
	s.want(204, "DELETE "+datasets+"/sales?deleteContents=true", "")
	s.want(404, "GET "+tables+"/orders", "")
}

func TestATableWithRowsOnlyGainsFields(t *testing.T) {
	s := start(t)
	s.exportTo("raw", "")
	s.publish("orders", "one")
	s.Advance(time.Second)
	s.ok("GET "+tables+"/raw", "", `{"name":"data","type":"STRING","mode":"NULLABLE"}`)

	const data = `{"name":"data","type":"STRING"}`
	s.ok("POST "+datasets, `{"datasetReference":{"datasetId":"sales"}}`)
	s.ok("POST "+tables, schemaOf("raw", data))
	s.want(409, "POST "+tables, schemaOf("raw", data))
	s.ok("PUT "+tables+"/raw", schemaOf("raw", `{"name":"a \"b","type":"DATE"},`+data))
	s.want(400, "PUT "+tables+"/raw", schemaOf("raw", data), "cannot be removed")
	s.want(400, "PUT "+tables+"/raw", schemaOf("raw", `{"name":"a \"b","type":"TIME"},`+data), "cannot change its type")
	s.want(400, "PUT "+tables+"/raw", schemaOf("raw", `{"name":"a \"b","type":"DATE","mode":"REQUIRED"},`+data), "cannot become required")
	s.Restart()
	s.publish("orders", "two")
	s.Advance(time.Second)
	s.ok("GET "+tables+"/raw/data", "", `[{"f":[{"v":null},{"v":"one"}]},{"f":[{"v":null},{"v":"two"}]}]`)
}

func TestThePrimaryVersionSwitchesTheKey(t *testing.T) {
	s := start(t)
	const rings, key = shop + "/locations/eu/keyRings", "projects/shop/locations/eu/keyRings/ring/cryptoKeys/key"
	const version, publish = "/v1/" + key + "/cryptoKeyVersions/1", "POST " + shop + "/topics/orders:publish"
	create := func(status int) {
		t.Helper()
		s.want(status, "POST "+rings+"?keyRingId=ring", "")
		s.want(status, "POST "+rings+"/ring/cryptoKeys?cryptoKeyId=key", `{"rotationPeriod":"86400s"}`)
	}
	create(200)
	create(409)
	s.ok("PUT "+shop+"/topics/orders", `{"kmsKeyName":"`+key+`"}`)
	s.ok("PATCH "+version+"?updateMask=state", `{"state":"DISABLED"}`)
	s.want(400, publish, `{"messages":[{"data":"b25l"}]}`, "is disabled")
	s.ok("POST /emulator/keys/"+key+"/enable", "")
	s.ok("GET /v1/"+key, "", `"state":"ENABLED"`, `"rotationPeriod":"86400s"`)

	s.ok("POST /v1/"+key+"/cryptoKeyVersions", "", "cryptoKeyVersions/2")
	s.ok("POST /v1/"+key+":updatePrimaryVersion", `{"cryptoKeyVersionId":"2"}`)
	s.ok("POST "+version+":destroy", "")
	s.publish("orders", "one")
	s.ok("POST /v1/"+key+"/cryptoKeyVersions/2:destroy", "")
	s.want(400, publish, `{"messages":[{"data":"b25l"}]}`, "is disabled")
	create(200)
	s.publish("orders", "two")
	s.want(400, "POST /v1/"+key+":encrypt", "", "of cloudkms.googleapis.com")
}
