// Package job runs jobs on their projects' clocks.
//
// A run that publishes is one commit: its message, and the job's progress. So a crash neither
// loses nor repeats it. A run that sends a request is stored once that has ended, so a crash may
// repeat it. An advance waits for both kinds.
package job

import (
	"sync/atomic"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/cron"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Job is a job at work.
type Job struct {
	id      uint64
	project *project
	// state is replaced whole, with the project's saving held.
	state atomic.Pointer[state]
	// requester sends the job's requests, if it has any.
	requester schedule.Job
}

// state is a job's settings and progress, with its schedule parsed.
type state struct {
	spec.Job
	schedule cron.Schedule
}

func newState(settings spec.Job) (state, error) {
	parsed, err := cron.Parse(settings.Schedule, settings.TimeZone)
	return state{settings, parsed}, err
}

// Settings returns the job with its progress. It must not be changed.
func (j *Job) Settings() *spec.Job { return &j.state.Load().Job }

// put adds a new state to a change. It needs the project's saving.
func (j *Job) put(c *flow.Change, next *state) {
	c.Add(store.Put{Record: store.Record{ID: j.id, Job: &next.Job}}, func() { j.state.Store(next) })
}

// due returns when the next attempt is, or schedule.Never.
func (s *state) due() int64 {
	if due := s.Progress.Upcoming().Due; !due.IsZero() {
		return due.UnixNano()
	}
	return schedule.Never
}

// attempt is one try of a run.
type attempt struct {
	run spec.JobRun
	// began and ended are on the project's clock.
	began, ended time.Time
	// skipTo is the time up to which no further scheduled run is made up.
	skipTo time.Time
	result Result
}

// Result is how an attempt has ended.
type Result struct {
	// Code is zero for a success.
	Code   spec.Code
	Detail string
}

func resultOf(err error) Result {
	if err == nil {
		return Result{}
	}
	return Result{spec.AsError(err).Code, err.Error()}
}

// record adds an attempt to the progress. A user may have changed the job since it began.
func (s *state) record(a attempt) {
	p := &s.Progress
	p.Last = spec.JobAttempt{Time: a.began, Code: a.result.Code, Detail: trace.Clip(a.result.Detail)}
	switch {
	case p.Extra == a.run:
		p.Extra = spec.JobRun{}
	case p.Next.Equal(a.run.Due):
		p.Next = s.schedule.After(a.skipTo)
	}
	if a.result.Code == 0 || s.Paused || p.Extra != (spec.JobRun{}) {
		return
	}
	// Retries end at the next scheduled run.
	if retry := s.Retry.After(a.run, a.ended); p.Next.IsZero() || retry.Due.Before(p.Next) {
		p.Extra = retry
	}
}
