package table_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func inShop(name string) spec.Table { return spec.Table{Project: "local", Dataset: "shop", Name: name} }

func (f *setup) expectPage(name string, wanted table.Range, want table.Page) {
	f.Helper()
	got, err := f.sink.Read(f.Context(), inShop(name), wanted)
	f.check(nil, err)
	if diff := cmp.Diff(want, got); diff != "" {
		f.Errorf("%s %+v (-want +got):\n%s", name, wanted, diff)
	}
}

func TestReadPagesThroughDeliveredRows(t *testing.T) {
	f := start(t)
	f.subscribe(spec.BigQuery{})
	f.publish(text("b"), text("\xff"), text("a"))
	columns := []table.Column{{Name: "data"}}
	f.expectPage("orders", table.Range{Offset: 1, Limit: 5}, table.Page{Columns: columns, Rows: [][]any{{[]byte{0xff}}, {"a"}}, Total: 3})
	f.publish(text("c"))
	f.expectPage("orders", table.Range{Limit: 2, Reversed: true}, table.Page{Columns: columns, Rows: [][]any{{"c"}, {"a"}}, Total: 4})
}

func TestReadReturnsAUsersTableAsItIsStored(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE own ("a ""key" INTEGER PRIMARY KEY, at TIMESTAMP, half REAL AS ("a ""key" / 2.0)) WITHOUT ROWID;
		INSERT INTO own VALUES (3, '2030-01-02T03:04:05.000000Z'), (1, NULL)`)
	f.expectPage("own", table.Range{Limit: 5}, table.Page{
		Columns: []table.Column{{Name: `a "key`, Type: "INTEGER"}, {Name: "at", Type: "TIMESTAMP"}, {Name: "half", Type: "REAL"}},
		Rows:    [][]any{{int64(1), nil, 0.5}, {int64(3), "2030-01-02T03:04:05.000000Z", 1.5}}, Total: 2,
	})
}

func TestListKeepsTheCaseOfNamesAndSurvivesADamagedDataset(t *testing.T) {
	f := start(t)
	f.exec(`CREATE TABLE Orders (id); CREATE TABLE "not.valid" (id)`)
	f.subscribe(spec.BigQuery{})
	f.check(nil, os.WriteFile(filepath.Join(filepath.Dir(f.file), "local.broken.sqlite"), []byte("this is no database"), 0o600))
	tables, err := f.sink.List(t.Context())
	if diff := cmp.Diff([]spec.Table{inShop("Orders"), inShop("orders")}, tables); diff != "" {
		t.Errorf("the tables (-want +got):\n%s", diff)
	}
	if !strings.Contains(fmt.Sprint(err), "local.broken.sqlite cannot be read") {
		t.Errorf("the error is %v", err)
	}
}

func TestReadCreatesNothing(t *testing.T) {
	f := start(t)
	if _, err := f.sink.Read(t.Context(), inShop("own"), table.Range{}); !spec.HasCode(err, spec.NotFound) {
		t.Errorf("without a dataset, the error is %v", err)
	}
	if _, err := os.Stat(f.file); err == nil {
		t.Error("the read created the dataset's file")
	}
	f.exec("CREATE TABLE own (id)")
	if _, err := f.sink.Read(t.Context(), inShop("Own"), table.Range{}); !spec.HasCode(err, spec.NotFound) {
		t.Errorf("for a name in another case, the error is %v", err)
	}
}

// The second release stored a record as the message had it.
func TestARecordIsReadEvenIfItWouldNowBeRefused(t *testing.T) {
	record := table.Field{Name: "line", Type: table.Record, Fields: []table.Field{
		{Name: "note", Type: "JSON"}, {Name: "code", Type: "STRING", MaxLength: "1"}, {Name: "total", Type: "NUMERIC"}, {Name: "at", Type: "DATETIME"},
	}}
	got, err := record.Decoder()(`{"NOTE": {"a": 1}, "code": 1234, "total": 1e40, "at": "2030-01-02T03:00:00+02:00", "dropped": 1}`)
	if diff := cmp.Diff([]any{`{"a": 1}`, "1234", 1e40, "2030-01-02T01:00:00.000000Z"}, got); err != nil || diff != "" {
		t.Errorf("error %v (-want +got):\n%s", err, diff)
	}
}
