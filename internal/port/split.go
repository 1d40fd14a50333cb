package port

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// splitter splits one listener by each connection's first bytes: HTTP/2 goes to
// gRPC's own transport, which is much faster than net/http's, and the rest to
// HTTP/1. TLS is unwrapped first.
type splitter struct {
	listener   net.Listener
	http, grpc *inbox
	tls        *tls.Config

	life context.Context
	end  context.CancelFunc
	// hangUp closes the connections that were passed to the servers. gRPC's own Stop would
	// wait for one that is stuck in its handshake.
	open       context.Context
	hangUp     context.CancelFunc
	goroutines sync.WaitGroup
}

func splitPort(listener net.Listener, certificate func() (*tls.Certificate, error)) *splitter {
	p := &splitter{listener: listener, http: newInbox(listener.Addr()), grpc: newInbox(listener.Addr())}
	p.life, p.end = context.WithCancel(context.Background())
	p.open, p.hangUp = context.WithCancel(context.Background())
	p.tls = &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		own, err := certificate()
		if err != nil {
			return nil, err
		}
		// A client is routed to gRPC only if it does not offer HTTP/1.1.
		protocol := "h2"
		if slices.Contains(hello.SupportedProtos, "http/1.1") {
			protocol = "http/1.1"
		}
		return &tls.Config{Certificates: []tls.Certificate{*own}, NextProtos: []string{protocol}}, nil
	}}
	p.goroutines.Go(p.accept)
	return p
}

func (p *splitter) accept() {
	for {
		conn, err := p.listener.Accept()
		switch {
		case err == nil:
			p.goroutines.Go(func() { p.route(conn) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// Out of file descriptors, most likely. Others will close.
			time.Sleep(50 * time.Millisecond)
		}
	}
}

// silenceTimeout is how long a new connection may wait before its first bytes. Browsers
// and pools open connections well before they use them.
const silenceTimeout = 30 * time.Second

func (p *splitter) route(raw net.Conn) {
	const tlsHandshake, http2Preface = 0x16, "PRI"
	stop := context.AfterFunc(p.life, func() { _ = raw.Close() })
	_ = raw.SetDeadline(time.Now().Add(silenceTimeout))
	conn, err := peek(raw, len(http2Preface))
	if err == nil && conn.peeked[0] == tlsHandshake {
		_ = raw.SetDeadline(time.Now().Add(headerTimeout))
		conn, err = peek(tls.Server(conn, p.tls), len(http2Preface))
	}
	if !stop() || err != nil {
		_ = raw.Close()
		return
	}
	_ = raw.SetDeadline(time.Time{})
	conn.forget = context.AfterFunc(p.open, func() { _ = raw.Close() })
	to, routed := p.http, conn.withState()
	if string(conn.peeked) == http2Preface {
		to, routed = p.grpc, &grpcConn{Conn: conn}
	}
	select {
	case to.connections <- routed:
	case <-p.life.Done():
		_ = conn.Close()
	}
}

// close stops accepting. Connections that were passed to the servers stay open.
func (p *splitter) close() {
	p.end()
	_ = p.listener.Close()
	p.goroutines.Wait()
}

// peekedConn replays the bytes that were read to route it.
type peekedConn struct {
	net.Conn
	peeked []byte
	// forget, if set, takes the connection off the splitter's list.
	forget func() bool
}

func peek(conn net.Conn, n int) (*peekedConn, error) {
	peeked := make([]byte, n)
	_, err := io.ReadFull(conn, peeked)
	return &peekedConn{Conn: conn, peeked: peeked}, err
}

func (c *peekedConn) Read(into []byte) (int, error) {
	if len(c.peeked) == 0 {
		return c.Conn.Read(into)
	}
	n := copy(into, c.peeked)
	c.peeked = c.peeked[n:]
	return n, nil
}

func (c *peekedConn) Close() error {
	if c.forget != nil {
		c.forget()
	}
	return c.Conn.Close()
}

// CloseWrite lets net/http deliver an error response to a client that is still sending.
func (c *peekedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}

// secureConn makes net/http set a request's TLS.
type secureConn struct {
	*peekedConn
	state tls.ConnectionState
}

func (c secureConn) ConnectionState() tls.ConnectionState { return c.state }

// withState returns a connection that shows its TLS, if it has any.
func (c *peekedConn) withState() net.Conn {
	if secure, isTLS := c.Conn.(*tls.Conn); isTLS {
		return secureConn{c, secure.ConnectionState()}
	}
	return c
}

// inbox is a listener whose connections come from a channel.
type inbox struct {
	address     net.Addr
	connections chan net.Conn
	life        context.Context
	end         context.CancelFunc
}

func newInbox(address net.Addr) *inbox {
	i := &inbox{address: address, connections: make(chan net.Conn)}
	i.life, i.end = context.WithCancel(context.Background())
	return i
}

func (i *inbox) Accept() (net.Conn, error) {
	select {
	case conn := <-i.connections:
		return conn, nil
	case <-i.life.Done():
		return nil, net.ErrClosed
	}
}

func (i *inbox) Addr() net.Addr { return i.address }

func (i *inbox) Close() error {
	i.end()
	return nil
}
