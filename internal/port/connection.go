package port

import (
	"context"
	"io"
	"net"
	"sync"

	"google.golang.org/grpc/peer"
)

// idleBufferBytes is what a gRPC connection keeps while it waits for its client.
const idleBufferBytes = 2 << 10

var burstBuffers = sync.Pool{New: func() any { return new([readBuffer]byte) }}

// grpcConn buffers a connection's reads, as gRPC would, but has a large buffer only during a
// burst. So a thousand idle connections take 2 MiB, and not 250.
type grpcConn struct {
	net.Conn
	idle [idleBufferBytes]byte
	// burst is borrowed while each read fills its buffer, which sets more.
	burst  *[readBuffer]byte
	more   bool
	unread []byte
	err    error
}

func (c *grpcConn) Read(into []byte) (int, error) {
	if len(c.unread) == 0 && c.err == nil {
		buffer := c.nextBuffer()
		var n int
		n, c.err = c.Conn.Read(buffer)
		c.unread = buffer[:n]
		c.more = n == len(buffer)
	}
	if len(c.unread) == 0 {
		return 0, c.err
	}
	n := copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *grpcConn) nextBuffer() []byte {
	if c.more {
		if c.burst == nil {
			c.burst = burstBuffers.Get().(*[readBuffer]byte)
		}
		return c.burst[:]
	}
	if c.burst != nil {
		burstBuffers.Put(c.burst)
		c.burst = nil
		c.unread = nil
	}
	return c.idle[:]
}

// RemoteAddr lets hangUp find the connection, through the peer in a call's context.
func (c *grpcConn) RemoteAddr() net.Addr { return closableAddr{c.Conn.RemoteAddr(), c.Conn} }

type closableAddr struct {
	net.Addr
	io.Closer
}

// withPeer gives an HTTP connection's requests the peer that gRPC gives its calls.
func withPeer(ctx context.Context, conn net.Conn) context.Context {
	return peer.NewContext(ctx, &peer.Peer{Addr: closableAddr{conn.RemoteAddr(), conn}})
}

// hangUp closes the connection of a call whose client does not read, if the call has one.
func (s *Server) hangUp(call context.Context) {
	if client, found := peer.FromContext(call); found {
		s.options.Log.Warn("a client that does not read its messages was disconnected, because others need the memory")
		_ = client.Addr.(closableAddr).Close() // It may be closed already.
	}
}
