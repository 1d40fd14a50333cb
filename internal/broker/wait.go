package broker

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Wait returns once a condition holds for the named subscriptions together, or with none
// for all of a project's. It first waits for the project's jobs that are running.
// After a timeout, in wall time, its error says what is left.
func (b *Broker) Wait(ctx context.Context, project string, names []spec.Name, until flow.Condition, timeout time.Duration) error {
	if err := cmp.Or(spec.CheckProject("project", project), spec.CheckOneOf("until", until, flow.Drained, flow.Idle)); err != nil {
		return err
	}
	ctx, cancel := b.engine.WhileAlive(ctx)
	defer cancel()
	began := time.Now()
	expired := time.NewTimer(timeout)
	defer expired.Stop()
	if err := b.settleJobs(ctx, project, timeout); err != nil {
		return err
	}
	for {
		subscriptions, err := b.waitedFor(project, names)
		if err != nil {
			return err
		}
		switch s, w, err := b.firstUnmet(ctx, subscriptions, until); {
		case err != nil || s == nil:
			return err
		case w != nil:
			select {
			case <-w.Ready:
				continue
			case <-ctx.Done():
			case <-expired.C:
			}
			s.Unwatch(w)
			return b.giveUp(ctx, subscriptions, until, timeout)
		case time.Since(began) >= timeout:
			return b.giveUp(ctx, subscriptions, until, timeout)
		}
	}
}

// settleJobs waits for the runs that are due or under way, since their messages may yet come.
func (b *Broker) settleJobs(ctx context.Context, project string, timeout time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, j := range b.jobs.Named.In(project) {
		if j.Settle(limited) {
			continue
		}
		if err := b.engine.Interruption(ctx); err != nil {
			return err
		}
		return spec.Errorf(spec.DeadlineExceeded, "job %s is still running after %s", j.Settings().ShortName(), spec.FormatDuration(timeout))
	}
	return nil
}

// firstUnmet returns a subscription for which a condition does not hold, with a watcher
// on it. It has none if the subscription only got a message while the others were checked.
func (b *Broker) firstUnmet(
	ctx context.Context, subscriptions []*flow.Subscription, until flow.Condition,
) (*flow.Subscription, *flow.Watcher, error) {
	delivered := slice.Map(subscriptions, func(s *flow.Subscription) (count int64) {
		s.Do(func(q *queue.Queue) { count = q.Counters.Delivered })
		return count
	})
	for _, s := range subscriptions {
		if w, err := s.Check(ctx, until); w != nil || err != nil {
			return s, w, err
		}
	}
	for i, s := range subscriptions {
		var unchanged bool
		s.AsPreparedAsPossible(ctx, until.Goal(), func(q *queue.Queue) { unchanged = s.Holds(q, until) && q.Counters.Delivered == delivered[i] })
		if !unchanged {
			return s, nil, b.engine.Interruption(ctx)
		}
	}
	return nil, nil, b.engine.Interruption(ctx)
}

// giveUp says what is left, unless nothing is by now.
func (b *Broker) giveUp(ctx context.Context, subscriptions []*flow.Subscription, until flow.Condition, timeout time.Duration) error {
	const mostNamed = 20
	var left []string
	for _, s := range subscriptions {
		var holds bool
		s.AsPreparedAsPossible(ctx, until.Goal(), func(q *queue.Queue) { holds = s.Holds(q, until) })
		if !holds {
			left = append(left, s.WhatIsLeft(ctx))
		}
	}
	if err := b.engine.Interruption(ctx); err != nil || len(left) == 0 {
		return err
	}
	if more := len(left) - mostNamed; more > 0 {
		left = append(left[:mostNamed], fmt.Sprintf("and %d more subscriptions", more))
	}
	return spec.Errorf(spec.DeadlineExceeded, "not %s after %s: %s", until, spec.FormatDuration(timeout), strings.Join(left, "; "))
}

func (b *Broker) waitedFor(project string, names []spec.Name) (found []*flow.Subscription, err error) {
	if len(names) == 0 {
		found, _, err = b.engine.Subscriptions.Page(Query{Project: project}, nil)
	}
	for _, name := range names {
		s, err := b.engine.Subscriptions.Find(name)
		if err != nil {
			return nil, err
		}
		found = append(found, s)
	}
	return found, err
}
