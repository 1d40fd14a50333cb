package flow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Source is a deliverer's view of its subscription. It is safe for concurrent use.
type Source struct {
	subscription *Subscription
	receiver     *receiver
	deliverer    Deliverer
	opened       *spec.Subscription
	route        route
	ctx          context.Context
	stop         context.CancelFunc
	// denied says that the policy refused the last round.
	denied bool
}

// whileOpen runs operations unless the deliverer is to stop.
func (s *Source) whileOpen(operate func(*queue.Queue)) {
	s.subscription.Do(func(q *queue.Queue) {
		if s.ctx.Err() == nil {
			operate(q)
		}
	})
}

// Subscription returns the present settings, or for a deliverer that is to stop,
// those that it was opened with. They must not be changed.
func (s *Source) Subscription() *spec.Subscription {
	settings := s.opened
	s.whileOpen(func(*queue.Queue) { settings = s.subscription.Settings() })
	return settings
}

// Topic returns the topic's present settings, which must not be changed.
func (s *Source) Topic() *spec.Topic { return s.subscription.Topic.Settings() }

// HasSchema reports whether the topic has a schema setting, even of a deleted schema.
func (s *Source) HasSchema() bool { return s.Topic().Schema != nil }

// Schema returns the revision of the topic's schema that admitted a message, or
// the newest that the topic allows if that is unknown or message is nil.
func (s *Source) Schema(message *spec.Message) (*schema.Schema, spec.Encoding, error) {
	topic := s.Topic()
	if topic.Schema == nil || topic.Schema.Deleted {
		return nil, "", spec.Errorf(spec.FailedPrecondition, "topic %s has no schema", topic.Name.ID)
	}
	stored, err := s.subscription.engine.Schemas.Find(topic.Schema.Name)
	if err != nil {
		return nil, "", err
	}
	revision, encoding, err := stored.RevisionFor(*topic.Schema, message)
	if err != nil {
		return nil, "", err
	}
	compiled, err := revision.Compiled()
	return compiled, encoding, err
}

// Now returns the time on the subscription's clock.
func (s *Source) Now() time.Time { return s.subscription.Topic.Clock.Now() }

// After returns when to retry after a failure. During an advance it counts from
// where the advance ends, so that a skipped week is not ten thousand retries.
func (s *Source) After(delay time.Duration) time.Time {
	return schedule.Time(s.subscription.Topic.Clock.Read().Horizon + int64(delay))
}

// AtMostAfter brings a time that After returned back to within a delay, in case
// the advance that it counted from stopped short.
func (s *Source) AtMostAfter(at time.Time, delay time.Duration) time.Time {
	return slices.MinFunc([]time.Time{at, s.After(delay)}, time.Time.Compare)
}

// Wake asks for another call of Deliver.
func (s *Source) Wake() { s.subscription.deliverer.Kick() }

// SetProblem shows in the subscription's status why delivery fails. The zero
// Problem clears it.
func (s *Source) SetProblem(problem Problem) {
	s.whileOpen(func(*queue.Queue) { s.subscription.problem = problem })
	// The problem of a push that was sent quotes the reply, so Report logs it. A mismatch quotes the message.
	if (s.opened.Type() != spec.TypePush || problem.Kind == spec.StateUnmapped) && s.ctx.Err() == nil {
		cause := problem.Message
		if problem.Kind == spec.StateSchemaMismatch {
			cause = "a message does not fit the destination"
		}
		s.subscription.logHealth(cause)
	}
}

// Urgent reports whether a message would be lost unless it is attempted now, or
// before the end of the advance that is under way. The deliverer then skips its
// pause. It stays urgent until the attempts are made, or DestinationDown or SetInternalError is called.
func (s *Source) Urgent() (urgent bool) {
	s.whileOpen(func(q *queue.Queue) {
		_, deadline := q.NextDeadline()
		urgent = deadline <= q.Now().Horizon && q.InternalError() == nil
	})
	return urgent
}

// DestinationDown says that the destination refuses everything, and will not be tried
// before a time. Messages whose retention ends by then expire.
func (s *Source) DestinationDown(until time.Time) {
	s.whileOpen(func(q *queue.Queue) { q.DestinationDown(until.UnixNano()) })
}

// SetInternalError says that the emulator itself cannot make attempts, as on a full disk.
// Messages are kept, and an advance stops at their expiry. nil says that it can.
func (s *Source) SetInternalError(cause error) {
	s.whileOpen(func(q *queue.Queue) { q.SetInternalError(cause) })
}

