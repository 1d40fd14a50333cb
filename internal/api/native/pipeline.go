package native

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Mappings lists a project's mappings.
func (s *Service) Mappings(_ context.Context, project string, _ wire.Empty) (wire.Mappings, error) {
	all := slice.Map(s.cloud.Mappings(project), func(m cloud.Mapping) wire.Mapping { return wire.Mapping{From: m.From, To: m.To} })
	for _, m := range s.cloud.SharedMappings {
		all = append(all, wire.Mapping{From: m.From, To: m.To, Shared: true})
	}
	return wire.Mappings{Mappings: all}, spec.CheckProject("project", project)
}

// Map adds or replaces a mapping.
func (s *Service) Map(ctx context.Context, project string, m wire.Mapping) (wire.Mapping, error) {
	return wire.Mapping{From: m.From, To: m.To}, s.cloud.Map(ctx, project, cloud.Mapping{From: m.From, To: m.To})
}

// Unmap removes a mapping.
func (s *Service) Unmap(ctx context.Context, project string, request wire.Unmap) (wire.Empty, error) {
	if request.From == "" {
		return wire.Empty{}, spec.Invalid("from", "is missing; name the mapping to remove")
	}
	return wire.Empty{}, s.cloud.Unmap(ctx, project, request.From)
}

func (s *Service) putTrigger(ctx context.Context, name spec.Name, request wire.PutTrigger) (_ wire.Empty, err error) {
	given := request.Trigger
	trigger := cloud.Trigger{
		Name: name, EventType: given.EventType, Bucket: given.Bucket, URL: given.URL, Account: given.ServiceAccountEmail, Retries: given.Retries,
	}
	if given.Topic != "" {
		trigger.Topic, err = spec.ParseReference("trigger.topic", spec.KindTopic, name.Project, given.Topic)
	}
	if err != nil {
		return wire.Empty{}, err
	}
	return wire.Empty{}, s.cloud.PutTrigger(ctx, trigger)
}

func (s *Service) deleteTrigger(ctx context.Context, name spec.Name) error {
	return s.cloud.DeleteTrigger(ctx, name)
}

// Jobs returns a page of a project's jobs.
func (s *Service) Jobs(_ context.Context, project string, page wire.Page) (wire.Jobs, error) {
	jobs, next, err := list(project, page, s.broker.Jobs, ShowJob)
	return wire.Jobs{Jobs: jobs, NextPageToken: next}, err
}

// ShowJob sums a job up.
func ShowJob(info broker.JobInfo) wire.Job {
	last := info.Progress.Last
	shown := wire.Job{
		Name: info.ShortName(), Location: info.Location(), Schedule: info.Schedule, TimeZone: info.TimeZone,
		Status: wire.JobActive, NextRunAt: info.Progress.Upcoming().Due, LastRunAt: last.Time,
	}
	if info.Publish != nil {
		shown.Topic = info.Publish.Topic.ID
	} else {
		shown.URL = spec.MaskEndpoint(info.Request.URL)
	}
	switch {
	case info.Paused:
		shown.Status = wire.JobPaused
	case info.Held != "":
		shown.Status = wire.JobUnmapped
		shown.StatusMessage = info.Held
	case last.Code != 0:
		shown.Status = wire.JobFailing
		shown.StatusMessage = last.Detail
	}
	return shown
}

// RunJob runs a job now, and returns it once that attempt has ended. name has no location.
func (s *Service) RunJob(ctx context.Context, name spec.Name, request wire.RunJob) (wire.Job, error) {
	found, err := s.findJob(name, request.Location)
	if err != nil {
		return wire.Job{}, err
	}
	if found.Held != "" {
		return wire.Job{}, spec.Errorf(spec.FailedPrecondition, "%s", found.Held)
	}
	if _, err := s.broker.RunJob(ctx, found.Name); err != nil {
		return wire.Job{}, err
	}
	settled, err := s.broker.SettleJob(ctx, found.Name)
	if err != nil {
		return wire.Job{}, err
	}
	return ShowJob(settled), nil
}

func (s *Service) findJob(name spec.Name, location string) (broker.JobInfo, error) {
	if location != "" {
		return s.broker.Job(spec.JobName(name.Project, location, name.ID))
	}
	jobs, _, err := s.broker.Jobs(broker.Query{Project: name.Project})
	if err = cmp.Or(spec.CheckProject("project", name.Project), err); err != nil {
		return broker.JobInfo{}, err
	}
	jobs = slices.DeleteFunc(jobs, func(j broker.JobInfo) bool { return j.ShortName() != name.ID })
	switch len(jobs) {
	case 0:
		missing := spec.Errorf(spec.NotFound, "project %s has no job %.300q", name.Project, name.ID)
		missing.Resource = spec.ProjectPath(name.Project) + "/jobs/" + name.ID
		return broker.JobInfo{}, missing
	case 1:
		return jobs[0], nil
	}
	locations := slice.Map(jobs, func(j broker.JobInfo) string { return j.Location() })
	return broker.JobInfo{}, spec.Invalid("location", "is needed, because job %s is in %s", name.ID, strings.Join(locations, " and "))
}

func (s *Service) tables(ctx context.Context, _ string, _ wire.Empty) (wire.Tables, error) {
	tables, err := s.cloud.Tables.List(ctx)
	return wire.Tables{Tables: slice.Map(tables, func(t spec.Table) wire.Table { return wire.Table{Name: t.String()} })}, err
}
