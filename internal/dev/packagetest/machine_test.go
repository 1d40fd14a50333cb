//go:build clients && unix

package packagetest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/dev/loopback"
)

func TestMain(m *testing.M) {
	loopback.Confine()
	os.Exit(m.Run())
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var checkout = must(filepath.Abs("../../.."))

// machine is a user's: an empty folder, an empty home, no network, and only some programs.
type machine struct {
	t      *testing.T
	folder string
	env    []string
	// address is free, and stands for 127.0.0.1:8085.
	address string
}

const systemPath = "/usr/bin:/bin"

func newMachine(t *testing.T, programs ...string) *machine {
	t.Parallel()
	bin, listener := t.TempDir(), must(net.Listen("tcp", "127.0.0.1:0"))
	must(0, listener.Close())
	m := &machine{t: t, folder: filepath.Join(t.TempDir(), "my app"), address: listener.Addr().String()}
	must(0, os.Mkdir(m.folder, 0o700))
	for _, program := range programs {
		path := os.Getenv("PYTHON_WITH_CLIENTS")
		if program != "python3" {
			path = must(exec.LookPath(program))
		}
		must(0, os.Symlink(path, filepath.Join(bin, program)))
	}
	if !slices.Contains(programs, "go") {
		// This one comes before any that the system has.
		must(0, os.WriteFile(filepath.Join(bin, "go"), []byte("#!/bin/sh\necho go is not installed >&2\nexit 127\n"), 0o700))
	}
	temporary := must(os.MkdirTemp("", "")) // Its path is short enough for Terraform's sockets.
	t.Cleanup(func() { must(0, os.RemoveAll(temporary)) })
	const nowhere = "http://127.0.0.1:9"
	m.env = slices.DeleteFunc(os.Environ(), regexp.MustCompile(`(?i)^(TF_|XDG_|npm_|pip_|PYTHON|NODE_)`).MatchString)
	m.env = append(m.env,
		"HOME="+t.TempDir(), "TMPDIR="+temporary, "PATH="+bin+":"+systemPath, "CHECKOUT="+checkout, "PACKAGES="+hostPackages(t),
		"PUBSUB_EMULATOR_HOST_PORT="+m.address, "PUBSUB_ENDPOINT=http://"+m.address,
		"http_proxy="+nowhere, "https_proxy="+nowhere, "HTTP_PROXY="+nowhere, "HTTPS_PROXY="+nowhere, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1",
		"npm_config_offline=true", "npm_config_audit=false", "npm_config_update_notifier=false", "PIP_NO_INDEX=1", "NO_COLOR=1",
	)
	return m
}

// hostPackages returns a folder with the packages that a user of this machine would download.
func hostPackages(t *testing.T) string {
	node, wheel := "x64", "x86_64"
	if runtime.GOARCH == "arm64" {
		node, wheel = "arm64", "a*64"
	}
	folder := t.TempDir()
	for _, pattern := range []string{
		"pubsub-emulator-[0-9]*.tgz", "*-" + runtime.GOOS + "-" + node + "-*.tgz", "*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz",
		"*" + strings.Replace(runtime.GOOS, "darwin", "macosx", 1) + "*_" + wheel + ".whl",
	} {
		found := must(filepath.Glob(filepath.Join(checkout, ".build", "packages", pattern)))
		if len(found) != 1 {
			t.Fatalf(`.build/packages has %d files like %s; run "make packages"`, len(found), pattern)
		}
		must(0, os.Symlink(found[0], filepath.Join(folder, filepath.Base(found[0]))))
	}
	return folder
}

// withGo lets the machine build from the modules that the checkout has downloaded.
func (m *machine) withGo() {
	settings := strings.Fields(string(must(exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT").Output())))
	m.env = append(m.env, "GOCACHE="+settings[0], "GOMODCACHE="+settings[1], "GOROOT="+settings[2], "GOTOOLCHAIN=local",
		"GOPROXY=file://"+settings[1]+"/cache/download", "GOSUMDB=off", "GOTELEMETRY=off")
}

// withNodeModules stands for installing other makers' packages: Node finds an example's in the folder above.
func (m *machine) withNodeModules(example string) {
	must(0, os.Symlink(filepath.Join(checkout, "examples", example, "node_modules"), filepath.Join(m.folder, "..", "node_modules")))
}

// pythonLibraries is a command that stands for installing pytest and Google's client, of which the Cloud SDK ships a copy.
func pythonLibraries() string {
	sdk := filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(must(exec.LookPath("gcloud"))))))
	own := must(exec.Command(os.Getenv("PYTHON_WITH_CLIENTS"), "-c", "import site; print(site.getsitepackages()[0])").Output())
	if shipped := must(filepath.Glob(filepath.Join(sdk, "share", "google-cloud-sdk*"))); len(shipped) > 0 {
		sdk = shipped[0]
	}
	paths := string(own) + filepath.Join(sdk, "lib", "third_party")
	return `echo '` + paths + `' >"$(echo "$VIRTUAL_ENV"/lib/python3.*/site-packages)/libraries.pth"`
}

// withGoogleProvider lets Terraform find hashicorp/google.
func (m *machine) withGoogleProvider() {
	settings := filepath.Join(m.t.TempDir(), "settings.tfrc")
	mirror := `provider_installation { filesystem_mirror { path = "` + os.Getenv("GOOGLE_PROVIDER_PLUGIN_DIR") + `" } }`
	must(0, os.WriteFile(settings, []byte(mirror), 0o600))
	m.env = append(m.env, "TF_CLI_CONFIG_FILE="+settings)
}

// run runs a script in the folder, and then ends what it left running.
func (m *machine) run(script string) string {
	m.t.Helper()
	log := must(os.Create(filepath.Join(m.t.TempDir(), "log")))
	defer log.Close()
	shell := exec.Command("bash", "-ec", script)
	shell.Dir, shell.Env, shell.Stdout, shell.Stderr = m.folder, m.env, log, log
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := shell.Run()
	_ = syscall.Kill(-shell.Process.Pid, syscall.SIGKILL)
	output := string(must(os.ReadFile(log.Name())))
	if err != nil {
		m.t.Fatalf("%v\n%s", err, output)
	}
	return output
}

func holds(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("the output lacks %q:\n%s", part, output)
		}
	}
}
