package broker

import (
	"context"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// SubscriptionInfo is a subscription as users see it.
type SubscriptionInfo struct {
	spec.Subscription
	// UID differs between two subscriptions that had the same name.
	UID string
	// TopicUID is the topic's UID, even a deleted one's.
	TopicUID     string
	TopicDeleted bool
	// DeadLetterTopicDeleted says that no topic has the name in DeadLetterTopic.
	DeadLetterTopicDeleted bool
	// TopicCreatedAt and TopicRetention are the topic's, even a deleted one's.
	TopicCreatedAt time.Time
	TopicRetention time.Duration
	// Now is the time on the clock of the topic's project, on which the subscription lives.
	Now time.Time
	// Faults are those of its project that can touch its messages.
	Faults []FaultInfo
	// State sums up how it is doing. If delivery fails, Problem has the cause.
	State spec.State
	flow.Status
}

func (b *Broker) subscriptionInfo(ctx context.Context, s *flow.Subscription) SubscriptionInfo {
	topicSettings := s.Topic.Settings()
	info := SubscriptionInfo{
		Status:         s.Status(ctx),
		Subscription:   s.Settings().Clone(),
		UID:            formatUID(s.ID),
		TopicUID:       formatUID(s.Topic.ID),
		TopicDeleted:   s.Topic.Deleted(),
		TopicCreatedAt: topicSettings.CreatedAt,
		TopicRetention: topicSettings.Retention,
		Now:            s.Topic.Clock.Now(),
	}
	info.State = s.State(info.Problem)
	for _, f := range b.engine.Faults.Covering(&info.Subscription) {
		info.Faults = append(info.Faults, faultCounts(f))
	}
	info.DeadLetterTopicDeleted = !info.DeadLetterTopic.IsZero() && b.engine.Topics.Get(info.DeadLetterTopic) == nil
	return info
}

// Subscription returns one subscription.
func (b *Broker) Subscription(ctx context.Context, name spec.Name) (SubscriptionInfo, error) {
	s, err := b.engine.Subscriptions.Find(name)
	if err != nil {
		return SubscriptionInfo{}, err
	}
	return b.subscriptionInfo(ctx, s), nil
}

// Subscriptions returns a page of subscriptions and the next page's token, if
// there is one.
func (b *Broker) Subscriptions(ctx context.Context, query Query) ([]SubscriptionInfo, string, error) {
	found, next, err := b.subscriptionsOf(query)
	return b.subscriptionInfos(ctx, found), next, err
}

func (b *Broker) subscriptionsOf(query Query) ([]*flow.Subscription, string, error) {
	t, err := b.topicOf(query)
	if err != nil {
		return nil, "", err
	}
	if t == nil {
		return b.engine.Subscriptions.Page(query, nil)
	}
	return catalog.PageOf(query, func(offer func(spec.Name, *flow.Subscription)) {
		for _, s := range t.Subscribers() {
			if settings := s.Settings(); !settings.Detached && (query.Project == "" || settings.Name.Project == query.Project) {
				offer(settings.Name, s)
			}
		}
	})
}

func (b *Broker) subscriptionInfos(ctx context.Context, found []*flow.Subscription) []SubscriptionInfo {
	return slice.Map(found, func(s *flow.Subscription) SubscriptionInfo { return b.subscriptionInfo(ctx, s) })
}

// SubscriptionsAround returns, by name, a project's subscriptions and those that other projects have on its topics.
func (b *Broker) SubscriptionsAround(ctx context.Context, project string) []SubscriptionInfo {
	found := slices.Concat(b.engine.Subscriptions.In(project), b.engine.Followers(project))
	slices.SortFunc(found, func(x, y *flow.Subscription) int { return x.Settings().Name.Compare(y.Settings().Name) })
	return b.subscriptionInfos(ctx, slices.Compact(found))
}

// SubscriptionsThat returns, in order, the names of those in any project whose settings match. It must not block.
func (b *Broker) SubscriptionsThat(match func(*spec.Subscription) bool) []spec.Name {
	found, _, _ := b.engine.Subscriptions.Page(Query{}, func(s *flow.Subscription) bool { return match(s.Settings()) }) // It has no token.
	return slice.Map(found, func(s *flow.Subscription) spec.Name { return s.Settings().Name })
}

// Subscribers returns the settings of a topic's subscriptions that are not detached. They must not be changed.
func (b *Broker) Subscribers(topicName spec.Name) (found []*spec.Subscription) {
	t := b.engine.Topics.Get(topicName)
	if t == nil {
		return nil
	}
	for _, s := range t.Subscribers() {
		if settings := s.Settings(); !settings.Detached {
			found = append(found, settings)
		}
	}
	return found
}

// GroupSubscription returns the settings of the subscription that a consumer
// group has on a topic, if it has one.
func (b *Broker) GroupSubscription(topicName spec.Name, group string) (spec.Subscription, bool) {
	if t := b.engine.Topics.Get(topicName); t != nil {
		if s := t.SubscriptionOf(group); s != nil {
			return s.Settings().Clone(), true
		}
	}
	return spec.Subscription{}, false
}

// Reading is a subscription's status without its settings.
type Reading struct {
	Name spec.Name
	UID  string
	Type spec.DeliveryType
	// Clock is the project whose clock the subscription lives on. CreatedAt and Now are on it.
	Clock          string
	CreatedAt, Now time.Time
	flow.Status
}

// Readings returns the status of every subscription on a project's clock, or for "" of
// all, in no order. It is cheap enough to call every few seconds.
func (b *Broker) Readings(ctx context.Context, clock string) []Reading {
	return slice.Map(b.engine.Followers(clock), func(s *flow.Subscription) Reading { return readingOf(ctx, s) })
}

func readingOf(ctx context.Context, s *flow.Subscription) Reading {
	settings := s.Settings()
	return Reading{
		Name: settings.Name, UID: formatUID(s.ID), Type: settings.Type(), Status: s.Status(ctx),
		Clock: s.Topic.Clock.Project, CreatedAt: settings.CreatedAt, Now: s.Topic.Clock.Now(),
	}
}
