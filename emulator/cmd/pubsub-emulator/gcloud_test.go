//go:build unix

package main

import (
	"bufio"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The command lines and the wait conditions are those of Testcontainers' modules, except
// that each listens on a free loopback port. They pass through the image's entry point, but
// no container runs; internal/dev/imagetest runs the image. Rust's module reads standard error
// alone. Python's waits for nothing, so its condition is that of its own tests.
func TestTestcontainersCommandLines(t *testing.T) {
	const start, entryPoint = "gcloud beta emulators pubsub start", "../../entrypoint.sh"
	for language, module := range map[string]struct {
		command []string
		wait    string
	}{
		"Java":   {[]string{entryPoint, "/bin/sh", "-c", start + " --host-port 127.0.0.1:0"}, `.*started.*$`},
		"Go":     {[]string{entryPoint, "/bin/sh", "-c", start + " --host-port 127.0.0.1:0 --project=test-project"}, `started`},
		"Node":   {[]string{entryPoint, "/bin/sh", "-c", start + " --host-port=127.0.0.1:0 --project=test-project"}, `Server started`},
		".NET":   {strings.Fields(start + " --host-port 127.0.0.1:0"), `(?s)^.*started.*$`},
		"Python": {strings.Fields(entryPoint + " " + start + " --project=test-project --host-port=127.0.0.1:0"), `Server started, listening on \d+`},
		"Rust":   {strings.Fields(entryPoint + " " + start + " --host-port 127.0.0.1:0"), `\[pubsub\] INFO: Server started, listening on`},
		"image":  {strings.Fields(entryPoint + " beta emulators pubsub start --quiet --verbosity=debug --host-port=127.0.0.1:0"), `started`},
	} {
		t.Run(language, func(t *testing.T) {
			t.Parallel()
			env := append(os.Environ(), "PUBSUB_EMULATOR_DATA_DIR="+t.TempDir())
			command := exec.CommandContext(t.Context(), module.command[0], module.command[1:]...)
			command.Env = env
			log, err := command.StderrPipe()
			must(t, err)
			must(t, command.Start())
			lines, ready := bufio.NewScanner(log), regexp.MustCompile(module.wait)
			for lines.Scan() && !ready.MatchString(lines.Text()) {
			}
			port, found := strings.CutPrefix(lines.Text(), "[pubsub] INFO: Server started, listening on ")
			if !found {
				t.Fatalf("the wait ended at %q", lines.Text())
			}
			expect := func(status int, method, path string, header http.Header) {
				t.Helper()
				request, err := http.NewRequest(method, "http://127.0.0.1:"+port+path, nil)
				must(t, err)
				request.Header, request.Close = header, true
				response, err := http.DefaultClient.Do(request)
				must(t, err)
				must(t, response.Body.Close())
				if response.StatusCode != status {
					t.Errorf("%s %s: %s, want %d", method, path, response.Status, status)
				}
			}
			envInit := exec.CommandContext(t.Context(), "gcloud", "beta", "emulators", "pubsub", "env-init")
			envInit.Env = env
			if output, err := envInit.CombinedOutput(); string(output) != "export PUBSUB_EMULATOR_HOST=127.0.0.1:"+port+"\n" {
				t.Errorf("env-init printed %q, %v", output, err)
			}

			const topic = "/v1/projects/test-project/topics/orders"
			expect(200, "PUT", topic, nil)
			for _, path := range []string{"/reset", "/shutdown"} {
				expect(403, "POST", path, http.Header{"Sec-Fetch-Site": {"cross-site"}})
				expect(404, "GET", path, nil)
			}
			expect(200, "GET", topic, nil)
			expect(200, "POST", "/reset", nil)
			expect(404, "GET", topic, nil)
			expect(200, "POST", "/shutdown", nil)
			for lines.Scan() {
			}
			must(t, command.Wait())
		})
	}
}

func TestGcloudHasNoOtherCommands(t *testing.T) {
	command := exec.CommandContext(t.Context(), "gcloud", "reset")
	if output, _ := command.CombinedOutput(); command.ProcessState.ExitCode() != exitUsage || !strings.Contains(string(output), "is the Pub/Sub emulator") {
		t.Errorf("%s: %s", filepath.Base(command.Path), output)
	}
}
