package broker

import (
	"context"
	"slices"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func newResourceState(kind spec.Kind, uid string, metadata spec.Metadata, settings any) ResourceState {
	identity := uid + "-" + strconv.FormatInt(metadata.CreatedAt.UnixNano(), 36)
	return ResourceState{Kind: kind, Name: metadata.Name, Identity: identity, Settings: settings}
}

func formatUID(id uint64) string { return strconv.FormatUint(id, 10) }

// ResourceState returns the subscription's state as of this info.
func (s SubscriptionInfo) ResourceState() ResourceState {
	state := newResourceState(spec.KindSubscription, s.UID, s.Metadata, s.Subscription)
	state.Count = s.Unprocessed + s.Exhausted
	return state
}

// checkSubscription applies the caller's precondition. It must not be called from within Do.
func (c *Client) checkSubscription(ctx context.Context, s *flow.Subscription) error {
	return c.caller.Precondition.check(func() ResourceState { return c.subscriptionInfo(ctx, s).ResourceState() })
}

// checkCounted is checkSubscription for a caller within Do, which has counted the messages itself.
func (c *Client) checkCounted(s *flow.Subscription, messages int64) error {
	return c.caller.Precondition.check(func() ResourceState {
		settings := s.Settings()
		state := newResourceState(spec.KindSubscription, formatUID(s.ID), settings.Metadata, *settings)
		state.Count = messages
		return state
	})
}

// checkTopic applies the caller's precondition.
func (c *Client) checkTopic(t *flow.Topic) error {
	return c.caller.Precondition.check(func() ResourceState { return c.topicState(t) })
}

// ResourceState returns the snapshot's state as of this info.
func (s SnapshotInfo) ResourceState() ResourceState {
	return newResourceState(spec.KindSnapshot, s.UID, s.Metadata, s.Snapshot)
}

// ResourceState returns the fault's state as of this info.
func (f FaultInfo) ResourceState() ResourceState {
	return newResourceState(spec.KindFault, f.UID, f.Metadata, f.Fault)
}

// TopicState returns a topic's present state.
func (b *Broker) TopicState(name spec.Name) (ResourceState, error) {
	t, err := b.engine.Topics.Find(name)
	if err != nil {
		return ResourceState{}, err
	}
	return b.topicState(t), nil
}

func (b *Broker) topicState(t *flow.Topic) ResourceState {
	info := topicInfo(t)
	state := newResourceState(spec.KindTopic, info.UID, info.Metadata, info.Topic)
	state.Count = info.Retained
	for _, s := range slices.Concat(t.Subscribers(), b.engine.DeadLetterSources.In(info.Name)) {
		state.Dependents = append(state.Dependents, s.Path())
	}
	slices.Sort(state.Dependents)
	state.Dependents = slices.Compact(state.Dependents)
	return state
}

// SchemaState returns a schema's present state.
func (b *Broker) SchemaState(name spec.Name) (ResourceState, error) {
	stored, err := b.engine.Schemas.Find(name)
	if err != nil {
		return ResourceState{}, err
	}
	return b.schemaState(stored), nil
}

func (b *Broker) schemaState(stored *catalog.Schema) ResourceState {
	state := newResourceState(spec.KindSchema, formatUID(stored.ID), stored.Settings.Metadata, stored.Settings)
	state.Count = int64(len(stored.Settings.Revisions))
	for _, t := range b.engine.SchemaUsers.In(state.Name) {
		state.Dependents = append(state.Dependents, t.Settings().Name.Path(spec.KindTopic))
	}
	slices.Sort(state.Dependents)
	return state
}
