package broker

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// walk moves the horizon, and steps the present from job to job up to it.
func (b *Broker) walk(ctx context.Context, moved *schedule.Schedule, options AdvanceOptions) (err error) {
	began := b.schedule.Read().Now
	ahead := moved.Ahead()
	moved.Jump(options.By)
	subscriptions := b.subscriptionsOn(options.Project, moved)
	handlers := b.watchHandlers(subscriptions)
	steps, stop := flow.LogSteps(subscriptions)
	defer stop()
	for _, s := range subscriptions {
		if !options.EndLeases {
			s.Do((*queue.Queue).KeepRenewed)
		}
		if s.Settings().Type() != spec.TypePull {
			s.Wake() // Its round finds out whether the new horizon is urgent.
		}
	}
	// start returns when the advance began, on a subscription's clock.
	start := func(s *flow.Subscription) int64 {
		if moved == b.schedule {
			return began + int64(s.Topic.Clock.Ahead())
		}
		return began + int64(ahead)
	}
	arrived := false
	for {
		b.jobs.CatchUp(ctx, moved)
		moved.Fire()
		if err = b.awaitAttempts(ctx, moved, start); err != nil {
			break
		}
		if handlers.await(ctx) {
			continue
		}
		b.reportSteps(ctx, steps)
		if arrived {
			return nil
		}
		arrived = moved.StepTo(moved.Next())
	}
	moved.Halt()
	for _, s := range b.subscriptionsOn(options.Project, moved) {
		s.Do((*queue.Queue).Halt)
	}
	moved.FireAll()
	return err
}

// awaitAttempts returns once the clock may take its next step: the jobs are done,
// and so are the attempts of the messages that would expire.
func (b *Broker) awaitAttempts(ctx context.Context, moved *schedule.Schedule, began func(*flow.Subscription) int64) error {
	// The longest chain is a deadline, its dead letter, then that topic's deliverer and
	// its acks. The bound keeps steady traffic from holding the clock.
	const longestChain = 5
	triedAgain := map[*flow.Subscription]bool{}
	for {
		for round := 0; round < longestChain && moved.AwaitJobs(ctx); round++ {
		}
		changed := moved.RoundEnded()
		waiting := false
		err := b.engine.Interruption(ctx)
		for _, s := range b.engine.Urgent.All() {
			if err == nil && moved.Covers(s.Topic.Clock.Schedule) {
				var holds bool
				holds, err = s.HoldsClock(began(s), triedAgain)
				waiting = waiting || holds
			}
		}
		if err != nil || !waiting {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
