package spec

import (
	"cmp"
	"math"
	"time"
)

// JobProgress is what a job has done, and what it does next. Its times are on the project's clock.
type JobProgress struct {
	// Next is the next scheduled run. It is zero while the job is paused, and if the schedule has none.
	Next time.Time `json:"next,omitzero"`
	// Extra is a retry or a run on demand, if one is waiting.
	Extra JobRun `json:"extra,omitzero"`
	// Last is the latest attempt that has ended.
	Last JobAttempt `json:"last,omitzero"`
}

// JobRun is a run that has not succeeded yet.
type JobRun struct {
	// Scheduled stays the same across retries. Due is when the next attempt is.
	Scheduled time.Time `json:"scheduled"`
	Due       time.Time `json:"due"`
	Failures  int       `json:"failures,omitempty"`
}

// JobAttempt is one publish or request of a job.
type JobAttempt struct {
	Time time.Time `json:"time"`
	// Code is zero for a success.
	Code Code `json:"code,omitempty"`
	// Detail is a reply's status, or why the attempt failed.
	Detail string `json:"detail,omitempty"`
}

// Upcoming returns the run whose attempt comes first. Its Due is zero if there is none.
func (p JobProgress) Upcoming() JobRun {
	if !p.Extra.Due.IsZero() && (p.Next.IsZero() || p.Extra.Due.Before(p.Next)) {
		return p.Extra
	}
	return JobRun{Scheduled: p.Next, Due: p.Next}
}

// JobRetry says when a failed run is tried again. Retries go on until both limits are reached.
type JobRetry struct {
	Count       int           `json:"count,omitempty"`
	MaxDuration time.Duration `json:"max_duration,omitempty"`
	MinBackoff  time.Duration `json:"min_backoff"`
	MaxBackoff  time.Duration `json:"max_backoff"`
	// Doublings is how often the delay doubles before it grows in equal steps.
	Doublings int `json:"doublings"`
}

// shortestJobBackoff keeps a job that cannot work from spinning.
const shortestJobBackoff = 100 * time.Millisecond

func (r JobRetry) validate() error {
	const longest = 365 * Day
	return cmp.Or(
		CheckRange("retry_count", r.Count, 0, MaxJobRetries),
		CheckRange("max_doublings", r.Doublings, 0, math.MaxInt32),
		CheckDuration("max_retry_duration", r.MaxDuration, 0, longest),
		CheckDuration("min_backoff_duration", r.MinBackoff, 0, longest),
		CheckDuration("max_backoff_duration", r.MaxBackoff, r.MinBackoff, longest),
	)
}

// After returns the retry of a run that has failed at an instant, or the zero run if it gets none.
func (r JobRetry) After(run JobRun, failedAt time.Time) JobRun {
	run.Failures++
	run.Due = failedAt.Add(r.delay(run.Failures))
	if run.Failures > r.Count && run.Due.Sub(run.Scheduled) > r.MaxDuration {
		return JobRun{}
	}
	return run
}

func (r JobRetry) delay(failures int) time.Duration {
	doubled := Doubled(r.MinBackoff, r.MaxBackoff, min(failures, r.Doublings+1))
	steps := max(1, failures-r.Doublings)
	grown := min(float64(doubled)*float64(steps), float64(r.MaxBackoff))
	return max(time.Duration(grown), shortestJobBackoff)
}
