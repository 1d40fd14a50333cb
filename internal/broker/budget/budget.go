// Package budget bounds the payloads that are in memory at once, on their way in or out.
// Whoever finds no room waits their turn.
//
// The budget has three shares, so that a large delivery holds up neither a small one nor
// a publish. Each payload is in memory in up to four forms, as it is decoded and encoded.
package budget

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	incomingBytes, smallBytes, largeBytes = 24 << 20, 16 << 20, 32 << 20
	// A delivery is large from largeFrom on. Up to freeBytes, nothing is counted.
	largeFrom = 1 << 20
	freeBytes = 32 << 10
	// Unknown stands for the size of a request that has yet to be read.
	Unknown = 8 << 20
	// patience is the wall time after which a grant ends by itself. A client that has
	// stalled then keeps its memory, but no longer keeps others waiting.
	patience = 2 * time.Second
)

// Budget is safe for concurrent use.
type Budget struct{ incoming, small, large share }

type share struct {
	*semaphore.Weighted
	size int64
}

// New returns a budget with nothing granted.
func New() *Budget {
	of := func(size int64) share { return share{semaphore.NewWeighted(size), size} }
	return &Budget{of(incomingBytes), of(smallBytes), of(largeBytes)}
}

// Incoming waits for room to read a request. It returns nil if ctx ends first.
func (b *Budget) Incoming(ctx context.Context, bytes int64) *Grant {
	return b.incoming.take(ctx, bytes)
}

// Outgoing waits for room to deliver messages. It returns nil if ctx ends first.
func (b *Budget) Outgoing(ctx context.Context, bytes int64) *Grant {
	return b.shareOf(bytes).take(ctx, bytes)
}

// TryOutgoing is Outgoing if that would not wait.
func (b *Budget) TryOutgoing(bytes int64) (*Grant, bool) {
	s := b.shareOf(bytes)
	if bytes = min(bytes, s.size); bytes <= freeBytes {
		return nil, true
	} else if !s.TryAcquire(bytes) {
		return nil, false
	}
	return s.grant(bytes), true
}

func (b *Budget) shareOf(bytes int64) share {
	if bytes >= largeFrom {
		return b.large
	}
	return b.small
}

func (s share) take(ctx context.Context, bytes int64) *Grant {
	if bytes = min(bytes, s.size); bytes <= freeBytes || s.Acquire(ctx, bytes) != nil {
		return nil
	}
	return s.grant(bytes)
}

// Grant is room in a budget. The nil Grant is none, and its methods do nothing.
type Grant struct {
	share share
	bytes atomic.Int64
	lapse *time.Timer
}

func (s share) grant(bytes int64) *Grant {
	g := &Grant{share: s}
	g.bytes.Store(bytes)
	g.lapse = time.AfterFunc(patience, func() { g.Keep(0) })
	return g
}

// Keep gives back all but so many bytes.
func (g *Grant) Keep(bytes int64) { g.shrink(func(int64) int64 { return bytes }) }

// Return gives back so many bytes.
func (g *Grant) Return(bytes int64) { g.shrink(func(held int64) int64 { return max(0, held-bytes) }) }

func (g *Grant) shrink(to func(held int64) int64) {
	for g != nil {
		held := g.bytes.Load()
		if left := to(held); left >= held {
			return
		} else if g.bytes.CompareAndSwap(held, left) {
			g.share.Release(held - left)
			return
		}
	}
}

// Release gives back everything.
func (g *Grant) Release() {
	if g != nil {
		g.lapse.Stop()
		g.Keep(0)
	}
}
