package job

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// One commit holds at most this many runs, and stops taking them at this many bytes.
const runsPerCommit, bytesPerCommit = 1000, 4 << 20

// maxDeferral is how far an advance may get ahead of runs that nothing reacts to.
const maxDeferral = 12 * time.Hour

// pending is a job whose runs are being gathered for a commit.
type pending struct {
	schedule.Timer
	job  *Job
	next state
}

// publishWhatIsDue does the runs that the clock has reached. It is a job of the schedule.
func (p *project) publishWhatIsDue() {
	for p.set.engine.Life.Err() == nil {
		more, err := p.publishSome()
		// A topic that was removed under the commit makes its run fail the next time.
		if err != nil && !errors.Is(err, store.ErrNoLog) {
			p.set.engine.Log.Warn("a job's run could not be stored", "project", p.clock.Project, "error", err)
			p.publisher.After(flow.RetryAfterFailure)
			return
		}
		if err == nil && !more {
			return
		}
	}
}

// publishSome commits the earliest runs. With none left, it sets the time of the next round.
func (p *project) publishSome() (more bool, err error) {
	p.saving.Lock()
	defer p.saving.Unlock()
	clock := p.clock.Read()
	jobs := p.publishers()
	var due schedule.Heap[*pending]
	for _, j := range jobs {
		if current := j.state.Load(); current.due() <= clock.Now {
			due.Arm(&pending{job: j, next: *current}, current.due())
		}
	}
	if err := p.commit(&due, clock.Now); err != nil || due.Next() <= clock.Now {
		return true, err
	}
	p.owedUntil = clock.Horizon
	p.arm(jobs, clock)
	return false, nil
}

func (p *project) publishers() (jobs []*Job) {
	for _, j := range p.set.Named.In(p.clock.Project) {
		// After a reset, the project's name may belong to other jobs.
		if j.project == p && j.Settings().Publish != nil {
			jobs = append(jobs, j)
		}
	}
	return jobs
}

// commit does the runs of some jobs up to now, in order, or as many as one commit holds.
func (p *project) commit(due *schedule.Heap[*pending], now int64) error {
	if due.Next() > now {
		return nil
	}
	var c flow.Change
	changed := map[*pending]*state{}
	for runs, bytes := 0, 0; due.Next() <= now && runs < runsPerCommit && bytes < bytesPerCommit; runs++ {
		each := due.Pop()
		changed[each] = each.job.state.Load()
		p.attempt(&c, &each.next, now)
		due.Arm(each, each.next.due())
		bytes += len(each.next.Publish.Data)
	}
	for each := range changed {
		each.job.put(&c, &each.next)
	}
	// A transform that the stop has interrupted is no failure of the job's.
	if p.set.engine.Life.Err() != nil {
		return nil
	}
	if err := p.set.engine.Apply(&c); err != nil {
		return err
	}
	for each, before := range changed {
		p.noteOutcome(before, &each.next)
	}
	return nil
}

// attempt adds a job's upcoming publish to a change.
func (p *project) attempt(c *flow.Change, job *state, now int64) {
	run := job.Progress.Upcoming()
	at := run.Due
	if missed := at.UnixNano() > p.owedUntil && now-at.UnixNano() > int64(time.Second); missed {
		at = schedule.Time(now)
	}
	job.record(attempt{run: run, began: at, ended: at, skipTo: at, result: resultOf(p.publish(c, &job.Job, at))})
}

func (p *project) publish(c *flow.Change, job *spec.Job, at time.Time) error {
	engine := p.set.engine
	t, err := engine.Topics.Find(job.Publish.Topic)
	if err != nil {
		return err
	}
	if err := cmp.Or(engine.Policy.MayRun(job), engine.Policy.MayPublish(job.Creator, t.Settings())); err != nil {
		return err
	}
	return t.PublishIn(engine.Life, c, flow.Publication{Messages: []spec.Message{job.Publish.Message()}, Publisher: job.Path()}, at)
}

// arm sets the time of the next round. Nothing reacts to a publish whose topic is only pulled, so an
// advance need not stop for it. CatchUp then commits many runs together, each with its own time.
func (p *project) arm(jobs []*Job, clock schedule.Reading) {
	next := int64(schedule.Never)
	p.set.deferring.Delete(p)
	for _, j := range jobs {
		current := j.state.Load()
		due := current.due()
		if t := p.set.engine.Topics.Get(current.Publish.Topic); due < clock.Horizon && (t == nil || t.OnlyPulled()) {
			due = min(due+int64(maxDeferral), clock.Horizon)
			p.set.deferring.Put(p, p)
		}
		next = min(next, due)
	}
	p.publisher.By(next)
}

// CatchUp does the runs that an advance has passed. It comes after each step, before anything else that is due.
func (all *Set) CatchUp(ctx context.Context, moved *schedule.Schedule) {
	for _, p := range all.deferring.All() {
		if moved.Covers(p.clock.Schedule) {
			p.publisher.Run(ctx)
		}
	}
}
