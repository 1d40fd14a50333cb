package cloudapi_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
)

const copyRoute = "POST /emulator/projects/copy"

// copyTo copies "shop", and returns the names of the copy's buckets.
func (s setup) copyTo(project string) map[string]string {
	s.t.Helper()
	var copied struct{ Buckets map[string]string }
	s.decode(s.ok(copyRoute, `{"from":"shop","to":"`+project+`"}`), &copied)
	return copied.Buckets
}

func (s setup) publishIn(project, topic, data string) {
	s.t.Helper()
	s.ok("POST /v1/projects/"+project+"/topics/"+topic+":publish", toJSON(map[string]any{"messages": []any{map[string]any{"data": []byte(data)}}}))
}

func (s setup) backlogOf(project, subscription string) int {
	s.t.Helper()
	var status struct{ UnprocessedMessageCount int }
	s.decode(s.ok("GET /v1/domains/default/projects/"+project+"/subscriptions/"+subscription, ""), &status)
	return status.UnprocessedMessageCount
}

func (s setup) advanceIn(project, by string) {
	s.t.Helper()
	s.ok("POST /emulator/clock/advance", `{"by":"`+by+`","project":"`+project+`"}`)
}

// withPipeline declares in "shop" one of everything that a copy must have, with its grants.
func (s setup) withPipeline(handler string) {
	s.t.Helper()
	s.withWorker()
	s.letPublish(cloud.AgentOf(cloud.StorageService, "shop"))
	s.ok("POST "+shop+"/services/cloudscheduler.googleapis.com:enable", "")
	s.notify(`"payload_format":"NONE"`)
	s.ok("POST "+jobs, jobNamed("tick", `"schedule":"0 2 * * *",`+toOrders))
	s.putTrigger("resize", `"eventType":"google.storage.object.finalize","bucket":"inbox"`)
	s.mapTo("resize", handler)
	s.ok("POST "+datasets, `{"datasetReference":{"datasetId":"sales"}}`)
	prices := s.declare("prices", protobufOf("string"), columnOf("NUMERIC"), "")
	s.grant(tables+"/prices", "bigquery.dataEditor")
	prices.subscribe(200, byTopic)
	s.ok("POST /storage/v1/b?project=shop", `{"name":"archive","labels":{"team":"sales"}}`)
	s.ok("PUT /storage/v1/b/archive/iam", agentHas("storage.admin"))
	s.ok("PUT "+shop+"/subscriptions/files", `{"topic":"projects/shop/topics/prices","cloudStorageConfig":{"bucket":"archive"}}`)
}

// expectPipeline runs a day of a copy.
func (s setup) expectPipeline(project string, buckets map[string]string, r *receiver) {
	s.t.Helper()
	s.ok("GET /v1/domains/default/projects/"+project+"/check", "", `"findings":[]`)
	s.ok("POST /upload/storage/v1/b/"+buckets["inbox"]+"/o?name=a.txt", "one")
	s.publishIn(project, "prices", `{"v":"1.50"}`)
	s.advanceIn(project, "1d")
	s.equal(s.backlogOf(project, "worker"), 2)
	s.ok("POST /v1/domains/default/projects/"+project+"/wait", `{"subscriptions":["resize"]}`)
	s.holds(s.take(r, 1)[0].body, `"bucket":"`+buckets["inbox"])
	s.ok("GET /bigquery/v2/projects/"+project+"/datasets/sales/tables/prices/data", "", `"totalRows":"1"`, `{"v":"1.5"}`)
	s.ok("GET /storage/v1/b/"+buckets["archive"]+"/o", "", `"size":"13"`)
	s.ok("GET /storage/v1/b/"+buckets["archive"], "", `"team":"sales"`, cloud.Number(project))
}

