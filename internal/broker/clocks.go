package broker

import (
	"cmp"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Now returns the time on the shared clock.
func (b *Broker) Now() time.Time { return schedule.Time(b.schedule.Read().Now) }

// NowIn returns the time on a project's clock.
func (b *Broker) NowIn(project string) time.Time {
	if k := b.engine.Clocks.Current(project); k != nil {
		return k.Now()
	}
	return b.Now()
}

// Ahead returns how far a project's clock is ahead of the shared one.
func (b *Broker) Ahead(project string) time.Duration {
	if k := b.engine.Clocks.Current(project); k != nil {
		return k.Ahead()
	}
	return 0
}

// A project's clock has a record of its own. A retired clock is stored in its topics' records.

// topicsOn returns the topics that live on a clock, in the order in which to lock them.
func (b *Broker) topicsOn(k *clocks.Clock) []*flow.Topic {
	topics := slices.DeleteFunc(b.engine.LogsIn(k.Project), func(t *flow.Topic) bool { return t.Clock != k })
	slices.SortFunc(topics, func(x, y *flow.Topic) int { return cmp.Compare(x.ID, y.ID) })
	return topics
}

// saveClock stores how far a clock is ahead now.
func (b *Broker) saveClock(k *clocks.Clock) error {
	if saved, err := b.saveUnlessRetired(k); saved {
		return err
	}
	topics := b.topicsOn(k)
	for _, t := range topics {
		t.Changing.Lock()
		defer t.Changing.Unlock()
	}
	var c flow.Change
	b.keepAhead(&c, topics, k.Ahead())
	return b.engine.Apply(&c)
}

func (b *Broker) saveUnlessRetired(k *clocks.Clock) (saved bool, err error) {
	k.Saving.Lock()
	defer k.Saving.Unlock()
	if b.engine.Clocks.IsRetired(k) {
		return false, nil
	}
	id := k.RecordID
	if id == 0 {
		id = b.lastID.Add(1)
	}
	if err := b.engine.Commit(store.Put{Record: store.Record{ID: id, Clock: &store.Clock{Project: k.Project, Ahead: k.Ahead()}}}); err != nil {
		return true, err
	}
	if k.RecordID == 0 {
		k.RecordID = id
		b.engine.Clocks.HoldAgain(k)
	}
	return true, nil
}

// keepAhead stores a retired clock in its deleted topics. The caller holds their Changing.
func (b *Broker) keepAhead(c *flow.Change, topics []*flow.Topic, ahead time.Duration) {
	for _, t := range topics {
		if b.engine.Logs.Get(t.ID) != nil {
			t.KeepAhead(c, ahead)
		}
	}
}

// retireClock returns a project to the shared clock, as part of its reset. The caller
// holds the clock's Saving, and the Changing of its topics, which are all deleted by then.
func (b *Broker) retireClock(c *flow.Change, k *clocks.Clock, topics []*flow.Topic) {
	if k.RecordID == 0 {
		return
	}
	shared := b.schedule.Read()
	b.keepAhead(c, topics, time.Duration(k.Read().Horizon-shared.Horizon))
	c.Add(store.Delete{ID: k.RecordID}, func() {
		k.RecordID = 0
		b.engine.Clocks.Retire(k)
		b.engine.Clocks.Release(k)
	})
}

// restoreClocks comes before the topics. A clock is stored before and after its advance,
// so one that a crash caught on the way is brought up to what its topics and jobs had stored.
func (b *Broker) restoreClocks(contents *store.Contents) error {
	leads := b.storedLeads(contents)
	projectLeads := map[string]time.Duration{}
	for i := range contents.Records {
		switch record := &contents.Records[i]; {
		case record.Job != nil:
			project := record.Job.Name.Project
			projectLeads[project] = max(projectLeads[project], record.Job.Progress.Last.Time.Sub(b.Now()))
		case record.Topic == nil:
		case record.Ahead != 0:
			record.Ahead = max(record.Ahead, leads[record.ID])
		default:
			project := record.Topic.Name.Project
			projectLeads[project] = max(projectLeads[project], leads[record.ID])
		}
	}
	for _, record := range contents.Records {
		stored := record.Clock
		if stored == nil {
			continue
		}
		ahead := max(stored.Ahead, projectLeads[stored.Project])
		k := b.engine.Clocks.Resume(stored.Project, record.ID, ahead)
		if ahead == stored.Ahead {
			continue
		}
		if err := b.saveClock(k); err != nil {
			return err
		}
	}
	return nil
}

// storedLeads returns, by a topic's id, how far the latest time that it or its
// subscriptions have stored is ahead of the shared clock.
func (b *Broker) storedLeads(contents *store.Contents) map[uint64]time.Duration {
	now := b.schedule.Read().Now
	leads := map[uint64]time.Duration{}
	reached := func(topicID uint64, at int64) { leads[topicID] = max(leads[topicID], time.Duration(at-now)) }
	for _, record := range contents.Records {
		switch {
		case record.Topic != nil:
			log := b.engine.Store.Log(record.ID).Index()
			reached(record.ID, log.LastPublishTime())
			reached(record.ID, record.Topic.UpdatedAt.UnixNano())
		case record.Subscription != nil:
			reached(record.TopicID, contents.Progress[record.ID].LastUsed)
		}
	}
	return leads
}

// NowOfMessage returns the time on the clock of a message's topic. For an id that is not
// known, that is the shared clock.
func (b *Broker) NowOfMessage(id string) time.Time {
	topicID, _, _ := msgid.Parse(id)
	if t := b.engine.Logs.Get(topicID); t != nil {
		return t.Clock.Now()
	}
	return b.Now()
}
