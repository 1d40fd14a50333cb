package cloudapi_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
)

const (
	jobs      = shop + "/locations/eu/jobs"
	toOrders  = `"pubsubTarget":{"topicName":"projects/shop/topics/orders","data":"dGljaw==","attributes":{"kind":"nightly"}}`
	neverSoon = `"schedule":"0 0 30 2 *"`
)

func jobNamed(id, fields string) string {
	return `{"name":"projects/shop/locations/eu/jobs/` + id + `",` + fields + `}`
}

func (s setup) withWorker() {
	s.t.Helper()
	s.ok("PUT "+shop+"/topics/orders", "")
	s.ok("PUT "+shop+"/subscriptions/worker", `{"topic":"projects/shop/topics/orders"}`)
}

type pulled struct {
	MessageID, PublishTime string
	Data                   []byte
	Attributes             map[string]string
}

// drain acks and returns all that "worker" has, which must be that many.
func (s setup) drain(count int) (messages []pulled) {
	s.t.Helper()
	var reply struct {
		ReceivedMessages []struct {
			AckID   string
			Message pulled
		}
	}
	s.decode(s.ok("POST "+shop+"/subscriptions/worker:pull", `{"maxMessages":1000,"returnImmediately":true}`), &reply)
	for _, each := range reply.ReceivedMessages {
		messages = append(messages, each.Message)
		s.ok("POST "+shop+"/subscriptions/worker:acknowledge", `{"ackIds":["`+each.AckID+`"]}`)
	}
	if len(messages) != count {
		s.t.Fatalf("pulled %d messages, want %d: %v", len(messages), count, messages)
	}
	return messages
}

func TestAJobsLifeCycle(t *testing.T) {
	s := start(t)
	s.withWorker()
	s.ok("POST "+jobs, jobNamed("nightly", `"schedule":"0 2 * * *","timeZone":"Asia/Seoul","retryConfig":{"retryCount":1},`+toOrders),
		`"state":"ENABLED"`, `"status":{"code":-1}`, `T17:00:00Z"`, `"minBackoffDuration":"5s"`, `"maxDoublings":5`)
	s.want(409, "POST "+jobs, jobNamed("nightly", neverSoon+","+toOrders), "already exists")
	s.Advance(24 * time.Hour)
	run := s.drain(1)[0]
	s.equal([]string{string(run.Data), run.Attributes["kind"], run.PublishTime[10:]}, []string{"tick", "nightly", "T17:00:00Z"})
	s.ok("GET /emulator/messages/"+run.MessageID+"/trace", "", `"publisher":"projects/shop/locations/eu/jobs/nightly"`)
	s.ok("GET "+jobs+"/nightly", "", `"status":{}`, `"lastAttemptTime":"`+run.PublishTime)

	s.ok("PATCH "+jobs+"/nightly?updateMask=pubsub_target.data,retry_config.retry_count", `{"pubsubTarget":{"data":"dG9jaw=="},"description":"ignored"}`,
		`"kind":"nightly"`, `"timeZone":"Asia/Seoul"`)
	s.ok("POST "+jobs+"/nightly:run", "")
	s.equal(string(s.drain(1)[0].Data), "tock")
	if reply := s.ok("POST "+jobs+"/nightly:pause", "", `"state":"PAUSED"`); strings.Contains(reply, "scheduleTime") || strings.Contains(reply, "ignored") {
		t.Errorf("got %s", reply)
	}
	s.want(400, "POST "+jobs+"/nightly:run", "", "FAILED_PRECONDITION")
	s.ok("PATCH "+jobs+"/nightly", `{`+toOrders+`}`, `"schedule":"0 2 * * *"`, `"timeZone":"Etc/UTC"`, `"state":"PAUSED"`)
	s.ok("POST "+jobs+"/nightly:resume", "", `T02:00:00Z"`)

	s.ok("POST "+shop+"/locations/eu-west/jobs", `{"name":"projects/shop/locations/eu-west/jobs/nightly",`+neverSoon+","+toOrders+`}`)
	s.ok("POST "+jobs, `{`+neverSoon+","+toOrders+`}`, `"name":"projects/shop/locations/eu/jobs/`)
	var page struct {
		Jobs          []any
		NextPageToken string
	}
	s.decode(s.ok("GET "+jobs+"?pageSize=1", ""), &page)
	s.equal(strings.Contains(s.ok("GET "+jobs+"?pageSize=1&pageToken="+page.NextPageToken, "", `"name"`), "nextPageToken"), false)
	s.want(400, "POST "+nativeShop+"/jobs/nightly/run", "", "location is needed", "eu-west")
	s.ok("POST "+nativeShop+"/jobs/nightly/run", `{"location":"eu"}`, `"status":"ACTIVE"`, `"topic":"orders"`)
	s.ok("DELETE "+jobs+"/nightly", "")
	s.want(404, "GET "+jobs+"/nightly", "", "projects/shop/locations/eu/jobs/nightly does not exist")
}

