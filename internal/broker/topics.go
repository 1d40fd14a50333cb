package broker

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// TopicInfo is a topic as users see it.
type TopicInfo struct {
	spec.Topic
	// UID differs between two topics that had the same name.
	UID           string
	Subscriptions int
	// Retained counts the messages that the topic's retention holds.
	Retained int64
	// Published counts messages since the emulator started.
	Published int64
}

func topicInfo(t *flow.Topic) TopicInfo {
	log := t.Log.Index()
	return TopicInfo{
		Topic: t.Settings().Clone(), UID: formatUID(t.ID), Subscriptions: len(t.Subscribers()),
		Retained: int64(log.Head - t.Retained(&log).From), Published: t.PublishedCount(),
	}
}

// CreateTopic creates a topic. It applies no defaults.
func (c *Client) CreateTopic(ctx context.Context, settings spec.Topic) (TopicInfo, error) {
	return act(ctx, c, call{verbCreate, spec.KindTopic, settings.Name}, func() (info TopicInfo, err error) {
		settings = settings.Clone()
		if err := settings.Validate(); err != nil {
			return info, err
		}
		err = c.administer(ctx, settings.Name.Project, func(passed *checks) error {
			if t := c.engine.Topics.Get(settings.Name); t != nil {
				info = topicInfo(t)
				return c.duplicateUnlessRetried(spec.KindTopic, settings.Name, t.ID)
			}
			c.engine.Bindings.RLock()
			defer c.engine.Bindings.RUnlock()
			if err := c.prepareTopic(passed, &settings, &spec.Topic{}); err != nil {
				return err
			}
			settings.Metadata = c.newMetadata(settings.Metadata, c.NowIn(settings.Name.Project))
			record := store.Record{ID: c.lastID.Add(1), Topic: &settings}
			if err := c.engine.Commit(withReceipt(c.receiptFor(verbCreate, record.ID), store.Put{Record: record})...); err != nil {
				return err
			}
			info = topicInfo(c.engine.AddTopic(record))
			return nil
		})
		return info, err
	})
}

// prepareTopic checks what new settings refer to, and makes their key.
func (b *Broker) prepareTopic(passed *checks, settings, before *spec.Topic) error {
	if setting := settings.Schema; setting != nil && (before.Schema == nil || *setting != *before.Schema) {
		stored, err := b.engine.Schemas.Find(setting.Name)
		if err == nil {
			err = stored.CheckSetting(*setting)
		}
		if err != nil {
			return err
		}
	}
	if err := b.requireTransforms(passed, settings.Transforms, before.Transforms); err != nil {
		return err
	}
	if settings.KMSKeyName != "" && settings.KMSKeyName != before.KMSKeyName {
		return b.engine.Keys.Ensure(settings.KMSKeyName)
	}
	return nil
}

// Topic returns one topic.
func (b *Broker) Topic(name spec.Name) (TopicInfo, error) {
	t, err := b.engine.Topics.Find(name)
	if err != nil {
		return TopicInfo{}, err
	}
	return topicInfo(t), nil
}

// Topics returns a page of topics and the next page's token, if there is one.
func (b *Broker) Topics(query Query) ([]TopicInfo, string, error) {
	topics, next, err := b.engine.Topics.Page(query, nil)
	return slice.Map(topics, topicInfo), next, err
}

// UpdateTopic lets edit change a copy of the settings, then commits it. Neither the
// topic nor its subscriptions change meanwhile. edit may read from the broker, and
// may run more than once.
func (c *Client) UpdateTopic(ctx context.Context, name spec.Name, edit func(*spec.Topic) error) (TopicInfo, error) {
	return act(ctx, c, call{verbUpdate, spec.KindTopic, name}, func() (info TopicInfo, err error) {
		err = c.administer(ctx, name.Project, func(passed *checks) error {
			t, err := c.engine.Topics.Find(name)
			if err != nil {
				return err
			}
			err = c.updateTopic(passed, t, edit)
			info = topicInfo(t)
			return err
		})
		return info, err
	})
}

func (c *Client) updateTopic(passed *checks, t *flow.Topic, edit func(*spec.Topic) error) error {
	t.Changing.Lock()
	defer t.Changing.Unlock()
	c.engine.Bindings.RLock()
	defer c.engine.Bindings.RUnlock()
	if err := c.checkTopic(t); err != nil {
		return err
	}
	before := t.Settings()
	settings := before.Clone()
	if err := edit(&settings); err != nil {
		return err
	}
	settings = settings.Clone()
	settings.Name = before.Name
	settings.CreatedAt = before.CreatedAt
	settings.UpdatedAt = t.Clock.Now()
	if err := settings.Validate(); err != nil {
		return err
	}
	if err := c.prepareTopic(passed, &settings, before); err != nil {
		return err
	}
	var update flow.Change
	t.ReplaceSettings(&update, &settings)
	return c.engine.Apply(&update)
}

// DeleteTopic deletes a topic. Its subscriptions keep their backlog.
func (c *Client) DeleteTopic(ctx context.Context, name spec.Name) error {
	return deleteNamed(ctx, c, c.engine.Topics, call{verbDelete, spec.KindTopic, name}, func(t *flow.Topic) error {
		t.Changing.Lock()
		defer t.Changing.Unlock()
		c.engine.Bindings.RLock()
		defer c.engine.Bindings.RUnlock()
		if err := c.checkTopic(t); err != nil {
			return err
		}
		var deletion flow.Change
		t.Delete(&deletion)
		return c.engine.Apply(&deletion)
	})
}

// IsDeadLetterTopic reports whether any subscription sends its dead letters to a topic.
func (b *Broker) IsDeadLetterTopic(name spec.Name) bool {
	return len(b.engine.DeadLetterSources.In(name)) > 0
}
