package broker

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// CopyProject gives an empty project the settings of another, in one commit. The copy has no
// messages, snapshots or faults. It returns the name of each bucket's copy.
func (c *Client) CopyProject(ctx context.Context, from, to string) (buckets map[string]string, _ error) {
	return act(ctx, c, call{verb: verbCopy, name: spec.Name{Project: to}}, func() (map[string]string, error) {
		if err := cmp.Or(spec.CheckProject("from", from), spec.CheckProject("to", to)); err != nil {
			return nil, err
		}
		// The two locks are never held together, so many copies of one project share a sync.
		var p *Blueprint
		err := c.administer(ctx, from, func(*checks) error {
			if c.isEmpty(from) {
				return &spec.Error{Code: spec.NotFound, Resource: spec.ProjectPath(from), Message: "project " + from + " holds nothing to copy"}
			}
			p = c.blueprint(from, to)
			return nil
		})
		if err != nil {
			return nil, err
		}
		return p.Buckets, c.administer(ctx, to, func(*checks) error { return c.build(ctx, p) })
	})
}

func (b *Broker) isEmpty(project string) bool {
	e := b.engine
	inBroker := e.Topics.Count(project) + e.Subscriptions.Count(project) + e.Schemas.Count(project) + e.Faults.Named.Count(project)
	return inBroker+b.snapshots.Count(project)+b.jobs.Named.Count(project)+len(b.documents.In(project)) == 0
}

// build needs the lock of the copy's project.
func (b *Broker) build(ctx context.Context, p *Blueprint) (err error) {
	if !b.isEmpty(p.To) {
		return spec.Errorf(spec.AlreadyExists, "project %s is not empty; reset it, or copy to another", p.To)
	}
	var undos []func()
	defer func() {
		if err != nil {
			for _, undo := range undos {
				undo()
			}
		}
	}()
	for _, part := range b.parts {
		if part.CopyProject == nil {
			continue
		}
		undo, err := part.CopyProject(ctx, p)
		undos = append(undos, undo)
		if err != nil {
			return err
		}
	}
	return b.commitCopy(p)
}

func (b *Broker) commitCopy(p *Blueprint) error {
	topics := map[spec.Name]uint64{}
	for _, t := range p.sharedTopics() {
		t.Changing.Lock()
		defer t.Changing.Unlock()
		if t.Deleted() {
			return spec.Missing(spec.KindTopic, t.Settings().Name)
		}
		topics[t.Settings().Name] = t.ID
	}
	b.engine.Bindings.RLock()
	defer b.engine.Bindings.RUnlock()

	var c flow.Change
	now := b.NowIn(p.To)
	b.copySchemas(&c, p, now)
	for i := range p.Topics {
		topics[p.Topics[i].Name] = b.copyTopic(&c, &p.Topics[i], now)
	}
	for i := range p.Documents {
		record := &store.Record{ID: b.lastID.Add(1), Document: &p.Documents[i]}
		c.Add(store.Put{Record: *record}, func() { b.documents.Put(record) })
	}
	for i := range p.Subscriptions {
		b.copySubscription(&c, &p.Subscriptions[i], topics[p.Subscriptions[i].Topic], now)
	}
	for _, settings := range p.jobs {
		renew(&settings.Metadata, now)
		if err := b.jobs.Create(&c, b.lastID.Add(1), settings, now); err != nil {
			return err
		}
	}
	return b.engine.Apply(&c)
}

// sharedTopics returns those of other projects that the copy subscribes to, in the order in which to lock them.
func (p *Blueprint) sharedTopics() (shared []*flow.Topic) {
	for _, s := range p.Subscriptions {
		if s.sharedTopic != nil {
			shared = append(shared, s.sharedTopic)
		}
	}
	slices.SortFunc(shared, func(x, y *flow.Topic) int { return cmp.Compare(x.ID, y.ID) })
	return slices.Compact(shared)
}

func renew(metadata *spec.Metadata, now time.Time) {
	metadata.CreatedAt = now
	metadata.UpdatedAt = now
}

func (b *Broker) copySchemas(c *flow.Change, p *Blueprint, now time.Time) {
	for _, original := range p.schemas {
		// The copy shares the compiled revisions.
		copied := *original
		copied.ID = b.lastID.Add(1)
		copied.Settings.Name = p.Moved(copied.Settings.Name)
		renew(&copied.Settings.Metadata, now)
		record := store.Record{ID: copied.ID, Schema: &copied.Settings}
		c.Add(store.Put{Record: record}, func() { b.engine.Schemas.Put(copied.Settings.Name, &copied) })
	}
}

// copyTopic needs the engine's Bindings.
func (b *Broker) copyTopic(c *flow.Change, settings *spec.Topic, now time.Time) (id uint64) {
	renew(&settings.Metadata, now)
	// Another project's schema may have been deleted since the blueprint was made.
	if schema := settings.Schema; schema != nil && schema.Name.Project != settings.Name.Project && b.engine.Schemas.Get(schema.Name) == nil {
		schema.Deleted = true
	}
	record := store.Record{ID: b.lastID.Add(1), Topic: settings}
	c.Add(store.Put{Record: record}, func() { b.engine.AddTopic(record) })
	return record.ID
}

func (b *Broker) copySubscription(c *flow.Change, s *PlannedSubscription, topicID uint64, now time.Time) {
	var head uint64
	if s.sharedTopic != nil {
		head = s.sharedTopic.Log.Index().Head
		now = s.sharedTopic.Clock.Now()
	}
	renew(&s.Metadata, now)
	record := store.Record{ID: b.lastID.Add(1), Subscription: &s.Subscription, TopicID: topicID}
	cursor := b.newCursor(head, now)
	c.Add(store.Put{Record: record}, func() {})
	c.Add(store.Save{ID: record.ID, Cursor: cursor}, func() {
		b.engine.AddSubscription(record, s.filter, store.NewProgress(cursor), b.reap).Start()
	})
}
