package emulatortest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
)

// shared is the emulator of the projects that NewProject makes. It runs while there are any, or Main does.
var shared struct { //nolint:gochecknoglobals // Tests have nothing else in common.
	sync.Mutex
	server *Server
	users  int
}

// NewProject returns a new project on an emulator that all the tests of the process share.
// The project is reset when the test ends.
func NewProject(t testing.TB, options ...ProjectOption) *Project {
	t.Helper()
	server, err := useShared()
	if err != nil {
		t.Fatalf("the emulator did not start: %v", err)
	}
	t.Cleanup(func() {
		if err := leaveShared(); err != nil {
			t.Errorf("the emulator did not stop cleanly: %v", err)
		}
	})
	return server.NewProject(t, options...)
}

// Main applies a Terraform folder to the shared emulator, runs the tests and exits. Each configure
// function may change the emulator's options first. It needs pubsub-emulator on PATH, with Terraform or OpenTofu.
//
//	func TestMain(m *testing.M) { emulatortest.Main(m, "../terraform") }
func Main(m *testing.M, folder string, configure ...func(*emulator.Options)) {
	code, err := runWith(m, folder, configure)
	if err != nil {
		fmt.Fprintln(os.Stderr, "emulatortest:", err)
		code = max(code, 1)
	}
	os.Exit(code)
}

func runWith(m *testing.M, folder string, configure []func(*emulator.Options)) (code int, err error) {
	server, err := useShared(configure...)
	if err != nil {
		return 0, fmt.Errorf("the emulator did not start: %w", err)
	}
	if err = server.apply(folder, nil); err == nil {
		code = m.Run()
	}
	return code, errors.Join(err, leaveShared())
}

func useShared(configure ...func(*emulator.Options)) (_ *Server, err error) {
	shared.Lock()
	defer shared.Unlock()
	if shared.users == 0 {
		options := emulator.DefaultOptions()
		options.HostPort = "127.0.0.1:0"
		options.Ephemeral = true
		shared.server = newServer(options, configure)
		if shared.server.Server, err = emulator.Start(context.Background(), shared.server.options); err != nil {
			return nil, err
		}
	}
	shared.users++
	return shared.server, nil
}

func leaveShared() error {
	shared.Lock()
	defer shared.Unlock()
	shared.users--
	if shared.users > 0 {
		return nil
	}
	return shared.server.Close()
}
