package console_test

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func (v *setup) google(path, body string) {
	v.Helper()
	v.send(http.MethodPost, path, "application/json", body).is(http.StatusOK)
}

// openOldest opens the trace of the message that "worker" would get next.
func (v *setup) openOldest() page {
	v.Helper()
	waiting := v.call(http.MethodGet, native+"/subscriptions/worker/messages", "")["messages"].([]any)
	return v.open(home + "/messages/" + waiting[0].(map[string]any)["message"].(map[string]any)["messageId"].(string))
}

func TestAHeldSubscriptionTakesItsMappingInPlace(t *testing.T) {
	v := visit(t)
	handler := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer handler.Close()
	v.subscribe("hook", `,"pushConfig":{"pushEndpoint":"https://orders-api-a1-uc.a.run.app/push"}`)
	v.publish("one")
	v.call(http.MethodPost, native+"/wait", `{"until":"idle"}`)
	held := v.open(home).shows("orders-api Service Map it to your handler").follow("orders-api").shows("Unmapped", "Send orders-api to")
	refused := held.press("Map", map[string]string{"to": "8080"}).refuses("to", "must be a URL such as")
	refused.press("Map", map[string]string{"to": handler.URL}).shows("Saved.", "Mapped to "+handler.URL+"/push")
	v.call(http.MethodPost, native+"/wait", `{"until":"drained"}`)

	stale := v.open(home+"/mappings").shows("orders-api", handler.URL)
	stale.press("Remove", nil).shows("Deleted.", "No mappings yet")
	stale.press("Remove", nil).shows("It was already removed.")
}

func TestAJobRunsFromItsPage(t *testing.T) {
	v := visit(t)
	v.subscribe("worker", "")
	v.open(home + "/jobs").shows("No jobs yet")
	const jobs = "/v1/projects/local/locations/eu/jobs"
	v.google(jobs, `{"name":"projects/local/locations/eu/jobs/tick","schedule":"0 0 1 1 *","pubsubTarget":{"topicName":"projects/local/topics/orders","data":"dGljaw=="}}`)
	v.google(jobs, `{"name":"projects/local/locations/eu/jobs/close","schedule":"0 0 1 1 *","httpTarget":{"uri":"https://reports-a1-uc.a.run.app/?key=s3cr3t"}}`)
	v.open(home).shows("Publisher", "tick Job 0 0 1 1 * · in ", "close Job", "reports Service Map it")
	list := v.open(home+"/jobs").shows("Unmapped", "Active").lacks("s3cr3t")
	list.follow("Map").shows("Create mapping")
	// A double click runs it once.
	list.press("Run now", nil)
	list.press("Run now", nil).shows("The job has run.")
	if count := v.call(http.MethodGet, native+"/subscriptions/worker", "")["unprocessedMessageCount"]; count != 1.0 {
		t.Errorf("%v messages were published", count)
	}
	v.openOldest().shows("Published by job tick")

	v.call(http.MethodDelete, native+"/topics/orders", "")
	v.open(home+"/jobs").press("Run now", nil).shows("ran and failed", "topics/orders does not exist")
}

func TestABucketTakesAnUpload(t *testing.T) {
	v := visit(t)
	v.subscribe("worker", "")
	v.google("/storage/v1/b?project=local", `{"name":"inbox"}`)
	v.google("/storage/v1/b/inbox/notificationConfigs", `{"topic":"projects/local/topics/orders","object_name_prefix":"in/"}`)
	v.open(home).shows("inbox Bucket Every change · in/")
	upload := func(bucket, content string, names ...string) page {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		v.must(form.WriteField("folder", "/in/"))
		for _, name := range names {
			part, err := form.CreateFormFile("file", name)
			v.must(err)
			_, err = part.Write([]byte(content))
			v.must(err)
		}
		v.must(form.Close())
		return v.send(http.MethodPost, home+"/buckets/"+bucket+"/upload", form.FormDataContentType(), body.String())
	}
	upload("inbox", "1,2", "a.csv", "<b>.csv").shows("Uploaded 2 files.", "in/<b>.csv").follow("in/a.csv").shows("1,2")
	v.openOldest().shows("Published by bucket inbox")
	upload("missing", "x", "a.csv").is(http.StatusNotFound)
	upload("inbox", strings.Repeat("x", 31_100_000), "large").is(http.StatusBadRequest).shows("takes up to 31 MB")
	v.open(home + "/buckets/inbox").lacks("large")
}
