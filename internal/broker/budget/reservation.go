package budget

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// stallTime is the wall time after which a reservation leaves its share, so that a
	// client which has stalled keeps nobody waiting.
	stallTime = 2 * time.Second
	// hangUpTime is how long it may stay in a share that others wait for, if stalled clients
	// hold all that they may. Its client is then disconnected.
	hangUpTime = 10 * time.Second
)

// Reservation is room in a budget. The nil Reservation is none, and its methods do nothing.
type Reservation struct {
	share *share
	// call is the context of whoever made it.
	call  context.Context
	began time.Time

	mu    sync.Mutex
	stall *time.Timer
	// room is the share's, or that of stalled clients.
	room       *semaphore.Weighted
	bytes      int64
	released   bool
	extensions int
	// ended, if not nil, is closed when it is released and has no extension.
	ended chan struct{}
}

func (s *share) reserve(call context.Context, bytes int64) *Reservation {
	s.claimed.Add(bytes)
	r := &Reservation{share: s, call: call, began: time.Now(), room: s.room, bytes: bytes}
	r.change(func() { r.stall = time.AfterFunc(stallTime, r.leaveShare) })
	return r
}

func (r *Reservation) change(change func()) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	change()
	if r.released && r.extensions == 0 {
		r.shrinkTo(0)
		if r.ended != nil {
			close(r.ended)
			r.ended = nil
		}
	}
}

func (r *Reservation) shrinkTo(bytes int64) {
	if freed := r.bytes - bytes; freed > 0 {
		r.bytes = bytes
		r.share.claimed.Add(-freed)
		r.room.Release(freed)
	}
	if r.bytes == 0 {
		r.stall.Stop()
	}
}

// Keep gives back all but so many bytes.
func (r *Reservation) Keep(bytes int64) { r.change(func() { r.shrinkTo(bytes) }) }

// Return gives back so many bytes.
func (r *Reservation) Return(bytes int64) { r.change(func() { r.shrinkTo(max(0, r.bytes-bytes)) }) }

// Release gives back everything, once each extension has ended. It may be called again.
func (r *Reservation) Release() { r.change(func() { r.released = true }) }

// End is Release, and returns a channel that is closed once each extension has ended.
func (r *Reservation) End() <-chan struct{} {
	ended := make(chan struct{})
	if r == nil {
		close(ended)
	}
	r.change(func() { r.released, r.ended = true, ended })
	return ended
}

// ReleaseAfter calls Release when ctx ends.
func (r *Reservation) ReleaseAfter(ctx context.Context) {
	if r != nil {
		context.AfterFunc(ctx, r.Release)
	}
}

// Extend makes the reservation outlast its Release, for a copy of the payloads that is still in memory.
func (r *Reservation) Extend() (end func()) {
	r.change(func() { r.extensions++ })
	return sync.OnceFunc(func() { r.change(func() { r.extensions-- }) })
}

func (r *Reservation) leaveShare() {
	b := r.share.budget
	mustHangUp := false
	r.change(func() {
		switch {
		case r.bytes == 0 || b == nil:
			r.shrinkTo(0)
		case b.stalled.TryAcquire(r.bytes):
			r.room.Release(r.bytes)
			r.room = b.stalled
		case time.Since(r.began) < hangUpTime || r.share.waiting.Load() == 0:
			r.stall.Reset(stallTime)
		default:
			mustHangUp = true
		}
	})
	if !mustHangUp {
		return
	}
	if hangUp := b.hangUp.Load(); hangUp != nil {
		(*hangUp)(r.call)
	}
	r.Keep(0)
}
