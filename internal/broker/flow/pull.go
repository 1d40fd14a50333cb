package flow

import (
	"cmp"
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// PullOptions shape one pull.
type PullOptions struct {
	// MaxMessages must be positive. At most 1,000 are returned.
	MaxMessages int
	// MaxBytes bounds the reply, though one message always goes. Zero means 10 MB.
	MaxBytes int64
	// Wait is how much wall time an empty pull is held for.
	Wait time.Duration
	// Deadline is the length of the leases. Zero means the ack deadline.
	Deadline time.Duration
	// OnePerKey leases no message while another of its ordering key is out.
	OnePerKey bool
	// Streamed says that the protocol answers on a stream, so that faults of streams apply.
	Streamed bool
	// Renews says that the caller extends the leases in wall time until it answers them or
	// calls HandBack, so that they outlast an advance as an open Stream's do.
	Renews bool
}

// Pulled is the reply to a pull.
type Pulled struct {
	// Deliveries are in the order of their publishing.
	Deliveries []Delivery
	// Settings are the subscription's at that moment. They must not be changed.
	Settings *spec.Subscription
	// Reservation is the room of the messages, until a pull's context ends or a stream's next
	// Receive. A caller that has them in memory for longer extends it.
	Reservation *budget.Reservation
}

// Pull leases messages. It returns as soon as there are any.
func (s *Subscription) Pull(ctx context.Context, options PullOptions) (Pulled, error) {
	r := s.connect(&queue.Receiver{Deadline: options.Deadline, OnePerKey: options.OnePerKey, Renews: options.Renews})
	defer r.disconnect()
	r.faults.Streamed = options.Streamed
	limit := queue.Limit{Messages: min(options.MaxMessages, maxPageMessages), Bytes: cmp.Or(options.MaxBytes, MaxPageBytes)}
	deliveries, err := r.receive(ctx, limit, time.Now().Add(options.Wait))
	r.reservation.ReleaseAfter(ctx) // The reply has then been encoded.
	return Pulled{Deliveries: deliveries, Settings: s.Settings(), Reservation: r.reservation}, err
}

// Answer is a client's ack, nack or extension of some leases.
type Answer struct {
	// Claims are in the order of their messages.
	Claims []queue.Claim
	// IsAck lets faults lose the answer.
	IsAck bool
	// Apply gives it to the queue, and says whether the reply must wait for a commit.
	Apply func(*queue.Queue, []queue.Claim) (result queue.AckResult, durable bool)
}

// Answer fails as a whole if a claim is another subscription's.
func (s *Subscription) Answer(ctx context.Context, a Answer) (result queue.AckResult, err error) {
	for i := range a.Claims {
		if claim := &a.Claims[i]; claim.SubscriptionID != s.ID {
			return result, spec.Invalid("ack_ids", "holds an ack id of another subscription (ack_id=%s)", claim.Text)
		}
	}
	var losses []queue.AckLoss
	if a.IsAck && s.engine.Faults.Any() {
		losses = s.Faults.AckLosses(slice.Map(a.Claims, func(claim queue.Claim) uint64 { return claim.Sequence }))
	}
	var v *save
	var durable, hasDeadLetters bool
	// After a restart, the messages may not have been looked at yet.
	err = s.WhenPrepared(ctx, Through(a.Claims[len(a.Claims)-1].Sequence), func(q *queue.Queue) error {
		if err := s.Pullable(); err != nil {
			return err
		}
		q.LoseAcks(losses, func() { result, durable = a.Apply(q, a.Claims) })
		if durable {
			v = s.awaitable()
			hasDeadLetters = q.HasDeadLetters()
		}
		return nil
	})
	if durable {
		err = s.flush(ctx, v, hasDeadLetters)
	}
	return result, err
}
