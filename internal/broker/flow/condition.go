package flow

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Condition is a state of subscriptions that can be waited for.
type Condition string

// The conditions.
const (
	// Drained holds while nothing is unprocessed.
	Drained Condition = "drained"
	// Idle holds while nothing happens until the clock moves or a caller comes: nothing is
	// leased or about to be, and no push, file, row or dead letter is due.
	Idle Condition = "idle"
)

// Goal is how far the log must have been read for the condition to be judged.
func (c Condition) Goal() queue.Goal {
	if c == Idle {
		return queue.Goal{Stage: true, Enough: 1}
	}
	return queue.Goal{}
}

// Check returns nil if a condition holds and the progress is saved. Otherwise it returns a
// watcher, which the caller ends with unwatch.
func (s *Subscription) Check(ctx context.Context, until Condition) (w *Watcher, err error) {
	var v *save
	look := func(q *queue.Queue) error {
		if s.Holds(q, until) {
			v = s.awaitable()
		} else {
			w = s.watch(func(q *queue.Queue) bool { return s.Holds(q, until) })
		}
		return nil
	}
	err = s.WhenPrepared(ctx, until.Goal(), look)
	if err != nil && s.isPaused() {
		s.Do(func(q *queue.Queue) { err = look(q) })
	}
	if v != nil {
		// That also outlasts a commit which moves dead letters on.
		err = s.await(v)
	}
	return w, err
}

// Holds needs mu. It may be true before the log has been read, so a watcher checks again.
func (s *Subscription) Holds(q *queue.Queue, until Condition) bool {
	switch {
	case until == Drained:
		return q.Drained()
	case q.Leased() > 0 || q.HasDeadLetters():
		return false
	case q.WantsDeliverer():
		return !q.Offers() || (s.nextRound > q.Now().Now && !s.owesRound)
	}
	return !q.Offers() || s.receivers == q.Stalled()
}

// WhatIsLeft says why the subscription has unprocessed messages.
func (s *Subscription) WhatIsLeft(ctx context.Context) string {
	var reasons []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			reasons = append(reasons, fmt.Sprintf(format, args...))
		}
	}
	s.AsPreparedAsPossible(ctx, queue.Goal{Stage: true, Enough: 1}, func(q *queue.Queue) {
		status := q.Status()
		problem := s.problemOf(q).Message
		kind := s.Settings().Type()
		deferred, next := q.Deferred()
		advanceTo := func(at int64) string {
			by := time.Duration(at - q.Now().Now + int64(time.Second) - 1).Truncate(time.Second)
			return "advance " + s.clockName() + " by " + spec.FormatDuration(by)
		}
		add(true, "subscription %s has %d unprocessed", s.Name().ID, status.Unprocessed)
		add(status.Leased > 0, "%d leased and not acked", status.Leased)
		add(deferred > 0, "%d waiting for a retry or a delivery time (%s for the next)", deferred, advanceTo(next))
		add(kind == spec.TypePull && s.receivers == 0, "no consumer is connected")
		waits := q.WantsDeliverer() && q.Offers() && s.nextRound > q.Now().Now
		add(waits && s.problem.Kind != spec.StateUnmapped, "the next delivery is not due (%s)", advanceTo(s.nextRound))
		add(kind != spec.TypePull && !q.WantsDeliverer(), "the export is stopped")
		add(problem != "", "%s", problem)
	})
	for _, f := range s.engine.Faults.Covering(s.Settings()) {
		add(f.Hits() > 0, "fault %s (%s) has fired", f.Name.ID, f.Effect)
	}
	return strings.Join(reasons, ", ")
}

// clockName says which clock the subscription lives on, if that is not its own project's.
func (s *Subscription) clockName() string {
	if project := s.Topic.Clock.Project; project != s.Name().Project {
		return "the clock of project " + project
	}
	return "the clock"
}
