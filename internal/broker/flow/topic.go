package flow

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/fault"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Topic is a topic with its log. A deleted one lives on, nameless, while a
// subscription or a snapshot refers to it.
type Topic struct {
	engine *Engine
	ID     uint64
	Log    *store.Log
	Clock  *clocks.Clock
	// record is replaced whole, under Changing and the engine's Bindings, or with Bindings held exclusively.
	record atomic.Pointer[store.Record]
	// Changing keeps the sweep from freeing what a seek, a snapshot, a new subscription
	// or a longer retention is about to need.
	Changing sync.Mutex
	// removal keeps the log in existence for a commit of dead letters, whose failure
	// would undo other callers' acks.
	removal sync.RWMutex

	sweeper schedule.Job
	Draws   fault.Draws
	// unswept counts the bytes published since the last sweep.
	published, unswept atomic.Int64
	// lastPublisher is used only inside the store's commit.
	lastPublisher *trace.Facts

	mu sync.Mutex
	// Removing from these copies them, so a loop needs no lock.
	subscriptions []*Subscription
	snapshots     []*queue.Snapshot
	// gates belong to the latest publishes, and may not be open yet.
	gates []gate
	// observed is closed once OnPublish has seen all that the log holds. It may be nil.
	observed chan struct{}
	// grown, if not nil, is closed by the next publish.
	grown chan struct{}
	// tailedUntil is how long the log is kept for someone who watches it.
	tailedUntil int64
}

// Settings must not be changed.
func (t *Topic) Settings() *spec.Topic { return t.record.Load().Topic }

// Deleted reports whether the topic has lost its name.
func (t *Topic) Deleted() bool { return t.record.Load().Deleted }

// Subscribers returns a list that must not be changed.
func (t *Topic) Subscribers() []*Subscription {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.subscriptions
}

// Retained returns what the topic's retention holds. The record's From keeps a longer
// retention from reviving expired messages.
func (t *Topic) Retained(log *store.Index) queue.Retained {
	record := t.record.Load()
	from := log.SequenceAt(t.Clock.Read().Now - int64(record.Topic.Retention) + 1)
	return queue.Retained{From: min(max(record.From, from), log.Head), For: record.Topic.Retention}
}

// PublishedCount counts the messages since the emulator started.
func (t *Topic) PublishedCount() int64 { return t.published.Load() }

// AddTopic follows the commit of a topic's record, or its reading at a start.
func (e *Engine) AddTopic(record store.Record) *Topic {
	t := &Topic{engine: e, ID: record.ID, Log: e.Store.Log(record.ID)}
	project := record.Topic.Name.Project
	if record.Ahead != 0 {
		t.Clock = e.Clocks.ResumeRetired(project, record.Ahead)
	} else {
		t.Clock = e.Clocks.Hold(project)
	}
	t.setRecord(&record)
	t.sweeper.Init(t.Clock.Schedule, t.sweep)
	e.Logs.Put(t.ID, t)
	e.logsByProject.Add(project, t)
	if !record.Deleted {
		e.Topics.Put(record.Topic.Name, t)
	}
	return t
}

func (t *Topic) setRecord(record *store.Record) {
	if old := t.record.Swap(record); old != nil && old.Topic.Schema != nil {
		t.engine.SchemaUsers.Remove(old.Topic.Schema.Name, t)
	}
	if setting := record.Topic.Schema; setting != nil && !setting.Deleted && !record.Deleted {
		t.engine.SchemaUsers.Add(setting.Name, t)
	}
}

// LogsIn returns a project's topics, deleted ones too, or every project's for "", in no order.
func (e *Engine) LogsIn(project string) []*Topic {
	if project == "" {
		return e.Logs.All()
	}
	return e.logsByProject.In(project)
}

// Followers returns the subscriptions of the topics that LogsIn returns, whichever project they are in.
func (e *Engine) Followers(project string) (followers []*Subscription) {
	for _, t := range e.LogsIn(project) {
		followers = append(followers, t.Subscribers()...)
	}
	return followers
}

// ReplaceSettings adds new settings to a change.
func (t *Topic) ReplaceSettings(c *Change, settings *spec.Topic) {
	record := *t.record.Load()
	record.Topic = settings
	record.From = t.Retained(new(t.Log.Index())).From
	c.Add(store.Put{Record: record}, func() {
		t.setRecord(&record)
		t.SweepSoon()
	})
}

// Delete adds the topic's deletion to a change.
func (t *Topic) Delete(c *Change) {
	record := *t.record.Load()
	record.Deleted = true
	c.Add(store.Put{Record: record}, func() {
		t.setRecord(&record)
		t.engine.Topics.Delete(record.Topic.Name)
		t.wakeTails()
		t.sweeper.Kick()
	})
}

// KeepAhead adds to a change that a deleted topic's clock is retired, and how far it is ahead.
func (t *Topic) KeepAhead(c *Change, ahead time.Duration) {
	record := *t.record.Load()
	record.Deleted = true
	record.Ahead = max(ahead, 1)
	c.Add(store.Put{Record: record}, func() { t.setRecord(&record) })
}

// Pin keeps a snapshot's messages until unpin.
func (t *Topic) Pin(snapshot *queue.Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.snapshots = append(t.snapshots, snapshot)
}

// Unpin lets a snapshot's messages be freed.
func (t *Topic) Unpin(snapshot *queue.Snapshot) {
	t.mu.Lock()
	t.snapshots = slices.DeleteFunc(slices.Clone(t.snapshots), func(other *queue.Snapshot) bool { return other == snapshot })
	t.mu.Unlock()
	t.sweeper.Kick()
}

// Watch keeps new messages until a time, and returns a channel that the next publish closes.
func (t *Topic) Watch(until int64) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tailedUntil = max(t.tailedUntil, until)
	if t.grown == nil {
		t.grown = make(chan struct{})
	}
	return t.grown
}

func (t *Topic) wakeTails() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.grown != nil {
		close(t.grown)
		t.grown = nil
	}
}

// SubscriptionOf returns the subscription of a consumer group, or nil.
func (t *Topic) SubscriptionOf(group string) *Subscription {
	if group == "" {
		return nil
	}
	for _, s := range t.Subscribers() {
		if settings := s.Settings(); settings.ConsumerGroup == group && !settings.Detached {
			return s
		}
	}
	return nil
}

// OnlyPulled reports whether every subscription waits for a client to ask for its messages.
func (t *Topic) OnlyPulled() bool {
	return !slices.ContainsFunc(t.Subscribers(), func(s *Subscription) bool { return s.Settings().Type() != spec.TypePull })
}

// NeverEncrypted reports whether all that the topic has stored is plaintext.
func (t *Topic) NeverEncrypted() bool {
	return t.Settings().KMSKeyName == "" && len(t.Log.Index().Encrypted) == 0
}

// TailGrace is how long a watched topic keeps what nobody else needs.
const TailGrace = time.Minute
