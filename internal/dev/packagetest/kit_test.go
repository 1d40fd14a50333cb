//go:build clients && unix

package packagetest

import (
	"strings"
	"testing"
)

// leftBehind is what a kit prints when a test fails with a message in "worker".
var leftBehind = []string{"Left in project test-", "worker        1", "Data          lost order", "worker (pull): ready"}

func TestNodeKit(t *testing.T) {
	m := newMachine(t, "node", "npm", "npx", "terraform")
	output := m.run(`
		cp "$CHECKOUT/internal/dev/packagetest/testdata/kit.test.mjs" .
		npm init --yes && npm install "$PACKAGES"/*.tgz
		node --test --test-reporter=spec
		ls -A "$TMPDIR" | grep -v node-compile-cache | sed 's/^/left: /'`)
	holds(t, output, append(leftBehind, "pass 7\n")...)
	if strings.Contains(output, "left: ") {
		t.Errorf("files are left:\n%s", output)
	}
}

func TestNodeKitsTypes(t *testing.T) {
	m := newMachine(t, "node", "npm")
	m.withNodeModules("tutorial/node")
	holds(t, m.run(`
		npm init --yes && npm install "$PACKAGES"/*.tgz
		cat >use.mts <<'END'
import {startEmulator, type Message, type Project} from 'pubsub-emulator';
const project: Project = await (await startEmulator()).newProject({from: 'shop'});
export const letters: Message[] = await project.published('dead');
await project.wait('empty');
END
		"$CHECKOUT/internal/dev/tools/node_modules/.bin/tsc" --noEmit --strict --module node16 --types node use.mts >errors || true
		cat errors && echo "errors: $(grep -c error errors)"`), `use.mts(4,20)`, "errors: 1\n")
}

func TestPythonKit(t *testing.T) {
	m := newMachine(t, "python3", "terraform")
	output := m.run(`
		cp "$CHECKOUT/internal/dev/packagetest/testdata/test_kit.py" .
		python3 -m venv .venv && . .venv/bin/activate && pip install "$PACKAGES"/*.whl
		` + pythonLibraries() + `
		deactivate
		.venv/bin/python -m pytest -W error || true`)
	holds(t, output, append(leftBehind, "1 failed, 4 passed", "FAILED test_kit.py::test_a_failure_shows_what_is_left", "- Pub/Sub emulator -")...)
}

func TestInstallProviderSaysWhatIsWrong(t *testing.T) {
	m := newMachine(t, "terraform")
	holds(t, m.run(`
		tar -xzf "$PACKAGES"/*.tar.gz
		./pubsub-emulator serve --ephemeral &
		./pubsub-emulator health --wait 30s
		./pubsub-emulator apply examples/quickstart || echo "exit $?"
		ln -s "$PWD/pubsub-emulator" "$HOME/linked" && "$HOME/linked" install-provider
		for run in 1 2 3; do ./pubsub-emulator apply examples/quickstart & applies="$applies $!"; done
		for apply in $applies; do wait "$apply"; done
		./pubsub-emulator list topics
		echo another build >>terraform-provider-pubsub_v* && ./pubsub-emulator install-provider
		./pubsub-emulator terraform -chdir=examples/quickstart init
		echo 'provider_installation { direct {} }' >"$HOME/.tofurc" && ./pubsub-emulator install-provider
		rm terraform-provider-pubsub_* && ./pubsub-emulator install-provider || true`),
		`run "pubsub-emulator install-provider"`, "exit 1", "orders", ".tofurc has a provider_installation block", "there is no terraform-provider-pubsub in")
}
