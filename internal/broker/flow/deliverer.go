package flow

import (
	"context"
	"errors"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Sink makes the deliverers of one delivery type.
type Sink interface {
	// Check refuses a new destination that cannot work, such as a missing bucket.
	Check(ctx context.Context, subscription spec.Subscription, topic spec.Topic) error
	// Open returns a deliverer for one subscription. It must not block.
	Open(source *Source) Deliverer
}

// Deliverer delivers one subscription's messages. It is replaced whenever the
// subscription's Push, ObjectStorage or BigQuery setting changes, and a stopped
// export has none. Its methods are never called at the same time.
type Deliverer interface {
	// Deliver does all that is due now. It is called when messages may have become
	// available, after Source.Wake, and no later than the time that it last returned,
	// unless that was zero. Advance waits for it, so it writes files and rows before
	// it returns, but only starts pushes. ctx ends, for good, when the deliverer is to stop.
	Deliver(ctx context.Context) (again time.Time)
	// Close is called after ctx has ended. It waits for the deliverer's goroutines.
	// What is then still leased goes back to the backlog and does not count as an attempt.
	Close()
}

// MaxPause is the longest that a deliverer leaves a failing destination alone.
const MaxPause = time.Minute

// retireSource stops the present deliverer, and needs mu. The job opens the next, if
// one is wanted.
func (s *Subscription) retireSource() {
	s.problem = Problem{}
	s.nextRound = 0
	if s.source != nil {
		s.source.stop()
		s.queue.SetInternalError(nil)
		s.deliverer.Kick()
	}
}

// closeSource ends a deliverer that was told to stop. The caller is the subscription's
// job, or runs after it.
func (s *Subscription) closeSource() {
	// Only that caller replaces the source.
	if source := s.source; source != nil && source.ctx.Err() != nil {
		source.deliverer.Close()
		s.Do(func(q *queue.Queue) {
			q.CloseSink()
			s.source = nil
		})
	}
}

// deliver gives the deliverer a round. It is a job.
func (s *Subscription) deliver() {
	s.closeSource()
	var wanted bool
	s.Do(func(q *queue.Queue) {
		s.nextRound = 0
		s.owesRound = false
		wanted = q.WantsDeliverer() && !q.Resting()
		if wanted && s.engine.Sinks[s.Settings().Type()] == nil {
			wanted = false
			q.SetInternalError(errors.New("its delivery type is not available in this emulator"))
		}
		if wanted && s.source == nil {
			s.source = &Source{subscription: s, receiver: s.newReceiver(q.OpenSink()), opened: s.Settings(), route: s.route()}
			s.source.ctx, s.source.stop = context.WithCancel(s.engine.Life)
		}
	})
	again := int64(schedule.Never)
	if wanted {
		source := s.source
		if source.deliverer == nil {
			source.deliverer = s.engine.Sinks[source.opened.Type()].Open(source)
		}
		if source.ctx.Err() == nil {
			if at := source.round(); !at.IsZero() {
				again = at.UnixNano()
			}
			source.receiver.reservation.Release()
		}
	}
	s.Do(func(q *queue.Queue) {
		s.nextRound = 0
		if again != schedule.Never {
			s.nextRound = again
		}
		_, deadline := q.NextDeadline()
		s.engine.markUrgent(s, deadline <= q.Now().Horizon)
		if deadline > q.Now().Now {
			again = min(again, deadline)
			s.Reaper.By(q.IdleUntil()) // It may have waited for this round.
		}
	})
	s.deliverer.By(again)
}

// Wake gives the deliverer another round.
func (s *Subscription) Wake() { s.deliverer.Kick() }

// AwaitRound is wake, and returns once that round has ended, or ctx has.
func (s *Subscription) AwaitRound(ctx context.Context) { s.deliverer.Run(ctx) }
