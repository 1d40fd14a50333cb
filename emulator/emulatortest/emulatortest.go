// Package emulatortest gives a Go test a real emulator in one call.
//
//	server := emulatortest.Start(t)
//	t.Setenv("PUBSUB_EMULATOR_HOST", server.HostPort())
//	server.Advance(10 * time.Minute)
//
// Parallel tests each take a project, which has its own clock and its own faults.
//
//	project := emulatortest.NewProject(t)
//	project.Fault(emulatortest.Fault{Effect: "duplicate", Subscription: "worker"})
//	project.Wait(emulatortest.Drained)
//
// After [Main] has applied your Terraform, each can take a copy of the project that it declares.
//
//	project := emulatortest.NewProject(t, emulatortest.From("shop"))
package emulatortest

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
)

// Server is an emulator that belongs to one test.
type Server struct {
	*emulator.Server
	t       testing.TB
	options emulator.Options
	// projects holds a *Project by its id.
	projects sync.Map
}

// Start runs an emulator on a free loopback port and a temporary folder, until
// the test ends. Each configure function may change the options first.
func Start(t testing.TB, configure ...func(*emulator.Options)) *Server {
	t.Helper()
	options := emulator.DefaultOptions()
	options.HostPort = "127.0.0.1:0"
	options.DataDir = t.TempDir()
	options.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	s := newServer(options, configure)
	s.t = t
	s.start()
	t.Cleanup(s.stop)
	return s
}

func newServer(options emulator.Options, configure []func(*emulator.Options)) *Server {
	for _, change := range configure {
		change(&options)
	}
	s := &Server{options: options}
	s.options.OnPublish = func(message emulator.Message) {
		if project, found := s.projects.Load(message.Project); found {
			project.(*Project).record(message)
		}
		if options.OnPublish != nil {
			options.OnPublish(message)
		}
	}
	return s
}

func (s *Server) start() {
	s.t.Helper()
	server, err := emulator.Start(context.Background(), s.options)
	if err != nil {
		s.t.Fatalf("the emulator did not start: %v", err)
	}
	s.Server = server
	s.options.HostPort = server.HostPort()
	s.options.Restore = ""
}

func (s *Server) stop() {
	s.t.Helper()
	if err := s.Close(); err != nil {
		s.t.Errorf("the emulator did not stop cleanly: %v", err)
	}
}

// Restart stops the emulator and starts it again on the same port and folder. It
// ends every connection, so connect again or use a client that retries.
func (s *Server) Restart() {
	s.t.Helper()
	s.stop()
	s.start()
}

// Apply applies a Terraform folder to the emulator, as "pubsub-emulator apply" does, with
// more arguments for Terraform. It needs that program on PATH, with Terraform or OpenTofu.
func (s *Server) Apply(folder string, args ...string) {
	s.t.Helper()
	if err := s.apply(folder, args); err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) apply(folder string, args []string) error {
	command := exec.Command("pubsub-emulator", slices.Concat([]string{"apply", "--endpoint=" + s.URL(), "--", folder}, args)...)
	command.Env = append(os.Environ(), "PUBSUB_EMULATOR_CREDENTIAL="+s.options.Credential)
	if said, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("the Terraform folder was not applied: %w\n%s", err, said)
	}
	return nil
}

// EndLeases makes an advance end the leases that open streams hold, as if their handlers had hung.
const EndLeases = emulator.EndLeases

// Advance moves every clock forward, and returns once all that fell due
// is done. Pushes that fell due have been started, and answered if their messages
// would have expired.
func (s *Server) Advance(by time.Duration, options ...emulator.AdvanceOption) {
	s.t.Helper()
	if _, err := s.Server.Advance(context.Background(), by, options...); err != nil {
		s.t.Fatalf("the clock did not advance: %v", err)
	}
}

// Reset deletes a project's resources, messages and faults, and returns it to the shared clock.
func (s *Server) Reset(project string) {
	s.t.Helper()
	if err := s.Server.Reset(context.Background(), project); err != nil {
		s.t.Fatalf("the project was not reset: %v", err)
	}
}
