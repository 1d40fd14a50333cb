package flow

import (
	"context"
	"sync"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// StreamOptions shape a stream.
type StreamOptions struct {
	// The stream gets no more while what it holds unacked has reached a cap.
	// Zero or less is no cap.
	MaxMessages, MaxBytes int64
	// Deadline is the length of the leases. Zero means the ack deadline.
	Deadline time.Duration
}

const (
	// streamBatchBytes keeps a stream's reply under gRPC's default limit of 4 MiB, and
	// leaves a large message alone in its own.
	streamBatchBytes = 2 << 20
	// largeMessageBytes is that limit, less room for the rest of a reply. A client whose
	// limit a message passes ends its stream, and loses whatever was sent behind it.
	largeMessageBytes = 4<<20 - 4<<10
	// confirmationWait is the wall time that a client gets to do so.
	confirmationWait = time.Second
)

// Stream is a long-lived receiver with flow control. Streams share a backlog
// evenly, and an ordering key stays with one while any of its messages is out.
// While it is open, its leases outlast an advance. They also outlive it, and are acked
// by ack id like any others.
type Stream struct {
	receiver *receiver
	// sentLarge says that the next batch waits for a large message's confirmation, and
	// takesLarge that the stream has outlived such a wait.
	sentLarge, takesLarge bool
	closeOnce             sync.Once
}

// OpenStream returns a stream, which the caller closes.
func (s *Subscription) OpenStream(options StreamOptions) *Stream {
	r := s.connect(&queue.Receiver{
		Deadline: options.Deadline, Shares: true, Renews: true, MaxMessages: options.MaxMessages, MaxBytes: options.MaxBytes,
	})
	r.faults.Streamed = true
	return &Stream{receiver: r}
}

// Receive waits for the next batch. It fails when ctx ends, or when the
// subscription is deleted, detached or no longer pulled. One goroutine at a time
// may call it.
func (st *Stream) Receive(ctx context.Context) (Pulled, error) {
	r, s := st.receiver, st.receiver.subscription
	if st.sentLarge {
		st.sentLarge = false
		st.takesLarge = !st.awaitConfirmation(ctx)
	}
	if s.engine.Payloads.Tight() {
		// So a client that is slow to read has one batch in memory, and not several.
		select {
		case <-r.reservation.End():
		case <-ctx.Done():
		case <-s.engine.Life.Done():
		}
	}
	deliveries, err := r.receive(ctx, queue.Limit{Messages: maxPageMessages, Bytes: streamBatchBytes}, time.Time{})
	if err != nil {
		return Pulled{}, err
	}
	if s.engine.Faults.Any() {
		s.Faults.Delay(ctx, leasesOf(deliveries))
	}
	if len(deliveries) == 1 && deliveries[0].Message.Size() > largeMessageBytes {
		st.sentLarge = !st.takesLarge
		s.Do(func(q *queue.Queue) { q.AwaitConfirmation(r.Receiver, deliveries[0].lease) })
	}
	return Pulled{Deliveries: deliveries, Settings: s.Settings(), Reservation: r.reservation}, nil
}

// awaitConfirmation keeps other messages off a stream that a large one may be about to break.
// It reports whether the client acked, nacked or extended that message in time.
func (st *Stream) awaitConfirmation(ctx context.Context) (confirmed bool) {
	r, s := st.receiver, st.receiver.subscription
	until := time.Now().Add(confirmationWait)
	for {
		s.Do(func(*queue.Queue) { confirmed = !r.AwaitsConfirmation() })
		if confirmed || !time.Now().Before(until) || s.engine.Interruption(ctx) != nil {
			return confirmed
		}
		r.sleep(ctx, until)
	}
}

// Stalled reports whether a fault has the stream get nothing, not even an answer to a ping.
func (st *Stream) Stalled() bool { return st.receiver.faults.Stalled() }

// Settings returns the subscription's present settings, which must not be changed.
func (st *Stream) Settings() *spec.Subscription { return st.receiver.subscription.Settings() }

// SetDeadline changes the length of later leases.
func (st *Stream) SetDeadline(deadline time.Duration) {
	st.receiver.subscription.Do(func(*queue.Queue) { st.receiver.Deadline = deadline })
}

// Close ends the stream. No Receive may be running.
func (st *Stream) Close() {
	st.receiver.reservation.Release()
	st.closeOnce.Do(func() {
		st.receiver.subscription.Do(func(*queue.Queue) { st.receiver.Renews = false })
		st.receiver.disconnect()
	})
}
