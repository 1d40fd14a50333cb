package flow

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// A topic is swept this long after a publish or an ack, or sooner once this many bytes have come.
const sweepDelay, sweepBytes = time.Second, 8 << 20

// SweepSoon asks for a sweep after sweepDelay.
func (t *Topic) SweepSoon() { t.sweeper.By(t.Clock.Read().Soon(sweepDelay)) }

// sweep expires what is too old, and frees the messages that nothing needs, but for the
// history. It is a job.
func (t *Topic) sweep() {
	e := t.engine
	t.unswept.Store(0)
	for _, s := range t.Subscribers() {
		if s.filters() {
			// A subscription that cannot be scanned holds on to the log.
			_ = s.WhenPrepared(e.Life, queue.Goal{}, nil)
		}
	}
	t.Changing.Lock()
	defer t.Changing.Unlock()
	if t.Abandoned() {
		e.history.drop(t)
		t.remove()
		return
	}
	needed := roaring64.New()
	from, until := t.needs(needed)
	history, tooOld := t.keepHistory(needed, from)
	needed.Or(history)
	t.Log.Keep(needed, from)
	t.sweeper.By(max(min(until, tooOld), t.Clock.Read().Soon(sweepDelay)))
}

// Abandoned reports whether the topic is deleted, and nothing refers to it.
func (t *Topic) Abandoned() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.Deleted() && len(t.subscriptions) == 0 && len(t.snapshots) == 0
}

// remove deletes an abandoned topic's record and log.
func (t *Topic) remove() {
	e := t.engine
	if e.Logs.Get(t.ID) == nil {
		return
	}
	t.removal.Lock()
	defer t.removal.Unlock()
	if err := e.Commit(store.Delete{ID: t.ID}); err != nil {
		e.Log.Warn("a deleted topic's messages could not be removed", "topic", t.Settings().Name.ID, "error", err)
		t.sweeper.After(RetryAfterFailure)
		return
	}
	e.Logs.Delete(t.ID)
	e.logsByProject.Remove(t.Clock.Project, t)
	e.Clocks.Release(t.Clock)
	t.sweeper.Retire()
}

// needs adds the messages that anything may still ask for to a set. So may all from the
// returned sequence on. until is when time alone may next free some, or schedule.Never.
func (t *Topic) needs(set *roaring64.Bitmap) (from uint64, until int64) {
	log := t.Log.Index()
	now := t.Clock.Read().Now
	retained := t.Retained(&log)
	from, until = retained.From, schedule.Never
	if log.Holds(from) {
		until = log.PublishTime(from) + int64(retained.For)
	}
	t.mu.Lock()
	subscriptions := t.subscriptions
	snapshots := t.snapshots
	tailedUntil := t.tailedUntil
	t.mu.Unlock()
	if now < tailedUntil {
		from, until = min(from, log.SequenceAt(now-int64(TailGrace)+1)), min(until, tailedUntil)
	}
	for _, s := range snapshots {
		set.Or(s.Unacked)
		from = min(from, s.From)
	}
	for _, s := range subscriptions {
		// A dead letter that is being moved is in neither backlog until its commit ends.
		s.saving <- struct{}{}
		s.Do(func(q *queue.Queue) {
			own, next := q.Needs(set)
			from, until = min(from, own), min(until, next)
		})
		<-s.saving
	}
	return from, until
}

// SweepNow returns once what nothing needs has been freed, or ctx has ended.
func (t *Topic) SweepNow(ctx context.Context) { t.sweeper.Run(ctx) }
