package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type jobCommand struct {
	Run jobRunCommand `cmd:"" help:"Run a job now, and wait for its result."`
}

type jobRunCommand struct {
	Name     string `arg:"" help:"A name or a full path."`
	Location string `placeholder:"REGION" help:"Needed only if several have a job of that name."`
	scope
	connection
}

// Run fails if the job's attempt does.
func (c *jobRunCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	name, location := spec.Name{Project: project, ID: c.Name}, c.Location
	if parts := regexp.MustCompile(`^projects/([^/]+)/locations/([^/]+)/jobs/([^/]+)$`).FindStringSubmatch(c.Name); parts != nil {
		name, location = spec.Name{Project: parts[1], ID: parts[3]}, parts[2]
	}
	job, err := c.api.RunJob(ctx, name, location)
	if err != nil {
		return err
	}
	if job.Status == wire.JobFailing {
		return fmt.Errorf("job %s ran and failed: %s", job.Name, job.StatusMessage)
	}
	return c.print(streams, job, plain.Line("Ran job "+job.Name+"."))
}

func jobRow(j wire.Job) []string {
	schedule := j.Schedule + " (" + j.TimeZone + ")"
	status := showStatus(j.Status, j.StatusMessage)
	return []string{j.Name, j.Location, schedule, cmp.Or(j.Topic, j.URL), plain.Time(j.NextRunAt), plain.Time(j.LastRunAt), status}
}

func showStatus(status, message string) string {
	if message == "" {
		return strings.ToLower(status)
	}
	return strings.ToLower(status) + ": " + message
}
