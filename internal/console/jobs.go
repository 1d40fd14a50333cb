package console

import (
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/native"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func jobsURL(project string) string { return projectURL(project) + "/jobs" }

func jobStatus(j wire.Job) badge {
	tones := map[string]tone{wire.JobActive: good, wire.JobPaused: quiet, wire.JobUnmapped: warn, wire.JobFailing: bad}
	return badge{capital(strings.ToLower(j.Status)), tones[j.Status]}
}

func (c *console) jobs(r request) (page, error) {
	if r.posted() {
		name := spec.Name{Project: r.project, ID: r.Form.Get("job")}
		ran, err := c.Service.RunJob(r.Context(), name, wire.RunJob{Location: r.Form.Get("location")})
		if ran.Status == wire.JobFailing {
			return done(jobsURL(r.project), "run-failed"), err
		}
		return done(jobsURL(r.project), "ran"), err
	}
	all, _, err := c.Broker.Jobs(broker.Query{Project: r.project})
	jobs, pager := paged(r, slice.Map(all, native.ShowJob), rowsPerPage)
	return page{template: "jobs", Title: "Jobs", Section: "jobs", Refresh: live, Data: map[string]any{"Jobs": jobs, "Pager": pager}}, err
}
