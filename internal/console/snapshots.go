package console

import (
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func snapshotTopic(s broker.SnapshotInfo) string {
	return topicReference(s.Topic, s.Name.Project, s.TopicDeleted)
}

func (c *console) snapshots(r request) (page, error) {
	all, _, err := c.Broker.Snapshots(broker.Query{Project: r.project})
	type row = broker.SnapshotInfo
	l := narrow(r, all, func(s row) string {
		return strings.Join([]string{s.Name.ID, snapshotTopic(s), s.Creator, pairs(s.Labels)}, " ")
	},
		listFilter[row]{Name: "topic", Label: "Topic", column: snapshotTopic})
	return page{template: "snapshots", Title: "Snapshots", Section: "snapshots", Refresh: live, Data: l}, err
}

// snapshot lists the subscriptions that can be rewound to it, which are those of its topic.
func (c *console) snapshot(r request) (page, error) {
	s, err := c.Broker.Snapshot(r.name())
	if err != nil {
		return page{}, err
	}
	// A deleted topic has no name to ask by, but keeps its subscriptions.
	readers := c.Broker.SubscriptionsAround(r.Context(), s.Topic.Project)
	readers = slices.DeleteFunc(readers, func(each broker.SubscriptionInfo) bool { return each.TopicUID != s.TopicUID || each.Detached })
	var f facts
	f.add("Name", s.Name.Path(spec.KindSnapshot))
	if s.TopicDeleted {
		f.add("Topic", snapshotTopic(s))
	} else {
		f.link("Topic", snapshotTopic(s), topicURL(s.Topic))
	}
	f.add("Expires at", timestamp(s.ExpiresAt))
	f.metadata(s.Metadata)
	readers, pager := paged(r, readers, rowsPerPage)
	return page{template: "snapshot", Title: r.id, Section: "snapshots", Refresh: live, Data: map[string]any{
		"Snapshot": s, "Facts": f, "Subscriptions": readers, "Pager": pager,
	}}, nil
}

func (c *console) createSnapshot(r request) (page, error) {
	name := spec.Name{Project: r.project}
	draft := wire.Snapshot{Subscription: r.URL.Query().Get("subscription")}
	// The form works without suggestions, so their error is ignored.
	subscriptions, _, _ := c.Broker.Subscriptions(r.Context(), broker.Query{Project: r.project, Limit: maxSuggestions})
	f := form{
		Title: "Create snapshot", Back: projectURL(r.project) + "/snapshots", Submit: "Create", section: "snapshots",
		Intro: "A snapshot keeps what a subscription has not acked, and all that its topic gets afterwards.",
		Groups: []group{{Fields: []*field{
			nameField(&name.ID, newName(spec.KindSnapshot, r.project, c.Broker.Snapshot)),
			textField("subscription", "Subscription", &draft.Subscription).placeholder("Choose or type a name").
				naming("subscriptions", slice.Map(subscriptions, func(s broker.SubscriptionInfo) string { return s.Name.ID })).
				checked(existing(spec.KindSubscription, r.project, c.findSubscription(r))),
			labelsField(&draft.Labels),
		}}},
	}
	return f.serve(r, func(a actor) (page, error) {
		_, err := a.Service.CreateSnapshot(r.Context(), name, draft)
		return done(snapshotURL(name), "created"), err
	})
}

func (c *console) deleteSnapshot(r request) (page, error) {
	s, err := c.Broker.Snapshot(r.name())
	if err != nil {
		return page{}, err
	}
	d := deletion{resource: s.ResourceState(), creator: s.Creator, loss: "The messages that only it keeps go with it."}
	return d.confirm(r, func(a actor) error { return a.Service.DeleteSnapshot(r.Context(), s.Name) })
}
