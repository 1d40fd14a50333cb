package emulatortest

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/credential"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Project is a project that belongs to one test. What the test does to its clock, and the
// faults that it sets, touch no other. Its methods fail the test on an error, so they
// are called from the test's goroutine.
type Project struct {
	// ID is the project's id, for a client, and HostPort the emulator's address.
	ID, HostPort string
	// Buckets has, for a copy, the name of each bucket's own copy. Buckets' names are global.
	Buckets map[string]string

	t      testing.TB
	api    *client.Client
	faults int

	mu        sync.Mutex
	published []emulator.Message
}

var lastProject atomic.Int64 //nolint:gochecknoglobals // It numbers the projects of all tests.

// ProjectOption prepares a new project.
type ProjectOption func(*Project)

// From makes the new project a copy of another, with its resources and none of its messages.
func From(project string) ProjectOption {
	return func(p *Project) {
		p.t.Helper()
		copied, err := p.api.CopyProject(context.Background(), project, p.ID)
		p.check("the project was not copied", err)
		p.Buckets = copied.Buckets
	}
}

// NewProject returns a new project on this emulator, for its test or a subtest. The project
// is reset when that test ends. If the test has failed, what is left in it is logged first.
func (s *Server) NewProject(t testing.TB, options ...ProjectOption) *Project {
	t.Helper()
	p := &Project{ID: "test-" + strconv.FormatInt(lastProject.Add(1), 10), HostPort: s.HostPort(), t: t}
	given, err := credential.Parse(s.options.Credential)
	if err == nil {
		p.api, err = client.New(client.Options{Endpoint: s.URL(), CredentialID: given.ID(), CredentialSecret: string(given.Secret())})
	}
	p.check("the emulator cannot be called", err)
	s.projects.Store(p.ID, p)
	t.Cleanup(func() {
		defer p.api.Close()
		s.projects.Delete(p.ID)
		if t.Failed() {
			p.logReport()
		}
		p.check("the project was not reset", p.api.Reset(context.Background(), p.ID))
	})
	for _, prepare := range options {
		prepare(p)
	}
	return p
}

func (p *Project) logReport() {
	report, err := p.api.Report(context.Background(), p.ID)
	if err != nil {
		report.Text = "what is left in the project cannot be read: " + err.Error()
	}
	p.t.Log(report.Text)
}

// Map sends to a URL what is bound for a service, a function or a URL prefix.
func (p *Project) Map(from, url string) {
	p.t.Helper()
	_, err := p.api.Map(context.Background(), p.ID, wire.Mapping{From: from, To: url})
	p.check("the mapping was refused", err)
}

func (p *Project) check(what string, err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%s: %v", what, err)
	}
}

// Now returns the time on the project's clock.
func (p *Project) Now() time.Time {
	p.t.Helper()
	now, err := p.api.Now(context.Background(), p.ID)
	p.check("the clock cannot be read", err)
	return now
}

// Advance moves the project's clock forward, and returns once all that fell due is done.
func (p *Project) Advance(by time.Duration, options ...emulator.AdvanceOption) {
	p.t.Helper()
	request := wire.Advance{By: spec.FormatDuration(by), Project: p.ID, EndLeases: slices.Contains(options, EndLeases)}
	_, err := p.api.AdvanceWith(context.Background(), request)
	p.check("the clock did not advance", err)
}

// Condition is what Wait waits for.
type Condition string

// The conditions.
const (
	// Drained holds when nothing is unprocessed.
	Drained Condition = "drained"
	// Idle holds when nothing is leased and nothing is due. That is the moment to advance.
	Idle Condition = "idle"
)

// waitTimeout is long, because only a failing test waits it out.
const waitTimeout = "30s"

// Wait returns once a condition holds for the named subscriptions, or with none for all of
// the project's. After 30 seconds it fails the test, and says what is left.
func (p *Project) Wait(until Condition, subscriptions ...string) {
	p.t.Helper()
	request := wire.Wait{Subscriptions: subscriptions, Until: string(until), Timeout: waitTimeout}
	p.check("the wait failed", p.api.Wait(context.Background(), p.ID, request))
}

// Published returns, in order, all that a topic of the project has stored, acked or not.
// That includes dead letters.
func (p *Project) Published(topic string) []emulator.Message {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.published), func(m emulator.Message) bool { return m.Topic != topic })
}

func (p *Project) record(message emulator.Message) {
	message.Data = slices.Clone(message.Data)
	message.Attributes = maps.Clone(message.Attributes)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.published = append(p.published, message)
}
