package broker

import (
	"cmp"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/container"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/job"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/keyring"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Options configure a broker. Only DataFile and KeyFile are required.
type Options struct {
	DataFile string
	KeyFile  string
	// NoSync answers without waiting for the disk.
	NoSync bool
	// Sinks deliver for the subscriptions that are not pulled. A type without
	// an entry is refused.
	Sinks map[spec.DeliveryType]flow.Sink
	// Sender sends jobs' requests. Without one, no job may have any.
	Sender job.Sender
	// Log gets refused calls, failures that no caller is waiting to hear, and each call at debug level.
	Log *slog.Logger
	// TopicLog gets each publish and push attempt of the topics that ask for it.
	TopicLog *slog.Logger
	// OnPublish, if set, sees each message once it is stored and before it can be delivered.
	// It sees a topic's messages in order, and those of different topics concurrently. It must
	// not call the broker or keep the message's data.
	OnPublish func(topic spec.Name, message spec.Message)
	// Chaos, if set, is the seed of a light mix of faults in every project.
	Chaos *int64
	// Resume takes the clocks up where the data left them, as if no time had passed since.
	Resume bool
	// Memory sizes the budget for payloads.
	Memory container.Memory
	// Wall replaces time.Now.
	Wall func() time.Time
}

// Broker is the one entry for every protocol. It is safe for concurrent use.
type Broker struct {
	*inspect.Inspector
	engine   *flow.Engine
	schedule *schedule.Schedule

	snapshots *catalog.Table[snapshot]
	documents catalog.Documents
	jobs      *job.Set
	sender    job.Sender
	lastID    atomic.Uint64

	projects    catalog.Locks[string]
	idempotency catalog.Locks[store.Digest]
	// wholeState lets one call at a time copy or reset everything.
	wholeState *semaphore.Weighted
	// resetting is held exclusively while everything is reset.
	resetting sync.RWMutex
	parts     []Part

	advances   advances
	eventFiles eventFiles
	firstSweep schedule.Job
}

// Open reads the data. Nothing is delivered before Start.
func Open(options Options) (*Broker, error) {
	keys, err := keyring.Load(options.KeyFile)
	if err != nil {
		return nil, err
	}
	data, contents, err := store.Open(store.Options{Path: options.DataFile, NoSync: options.NoSync, Log: options.Log})
	if err != nil {
		return nil, err
	}
	b := &Broker{
		schedule:   schedule.New(options.clock(contents.Stamp)),
		snapshots:  catalog.NewTable[snapshot](spec.KindSnapshot),
		wholeState: semaphore.NewWeighted(1),
		sender:     options.Sender,
	}
	discard := slog.New(slog.DiscardHandler)
	b.engine = flow.NewEngine(flow.Options{
		Store: data, Keys: keys, Schedule: b.schedule, Sinks: options.Sinks,
		Log: cmp.Or(options.Log, discard), TopicLog: cmp.Or(options.TopicLog, discard),
		OnPublish: options.OnPublish, Chaos: options.Chaos, Payloads: budget.New(options.Memory),
	})
	b.Inspector = inspect.New(b.engine)
	b.jobs = job.NewSet(b.engine, options.Sender)
	b.lastID.Store(contents.Stamp.LastID)
	b.openEvents(options.DataFile)
	data.Start(b.stamp)
	if options.Resume {
		err = b.engine.Commit() // So that a crash does not bring the old offset back.
	}
	if err == nil {
		err = b.restore(contents)
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// clock returns the shared clock as the data has left it.
func (o Options) clock(stamp store.Stamp) *schedule.Clock {
	wall := o.Wall
	if wall == nil {
		wall = time.Now
	}
	state := schedule.State{Offset: stamp.ClockOffset, Mark: stamp.ClockMark}
	if o.Resume && state.Mark != 0 {
		state.Offset = time.Duration(state.Mark - wall().UnixNano())
	}
	return schedule.NewClock(wall, state)
}

// Start resumes delivery under a policy. It is called once, before any call that acts.
func (b *Broker) Start(policy flow.Policy) {
	b.engine.Policy = policy
	for _, s := range b.engine.Subscriptions.In("") {
		s.Start()
	}
	for _, s := range b.snapshots.In("") {
		s.start()
	}
	for _, j := range b.jobs.Named.In("") {
		j.Wake()
	}
	b.firstSweep.Init(b.schedule, b.sweepAll)
	b.firstSweep.Kick()
	b.flushEventsOften()
}

// sweepAll frees at once what earlier runs left behind, since this run too may end before
// a sweep is due. Otherwise a series of short runs would never free space. It is a job.
func (b *Broker) sweepAll() {
	for _, t := range b.engine.Logs.All() {
		t.SweepNow(b.engine.Life)
	}
	b.engine.Store.Hurry()
}

func (b *Broker) stamp() store.Stamp {
	clock := b.schedule.State()
	return store.Stamp{ClockOffset: clock.Offset, ClockMark: clock.Mark, LastID: b.lastID.Load()}
}

// restore starts nothing, because a sweep must see all who need its topic.
func (b *Broker) restore(contents *store.Contents) error {
	if err := errors.Join(b.restoreClocks(contents), b.restoreFaults(contents.Records)); err != nil {
		return err
	}
	for _, record := range contents.Records {
		switch {
		case record.Topic != nil:
			b.engine.AddTopic(record)
		case record.Subscription != nil:
			compiled, err := filter.CompileSetting(record.Subscription.Filter)
			if err != nil {
				return err
			}
			b.engine.AddSubscription(record, compiled, contents.Progress[record.ID], b.reap)
		case record.Snapshot != nil:
			unacked := roaring64.New()
			if err := unacked.UnmarshalBinary(record.Unacked); err != nil {
				return err
			}
			b.addSnapshot(record, unacked)
		case record.Document != nil:
			b.documents.Put(&record)
		case record.Job != nil:
			if err := b.jobs.Restore(record, contents.Stamp.ClockMark); err != nil {
				return err
			}
		case record.Schema != nil:
			b.engine.Schemas.Put(record.Schema.Name, catalog.NewSchema(record.ID, *record.Schema))
		}
	}
	return nil
}

// Payloads returns the budget for the payloads that are in memory at once.
func (b *Broker) Payloads() *budget.Budget { return b.engine.Payloads }

// Health says why nothing can be stored, or returns nil.
func (b *Broker) Health() error { return b.engine.Store.Health() }

// Stop ends every waiting call, as Unavailable, and tells the deliverers to stop.
// Commits that are under way still finish.
func (b *Broker) Stop() {
	b.engine.Stop()
	b.schedule.Stop()
}

// Close stops the broker, saves what only memory knew, and releases the data. It is called once.
func (b *Broker) Close() error {
	b.Stop()
	b.schedule.Wait()
	err := b.engine.Close()
	b.eventFiles.flushing.Wait()
	b.flushEvents(func() {})
	return errors.Join(err, b.engine.Store.Close())
}
