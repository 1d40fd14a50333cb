package flow

import (
	"context"
	"reflect"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// AddSubscription follows the commit of a subscription's record, and start follows it.
// reap is the job that deletes it once it IsUnused.
func (e *Engine) AddSubscription(
	record store.Record, compiled *filter.Filter, progress store.Progress, reap func(*Subscription),
) *Subscription {
	t := e.Logs.Get(record.TopicID)
	s := &Subscription{engine: e, ID: record.ID, Topic: t, saving: make(chan struct{}, 1)}
	s.setSettings(record.Subscription)
	s.filter.Store(compiled)
	s.Faults.Init(e.Faults, s)
	s.ticker.Init(t.Clock.Schedule, func() { s.Do(func(*queue.Queue) {}) })
	s.saver.Init(t.Clock.Schedule, s.saveInBackground)
	s.deliverer.Init(t.Clock.Schedule, s.deliver)
	s.Reaper.Init(t.Clock.Schedule, func() { reap(s) })
	s.queue = queue.New(s.world(), record.Subscription, compiled != nil, progress, e.firstNonce)
	t.mu.Lock()
	t.subscriptions = append(t.subscriptions, s)
	t.mu.Unlock()
	e.Subscriptions.Put(record.Subscription.Name, s)
	return s
}

func (s *Subscription) setSettings(settings *spec.Subscription) {
	old := s.settings.Swap(settings)
	if !settings.DeadLetterTopic.IsZero() {
		s.engine.DeadLetterSources.Add(settings.DeadLetterTopic, s)
	}
	if old != nil && old.DeadLetterTopic != settings.DeadLetterTopic {
		s.engine.DeadLetterSources.Remove(old.DeadLetterTopic, s)
	}
}

// Start begins the subscription's delivery and its timers.
func (s *Subscription) Start() { s.Do(func(q *queue.Queue) { s.Reaper.By(q.IdleUntil()) }) }

func (s *Subscription) put(settings *spec.Subscription) store.Put {
	return store.Put{Record: store.Record{ID: s.ID, Subscription: settings, TopicID: s.Topic.ID}}
}

// Update commits new settings, which have been checked. The caller holds the topic's Changing.
func (s *Subscription) Update(ctx context.Context, settings *spec.Subscription, compiled *filter.Filter) error {
	before := s.Settings()
	if settings.Filter != before.Filter {
		// The old filter judges what was published under it.
		if err := s.WhenPrepared(ctx, queue.Goal{}, nil); err != nil {
			return err
		}
	}
	if settings.RetainAcked && !before.RetainAcked {
		s.engine.history.drop(s.Topic) // Or a seek could reach what was acked before.
	}
	defer s.Topic.SweepSoon()
	return s.Commit(func(q *queue.Queue) ([]store.Op, error) {
		q.BeginUpdate(settings)
		return []store.Op{s.put(settings)}, nil
	}, func(q *queue.Queue) {
		s.setSettings(settings)
		s.filter.Store(compiled)
		moved := !SameDestination(settings, before)
		if moved || !reflect.DeepEqual(settings.ObjectStorage, before.ObjectStorage) {
			s.retireSource()
		}
		q.Update(settings, compiled != nil, moved)
		s.Reaper.By(q.IdleUntil())
	})
}

// DestinationOf returns the settings that say where messages go, and how. Stopping an
// export changes no destination.
func DestinationOf(settings *spec.Subscription) []any {
	s := settings.Clone()
	if s.ObjectStorage != nil {
		s.ObjectStorage.Stopped = false
	}
	return []any{s.Push, s.ObjectStorage, s.BigQuery}
}

// SameDestination compares what DestinationOf returns.
func SameDestination(a, b *spec.Subscription) bool {
	return reflect.DeepEqual(DestinationOf(a), DestinationOf(b))
}

// Detach drops the backlog, and cuts the subscription off for good.
func (s *Subscription) Detach() error {
	settings := s.Settings().Clone()
	settings.Detached = true
	settings.UpdatedAt = s.Topic.Clock.Now()
	defer s.Topic.sweeper.Kick()
	return s.Commit(func(q *queue.Queue) ([]store.Op, error) {
		emptied := store.Save{ID: s.ID, Replace: true, Cursor: store.Cursor{Scanned: q.Log().Head, LastUsed: q.Now().Now}}
		return []store.Op{s.put(&settings), emptied}, s.Usable()
	}, func(q *queue.Queue) {
		s.setSettings(&settings)
		s.retireSource()
		q.Close()
	})
}

// DeleteSubscriptions goes over each topic's list once, however many leave it.
func (c *Change) DeleteSubscriptions(subscriptions ...*Subscription) {
	topics := map[*Topic]bool{}
	for _, s := range subscriptions {
		topics[s.Topic] = true
		c.Add(store.Delete{ID: s.ID}, s.shutDown)
	}
	c.effects = append(c.effects, func() {
		for t := range topics {
			t.mu.Lock()
			t.subscriptions = slices.DeleteFunc(slices.Clone(t.subscriptions), func(s *Subscription) bool { return s.deleted.Load() })
			t.mu.Unlock()
			t.sweeper.Kick()
		}
	})
}

// shutDown lets go of the backlog and ends the calls that wait for it.
func (s *Subscription) shutDown() {
	s.engine.Subscriptions.Delete(s.Name())
	s.engine.DeadLetterSources.Remove(s.Settings().DeadLetterTopic, s)
	s.Do(func(q *queue.Queue) {
		s.deleted.Store(true)
		s.retireSource()
		q.Delete(trace.Former{Name: s.Name(), Type: s.Settings().Type(), TopicID: s.Topic.ID})
	})
	for _, job := range []*schedule.Job{&s.ticker, &s.saver, &s.deliverer, &s.Reaper} {
		job.Retire()
	}
}

// IsUnused reports whether the subscription has gone unused for its whole lifetime. An open
// stream or pull is a use. If it has not, this arms the reaper again.
func (s *Subscription) IsUnused() (unused bool) {
	s.Do(func(q *queue.Queue) {
		if s.receivers > 0 {
			q.Touch()
		}
		if _, deadline := q.NextDeadline(); deadline <= q.Now().Now {
			s.deliverer.Kick() // Its round arms the reaper.
			return
		}
		unused = q.IdleUntil() <= q.Now().Now && !s.deleted.Load()
		if !unused {
			s.Reaper.By(q.IdleUntil())
		}
	})
	return unused
}

// Close ends the deliverers of a stopped engine, and commits what only memory knew, such
// as retry delays. It is called once no job runs.
func (e *Engine) Close() error {
	e.Faults.SaveHits()
	var saves []store.Op
	for _, s := range e.Subscriptions.In("") {
		s.closeSource()
		s.saving <- struct{}{}
		defer func() { <-s.saving }()
		s.Do(func(q *queue.Queue) {
			q.SaveEverything()
			saves = s.appendSave(saves)
		})
	}
	e.Scripts.Close()
	return e.Commit(saves...)
}