func TestJobsThatProductionRefuses(t *testing.T) {
	s := start(t)
	const call = neverSoon + `,"httpTarget":{"uri":"http://127.0.0.1:1/"`
	for _, c := range []struct{ body, want string }{
		{jobNamed("a b", neverSoon+","+toOrders), "its id must be"},
		{`{"name":"nightly",` + neverSoon + "," + toOrders + `}`, "must look like projects/shop/locations/eu/jobs/NAME"},
		{jobNamed("j", toOrders), "schedule is"},
		{jobNamed("j", neverSoon), "exactly one of"},
		{jobNamed("j", neverSoon+`,"timeZone":"Mars",`+toOrders), "time_zone is"},
		{jobNamed("j", neverSoon+`,"colour":"red",`+toOrders), "colour"},
		{jobNamed("j", neverSoon+`,"retryConfig":{"retryCount":6},`+toOrders), "retry_config.retry_count is 6"},
		{jobNamed("j", neverSoon+`,"pubsubTarget":{"topicName":"projects/shop/topics/orders"}`), "pubsub_target.data is empty"},
		{jobNamed("j", neverSoon+`,"pubsubTarget":{"topicName":"projects/bank/topics/orders","data":"eA=="}`), "own project"},
		{jobNamed("j", neverSoon+`,"pubsubTarget":{"topicName":"orders","data":"eA=="}`), "pubsub_target.topic_name is"},
		{jobNamed("j", neverSoon+`,"httpTarget":{"uri":"ftp://host"}`), "http_target.uri is"},
		{jobNamed("j", neverSoon+`,"httpTarget":{"uri":"http://169.254.1.1"}`), "link-local"},
		{jobNamed("j", call+`,"httpMethod":"GET","body":"eA=="}`), "needs the method POST"},
		{jobNamed("j", call+`,"headers":{"A":"b\r\nC: d"}}`), "cannot be sent as a header"},
		{jobNamed("j", call+`},"attemptDeadline":"5s"`), "attempt_deadline is"},
	} {
		s.want(400, "POST "+jobs, c.body, c.want)
	}
	s.ok("GET "+jobs, "", `{"jobs":[]}`)
	s.want(400, "GET "+jobs+"?pageSize=501", "", "pageSize")
	s.want(400, "POST "+jobs+"/j:explode", "", "cloudscheduler.googleapis.com")
}

func TestAJobsRequestWaitsForItsMapping(t *testing.T) {
	s := start(t)
	const url = "https://reports-a1b2-uc.a.run.app/close?key=secret"
	s.ok("POST "+jobs, jobNamed("close", `"schedule":"0 2 * * *","httpTarget":{"uri":"`+url+`","httpMethod":"PUT","body":"e30=",`+
		`"headers":{"x-team":"sales","X-CloudScheduler":"no"},"oidcToken":{"serviceAccountEmail":"cron@shop.iam.gserviceaccount.com"}}`),
		`"attemptDeadline":"180s"`, "pubsub-emulator map reports")
	s.Advance(72 * time.Hour)
	s.ok("GET "+nativeShop+"/jobs", "", `"status":"UNMAPPED"`, "close?key=xxxxx")
	s.ok("GET "+nativeShop+"/check", "", "jobs/close", "pubsub-emulator map reports")
	s.want(400, "POST "+nativeShop+"/jobs/close/run", "", "pubsub-emulator map reports")

	r := s.newReceiver()
	s.mapTo("reports", r.URL)
	got := s.take(r, 1)[0]
	s.equal([]string{got.line, got.body}, []string{"PUT /close?key=secret", "{}"})
	for name, want := range map[string]string{
		"User-Agent": "Google-Cloud-Scheduler", "X-CloudScheduler": "true", "X-CloudScheduler-JobName": "close",
		"X-Team": "sales", "Content-Type": "application/octet-stream",
	} {
		s.equal(got.header.Values(name), []string{want})
	}
	s.holds(got.header.Get("X-CloudScheduler-ScheduleTime"), "T02:00:00Z")
	s.holds(s.claims(got), `"aud":"`+url+`"`, "cron@shop")
	s.Advance(72 * time.Hour)
	s.take(r, 3)

	r.status.Store(404)
	s.ok("POST "+nativeShop+"/jobs/close/run", "", `"status":"FAILING"`, "404 Not Found")
	s.ok("GET "+jobs+"/close", "", `"code":5`)
}

