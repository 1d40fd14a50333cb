// Package push delivers messages, and jobs' requests, to HTTP endpoints. It decides a request's format
// and signature, which replies ack it, how fast requests go, and which addresses
// are never dialled.
//
// Each subscription has a deliverer with its own window (a limit on requests in
// flight), so a hung endpoint delays no other subscription. All windows share one
// budget of file descriptors. A deliverer runs one goroutine for each request in
// flight, and no other. Pauses use the broker's clock; timeouts and signatures use
// wall time.
package push

import (
	"context"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/descriptors"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/signing"
)

const (
	// connectTimeout bounds a dial, and then a handshake. Either may outlive the
	// request that began it.
	connectTimeout = 10 * time.Second
	// idleTimeout is below that of common servers: a request that crossed their
	// closing of the connection would fail and count as an attempt.
	idleTimeout         = time.Second
	maxReplyHeaderBytes = 64 << 10
)

// Options configure push delivery.
type Options struct {
	Keys *signing.Keys
	// CertificateURL is where receivers get the certificate of SMQ pushes.
	CertificateURL string
	// PublicOnly refuses a new endpoint that Resolve finds on a private network.
	PublicOnly bool
	Resolve    func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Sink is the flow.Sink of push subscriptions.
type Sink struct {
	options   Options
	transport *http.Transport
	budget    budget
}

// New returns a sink whose deliverers share one pool of connections.
func New(options Options) *Sink {
	// The transport is used without an http.Client, so no redirect is followed. It
	// has no proxy, and speaks only HTTP/1.1, which keeps the headers' spelling.
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	shares := descriptors.Divide()
	return &Sink{options: options, budget: budget{size: shares.Pushes}, transport: &http.Transport{
		DialContext: (&net.Dialer{Timeout: connectTimeout, Control: guardDial}).DialContext,
		Protocols:   &protocols, TLSHandshakeTimeout: connectTimeout, DisableCompression: true,
		MaxIdleConns: shares.IdleConnections, MaxIdleConnsPerHost: 4 * maxWindow,
		IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxReplyHeaderBytes,
	}}
}

// Open returns the deliverer of one subscription.
func (s *Sink) Open(source *flow.Source) flow.Deliverer {
	return &deliverer{
		source: source, transport: s.transport, composer: newComposer(source.Subscription(), source.URL(), s.options),
		pace: newPace(), slots: account{budget: &s.budget, wake: source.Wake},
	}
}

// Close closes the pooled connections. It is called after the broker has closed.
func (s *Sink) Close() error {
	s.transport.CloseIdleConnections()
	return nil
}
