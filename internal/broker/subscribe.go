package broker

import (
	"cmp"
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Surroundings is what a protocol's own rules may need to judge a subscription.
type Surroundings struct {
	Topic TopicInfo
	// InProject counts the project's subscriptions.
	InProject int
}

// Rule may adjust a subscription's settings, or refuse them. Neither the topic nor the
// project's catalog changes between it and the commit. It may read from the broker, and
// may run more than once, each time on a fresh copy.
type Rule func(*spec.Subscription, Surroundings) error

// annotated returns a rule, which may be nil, followed by the policy's Annotate.
func (b *Broker) annotated(ctx context.Context, rule Rule) Rule {
	return func(settings *spec.Subscription, around Surroundings) (err error) {
		if rule != nil {
			err = rule(settings, around)
		}
		b.engine.Policy.Annotate(ctx, settings)
		return err
	}
}

// Start is where in its topic a new subscription begins.
type Start int

// The starts.
const (
	StartAtNext   Start = iota // the next message that is published
	StartAtOldest              // the oldest message that the topic's retention holds
)

// CreateSubscription creates a subscription, which receives what is published
// from now on. rule may be nil. After it, a zero AckDeadline and Retention get
// their defaults.
func (c *Client) CreateSubscription(ctx context.Context, settings spec.Subscription, rule Rule) (SubscriptionInfo, error) {
	return c.CreateSubscriptionAt(ctx, settings, StartAtNext, rule)
}

// CreateSubscriptionAt is CreateSubscription with a start, which is part of the
// same commit.
func (c *Client) CreateSubscriptionAt(ctx context.Context, settings spec.Subscription, start Start, rule Rule) (SubscriptionInfo, error) {
	return act(ctx, c, call{verbCreate, spec.KindSubscription, settings.Name}, func() (SubscriptionInfo, error) {
		var s *flow.Subscription
		err := c.administer(ctx, settings.Name.Project, func(passed *checks) (err error) {
			s = c.engine.Subscriptions.Get(settings.Name)
			if s != nil {
				return c.duplicateUnlessRetried(spec.KindSubscription, settings.Name, s.ID)
			}
			s, err = c.createSubscription(passed, settings.Clone(), start, c.annotated(ctx, rule))
			return err
		})
		if err != nil {
			return SubscriptionInfo{}, err
		}
		return c.subscriptionInfo(ctx, s), nil
	})
}

func (c *Client) createSubscription(passed *checks, settings spec.Subscription, start Start, rule Rule) (*flow.Subscription, error) {
	t, err := c.engine.Topics.Find(settings.Topic)
	if err != nil {
		return nil, err
	}
	t.Changing.Lock()
	defer t.Changing.Unlock()
	if t.Deleted() {
		return nil, spec.Missing(spec.KindTopic, settings.Topic)
	}
	if err := rule(&settings, c.surroundings(t, settings.Name.Project)); err != nil {
		return nil, err
	}
	settings.AckDeadline = cmp.Or(settings.AckDeadline, spec.DefaultAckDeadline)
	settings.Retention = cmp.Or(settings.Retention, spec.DefaultSubscriptionRetention)
	compiled, err := c.validateSubscription(passed, t, &settings, &spec.Subscription{})
	if err != nil {
		return nil, err
	}
	if other := t.SubscriptionOf(settings.ConsumerGroup); other != nil {
		return nil, spec.Errorf(spec.FailedPrecondition, "is %q, which already follows this topic through %s",
			settings.ConsumerGroup, other.Path()).WithField("consumer_group")
	}
	settings.Metadata = c.newMetadata(settings.Metadata, t.Clock.Now())
	record := store.Record{ID: c.lastID.Add(1), Subscription: &settings, TopicID: t.ID}
	log := t.Log.Index()
	cursor := c.newCursor(log.Head, settings.CreatedAt)
	if start == StartAtOldest {
		retained := t.Retained(&log)
		// As after a rewind, these messages last as long as the topic keeps them.
		cursor.Scanned = retained.From
		cursor.RetainedFrom = retained.From
		cursor.ReplayedBelow = log.Head
		cursor.ReplayLife = retained.For
	}
	ops := withReceipt(c.receiptFor(verbCreate, record.ID), store.Put{Record: record}, store.Save{ID: record.ID, Cursor: cursor})
	if err := c.engine.Commit(ops...); err != nil {
		return nil, err
	}
	s := c.engine.AddSubscription(record, compiled, store.NewProgress(cursor), c.reap)
	s.Start()
	return s, nil
}

// newCursor returns that of a subscription which begins at the head of its topic's log.
func (b *Broker) newCursor(head uint64, now time.Time) store.Cursor {
	// Ids repeat in another data folder, so the epoch must not.
	return store.Cursor{Epoch: b.engine.NewNonce(), Scanned: head, RetainedFrom: head, LastUsed: now.UnixNano()}
}

func (b *Broker) surroundings(t *flow.Topic, project string) Surroundings {
	return Surroundings{Topic: topicInfo(t), InProject: b.engine.Subscriptions.Count(project)}
}

// validateSubscription checks new settings, and what they newly refer to. It
// returns their filter.
func (b *Broker) validateSubscription(passed *checks, t *flow.Topic, settings, before *spec.Subscription) (*filter.Filter, error) {
	compiled, err := filter.CompileSetting(settings.Filter)
	if err := cmp.Or(settings.Validate(), err); err != nil {
		return nil, err
	}
	if name := settings.DeadLetterTopic; !name.IsZero() && name != before.DeadLetterTopic {
		if _, err := b.engine.Topics.Find(name); err != nil {
			return nil, err
		}
	}
	if err := b.requireTransforms(passed, settings.Transforms, before.Transforms); err != nil {
		return nil, err
	}
	kind := settings.Type()
	if kind == spec.TypePull || flow.SameDestination(settings, before) {
		return compiled, nil
	}
	sink := b.engine.Sinks[kind]
	checked := settings.Clone()
	of := t.Settings().Clone()
	if sink == nil {
		return nil, spec.Errorf(spec.Unimplemented, "is not available in this emulator").WithField(string(kind))
	}
	check := func(ctx context.Context) error { return sink.Check(ctx, checked, of) }
	return compiled, passed.require([]any{flow.DestinationOf(settings), of.Schema}, check)
}

// UpdateSubscription lets edit change a copy of the settings, then commits it. What
// spec calls fixed stays as it is. A new filter applies to later messages and leaves
// the backlog alone.
func (c *Client) UpdateSubscription(ctx context.Context, name spec.Name, edit Rule) (SubscriptionInfo, error) {
	return act(ctx, c, call{verbUpdate, spec.KindSubscription, name}, func() (SubscriptionInfo, error) {
		var s *flow.Subscription
		err := c.administer(ctx, name.Project, func(passed *checks) (err error) {
			if s, err = c.engine.Subscriptions.Find(name); err != nil {
				return err
			}
			if err := c.checkSubscription(ctx, s); err != nil {
				return err
			}
			return c.updateSubscription(ctx, passed, s, c.annotated(ctx, edit))
		})
		if err != nil {
			return SubscriptionInfo{}, err
		}
		return c.subscriptionInfo(ctx, s), nil
	})
}

func (b *Broker) updateSubscription(ctx context.Context, passed *checks, s *flow.Subscription, edit Rule) error {
	t := s.Topic
	t.Changing.Lock()
	defer t.Changing.Unlock()
	before := s.Settings()
	settings := before.Clone()
	if err := edit(&settings, b.surroundings(t, before.Name.Project)); err != nil {
		return err
	}
	settings = settings.Clone()
	settings.KeepFixed(before)
	settings.UpdatedAt = t.Clock.Now()
	compiled, err := b.validateSubscription(passed, t, &settings, before)
	if err != nil {
		return err
	}
	return s.Update(ctx, &settings, compiled)
}