func TestACopyHasTheWholePipelineAndNoMessages(t *testing.T) {
	s := start(t, enforceIAM)
	r := s.newReceiver()
	s.withPipeline(r.URL)
	s.publish("prices", `{"v":"7"}`)
	s.publish("orders", "old")
	first, second := s.copyTo("first"), s.copyTo("second")
	s.ok("GET /bigquery/v2/projects/first/datasets/sales/tables/prices", "", `"numRows":"0"`, `"projectId":"first"`)
	s.want(400, "POST /v1/projects/first/topics/prices:publish", `{"messages":[{"data":"bm8="}]}`)
	s.ok("GET /v1/projects/first/topics/prices", "", "projects/first/schemas/prices")
	s.expectPipeline("first", first, r)

	s.Restart()
	s.equal(s.backlogOf("second", "worker"), 0)
	s.expectPipeline("second", second, r)
	s.equal(s.backlogOf("shop", "worker"), 1)
	s.ok("GET /storage/v1/b/inbox/o", "", `"items":[]`)
}

func TestACopyOfACopyOutlastsAnArchiveAndItsOrigins(t *testing.T) {
	s := start(t, enforceIAM)
	r := s.newReceiver()
	s.withPipeline(r.URL)
	first := s.copyTo("first")
	var copied struct{ Buckets map[string]string }
	s.decode(s.ok(copyRoute, `{"from":"first","to":"second"}`), &copied)
	s.Reset("shop")
	s.Reset("first")
	var archive bytes.Buffer
	s.must(s.Save(t.Context(), &archive))
	file := filepath.Join(t.TempDir(), "saved.tar.gz")
	s.must(os.WriteFile(file, archive.Bytes(), 0o600))

	s = setup{emulatortest.Start(t, enforceIAM, func(o *emulator.Options) { o.Restore = file }), t}
	s.expectPipeline("second", map[string]string{"inbox": copied.Buckets[first["inbox"]], "archive": copied.Buckets[first["archive"]]}, r)
}

func (s setup) expectNoCopysFiles() {
	s.t.Helper()
	for _, folder := range []string{"buckets", "objects", "tables"} {
		entries, _ := os.ReadDir(filepath.Join(s.DataDir(), folder))
		for _, entry := range entries {
			if name := entry.Name(); name != "inbox" && name != "archive" && !strings.HasPrefix(name, "shop.") {
				s.t.Errorf("%s/%s is left", folder, name)
			}
		}
	}
}

func TestAResetOfACopyLeavesNothingOfIt(t *testing.T) {
	s := start(t)
	r := s.newReceiver()
	s.withPipeline(r.URL)
	for range 2 {
		s.expectPipeline("first", s.copyTo("first"), r)
		s.Reset("first")
		s.expectNoCopysFiles()
		s.ok("GET /emulator/projects", "", `"projects":["shop"]`)
	}
	s.ok("GET "+tables+"/prices/data", "")
}

func TestACopyKeepsWhatIsAnotherProjects(t *testing.T) {
	s := start(t)
	s.ok("PUT /v1/projects/platform/topics/events", "")
	s.ok("PUT "+shop+"/topics/dead", "")
	s.ok("PUT "+shop+"/subscriptions/worker", `{"topic":"projects/platform/topics/events","deadLetterPolicy":{"deadLetterTopic":"projects/shop/topics/dead"}}`)
	s.ok("PUT "+shop+"/subscriptions/rows", `{"topic":"projects/shop/topics/dead","bigqueryConfig":{"table":"platform.logs.dead"}}`)
	s.publishIn("platform", "events", "before")
	s.copyTo("first")
	s.publishIn("platform", "events", "after")
	s.equal(s.backlogOf("first", "worker"), 1)
	s.ok("GET /v1/projects/first/subscriptions/worker", "", "projects/platform/topics/events", "projects/first/topics/dead")
	s.ok("GET /v1/projects/first/subscriptions/rows", "", "platform.logs.dead")
}

