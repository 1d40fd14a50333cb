// Package emulator runs the Pub/Sub emulator inside a Go program: one broker and
// every protocol, on one port. Tests will want package emulatortest.
package emulator

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/credential"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/datadir"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/signing"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/monitor"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Server is a running emulator.
type Server struct {
	options    Options
	credential credential.Credential
	listener   net.Listener
	dir        *datadir.Dir
	signing    *signing.Keys
	broker     *broker.Broker
	cloud      *cloud.Cloud
	charts     *monitor.Monitor
	// identity is the data folder's id.
	identity string
	// serving is closed when Start returns, and done when Close begins.
	serving, done chan struct{}

	// closers run in reverse, so each part outlives those that were built on it.
	closers   []func() error
	closeOnce sync.Once
	closeErr  error
}

// Start returns once the emulator is ready. Connections that come earlier wait,
// so no client ever sees it half seeded. ctx bounds only the start.
func Start(ctx context.Context, options Options) (*Server, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	s := &Server{options: options, serving: make(chan struct{}), done: make(chan struct{})}
	defer close(s.serving)
	s.openLog()
	if err := s.start(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Server) onClose(closer func() error) { s.closers = append(s.closers, closer) }

func (s *Server) address() *net.TCPAddr { return s.listener.Addr().(*net.TCPAddr) }

// HostPort returns the address that clients on this machine dial. It is the
// value for PUBSUB_EMULATOR_HOST.
func (s *Server) HostPort() string {
	address := *s.address()
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return address.String()
}

// URL returns the base of every HTTP route, with no trailing slash.
func (s *Server) URL() string { return "http://" + s.HostPort() }

// publicURL is URL as push receivers reach it.
func (s *Server) publicURL() string {
	return strings.TrimSuffix(cmp.Or(s.options.PublicURL, s.URL()), "/")
}

// DataDir returns the absolute path of the data folder.
func (s *Server) DataDir() string { return s.dir.Path() }

// Now returns the time on the shared clock.
func (s *Server) Now() time.Time { return s.broker.Now() }

// client is the broker as the Go program that embeds the emulator uses it.
func (s *Server) client() *broker.Client { return s.broker.As(broker.Caller{Name: spec.CreatorNative}) }

// AdvanceOption changes what an advance does.
type AdvanceOption int

// EndLeases lets the leases that open streams hold end at their deadlines too. Without it
// they keep the time that they have left, as if their clients had renewed them.
const EndLeases AdvanceOption = 1

// Advance moves every clock forward, and returns the new time once all
// that fell due is done.
func (s *Server) Advance(ctx context.Context, by time.Duration, options ...AdvanceOption) (time.Time, error) {
	advanced, err := s.client().AdvanceWith(ctx, broker.AdvanceOptions{By: by, EndLeases: slices.Contains(options, EndLeases)})
	return advanced.Now, err
}

// Close ends every connection, waits for every goroutine and releases the data
// folder. Further calls return the first one's result.
func (s *Server) Close() error {
	s.closeOnce.Do(func() {
		close(s.done)
		for _, closer := range slices.Backward(s.closers) {
			s.closeErr = errors.Join(s.closeErr, closer())
		}
	})
	return s.closeErr
}
