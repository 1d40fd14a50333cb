package queue

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// BeginUpdate must come before the commit of new settings, and that commit must save the progress too.
// If the filter changes, the owner must first have the queue scan the whole log.
func (q *Queue) BeginUpdate(next *spec.Subscription) {
	// What the old settings let go of stays gone under the new ones.
	if q.settings.RetainAcked {
		q.cursor.RetainedFrom = q.retainedStart()
	} else {
		q.cursor.RetainedFrom = q.oldestUnacked()
	}
	q.cursor.LastUsed = q.world.Now
	if recordsAttempts(next) && !recordsAttempts(q.settings) {
		q.unsaved.all = true
	}
}

// Update makes what is in flight obey new settings. moved says that they name another
// destination. Unless that or the limit on attempts has changed, no message is touched.
func (q *Queue) Update(next *spec.Subscription, filtered, moved bool) {
	before := q.settings
	q.settings = next
	q.filtered = filtered
	q.generation++
	if moved || next.AttemptLimit() != before.AttemptLimit() {
		for d := range q.deliveries.all() {
			switch {
			case d.attempts == 0 || (d.state != idle && d.state != waiting):
			case q.outOfAttempts(d):
				q.giveUp(d)
			case moved:
				q.release(d) // The old destination's failures do not delay the new one.
			}
		}
	}
	q.expire()
	q.wakeAll()
}

// Close lets go of the backlog for good, and wakes those who wait for it.
func (q *Queue) Close() {
	q.closed = true
	q.restore(store.NewProgress(store.Cursor{Scanned: q.world.Log.Head, LastUsed: q.world.Now}), 0)
	q.wakeAll()
}

// Delete closes the queue for good, and notes the messages that go with it.
func (q *Queue) Delete(former trace.Former) {
	lost := q.Unacked()
	lost.AddRange(q.cursor.Scanned, q.world.Log.Head)
	for from, to := range store.Runs(lost) {
		q.noteRange(trace.Event{Kind: trace.Deleted}, from, to)
	}
	// The unused subscriptions of many tests' copies must not push the others' events out of the trace.
	if q.world.Log.Head > 0 {
		q.noteRange(trace.Event{Kind: trace.Ended, Facts: &trace.Facts{Former: &former}}, 0, 0)
	}
	q.Close()
}
