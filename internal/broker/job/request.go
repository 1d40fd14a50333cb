package job

import (
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Sender sends jobs' requests.
type Sender interface {
	// CheckURL refuses a URL that requests could not, or may not, reach.
	CheckURL(ctx context.Context, field, url string) error
	// Send sends the request of a run to a URL, and waits for its reply.
	Send(ctx context.Context, job *spec.Job, url string, scheduled time.Time) Result
}

// requestIfDue makes one attempt, and waits for its reply, so two never overlap. It is a job of the schedule.
func (j *Job) requestIfDue() {
	engine := j.project.set.engine
	current := j.state.Load()
	if current.Request == nil || j.deleted() {
		return
	}
	url, err := engine.Policy.RouteJob(&current.Job)
	if err != nil {
		// The run waits until Wake.
		engine.Log.Warn("a job is held", "job", current.Path(), "cause", err)
		return
	}
	if current.due() <= j.project.clock.Read().Now {
		made := j.send(current, url)
		if engine.Life.Err() != nil {
			return
		}
		if err := j.store(made); err != nil {
			engine.Log.Warn("a job's run could not be stored", "job", current.Path(), "error", err)
			j.requester.After(flow.RetryAfterFailure)
			return
		}
	}
	j.requester.By(j.state.Load().due())
}

func (j *Job) send(current *state, url string) attempt {
	p := j.project
	began := p.clock.Read()
	made := attempt{run: current.Progress.Upcoming(), began: schedule.Time(began.Now), skipTo: schedule.Time(began.Now)}
	made.result = p.set.sender.Send(p.set.engine.Life, &current.Job, url, made.run.Scheduled)
	made.ended = p.clock.Now()
	if made.result.Code == spec.DeadlineExceeded && made.ended.Sub(made.began) >= current.Request.Deadline {
		// An endpoint that hangs would hold an advance for its deadline at every run on the way.
		made.skipTo = schedule.Time(began.Horizon)
		made.ended = schedule.Time(p.clock.Read().Horizon)
	}
	return made
}

func (j *Job) store(made attempt) error {
	j.project.saving.Lock()
	defer j.project.saving.Unlock()
	if j.deleted() {
		return nil
	}
	before := j.state.Load()
	next := *before
	next.record(made)
	var c flow.Change
	j.put(&c, &next)
	if err := j.project.set.engine.Apply(&c); err != nil {
		return err
	}
	j.project.noteOutcome(before, &next)
	return nil
}
