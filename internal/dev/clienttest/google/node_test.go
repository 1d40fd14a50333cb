//go:build clients

package google

import (
	"path/filepath"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

// runNodeTests returns a script's report, in TAP.
func runNodeTests(t *testing.T, path string, variables ...string) string {
	t.Helper()
	script, err := filepath.Abs(path)
	check(t, err)
	return newShell(t, variables...).run("node", "--test-reporter=tap", script)
}

func TestNodeLibrary(t *testing.T) {
	t.Parallel()
	output := runNodeTests(t, "library.js", "PUBSUB_EMULATOR_HOST="+emulatortest.Start(t).HostPort())
	holds(t, output, "# pass 6\n")
}

func TestNodeLeases(t *testing.T) {
	t.Parallel()
	output := runNodeTests(t, "leases.js", "PUBSUB_EMULATOR_HOST="+emulatortest.Start(t).HostPort())
	holds(t, output, "# pass 4\n")
}
