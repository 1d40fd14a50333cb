package broker

import (
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// handlerWait is all the wall time for which one advance waits for the pushes that follow jobs' runs.
const handlerWait = 5 * time.Second

// handlers keeps an advance in step with what jobs set off: the handler of one o'clock's run
// has answered before two o'clock comes.
type handlers struct {
	// watched has each push subscription in a project with jobs, and says whether one has run.
	watched map[*flow.Subscription]func() bool
	left    time.Duration
}

func (b *Broker) watchHandlers(subscriptions []*flow.Subscription) *handlers {
	h := &handlers{watched: map[*flow.Subscription]func() bool{}, left: handlerWait}
	for _, s := range subscriptions {
		if hasRun := b.jobs.Watch(s.Topic.Clock.Project); hasRun != nil && s.Settings().Type() == spec.TypePush {
			h.watched[s] = hasRun
		}
	}
	return h
}

// await reports whether it has waited for any push, whose handler may have published in turn.
func (h *handlers) await(ctx context.Context) (waited bool) {
	for s, hasRun := range h.watched {
		if h.left <= 0 || !hasRun() {
			continue
		}
		isIdle := func(q *queue.Queue) bool { return s.Holds(q, flow.Idle) }
		var idle bool
		s.Do(func(q *queue.Queue) { idle = isIdle(q) })
		if !idle {
			began := time.Now()
			s.AwaitUpTo(ctx, h.left, isIdle)
			h.left -= time.Since(began)
			waited = true
		}
	}
	return waited
}
