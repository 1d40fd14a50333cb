//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/google/go-cmp/cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
)

func TestServeEndsCleanlyOnASignal(t *testing.T) {
	for name, c := range map[string]struct {
		args   []string
		signal syscall.Signal
		kept   bool
	}{
		"no arguments": {nil, syscall.SIGTERM, true},
		"only flags":   {[]string{"--ephemeral"}, syscall.SIGINT, false},
		"by name":      {[]string{"serve", "--project", "shop"}, syscall.SIGTERM, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var remarks strings.Builder
			command := exec.CommandContext(t.Context(), program, c.args...)
			command.Dir, command.Stderr = t.TempDir(), &remarks
			command.Env = append(os.Environ(), "TMPDIR="+command.Dir, "PUBSUB_EMULATOR_HOST_PORT=127.0.0.1:0", "PUBSUB_EMULATOR_CREDENTIAL=id:s3cr3t")
			stdout, err := command.StdoutPipe()
			must(t, err)
			must(t, command.Start())
			printed := bufio.NewReader(stdout)
			ready, err := printed.ReadString('\n')
			must(t, err)

			words := strings.Fields(ready)
			api, err := client.New(client.Options{Endpoint: words[len(words)-1], CredentialID: "id", CredentialSecret: "s3cr3t"})
			must(t, err)
			defer api.Close()
			_, err = api.Now(t.Context(), "")
			must(t, err)

			must(t, command.Process.Signal(c.signal))
			rest, _ := io.ReadAll(printed)
			must(t, command.Wait())
			if strings.Contains(ready+string(rest), "s3cr3t") || remarks.Len() > 0 {
				t.Errorf("serve printed %s%s%s", ready, rest, &remarks)
			}
			if left, _ := filepath.Glob(filepath.Join(command.Dir, "*", "pubsub.db")); (len(left) == 1) != c.kept {
				t.Errorf("the data files left are %q", left)
			}
		})
	}
}

func parseServe(t *testing.T, args ...string) emulator.Options {
	t.Helper()
	var command serveCommand
	_, err := kong.Must(&command, serveDefaults()).Parse(args)
	must(t, err)
	options := command.options(stdio{})
	options.Log = nil
	return options
}

func TestEveryOptionHasAFlagAndAVariable(t *testing.T) {
	if diff := cmp.Diff(emulator.DefaultOptions(), parseServe(t)); diff != "" {
		t.Errorf("the defaults differ (-want +got):\n%s", diff)
	}
	want := emulator.Options{
		HostPort: "localhost:1", DataDir: "data", Ephemeral: true, Restore: "state.tar.gz", Project: "shop", SubscriptionQuota: 3, Seeds: []string{"a,1.yaml", "b.yaml"},
		S3Endpoint: "http://localhost:2", Credential: "id:secret", Lenient: true, EnforceIAM: true, PublicURL: "http://localhost:3", PublicEndpointsOnly: true,
		AllowHosts: []string{"a.example.com", "b.example.com"}, Chaos: new(int64(0)),
		Map: map[string]string{"orders": "http://localhost:4", "https://a.test": "http://localhost:5"},
	}
	for field, value := range reflect.ValueOf(want).Fields() {
		if value.IsZero() && field.Name != "Log" && field.Name != "OnPublish" {
			t.Errorf("the option %s is not covered", field.Name)
		}
	}
	flags := []string{
		"--host-port=localhost:1", "--data-dir=data", "--ephemeral=true", "--restore=state.tar.gz", "--project=shop", "--subscription-quota=3", "--seed=a,1.yaml", "--seed=b.yaml",
		"--s3-endpoint=http://localhost:2", "--credential=id:secret", "--lenient=true", "--enforce-iam=true", "--public-url=http://localhost:3", "--public-endpoints-only=true",
		"--allow-host=a.example.com,b.example.com", "--chaos=0", "--map=orders=http://localhost:4", "--map=orders=http://localhost:4,https://a.test=http://localhost:5",
	}
	t.Setenv("PUBSUB_EMULATOR_SEED", "overridden.yaml")
	if diff := cmp.Diff(want, parseServe(t, flags...)); diff != "" {
		t.Errorf("from flags (-want +got):\n%s", diff)
	}
	for _, flag := range flags {
		name, value, _ := strings.Cut(strings.TrimPrefix(flag, "--"), "=")
		t.Setenv("PUBSUB_EMULATOR_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")), value)
	}
	t.Setenv("PUBSUB_EMULATOR_SEED", "a,1.yaml:b.yaml")
	if diff := cmp.Diff(want, parseServe(t)); diff != "" {
		t.Errorf("from variables (-want +got):\n%s", diff)
	}
}

func TestWhichAddressesEarnAWarning(t *testing.T) {
	for _, c := range []struct {
		asked, dialled string
		want           bool
	}{
		{"127.0.0.1:0", "127.0.0.1:1", false},
		{"localhost:1", "[::1]:1", false},
		{":1", "127.0.0.1:1", true},
		{"0.0.0.0:1", "127.0.0.1:1", true},
		{"[::]:1", "127.0.0.1:1", true},
		{"broker.example:1", "192.0.2.1:1", true},
	} {
		if got := beyondLoopback(c.asked, c.dialled); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
