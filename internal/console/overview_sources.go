package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/native"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// directCall is a job that calls a service, with no topic between them.
type directCall struct {
	Job, Target box
	Edges       edges
}

// publishers returns what publishes to each topic, and the first jobs that call a service.
func (c *console) publishers(project string) (sources map[spec.Name][]box, calls []directCall) {
	sources = map[spec.Name][]box{}
	jobs, _, _ := c.Broker.Jobs(broker.Query{Project: project}) // Only a page's token can be refused.
	for _, j := range jobs {
		if j.Publish != nil {
			sources[j.Publish.Topic] = append(sources[j.Publish.Topic], c.jobBox(j))
		} else if len(calls) < diagramsPerPage {
			calls = append(calls, c.directCallOf(j))
		}
	}
	for _, n := range c.Cloud.NotificationsIn(project) {
		sources[n.Topic] = append(sources[n.Topic], bucketBox(project, n))
	}
	return sources, calls
}

func (c *console) jobBox(j broker.JobInfo) box {
	shown := native.ShowJob(j)
	b := box{Kind: "Job", Name: shown.Name, URL: jobsURL(j.Name.Project), Note: shown.Schedule}
	switch {
	case shown.Status == wire.JobPaused:
		b.Tone, b.Note = quiet, "Paused"
	case shown.Status == wire.JobFailing:
		b.Tone, b.Note = bad, capital(shown.StatusMessage)
	case !shown.NextRunAt.IsZero():
		b.Note += " · " + ago(c.Broker.NowIn(j.Name.Project), shown.NextRunAt)
	}
	return b
}

func (c *console) directCallOf(j broker.JobInfo) directCall {
	call := directCall{Job: c.jobBox(j), Target: endpointBox(j.Request.URL)}
	call.Target.Note = cmp.Or(j.Request.Method, http.MethodPost)
	if j.Held != "" {
		call.Target.markUnmapped(projectURL(j.Name.Project) + "/new-mapping?from=" + url.QueryEscape(cloud.MappableName(j.Request.URL)))
	}
	call.Edges.add("", 1)
	return call
}

func bucketBox(project string, n cloud.Notification) box {
	events := "Every change"
	if len(n.Events) > 0 {
		events = sentenceCase(strings.ReplaceAll(strings.ToLower(strings.Join(n.Events, ", ")), "object_", ""))
	}
	if n.Prefix != "" {
		events += " · " + n.Prefix
	}
	return box{Kind: "Bucket", Name: n.Bucket, URL: bucketURL(project, n.Bucket), Note: events}
}

// endpointBox shows a service or a function by its name.
func endpointBox(endpoint string) box {
	if name := cloud.MappableName(endpoint); !strings.Contains(name, "://") {
		return box{Kind: "Service", Name: name}
	}
	return box{Kind: "Endpoint", Name: strings.TrimPrefix(spec.MaskEndpoint(endpoint), "http://")}
}

func (b *box) markUnmapped(remedy string) {
	b.Tone = warn
	b.Note = "Map it to your handler"
	b.URL = remedy
}

// layOutSources draws the first of a topic's sources. A deleted topic's name belongs to another.
func (f *diagram) layOutSources(sources []box) {
	if f.Deleted {
		return
	}
	f.Sources = sources
	if more := len(sources) - branchesPerFlow; more > 0 {
		f.Sources = append(sources[:branchesPerFlow:branchesPerFlow], box{Name: "and " + count(more) + " more", Tone: quiet})
	}
	for _, source := range f.Sources {
		f.SourceEdges.addIn(source.Tone)
	}
}
