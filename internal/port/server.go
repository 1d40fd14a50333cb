// Package port serves HTTP and gRPC, with or without TLS, on one listener. It holds what every
// protocol shares there: limits, the guards against other sites, the credential and the log.
package port

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/credential"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/google"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
)

const (
	// A client has headerTimeout to send its headers, bodyTimeout to send its body and
	// replyTimeout to read the reply.
	headerTimeout = 5 * time.Second
	bodyTimeout   = time.Minute
	replyTimeout  = 5 * time.Minute
	idleTimeout   = 2 * time.Minute
	// maxGRPCRequest is above the 10 MB publish limit, so that each API can refuse a larger
	// publish with its own error.
	maxGRPCRequest = 16 << 20
	maxHeaderBytes = 64 << 10
	streamWindow   = 5 << 18
	// Each connection that has anything to send holds a write buffer.
	readBuffer, writeBuffer = 256 << 10, 128 << 10
	streamWorkers           = 16
	// drainTimeout is how long requests under way may take once Close begins.
	drainTimeout = 300 * time.Millisecond
)

// Options configure a server. All but Credential, AllowHosts and Memory are required.
type Options struct {
	// Address is the listener's.
	Address    *net.TCPAddr
	Credential credential.Credential
	// The host of PublicURL and AllowHosts are names that a request may have as its Host.
	PublicURL  string
	AllowHosts []string
	// Certificate is called for each TLS handshake.
	Certificate func() (*tls.Certificate, error)
	// Payloads is asked before a large body is read.
	Payloads *budget.Budget
	// Memory sizes what gRPC buffers for each call.
	Memory container.Memory
	Log    *slog.Logger
}

// Server is the emulator's one port.
type Server struct {
	// GRPC takes services until Serve. It checks the credential.
	GRPC    *grpc.Server
	options Options

	splitter                *splitter
	web                     *http.Server
	connections, goroutines sync.WaitGroup
}

// NewServer returns a server that does not serve yet. The caller closes it.
func NewServer(options Options) *Server {
	s := &Server{options: options}
	s.GRPC = grpc.NewServer(slices.Concat(s.grpcCredentialOptions(), s.grpcLogOptions(), grpcTransportOptions(options.Memory))...)
	options.Payloads.SetHangUp(s.hangUp)
	return s
}

func grpcTransportOptions(memory container.Memory) []grpc.ServerOption {
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(countGRPC), protobytes.KeepReservations(),
		grpc.MaxRecvMsgSize(maxGRPCRequest), grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.ConnectionTimeout(headerTimeout), grpc.WaitForHandlers(true),
		// Fixed windows avoid the pings by which gRPC would size them, and long-lived workers
		// avoid growing a new stack for each call.
		grpc.StaticStreamWindowSize(int32(memory.Scale(streamWindow))), grpc.StaticConnWindowSize(maxGRPCRequest),
		grpc.NumStreamWorkers(streamWorkers),
		// grpcConn buffers the reads.
		grpc.ReadBufferSize(0), grpc.WriteBufferSize(int(memory.Scale(writeBuffer))),
		// The default policy would disconnect clients that ping often.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
	}
}

// Serve starts to answer a listener's connections. routes checks the credential itself,
// with RequireCredential.
func (s *Server) Serve(listener net.Listener, routes http.Handler) {
	s.splitter = splitPort(listener, s.options.Certificate)
	s.web = &http.Server{
		Handler:           s.beforeRoutes(routes),
		ReadHeaderTimeout: headerTimeout,
		ReadTimeout:       bodyTimeout,
		WriteTimeout:      replyTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(s.options.Log.Handler(), slog.LevelWarn),
		ConnState:         s.countConnection,
		ConnContext:       withPeer,
		// A closed connection ends only a request whose body has been read.
		BaseContext: func(net.Listener) context.Context { return s.splitter.open },
	}
	// Both return only at shutdown, so their errors carry no information.
	s.goroutines.Go(func() { _ = s.web.Serve(s.splitter.http) })
	s.goroutines.Go(func() { _ = s.GRPC.Serve(google.WatchReplies(s.splitter.grpc)) })
}

// beforeRoutes has every HTTP request pass these steps, in this order.
func (s *Server) beforeRoutes(handler http.Handler) http.Handler {
	steps := []func(http.Handler) http.Handler{
		refuseProxying, markSandboxed, countHTTP, s.logHTTP, s.refuseOtherSites, s.withReservation, pacingUploads,
	}
	for _, step := range slices.Backward(steps) {
		handler = step(handler)
	}
	return handler
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.connections.Done()
	}
}

// Close ends every connection, and waits for their handlers.
func (s *Server) Close() error {
	defer s.GRPC.Stop() // Its workers run even if it never served.
	if s.web == nil {
		return nil
	}
	s.splitter.close()
	drain, cancel := context.WithTimeout(context.Background(), drainTimeout)
	defer cancel()
	s.goroutines.Go(s.GRPC.GracefulStop)
	context.AfterFunc(drain, s.splitter.hangUp)
	if s.web.Shutdown(drain) != nil {
		_ = s.web.Close()
	}
	s.goroutines.Wait()
	s.connections.Wait()
	return nil
}
