package job

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/registry"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Set holds every job. Its caller makes one change to a project's jobs at a time.
type Set struct {
	Named *catalog.Table[Job]

	engine   *flow.Engine
	sender   Sender
	projects registry.Map[string, *project]
	// deferring holds the projects that leave runs to CatchUp.
	deferring registry.Map[*project, *project]
}

// project is what the jobs of one project share. It lasts for as long as it has any.
type project struct {
	set   *Set
	clock *clocks.Clock
	// publisher does the runs that publish, in the order of their times.
	publisher schedule.Job

	// commits grows whenever an attempt is stored.
	commits atomic.Int64

	// saving is held across a commit of any of the jobs, and guards owedUntil.
	saving sync.Mutex
	// owedUntil is a time that the emulator has run through, or that an advance will reach. Every
	// publish up to it is made. Of those that the clock has passed since, a job makes up only one.
	owedUntil int64
}

// NewSet returns a set with no job.
func NewSet(engine *flow.Engine, sender Sender) *Set {
	return &Set{Named: catalog.NewTable[Job](spec.KindJob), engine: engine, sender: sender}
}

// Restore adds a stored job, which Wake starts. stopped is the shared clock's time at the last commit.
func (all *Set) Restore(record store.Record, stopped int64) error {
	stored, err := newState(*record.Job)
	if err != nil {
		return err
	}
	p := all.add(record.ID, &stored).project
	p.owedUntil = stopped + int64(p.clock.Ahead())
	return nil
}

func (all *Set) add(id uint64, first *state) *Job {
	p := all.projects.Get(first.Name.Project)
	if p == nil {
		p = &project{set: all, clock: all.engine.Clocks.Hold(first.Name.Project)}
		p.publisher.Init(p.clock.Schedule, p.publishWhatIsDue)
		all.projects.Put(first.Name.Project, p)
	}
	j := &Job{id: id, project: p}
	j.state.Store(first)
	j.requester.Init(p.clock.Schedule, j.requestIfDue)
	all.Named.Put(first.Name, j)
	return j
}

// Create adds a new job to a change. Its first run is the first after now.
func (all *Set) Create(c *flow.Change, id uint64, settings spec.Job, now time.Time) error {
	first, err := newState(settings)
	if err != nil {
		return err
	}
	first.restart(now)
	c.Add(store.Put{Record: store.Record{ID: id, Job: &first.Job}}, func() { all.add(id, &first).Wake() })
	return nil
}

// restart counts the schedule from an instant, and drops a waiting retry.
func (s *state) restart(now time.Time) {
	s.Progress = spec.JobProgress{Last: s.Progress.Last}
	if !s.Paused {
		s.Progress.Next = s.schedule.After(now)
	}
}

// Update lets edit change a copy of the job, and commits it. A new schedule, a pause and a resume count from now.
func (j *Job) Update(edit func(settings *spec.Job, now time.Time) error) error {
	j.project.saving.Lock()
	defer j.project.saving.Unlock()
	before := j.Settings()
	settings := *before
	now := j.project.clock.Now()
	if err := edit(&settings, now); err != nil {
		return err
	}
	next, err := newState(settings)
	if err != nil {
		return err
	}
	if next.Schedule != before.Schedule || next.TimeZone != before.TimeZone || next.Paused != before.Paused {
		next.restart(now)
	}
	var c flow.Change
	j.put(&c, &next)
	defer j.Wake()
	return j.project.set.engine.Apply(&c)
}

// Delete adds the deletion of some jobs to a change. None of their projects' jobs commits before unlock.
func (all *Set) Delete(c *flow.Change, jobs ...*Job) (unlock func()) {
	locked := map[*project]bool{}
	for _, j := range jobs {
		if !locked[j.project] {
			locked[j.project] = true
			j.project.saving.Lock()
		}
		c.Add(store.Delete{ID: j.id}, j.remove)
	}
	return func() {
		for p := range locked {
			p.saving.Unlock()
		}
	}
}

func (j *Job) remove() {
	p := j.project
	p.set.Named.Delete(j.Settings().Name)
	j.requester.Retire()
	if p.set.Named.Count(p.clock.Project) > 0 {
		return
	}
	p.publisher.Retire()
	p.set.projects.Delete(p.clock.Project)
	p.set.deferring.Delete(p)
	p.set.engine.Clocks.Release(p.clock)
}

func (j *Job) deleted() bool { return j.project.set.Named.Get(j.Settings().Name) != j }

// worker returns what does the job's runs.
func (j *Job) worker() *schedule.Job {
	if j.Settings().Publish != nil {
		return &j.project.publisher
	}
	return &j.requester
}

// Wake has the job look at what is due.
func (j *Job) Wake() { j.worker().Kick() }

// Settle waits for the attempt that is due now, if any. It reports false if ctx ends first.
func (j *Job) Settle(ctx context.Context) bool {
	if j.state.Load().due() > j.project.clock.Read().Now || j.Hold() != nil {
		return true
	}
	j.worker().Run(ctx)
	return ctx.Err() == nil
}

// Hold says why the job's requests wait, or returns nil.
func (j *Job) Hold() error {
	settings := j.Settings()
	if settings.Request == nil {
		return nil
	}
	_, err := j.project.set.engine.Policy.RouteJob(settings)
	return err
}

// Watch returns a function that reports whether any job of a project has run since. It is nil if the project has none.
func (all *Set) Watch(project string) (hasRun func() bool) {
	p := all.projects.Get(project)
	if p == nil {
		return nil
	}
	before := p.commits.Load()
	return func() bool { return p.commits.Load() > before }
}

// noteOutcome follows the commit of an attempt, and logs it if the job has started or stopped
// failing. A failed publish may quote its message, so only codes go in.
func (p *project) noteOutcome(before, after *state) {
	p.commits.Add(1)
	log := p.set.engine.Log
	switch code := after.Progress.Last.Code; {
	case code == before.Progress.Last.Code:
	case code != 0:
		log.Warn(`a job is failing; "pubsub-emulator list jobs" says why`, "job", after.Path(), "code", int(code))
	default:
		log.Info("a job works again", "job", after.Path())
	}
}
