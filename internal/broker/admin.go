package broker

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Query selects one page of a list.
type Query = catalog.Query

// administer runs a change to a project's catalog. No other runs beside it, so what it
// looks up there stays true until it commits. If it needs a slow check, that runs with
// the lock released and the change starts again, so it must leave no trace until then.
func (b *Broker) administer(ctx context.Context, project string, change func(*checks) error) error {
	ctx, cancel := b.engine.WhileAlive(ctx)
	defer cancel()
	var passed checks
	for {
		unlock := b.projects.Lock(ctx, project)
		err := b.engine.Interruption(ctx)
		if err == nil {
			b.resetting.RLock()
			err = change(&passed)
			b.resetting.RUnlock()
		}
		if unlock != nil {
			unlock()
		}
		slow, needed := errors.AsType[*slowCheck](err)
		if !needed {
			return err
		}
		if err := slow.run(ctx); err != nil {
			return err
		}
		passed = append(passed, slow.subject)
	}
}

// checks lists the subjects of the slow checks that a change has passed.
type checks []any

// slowCheck is one that may wait for a server, a resolver or a worker process.
type slowCheck struct {
	subject any
	run     func(context.Context) error
}

func (*slowCheck) Error() string { return "a check has yet to run" }

// require returns nil if an equal subject has passed. The caller returns any other result.
func (c *checks) require(subject any, run func(context.Context) error) error {
	if slices.ContainsFunc(*c, func(passed any) bool { return reflect.DeepEqual(passed, subject) }) {
		return nil
	}
	return &slowCheck{subject, run}
}

func (b *Broker) requireTransforms(passed *checks, transforms, before []spec.Transform) error {
	if slices.Equal(transforms, before) {
		return nil
	}
	return passed.require(transforms, func(ctx context.Context) error { return b.CheckTransforms(ctx, transforms) })
}

// deleteNamed deletes one resource with the given function.
func deleteNamed[T any](ctx context.Context, c *Client, all *catalog.Table[T], call call, remove func(*T) error) error {
	return c.perform(ctx, call, func() error {
		return c.administer(ctx, call.name.Project, func(*checks) error {
			resource, err := all.Find(call.name)
			if err != nil {
				return err
			}
			return remove(resource)
		})
	})
}

// deleteWhenDue is a job's deletion. The job tries again if it fails.
func (b *Broker) deleteWhenDue(job *schedule.Job, project string, remove func() error) {
	if err := b.administer(b.engine.Life, project, func(*checks) error { return remove() }); err != nil && b.engine.Life.Err() == nil {
		b.engine.Log.Warn("an expired resource could not be deleted", "error", err)
		job.After(flow.RetryAfterFailure)
	}
}

// editMetadata returns metadata with the labels and notes that edit gives it.
func editMetadata(metadata spec.Metadata, now time.Time, edit func(*spec.Metadata) error) (spec.Metadata, error) {
	edited := metadata.Clone()
	err := edit(&edited)
	metadata.Labels = edited.Labels
	metadata.Notes = edited.Notes
	metadata.UpdatedAt = now
	return metadata.Clone(), err
}

// topicOf returns the topic that a query names, or nil if it names none.
func (b *Broker) topicOf(query Query) (*flow.Topic, error) {
	if query.Topic.IsZero() {
		return nil, nil
	}
	return b.engine.Topics.Find(query.Topic)
}

// Projects lists, in order, the projects that hold anything or whose clock is ahead.
func (b *Broker) Projects() []string {
	projects := slices.Concat(
		b.engine.Topics.Projects(), b.engine.Subscriptions.Projects(), b.engine.Schemas.Projects(),
		b.engine.Faults.Named.Projects(), b.snapshots.Projects(), b.documents.Projects(), b.jobs.Named.Projects(),
	)
	for _, k := range b.engine.Clocks.In("") {
		if k.Ahead() > 0 && !b.engine.Clocks.IsRetired(k) {
			projects = append(projects, k.Project)
		}
	}
	slices.Sort(projects)
	return slices.Compact(projects)
}

// Reset deletes a project's resources and messages in one commit, and returns it to the
// shared clock.
func (c *Client) Reset(ctx context.Context, project string) error {
	return c.perform(ctx, call{verb: verbReset, name: spec.Name{Project: project}}, func() error {
		if err := spec.CheckProject("project", project); err != nil {
			return err
		}
		return c.administer(ctx, project, func(*checks) error { return c.resetWithParts(project) })
	})
}

func (b *Broker) resetWithParts(project string) error {
	var finishes []func(context.Context) error
	for _, part := range b.parts {
		if part.ResetProject == nil {
			continue
		}
		if finish := part.ResetProject(project); finish != nil {
			finishes = append(finishes, finish)
		}
	}
	subscriptions := b.engine.Subscriptions.In(project)
	err := b.reset(project)
	if err != nil || len(finishes) == 0 {
		return err
	}
	// A caller that gives up must not leave the work half done.
	for _, s := range subscriptions {
		s.AwaitRound(b.engine.Life)
	}
	for _, finish := range finishes {
		err = errors.Join(err, finish(b.engine.Life))
	}
	return err
}

// reset empties some projects in one commit.
func (b *Broker) reset(projects ...string) error {
	onClock := map[*clocks.Clock][]*flow.Topic{}
	for _, project := range projects {
		k := b.engine.Clocks.Hold(project)
		defer b.engine.Clocks.Release(k)
		onClock[k] = b.topicsOn(k)
		for _, t := range onClock[k] {
			t.Changing.Lock()
			defer t.Changing.Unlock()
		}
	}
	for k := range onClock {
		k.Saving.Lock()
		defer k.Saving.Unlock()
	}
	schemas := b.engine.Schemas.In(projects...)
	bindings := b.engine.Bindings.RLocker()
	if len(schemas) > 0 {
		bindings = &b.engine.Bindings
	}
	bindings.Lock()
	defer bindings.Unlock()
	// Schemas go first: deleting one rewrites its topics, which must not undo their own deletion.
	var c flow.Change
	b.deleteSchemas(&c, schemas...)
	b.deleteDocuments(&c, b.documents.In(projects...))
	for _, s := range b.snapshots.In(projects...) {
		s.delete(&c)
	}
	c.DeleteSubscriptions(b.engine.Subscriptions.In(projects...)...)
	for _, t := range b.engine.Topics.In(projects...) {
		t.Delete(&c)
	}
	unlockJobs := b.jobs.Delete(&c, b.jobs.Named.In(projects...)...)
	defer unlockJobs()
	for k, topics := range onClock {
		b.retireClock(&c, k, topics)
	}
	for _, f := range b.engine.Faults.Named.In(projects...) {
		f.Saving.Lock()
		defer f.Saving.Unlock()
		b.deleteFault(&c, f)
	}
	return b.engine.Apply(&c)
}
