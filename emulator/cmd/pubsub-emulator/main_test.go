package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestMain(m *testing.M) {
	// The race detector otherwise holds each command back for a second as it exits.
	if err := os.Setenv("GORACE", "atexit_sleep_ms=0"); err != nil {
		panic(err)
	}
	testscript.Main(m, map[string]func(){program: main, "gcloud": main})
}

// TestScripts gives each script an emulator with the topic "orders" and its
// subscription "worker", and the credential of both in the environment.
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		t.Run(strings.TrimSuffix(filepath.Base(script), ".txtar"), func(t *testing.T) {
			t.Parallel()
			server := emulatortest.Start(t, func(options *emulator.Options) { options.Credential = "id:s3cr3t" })
			send := func(method, path, body string) {
				request, err := http.NewRequest(method, server.URL()+path, strings.NewReader(body))
				must(t, err)
				request.SetBasicAuth("id", "s3cr3t")
				response, err := http.DefaultClient.Do(request)
				must(t, err)
				must(t, response.Body.Close())
				if response.StatusCode != http.StatusOK {
					t.Errorf("%s %s: %s", method, path, response.Status)
				}
			}
			put := func(path, body string) { send(http.MethodPut, "/v1/domains/any/projects/local/"+path, body) }
			put("topics/orders", "")
			put("subscriptions/worker", `{"subscription":{"topic":"orders","ackDeadlineSeconds":600}}`)
			testscript.Run(t, testscript.Params{
				Files: []string{script}, RequireExplicitExec: true,
				Setup: func(env *testscript.Env) error {
					env.Setenv("GORACE", os.Getenv("GORACE"))
					env.Setenv("PUBSUB_EMULATOR_HOST", server.HostPort())
					env.Setenv("PUBSUB_EMULATOR_CREDENTIAL", "id:s3cr3t")
					return nil
				},
				Cmds: map[string]func(*testscript.TestScript, bool, []string){
					// put PATH BODY creates a resource.
					"put": func(_ *testscript.TestScript, _ bool, args []string) { put(args[0], args[1]) },
					// post PATH BODY calls any route.
					"post": func(_ *testscript.TestScript, _ bool, args []string) { send(http.MethodPost, args[0], args[1]) },
					// keep NAME sets a variable to the last command's output.
					"keep": func(ts *testscript.TestScript, _ bool, args []string) {
						ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
					},
				},
			})
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
