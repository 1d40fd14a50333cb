package emulatortest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

// failedTest is a test that has failed, and keeps its log.
type failedTest struct {
	testing.TB
	log *strings.Builder
}

func (failedTest) Failed() bool      { return true }
func (f failedTest) Log(args ...any) { fmt.Fprint(f.log, args...) }

func TestAFailedTestLogsWhatIsLeftInItsCopy(t *testing.T) {
	server := emulatortest.Start(t)
	call := func(method, path, body string) {
		request, err := http.NewRequest(method, server.URL()+"/v1/projects/"+path, strings.NewReader(body))
		check(t, err)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		check(t, response.Body.Close())
	}
	call("PUT", "shop/topics/orders", "")
	call("PUT", "shop/subscriptions/api", `{"topic":"projects/shop/topics/orders","pushConfig":{"pushEndpoint":"https://api-abcdefghij-ew.a.run.app"}}`)
	refusing := httptest.NewServer(http.NotFoundHandler())
	defer refusing.Close()

	var log strings.Builder
	t.Run("failing", func(t *testing.T) {
		project := server.NewProject(failedTest{t, &log}, emulatortest.From("shop"))
		project.Map("api", refusing.URL)
		call("POST", project.ID+"/topics/orders:publish", `{"messages":[{"data":"bG9zdA=="}]}`)
		project.Wait(emulatortest.Idle)
	})
	if !regexp.MustCompile(`(?s)^Left in project test-.*Data +lost.*api \(push\): .*404`).MatchString(log.String()) {
		t.Errorf("the log is:\n%s", &log)
	}
}
