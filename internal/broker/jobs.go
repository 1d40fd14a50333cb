package broker

import (
	"context"
	"maps"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/job"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// JobInfo is a job as users see it.
type JobInfo struct {
	spec.Job
	// Held says why its requests wait, if they do.
	Held string
}

func jobInfo(j *job.Job) JobInfo {
	info := JobInfo{Job: *j.Settings()}
	if err := j.Hold(); err != nil {
		info.Held = err.Error()
	}
	return info
}

// Job returns one job.
func (b *Broker) Job(name spec.Name) (JobInfo, error) {
	j, err := b.jobs.Named.Find(name)
	if err != nil {
		return JobInfo{}, err
	}
	return jobInfo(j), nil
}

// Jobs returns a page of jobs and the next page's token, if there is one.
func (b *Broker) Jobs(query Query) ([]JobInfo, string, error) {
	found, next, err := b.jobs.Named.Page(query, nil)
	return slice.Map(found, jobInfo), next, err
}

// changeJob runs a change to the catalog, and returns the job as that has left it.
func (c *Client) changeJob(ctx context.Context, verb verb, name spec.Name, change func(*checks) error) (JobInfo, error) {
	return act(ctx, c, call{verb, spec.KindJob, name}, func() (info JobInfo, err error) {
		err = c.administer(ctx, name.Project, func(passed *checks) error {
			if err := change(passed); err != nil {
				return err
			}
			info, err = c.Job(name)
			return err
		})
		return info, err
	})
}

// CreateJob creates a job. Its topic need not exist.
func (c *Client) CreateJob(ctx context.Context, settings spec.Job) (JobInfo, error) {
	name := settings.Name
	return c.changeJob(ctx, verbCreate, name, func(passed *checks) error {
		if c.jobs.Named.Get(name) != nil {
			return spec.Duplicate(spec.KindJob, name)
		}
		if c.jobs.Named.Count(name.Project) >= spec.MaxJobs {
			return spec.Errorf(spec.ResourceExhausted, "project %s has %d jobs, which is the most", name.Project, spec.MaxJobs)
		}
		if err := c.checkJob(passed, &settings); err != nil {
			return err
		}
		now := c.NowIn(name.Project)
		settings.Metadata = c.newMetadata(settings.Metadata, now)
		var creation flow.Change
		if err := c.jobs.Create(&creation, c.lastID.Add(1), settings, now); err != nil {
			return err
		}
		return c.engine.Apply(&creation)
	})
}

func (b *Broker) checkJob(passed *checks, settings *spec.Job) error {
	if err := settings.Validate(); err != nil || settings.Request == nil {
		return err
	}
	url := settings.Request.URL
	return passed.require(url, func(ctx context.Context) error { return b.CheckURL(ctx, "http_target.uri", url) })
}

// CheckURL refuses a URL that the emulator's requests could not, or may not, reach.
func (b *Broker) CheckURL(ctx context.Context, field, url string) error {
	if b.sender == nil {
		return spec.Errorf(spec.Unimplemented, "is not available in this emulator").WithField(field)
	}
	return b.sender.CheckURL(ctx, field, url)
}

// UpdateJob lets edit change a copy of the settings, then commits it. edit may run more than once.
func (c *Client) UpdateJob(ctx context.Context, name spec.Name, edit func(*spec.Job) error) (JobInfo, error) {
	return c.changeJob(ctx, verbUpdate, name, func(passed *checks) error {
		j, err := c.jobs.Named.Find(name)
		if err != nil {
			return err
		}
		return j.Update(func(settings *spec.Job, now time.Time) error {
			settings.Notes = maps.Clone(settings.Notes)
			settings.UpdatedAt = now
			if err := edit(settings); err != nil {
				return err
			}
			return c.checkJob(passed, settings)
		})
	})
}

// RunJob runs a job now, beside its schedule. Calls that come before the attempt begins share it.
// It waits for a publish, but not for the reply to a request.
func (c *Client) RunJob(ctx context.Context, name spec.Name) (JobInfo, error) {
	info, err := c.changeJob(ctx, verbRun, name, func(*checks) error {
		j, err := c.jobs.Named.Find(name)
		if err != nil {
			return err
		}
		return j.Update(func(settings *spec.Job, now time.Time) error {
			if settings.Paused {
				return spec.Errorf(spec.FailedPrecondition, "job %s is paused; resume it before you run it", settings.Path())
			}
			settings.Progress.Extra = spec.JobRun{Scheduled: now, Due: now}
			return nil
		})
	})
	if err != nil || info.Publish == nil {
		return info, err
	}
	return c.SettleJob(ctx, name)
}

// SettleJob returns a job once the attempt that is due, if any, has ended.
func (b *Broker) SettleJob(ctx context.Context, name spec.Name) (JobInfo, error) {
	j, err := b.jobs.Named.Find(name)
	if err != nil {
		return JobInfo{}, err
	}
	ctx, cancel := b.engine.WhileAlive(ctx)
	defer cancel()
	j.Settle(ctx)
	return jobInfo(j), b.engine.Interruption(ctx)
}

// DeleteJob deletes a job. A request that is under way goes on.
func (c *Client) DeleteJob(ctx context.Context, name spec.Name) error {
	return deleteNamed(ctx, c, c.jobs.Named, call{verbDelete, spec.KindJob, name}, func(j *job.Job) error {
		var deletion flow.Change
		unlock := c.jobs.Delete(&deletion, j)
		defer unlock()
		return c.engine.Apply(&deletion)
	})
}

// Reroute says that the policy may route a project's pushes and requests differently now.
func (b *Broker) Reroute(project string) {
	for _, s := range b.engine.Subscriptions.In(project) {
		s.Reroute()
	}
	for _, j := range b.jobs.Named.In(project) {
		j.Wake()
	}
}
