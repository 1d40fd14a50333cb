package broker

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Blueprint is a project's settings, on their way into a copy. What belongs to the broker already
// has the copy's names. Documents, buckets and tables are left to the Parts.
type Blueprint struct {
	From, To      string
	Topics        []spec.Topic
	Subscriptions []PlannedSubscription
	// Originals are the documents of From, and Documents those that the copy is to have.
	Originals, Documents []spec.Document
	// Buckets has the name of each bucket's copy.
	Buckets map[string]string

	schemas []*catalog.Schema
	jobs    []spec.Job
}

// PlannedSubscription is the settings of a subscription's copy.
type PlannedSubscription struct {
	spec.Subscription
	filter *filter.Filter
	// sharedTopic is set if the topic is in another project.
	sharedTopic *flow.Topic
}

// Moved returns the copy of a name in the project. A name in another stays as it is.
func (p *Blueprint) Moved(name spec.Name) spec.Name {
	if name.Project == p.From {
		name.Project = p.To
	}
	return name
}

func (p *Blueprint) plan(s *flow.Subscription) PlannedSubscription {
	planned := PlannedSubscription{Subscription: s.Settings().Clone(), filter: s.CompiledFilter()}
	if planned.Topic.Project != p.From {
		planned.sharedTopic = s.Topic
	}
	planned.Name = p.Moved(planned.Name)
	planned.Topic = p.Moved(planned.Topic)
	planned.DeadLetterTopic = p.Moved(planned.DeadLetterTopic)
	return planned
}

// blueprint needs the lock of the project that it reads.
func (b *Broker) blueprint(from, to string) *Blueprint {
	p := &Blueprint{From: from, To: to, Originals: b.DocumentsIn(from), Buckets: map[string]string{}, schemas: b.engine.Schemas.In(from)}
	p.Topics = slice.Map(b.engine.Topics.In(from), func(t *flow.Topic) spec.Topic {
		settings := t.Settings().Clone()
		settings.Name = p.Moved(settings.Name)
		if settings.Schema != nil {
			settings.Schema.Name = p.Moved(settings.Schema.Name)
		}
		return settings
	})
	for _, s := range b.engine.Subscriptions.In(from) {
		// One that can get no message has no use in a copy.
		if !s.Settings().Detached && !s.Topic.Deleted() {
			p.Subscriptions = append(p.Subscriptions, p.plan(s))
		}
	}
	for _, j := range b.jobs.Named.In(from) {
		settings := *j.Settings()
		settings.Name = p.Moved(settings.Name)
		settings.Progress = spec.JobProgress{}
		if publish := settings.Publish; publish != nil {
			settings.Publish = &spec.JobPublish{Topic: p.Moved(publish.Topic), Data: publish.Data, Attributes: publish.Attributes}
		}
		p.jobs = append(p.jobs, settings)
	}
	return p
}
