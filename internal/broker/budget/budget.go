// Package budget bounds the payloads that are in memory at once, on their way in or out.
// Whoever finds no room waits their turn.
//
// The budget has shares, so that a large delivery holds up neither a small one, nor a
// publish, nor a filter. Each payload is in memory in up to four forms, as it is decoded and encoded.
package budget

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
)

const (
	// The sizes of the shares, where memory is not short.
	incomingBytes = 24 << 20
	scanningBytes = 16 << 20
	smallBytes    = 12 << 20
	largeBytes    = 32 << 20
	// stalledBytes is what stalled clients may hold beside the shares.
	stalledBytes = 96 << 20
	// A delivery is large from largeFrom on. Up to freeBytes, nothing is counted.
	largeFrom = 1 << 20
	freeBytes = 32 << 10
	// A batch of leastBatchBytes is free, with all that it takes beside its payloads.
	leastBatchBytes = 12 << 10
	// Unknown stands for the size of a request that has yet to be read.
	Unknown = 8 << 20
	// leastIncomingBytes lets one request be read while small ones are committed.
	leastIncomingBytes = Unknown + 4<<20
)

// Budget is safe for concurrent use.
type Budget struct {
	incoming, scanning, small, large *share

	stalled *semaphore.Weighted
	hangUp  atomic.Pointer[func(context.Context)]
}

type share struct {
	size int64
	room *semaphore.Weighted
	// budget is set if a client has to read what the share holds.
	budget *Budget
	// claimed counts what is reserved, has stalled since, or is about to be reserved.
	claimed atomic.Int64
	// Each party has one place in line, however many of its callers wait.
	parties catalog.Locks[any]
	waiting atomic.Int64
}

// New returns a budget with nothing reserved.
func New(memory container.Memory) *Budget {
	b := &Budget{stalled: semaphore.NewWeighted(memory.Scale(stalledBytes))}
	b.incoming = newShare(max(leastIncomingBytes, memory.Scale(incomingBytes)), nil)
	b.scanning = newShare(memory.Scale(scanningBytes), nil)
	b.small = newShare(memory.Scale(smallBytes), b)
	b.large = newShare(memory.Scale(largeBytes), b)
	return b
}

func newShare(size int64, budget *Budget) *share {
	return &share{size: size, room: semaphore.NewWeighted(size), budget: budget}
}

// SetHangUp gives the budget a way to close the connection of a call, by the call's context.
func (b *Budget) SetHangUp(hangUp func(context.Context)) { b.hangUp.Store(&hangUp) }

// Incoming waits for room to read a request. It returns nil if ctx ends first.
func (b *Budget) Incoming(ctx context.Context, bytes int64) *Reservation {
	return b.incoming.take(ctx, nil, bytes)
}

// Scanning waits for room to look through messages. The caller waits for nothing else
// while it has that room. It returns nil if ctx ends first.
func (b *Budget) Scanning(ctx context.Context, party any, bytes int64) *Reservation {
	return b.scanning.take(ctx, party, bytes)
}

// Outgoing waits for room to deliver messages. Parties, such as topics, take turns. It
// returns nil if ctx ends first.
func (b *Budget) Outgoing(ctx context.Context, party any, bytes int64) *Reservation {
	return b.shareOf(bytes).take(ctx, party, bytes)
}

// TryOutgoing is like Outgoing, but reports false instead of waiting.
func (b *Budget) TryOutgoing(ctx context.Context, bytes int64) (*Reservation, bool) {
	return b.shareOf(bytes).try(ctx, bytes)
}

// Reply is Outgoing for a page that a call returns. The room is given back when ctx ends,
// by when the reply has been sent. All pages together are one party.
func (b *Budget) Reply(ctx context.Context, bytes int64) *Reservation {
	r := b.Outgoing(ctx, nil, bytes)
	r.ReleaseAfter(ctx)
	return r
}

// Tight reports whether the shares for deliveries are filling up.
func (b *Budget) Tight() bool { return b.large.free()/4 < largeFrom || b.small.free() < b.small.size/2 }

// SizeBatch tells a stream how much to lease at once. That shrinks as the shares fill, so that
// any number of streams fit, and one that stalls holds little.
func (b *Budget) SizeBatch(most int64, lease func(bytes int64)) {
	bytes := min(most, max(largeFrom, b.large.free()/4))
	if b.Tight() {
		bytes = min(most, max(leastBatchBytes, b.small.free()/32))
	}
	// Streams that wake together must not all count on the same room.
	s := b.shareOf(bytes)
	s.claimed.Add(bytes)
	defer s.claimed.Add(-bytes)
	lease(bytes)
}

func (b *Budget) shareOf(bytes int64) *share {
	if bytes >= largeFrom {
		return b.large
	}
	return b.small
}

func (s *share) free() int64 { return s.size - s.claimed.Load() }

func (s *share) try(ctx context.Context, bytes int64) (*Reservation, bool) {
	bytes = min(bytes, s.size)
	switch {
	case bytes <= freeBytes && s.budget != nil && s.budget.Tight():
		return s.reserve(ctx, 0), true // A stream can then wait for its end.
	case bytes <= freeBytes:
		return nil, true
	case s.room.TryAcquire(bytes):
		return s.reserve(ctx, bytes), true
	}
	return nil, false
}

func (s *share) take(ctx context.Context, party any, bytes int64) *Reservation {
	if r, found := s.try(ctx, bytes); found {
		return r
	}
	bytes = min(bytes, s.size)
	s.claimed.Add(bytes)
	defer s.claimed.Add(-bytes)
	s.waiting.Add(1)
	defer s.waiting.Add(-1)
	leave := s.parties.Lock(ctx, party)
	if leave == nil {
		return nil
	}
	defer leave()
	if s.room.Acquire(ctx, bytes) != nil {
		return nil
	}
	return s.reserve(ctx, bytes)
}
