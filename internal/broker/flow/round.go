package flow

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// allExports is the size of Engine.exporting, of which each round of an export takes one.
const allExports = math.MaxInt32

// PauseExports reports whether it found, within a wall time, a moment when no export was
// in a round. None then starts one before ResumeExports.
func (e *Engine) PauseExports(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return e.exporting.Acquire(ctx, allExports) == nil
}

// ResumeExports follows a PauseExports that succeeded.
func (e *Engine) ResumeExports() { e.exporting.Release(allExports) }

// policyRecheck is how soon a deliverer notices that the policy allows it again.
const policyRecheck = time.Second

// round runs the deliverer once, if the policy allows that.
func (s *Source) round() (again time.Time) {
	e := s.subscription.engine
	if problem := s.obstacle(); problem != (Problem{}) {
		again = s.After(policyRecheck)
		s.denied = true
		s.SetProblem(problem)
		s.DestinationDown(again)
		return again
	}
	if s.denied {
		s.denied = false
		s.SetProblem(Problem{})
	}
	if s.opened.Type() != spec.TypePush {
		if e.exporting.Acquire(s.ctx, 1) != nil {
			return time.Time{}
		}
		defer e.exporting.Release(1)
	}
	return s.deliverer.Deliver(s.ctx)
}

// obstacle says why the policy holds delivery back, if it does.
func (s *Source) obstacle() Problem {
	if s.opened.Type() == spec.TypePush {
		return s.route.problem
	}
	if err := s.subscription.engine.Policy.MayExport(s.Subscription()); err != nil {
		return Problem{Kind: spec.StatePermissionDenied, Message: err.Error()}
	}
	return Problem{}
}

func (e *Engine) markUrgent(s *Subscription, urgent bool) {
	if urgent {
		e.Urgent.Put(s, s)
	} else {
		e.Urgent.Delete(s)
	}
}

// HoldsClock reports whether the clock must wait for the subscription's attempts, or
// fails if they cannot be made. The emulator's trouble gets one more try first.
func (s *Subscription) HoldsClock(began int64, triedAgain map[*Subscription]bool) (holds bool, err error) {
	s.Do(func(q *queue.Queue) {
		published, deadline := q.NextDeadline()
		switch overdue := deadline <= q.Now().Now; {
		case overdue && q.Resting():
			err = errors.New("its progress could not be written to the data file")
		case overdue && q.InternalError() != nil && triedAgain[s]:
			err = q.InternalError()
		case overdue && q.InternalError() != nil:
			holds = true
			triedAgain[s] = true
			q.SetInternalError(nil)
			s.deliverer.Kick()
		default:
			// Messages that come during the advance wait for their deadline, or steady
			// publishing would hold the clock for ever.
			holds = overdue || (deadline <= q.Now().Horizon && q.Leased() > 0 && q.InternalError() == nil && published <= began)
		}
	})
	if err != nil {
		err = spec.Errorf(spec.Unavailable,
			"messages of subscription %s would expire without an attempt, because %v; fix that, then advance again", s.Path(), err)
	}
	return holds, err
}
