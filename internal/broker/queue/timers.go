package queue

import (
	"container/heap"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
)

// timer is set for the messages from one sequence up to another, as a batch's leases are.
// It holds for those whose delivery is still armed for that time, so ending a lease
// does not have to find its timer.
type timer struct {
	due      int64
	from, to uint64
}

// timers is a heap, with the earliest first.
type timers []timer

func (h timers) Len() int           { return len(h) }
func (h timers) Less(i, j int) bool { return h[i].due < h[j].due }
func (h timers) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }

// Push and Pop pass no timer, which spares an allocation: arm appends it first.
func (*timers) Push(any) {}

func (h *timers) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}

// arm sets a delivery's timer. span is the length of a lease or of a retry's wait, or else zero.
func (q *Queue) arm(d *delivery, due int64, span time.Duration) {
	d.armed, d.due, d.span = true, due, span
	if len(q.timers) > 0 {
		if last := &q.timers[len(q.timers)-1]; last.due == due && last.from <= d.sequence+1 && d.sequence <= last.to {
			last.from, last.to = min(last.from, d.sequence), max(last.to, d.sequence+1)
			return
		}
	}
	if len(q.timers) >= q.pruneTimersAt {
		q.pruneTimers()
	}
	q.timers = append(q.timers, timer{due, d.sequence, d.sequence + 1})
	heap.Push(&q.timers, nil)
}

// pruneTimers drops the timers that hold for nothing, which gather behind one that does.
func (q *Queue) pruneTimers() {
	q.timers = slices.DeleteFunc(q.timers, func(t timer) bool { return q.firstArmed(&t) == nil })
	heap.Init(&q.timers)
	q.pruneTimersAt = 2*len(q.timers) + 64
}

// firstArmed returns the first delivery that a timer holds for, or nil. It narrows the timer to that.
func (q *Queue) firstArmed(t *timer) *delivery {
	for ; t.from < t.to; t.from++ {
		if d := q.deliveries.get(t.from); d != nil && d.armed && d.due == t.due {
			return d
		}
	}
	return nil
}

// nextDue returns the delivery whose timer is the earliest, and when that is. With none it
// returns nil and schedule.Never.
func (q *Queue) nextDue() (*delivery, int64) {
	for ; len(q.timers) > 0; heap.Pop(&q.timers) {
		if d := q.firstArmed(&q.timers[0]); d != nil {
			return d, d.due
		}
	}
	return nil, schedule.Never
}

// dueIfHalted returns when a timer is due if an advance goes no further than now.
func (d *delivery) dueIfHalted(now int64) int64 {
	if d.span == 0 {
		return d.due
	}
	return min(d.due, now+int64(d.span))
}