func TestACopyHasTheTablesThatWereMadeInSQLite(t *testing.T) {
	s := start(t)
	open := func(project string) *sql.DB {
		db, err := sql.Open("sqlite", filepath.Join(s.DataDir(), "tables", project+".sales.sqlite"))
		s.must(err)
		t.Cleanup(func() { s.must(db.Close()) })
		return db
	}
	s.must(os.MkdirAll(filepath.Join(s.DataDir(), "tables"), 0o755))
	_, err := open("shop").Exec(`CREATE TABLE orders (id INTEGER UNIQUE ON CONFLICT IGNORE, total REAL); CREATE INDEX totals ON orders (total);
		CREATE VIEW takings AS SELECT sum(total) FROM orders; CREATE VIRTUAL TABLE notes USING fts5(text); INSERT INTO orders VALUES (1, 100)`)
	s.must(err)
	s.ok("PUT "+shop+"/topics/orders", "")
	pipeline{s, "orders"}.subscribe(200, byTable)
	s.copyTo("first")
	for _, order := range []string{`{"id":1,"total":2}`, `{"id":1,"total":2}`, `{"id":2,"total":3}`} {
		s.publishIn("first", "orders", order)
	}
	s.advanceIn("first", "1s")
	var takings int
	s.must(open("first").QueryRow("SELECT * FROM takings").Scan(&takings))
	s.equal(takings, 5)
}

func TestACopyThatIsRefusedLeavesNothing(t *testing.T) {
	s := start(t)
	s.withPipeline(s.newReceiver().URL)
	inbox := s.copyTo("first")["inbox"]
	s.want(409, copyRoute, `{"from":"shop","to":"first"}`, "project first is not empty")
	s.want(409, copyRoute, `{"from":"shop","to":"shop"}`, "project shop is not empty")
	s.want(404, copyRoute, `{"from":"shpo","to":"second"}`, "holds nothing to copy")
	s.want(400, copyRoute, `{"from":"shop"}`, "to is")
	s.want(400, copyRoute, `{"from":"shop","to":"shop.sales"}`, "a project with tables is named")
	s.Reset("first")

	s.ok("POST /storage/v1/b?project=other", `{"name":"`+inbox+`"}`)
	s.want(409, copyRoute, `{"from":"shop","to":"first"}`, inbox+", which would be the copy of inbox, is in use")
	kept := filepath.Join(s.DataDir(), "tables", "second.old.sqlite")
	s.must(os.WriteFile(kept, nil, 0o600))
	s.want(409, copyRoute, `{"from":"shop","to":"second"}`, "project second has tables in "+kept)

	s.ok("GET /emulator/projects", "", `"projects":["other","shop"]`)
	buckets, err := os.ReadDir(filepath.Join(s.DataDir(), "buckets"))
	s.must(err)
	s.equal(len(buckets), 3)
	for _, file := range []string{kept, filepath.Join(s.DataDir(), "tables", "shop.sales.sqlite")} {
		_, err = os.Stat(file)
		s.must(err)
	}
}

func TestCopiesComeAndGoBesideSavesAndAdvances(t *testing.T) {
	s := start(t)
	s.withPipeline(s.newReceiver().URL)
	var tests errgroup.Group
	for worker := range 4 {
		tests.Go(func() error {
			t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
				s, project := setup{s.Server, t}, fmt.Sprint("test-", worker)
				for range 8 {
					inbox := s.copyTo(project)["inbox"]
					s.ok("POST /upload/storage/v1/b/"+inbox+"/o?name=a.txt", "one")
					s.publishIn(project, "prices", `{"v":"1"}`)
					s.ok("POST /emulator/reset", `{"project":"`+project+`"}`)
				}
			})
			return nil
		})
	}
	for range 8 {
		s.must(s.Save(t.Context(), io.Discard))
		s.Advance(6 * time.Minute)
	}
	s.must(tests.Wait())
	s.ok("GET /emulator/projects", "", `"projects":["shop"]`)
	s.expectNoCopysFiles()
}
