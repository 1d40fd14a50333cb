//go:build clients

package google

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func runPythonTests(t *testing.T, sh *shell, path string) string {
	t.Helper()
	script, err := filepath.Abs(path)
	check(t, err)
	return sh.run(cmp.Or(os.Getenv("PYTHON_WITH_CLIENTS"), "python3"), "-B", script)
}

// This is the copy of google-cloud-pubsub that the Cloud SDK ships, with its dependencies.
func TestPythonPubSub(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "CLOUDSDK_CONFIG="+t.TempDir(), "PUBSUB_EMULATOR_HOST="+emulatortest.Start(t).HostPort())
	sdk := strings.TrimSpace(sh.run("gcloud", "info", "--verbosity=none", "--format=value(installation.sdk_root)"))
	sh.env = append(sh.env, "SDK_LIBRARIES="+filepath.Join(sdk, "lib", "third_party"))
	holds(t, runPythonTests(t, sh, "messages.py"), "Ran 2 tests")
}

func TestPythonStorageAndBigQuery(t *testing.T) {
	t.Parallel()
	url := emulatortest.Start(t).URL()
	holds(t, runPythonTests(t, newShell(t, "STORAGE_EMULATOR_HOST="+url, "BIGQUERY_EMULATOR_HOST="+url), "exports.py"), "Ran 2 tests")
}