func TestNoJobCallsAnotherMachineUnasked(t *testing.T) {
	s := start(t)
	s.ok("POST "+jobs, jobNamed("api", neverSoon+`,"httpTarget":{"uri":"https://run.invalid/v1/jobs/a:run","oauthToken":{"serviceAccountEmail":"a@b"}}`),
		"pubsub-emulator map https://run.invalid http")
	s.ok("POST "+jobs, jobNamed("odd", neverSoon+`,"httpTarget":{"uri":"https://a;b$(c).invalid"}`), "map 'https://a;b$(c).invalid' http")
	s.ok("POST "+jobs, jobNamed("app", neverSoon+`,"appEngineHttpTarget":{"relativeUri":"/tidy","httpMethod":"GET","appEngineRouting":{"service":"web"}}`),
		`"relativeUri":"/tidy"`, "pubsub-emulator map https://web-dot-shop.appspot.com http")
	r := s.newReceiver()
	s.mapTo("https://run.invalid", r.URL)
	s.mapTo("https://web-dot-shop.appspot.com", r.URL)
	s.ok("POST "+jobs+"/api:run", "")
	s.equal(s.take(r, 1)[0].header.Get("Authorization"), "Bearer emulator-access-token")
	s.ok("POST "+jobs+"/app:run", "")
	s.equal(s.take(r, 1)[0].line, "GET /tidy")
}

func TestAJobNeedsItsAgentsGrant(t *testing.T) {
	agent := cloud.AgentOf(cloud.SchedulerService, "shop")
	s := start(t, enforceIAM)
	s.ok("POST "+jobs, jobNamed("tick", neverSoon+","+toOrders))
	s.ok("GET "+nativeShop+"/check", "", "Every run fails: topic projects/shop/topics/orders does not exist")
	s.withWorker()
	s.ok("GET "+nativeShop+"/check", "", agent+" lacks roles/pubsub.publisher", ".number}@gcp-sa-cloudscheduler", "google_pubsub_topic_iam_member")
	s.ok("POST "+jobs+"/tick:run", "", `"code":7`)
	s.drain(0)

	s.ok("POST "+shop+"/services/cloudscheduler.googleapis.com:enable", "")
	s.ok("POST "+jobs+"/tick:run", "", `"status":{}`)
	s.ok("POST "+shop+"/services/cloudscheduler.googleapis.com:disable", "")
	s.letPublish(agent)
	s.ok("POST "+jobs+"/tick:run", "", `"status":{}`)
	s.drain(2)
	s.ok("GET "+nativeShop+"/check", "", `"findings":[]`)
}

func (s setup) letPublish(account string) {
	s.t.Helper()
	s.ok("POST "+shop+":setIamPolicy", `{"policy":{"bindings":[{"role":"roles/pubsub.publisher","members":["serviceAccount:`+account+`"]}]}}`)
}

func TestAnArchiveHasTheWholePipeline(t *testing.T) {
	s := start(t)
	r := s.newReceiver()
	s.withWorker()
	s.notify(`"payload_format":"NONE"`)
	s.ok("POST "+jobs, jobNamed("tick", `"schedule":"0 2 * * *",`+toOrders))
	s.putTrigger("resize", `"eventType":"google.cloud.pubsub.topic.v1.messagePublished","topic":"orders"`)
	s.mapTo("resize", r.URL)
	var archive bytes.Buffer
	s.must(s.Save(t.Context(), &archive))
	file := filepath.Join(t.TempDir(), "saved.tar.gz")
	s.must(os.WriteFile(file, archive.Bytes(), 0o600))

	s.ok("POST /emulator/reset", `{"all":true}`)
	s.ok("GET /emulator/projects", "", `"projects":[]`)
	s = setup{emulatortest.Start(t, func(o *emulator.Options) { o.Restore = file }), t}
	s.Advance(24 * time.Hour)
	s.put("a.txt", "one")
	s.drain(2)
	s.take(r, 2)
}

func TestAnAdvanceKeepsInStepWithWhatAJobSetsOff(t *testing.T) {
	s := start(t)
	s.withWorker()
	relay := func(from, to string) {
		handler := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { s.publish(to, from) }))
		t.Cleanup(handler.Close)
		s.ok("PUT "+shop+"/topics/"+from, "")
		s.pushFrom(from, handler.URL)
	}
	relay("ticks", "middle")
	relay("middle", "orders")
	s.ok("POST "+jobs, jobNamed("tick", `"schedule":"0 * * * *",`+strings.Replace(toOrders, "orders", "ticks", 1)))
	s.Advance(12 * time.Hour)
	hours := map[string]bool{}
	for _, m := range s.drain(12) {
		hours[m.PublishTime[:13]] = true
		s.equal(m.PublishTime[14:16], "00")
	}
	s.equal(len(hours), 12)
}

func (s setup) pushFrom(topic, endpoint string) {
	s.t.Helper()
	s.ok("PUT "+shop+"/subscriptions/"+topic, `{"topic":"projects/shop/topics/`+topic+`","pushConfig":{"pushEndpoint":"`+endpoint+`"}}`)
}
