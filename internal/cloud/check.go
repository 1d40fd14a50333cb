package cloud

import (
	"context"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Finding is a setting that Google accepts and that then fails, or loses messages.
type Finding struct {
	// Resource is a full path.
	Resource string
	Problem  string
	// Remedy is HCL.
	Remedy string
}

// Check returns a project's findings, by resource.
func (c *Cloud) Check(ctx context.Context, project string) ([]Finding, error) {
	subscriptions, _, err := c.broker.Subscriptions(ctx, broker.Query{Project: project})
	if err != nil {
		return nil, err
	}
	topics, _, err := c.broker.Topics(broker.Query{Project: project})
	if err != nil {
		return nil, err
	}
	r := report{cloud: c, settled: map[spec.Name]bool{}}
	for _, s := range subscriptions {
		if !s.Detached {
			r.checkSubscription(&s)
			r.checkTable(ctx, &s.Subscription)
		}
	}
	for _, t := range topics {
		r.checkTopic(&t.Topic)
	}
	r.checkPublishers(project)
	r.checkApplies(project)
	slices.SortStableFunc(r.findings, func(x, y Finding) int { return strings.Compare(x.Resource, y.Resource) })
	return r.findings, nil
}

type report struct {
	cloud    *Cloud
	findings []Finding
	// settled holds the topics whose subscriptions have been looked for.
	settled map[spec.Name]bool
}

// lacksSubscription is true at most once for a topic. A subscription of any project counts.
func (r *report) lacksSubscription(topic spec.Name) bool {
	if r.settled[topic] {
		return false
	}
	r.settled[topic] = true
	return len(r.cloud.broker.Subscribers(topic)) == 0
}

func (r *report) add(resource, problem, remedy string) {
	r.findings = append(r.findings, Finding{Resource: resource, Problem: problem, Remedy: remedy})
}

func (r *report) addMissing(resource, consequence string, of *spec.Metadata, grants []spec.Grant) {
	r.addNeeds(resource, consequence, r.cloud.missing(of, grants))
}

func (r *report) addNeeds(resource, consequence string, missing []need) {
	for _, n := range missing {
		r.add(resource, consequence+": "+n.String()+".", grantHCL(resource, n))
	}
}

func (r *report) checkSubscription(s *broker.SubscriptionInfo) {
	path := s.Name.Path(spec.KindSubscription)
	r.addMissing(path, "Dead letters are not forwarded, and keep coming back", &s.Metadata, s.DeadLetterGrants())
	r.addMissing(path, "Nothing is exported", &s.Metadata, s.ExportGrants())
	r.checkLoop(&s.Subscription)
	if s.Push != nil {
		_, err := r.cloud.RoutePush(&s.Subscription)
		r.addIfHeld(err, path, s.Name.Project, s.Push.Endpoint)
	}
	if s.TopicDeleted {
		problem := "Its topic " + s.Topic.Path(spec.KindTopic) + " was deleted, so it gets nothing more, even from a new topic of that name."
		r.add(path, problem, r.reattachHCL(&s.Subscription))
	}
	if s.DeadLetterTopic.IsZero() {
		return
	}
	deadPath := s.DeadLetterTopic.Path(spec.KindTopic)
	if dead, err := r.cloud.broker.Topic(s.DeadLetterTopic); err != nil {
		problem := "Its dead-letter topic " + deadPath + " does not exist, so dead letters keep coming back."
		r.add(path, problem, topicHCL(s.DeadLetterTopic, &s.Metadata))
	} else if r.lacksSubscription(dead.Name) {
		problem := "It is the dead-letter topic of " + path + ", and nobody subscribes to it, so dead letters are lost"
		r.add(deadPath, problem+lossDelay(&dead.Topic)+".", subscriptionHCL(&dead.Topic))
	}
}

func (r *report) checkTopic(t *spec.Topic) {
	path := t.Name.Path(spec.KindTopic)
	r.addMissing(path, "Every publish fails", &t.Metadata, t.Grants())
	if r.lacksSubscription(t.Name) {
		r.add(path, "Nobody subscribes to it, so what is published is never delivered.", subscriptionHCL(t))
	}
}

func lossDelay(t *spec.Topic) string {
	if t.Retention == 0 {
		return ""
	}
	return " after its retention of " + spec.FormatDuration(t.Retention)
}

// reattachHCL returns what a subscription needs once its topic was deleted.
func (r *report) reattachHCL(s *spec.Subscription) string {
	replace := "# Replace the subscription: terraform apply -replace=" + resourceType(spec.KindSubscription, &s.Metadata) + ".NAME\n"
	if _, err := r.cloud.broker.Topic(s.Topic); err == nil {
		return replace
	}
	return topicHCL(s.Topic, &s.Metadata) + replace
}