// Backlog is what a deliverer could lease.
type Backlog struct {
	// Oldest is when the oldest message that can be leased now was published, and
	// Deadline when it would be lost. Oldest is zero if there is none.
	Oldest, Deadline time.Time
	// Messages and Bytes count all that is unprocessed.
	Messages, Bytes int64
}

// Backlog measures the backlog without leasing it.
func (s *Source) Backlog(ctx context.Context) (backlog Backlog, err error) {
	sub := s.subscription
	measure := func(q *queue.Queue) error {
		if q.Paused() {
			return nil
		}
		status := q.Status()
		published, deadline := q.NextOffer()
		backlog = Backlog{
			Oldest: schedule.Time(published), Deadline: schedule.Time(deadline), Messages: status.Unprocessed, Bytes: status.Bytes,
		}
		return nil
	}
	scanErr := sub.WhenPrepared(ctx, queue.Goal{}, nil)
	err = cmp.Or(scanErr, sub.WhenPrepared(ctx, queue.Goal{Stage: true, Enough: 1}, measure))
	if err != nil && sub.isPaused() {
		return Backlog{}, nil
	}
	return backlog, err
}

// LeaseOptions shape one call of Lease.
type LeaseOptions struct {
	MaxMessages int
	// MaxBytes bounds the batch, though one message always goes. Zero means 10 MB.
	MaxBytes int64
	// OnePerKey leases no message while another of its ordering key is out.
	OnePerKey bool
	// Holds says that the deliverer calls each delivery's Release. Otherwise the messages
	// count as in memory until the next Lease, or the end of the round.
	Holds bool
}

// Lease returns what can be leased now, in the order of its publishing, without
// waiting. The leases have no deadline: they last until Report.
func (s *Source) Lease(ctx context.Context, options LeaseOptions) ([]Delivery, error) {
	r := s.receiver
	limit := queue.Limit{Messages: options.MaxMessages, Bytes: cmp.Or(options.MaxBytes, MaxPageBytes)}
	for {
		taken, err := r.take(ctx, limit, func(q *queue.Queue) ([]queue.Lease, error) {
			r.OnePerKey = options.OnePerKey
			if s.ctx.Err() != nil {
				return nil, nil
			}
			return q.Lease(r.Receiver, limit), nil
		})
		if err != nil || len(taken.leases) == 0 {
			return nil, err
		}
		if deliveries, err := r.fill(ctx, taken); err != nil || len(deliveries) > 0 {
			if options.Holds && err == nil {
				r.reservation.Keep(weightOf(leasesOf(deliveries)...))
				r.reservation = nil
			}
			return deliveries, err
		}
	}
}

// Report ends leases and counts one request. It does not wait for the commit,
// which follows shortly; a crash in between delivers the messages again.
func (s *Source) Report(outcome queue.Outcome) {
	isPush := s.opened.Type() == spec.TypePush
	var losses []queue.AckLoss
	if outcome.Verdict == queue.Done && s.subscription.engine.Faults.Any() {
		losses = s.subscription.Faults.AckLosses(sequencesOf(outcome.Leases))
	}
	s.subscription.Do(func(q *queue.Queue) { q.LoseAcks(losses, func() { q.Report(outcome, isPush) }) })
	if isPush && outcome.Verdict == queue.Done {
		s.subscription.logHealth("")
	} else if isPush {
		s.subscription.logHealth(outcome.Facts.Status)
	}
	topic := s.Topic()
	result := "failed"
	if !isPush || !topic.Logging {
		return
	}
	if outcome.Verdict == queue.Done {
		result = "delivered"
	}
	// The reply's body is left out, since it may quote the message.
	for _, lease := range outcome.Leases {
		s.subscription.engine.topicLog.Info("push", "broker_time", s.Now(), "project", topic.Name.Project, "topic", topic.Name.ID,
			"message_id", msgid.Format(s.subscription.Topic.ID, lease.Sequence), "subscription", s.opened.Name.ID,
			"outcome", result, "detail", trace.Clip(outcome.Facts.Status))
	}
}

// Refusal returns the error of a fault that has the destination refuse a push, a file or a
// row with these messages, or nil. The deliverer asks just before it sends them.
func (s *Source) Refusal(leases ...queue.Lease) error { return s.subscription.Faults.Refusal(leases) }
