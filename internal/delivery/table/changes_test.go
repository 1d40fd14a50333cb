package table_test

import (
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func TestChangesFollowAUsersPrimaryKey(t *testing.T) {
	f := start(t)
	const create = `CREATE TABLE orders (shop TEXT, id INTEGER, total REAL CHECK (total > 0), PRIMARY KEY (id, shop))`
	f.exec(create)
	f.subscribe(spec.BigQuery{UseTableSchema: true}, func(s *spec.Subscription) { s.MaxAttempts = 1 })
	upsert := func(members string) spec.Message { return text(`{"_CHANGE_TYPE":"UPSERT","id":1,` + members + `}`) }
	ids := f.publish(upsert(`"shop":"a","total":1`), upsert(`"shop":"b","total":2`),
		upsert(`"shop":"a","total":-1,"_CHANGE_SEQUENCE_NUMBER":"9"`), upsert(`"shop":"b","total":-1`),
		upsert(`"shop":"a","total":3,"_CHANGE_SEQUENCE_NUMBER":"5"`))
	f.expect(`SELECT shop || total FROM orders ORDER BY shop`, "a3.0", "b2.0")
	f.expectInTrace(ids[2], "CHECK")

	f.exec(`DROP TABLE orders; ` + create)
	f.publish(upsert(`"shop":"a","total":4,"_CHANGE_SEQUENCE_NUMBER":"1"`))
	f.expect(`SELECT shop || total FROM orders`, "a4.0")
}

func TestAColumnNamedLikeAChangeIsAColumn(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE orders (id, _change_type)`)
	f.subscribe(spec.BigQuery{UseTableSchema: true})
	f.publish(text(`{"id":1,"_CHANGE_TYPE":"DELETE"}`))
	f.expect(`SELECT id || _change_type FROM orders`, "1DELETE")
}

// oneDeclaration is a catalog in which every table is the same.
type oneDeclaration []table.Field

func (d oneDeclaration) Declaration(spec.Table) (*table.Declaration, error) {
	return &table.Declaration{Fields: d}, nil
}

func (oneDeclaration) NewestRevision(setting spec.SchemaSetting) (*schema.Schema, error) {
	return nil, spec.Missing(spec.KindSchema, setting.Name)
}

func TestATableOfTheSecondReleaseKeepsItsRowsAndEveryDigit(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE "orders" ("total" NUMERIC); INSERT INTO orders VALUES (1.5);
		CREATE INDEX totals ON orders (total); CREATE VIEW report AS SELECT total FROM orders`)
	fields := []table.Field{{Name: "total", Type: "NUMERIC"}}
	f.sink.UseCatalog(oneDeclaration(fields))
	f.subscribe(spec.BigQuery{UseTableSchema: true})
	const long = "98765432109876543.21"
	f.publish(text(`{"total":"` + long + `"}`))
	f.check(nil, f.sink.Declare(t.Context(), inShop("orders"), fields))
	f.publish(text(`{"total":"`+long+`"}`), text(`{"total":"10"}`))
	f.expect(`SELECT typeof(total) || ' ' || total FROM report ORDER BY 1`, "blob "+long, "integer 10", "real 1.5", "text "+long)
	f.expect(`SELECT tbl_name FROM sqlite_schema WHERE name = 'totals'`, "orders")
}
