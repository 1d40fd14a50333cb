package console

import (
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (c *console) subscriptions(r request) (page, error) {
	all, _, err := c.Broker.Subscriptions(r.Context(), broker.Query{Project: r.project})
	snippet := starterHCL(r)
	if topics, _, _ := c.Broker.Topics(broker.Query{Project: r.project, Limit: 1}); len(topics) > 0 {
		snippet = subscriptionHCL(topics[0].Name)
	}
	return page{template: "subscriptions", Title: "Subscriptions", Section: "subscriptions", Refresh: live,
		Data: map[string]any{"List": subscriptionList(r, all), "Snippet": snippet}}, err
}

func subscriptionList(r request, all []broker.SubscriptionInfo) list[broker.SubscriptionInfo] {
	type row = broker.SubscriptionInfo
	status := func(s row) string { return statusOf(s).Label }
	return narrow(r, all,
		func(s row) string {
			words := []string{s.Name.ID, status(s), deliveryLabel(s), topicLabel(s), exportStatus(s), s.Creator, pairs(s.Labels)}
			words = append(words, destinationName(s), deadLetterLabel(s), s.Filter.Expression)
			return strings.Join(words, " ")
		},
		listFilter[row]{Name: "status", Label: "Status", column: status},
		listFilter[row]{Name: "type", Label: "Type", column: deliveryLabel},
		listFilter[row]{Name: "topic", Label: "Topic", column: topicLabel},
		listFilter[row]{Name: "export", Label: "Export", column: exportStatus},
		listFilter[row]{Name: "creator", Label: "Creator", column: func(s row) string { return s.Creator }})
}

// subscriptionPage is one tab of a subscription.
func (c *console) subscriptionPage(template string, s broker.SubscriptionInfo, data map[string]any) page {
	data["Subscription"] = s
	data["CanRedrive"] = c.canRedrive(s)
	return page{template: template, Title: s.Name.ID, Section: "subscriptions", Tab: template, Refresh: live, Data: data}
}

func (c *console) subscriptionDetails(r request) (page, error) {
	s, err := c.Broker.Subscription(r.Context(), r.name())
	if err != nil {
		return page{}, err
	}
	var f facts
	f.add("Name", s.Name.Path(spec.KindSubscription))
	f.add("Subscription ID", s.UID)
	if s.TopicDeleted {
		f.add("Topic", topicLabel(s))
	} else {
		f.link("Topic", topicLabel(s), topicURL(s.Topic))
	}
	f.add("Message retention", spec.FormatDuration(s.Retention))
	if s.Topic.Project != r.project {
		f.add("Clock", "That of its topic in project "+s.Topic.Project+", now "+timestamp(s.Now))
	}
	d := c.draftOf(r, s)
	delivery := c.deliveryFacts(s)
	f.ticked(slices.Concat(d.otherFields()))
	for _, g := range d.deliveryGroups() {
		delivery.ticked(g.Fields)
	}
	f.add("Filter ("+string(s.Filter.Language)+")", s.Filter.Expression)
	f.add("Consumer group", s.ConsumerGroup)
	if s.ExpirationTTL > 0 {
		f.add("Deleted if unused for", spec.FormatDuration(s.ExpirationTTL))
	}
	f.transforms(s.Transforms)
	f.metadata(s.Metadata)
	return c.subscriptionPage("subscription", s, map[string]any{"Facts": f, "Delivery": delivery}), nil
}

func (c *console) deliveryFacts(s broker.SubscriptionInfo) (f facts) {
	f.add("Type", deliveryLabel(s))
	if o := s.ObjectStorage; o != nil {
		f.add("Export status", exportStatus(s))
		f.link("Bucket", o.Bucket, bucketURL(s.Name.Project, o.Bucket))
		f.add("File format", string(o.FileFormat))
		f.add("File prefix", o.FilePrefix)
		f.add("File suffix", o.FileSuffix)
		f.add("Max batch duration", spec.FormatDuration(o.MaxBatchDuration))
		f.add("Export channels", count(o.ChannelCount))
		return f
	}
	if p := s.Push; p != nil {
		f.add("Endpoint URL", spec.MaskEndpoint(p.Endpoint))
		if target, err := c.Cloud.RoutePush(&s.Subscription); err == nil && target != p.Endpoint {
			f.link("Mapped to", spec.MaskEndpoint(target), mappingsURL(s.Name.Project))
		}
		f.add("Delivery format", string(p.Format))
		f.add("Token's account", p.OIDC.ServiceAccountEmail)
		f.add("Token's audience", spec.MaskEndpoint(p.OIDC.Audience))
	}
	if q := s.BigQuery; q != nil {
		f.link("Table", q.Table, tableURL(s.Name.Project, q.Table))
	}
	f.add("Ack wait time", spec.FormatSeconds(s.AckDeadline))
	attempts := "Unlimited"
	retry := string(s.Retry.Policy)
	if s.AttemptLimit() > 0 {
		attempts = count(s.AttemptLimit())
	}
	if s.Retry.Policy == spec.RetryExponential {
		retry += ", " + spec.FormatDuration(s.Retry.MinimumBackoff) + " to " + spec.FormatDuration(s.Retry.MaximumBackoff)
	}
	f.add("Max delivery attempts", attempts)
	f.add("Retry policy", retry)
	f.link("Dead-letter topic", deadLetterLabel(s), deadLetterURL(s))
	return f
}

// backlog shows why it cannot be read, if so, beneath the subscription's tabs.
func (c *console) backlog(r request) (page, error) {
	s, err := c.Broker.Subscription(r.Context(), r.name())
	if err != nil {
		return page{}, err
	}
	type entry struct {
		inspect.Peeked
		Payload    payload
		Redrivable bool
	}
	peeked, next, err := c.Broker.Peek(r.Context(), r.name(), r.Form.Get("from"), messagesPerPage)
	return c.subscriptionPage("backlog", s, map[string]any{
		"Entries": slice.Map(peeked, func(p inspect.Peeked) entry {
			return entry{p, c.payloadOf(&p.Message, listedBytes), isRedrivable(&p.Message, p.State)}
		}),
		"Pager": pagedByToken(r, next), "Unreadable": err,
	}), nil
}
