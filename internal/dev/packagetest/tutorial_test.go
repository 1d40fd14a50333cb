//go:build clients && unix

package packagetest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var block = regexp.MustCompile("(?ms)^(?:Save this as `([^`]+)`:\n\n)?```(\\w+)\n(.*?)^```")

// follow does all that a guide says, in one shell. It checks that each "text" block is in the output. Each
// pair of replacements is a command that needs the network, and what stands for it.
func (m *machine) follow(guide string, replacements ...string) string {
	m.t.Helper()
	local := strings.NewReplacer(append(replacements, "127.0.0.1:8085", m.address)...)
	var script strings.Builder
	var shown []string
	for _, found := range block.FindAllStringSubmatch(string(must(os.ReadFile(filepath.Join(checkout, guide)))), -1) {
		switch file, language, body := found[1], found[2], found[3]; {
		case file != "":
			fmt.Fprintf(&script, "mkdir -p %s\ncat >%s <<'END'\n%sEND\n", filepath.Dir(file), file, body)
		case language == "shell":
			script.WriteString(local.Replace(body))
		case language == "text":
			shown = append(shown, strings.Split(strings.TrimSpace(body), "\n")...)
		default:
			m.t.Fatalf("%s has a %s block that is saved nowhere", guide, language)
		}
	}
	if len(shown) == 0 {
		m.t.Fatalf("%s shows no output", guide)
	}
	output := m.run(script.String())
	holds(m.t, output, shown...)
	return output
}

// CI runs the two make commands in steps of their own.
func TestTheReadme(t *testing.T) {
	m := newMachine(t, "node", "npm", "npx", "terraform")
	m.withNodeModules("tutorial/node")
	m.follow("README.md", "npm install @google-cloud/pubsub", "npm init --yes", "make demo", "", "make test", "")
}

func TestMakeInstall(t *testing.T) {
	m := newMachine(t, "go", "terraform")
	m.withGo()
	holds(t, m.run(`
		GOBIN=$HOME/bin make -C "$CHECKOUT" install
		"$HOME/bin/pubsub-emulator" serve --ephemeral &
		"$HOME/bin/pubsub-emulator" health --wait 30s
		cp "$CHECKOUT/examples/tutorial/main.tf" .
		terraform init -no-color && terraform apply -auto-approve -no-color`), "is not on your PATH", "Apply complete! Resources: 3 added")
}

func TestNodeTutorial(t *testing.T) {
	m := newMachine(t, "node", "npm", "npx", "terraform")
	m.withNodeModules("tutorial/node")
	output := m.follow("docs/guides/tutorial-node.md",
		"npm install @google-cloud/pubsub", "", "npm install --save-dev vitest", "", "npm install --save-dev jest", "")
	holds(t, output, "Tests  1 passed", "Tests:       1 passed")
}

func TestPythonTutorial(t *testing.T) {
	newMachine(t, "python3", "tofu").follow("docs/guides/tutorial-python.md", "pip install google-cloud-pubsub pytest", pythonLibraries())
}

func TestGoTutorial(t *testing.T) {
	m := newMachine(t, "go", "terraform")
	m.withGo()
	m.follow("docs/guides/tutorial-go.md")
}

func TestOrderServiceInNode(t *testing.T) {
	m := newMachine(t, "node", "npm", "terraform")
	m.withNodeModules("order-service/node")
	m.withGoogleProvider()
	holds(t, m.run(`
		cp -r "$CHECKOUT/examples/order-service/terraform" .
		mkdir node && cd node && cp "$CHECKOUT"/examples/order-service/node/*.js .
		npm init --yes && npm install "$PACKAGES"/*.tgz
		node --test --test-reporter=tap`), "# pass 6\n")
}

func TestOrderServiceInGo(t *testing.T) {
	m := newMachine(t, "go", "tofu")
	m.withGo()
	m.withGoogleProvider()
	output := m.run(`
		tar -xzf "$PACKAGES"/*.tar.gz
		PATH=$PWD:$PATH go test -C "$CHECKOUT/examples/order-service/go" -tags integration -count=1 -v`)
	if passed := strings.Count(output, "--- PASS"); passed != 6 {
		t.Errorf("%d tests passed:\n%s", passed, output)
	}
}
