package flow

import (
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// addition is admitted messages on their way into a topic's log: a publish, dead letters
// or a redrive. encode comes before their commit, and announce follows one that succeeded.
type addition struct {
	topic *Topic
	// settings are those that admitted the messages.
	settings *spec.Topic
	messages []spec.Message
	// publisher is empty for dead letters and redrives, whose lineage says where they are from.
	publisher string
	// replied, if set, is closed once the publisher's reply is on its way.
	replied <-chan struct{}
	// onPlaced, if set, is called once first is known, before anyone can read the messages.
	onPlaced func()

	first       uint64
	publishTime int64
	bytes       int64
	// observed is closed once OnPublish has seen these messages, which it does after
	// earlier is closed.
	observed, earlier chan struct{}
}

// encode returns the operation that stores the messages. Encoding before the commit leaves
// the commit little to do but write.
func (a *addition) encode() (store.Append, error) {
	t := a.topic
	chunk, err := t.engine.encoder.Encode(a.messages, a.settings.KMSKeyName, t.engine.Keys)
	a.bytes = int64(len(chunk))
	return store.Append{TopicID: t.ID, PublishTime: t.Clock.Read().Now, Chunk: chunk, Placed: a.placed}, err
}

// placed runs inside the store's commit, which every project shares.
func (a *addition) placed(first uint64, publishTime int64) {
	t := a.topic
	a.first = first
	a.publishTime = publishTime
	t.published.Add(int64(len(a.messages)))
	t.unswept.Add(a.bytes)
	a.notePublished()
	end := first + uint64(len(a.messages))
	if t.engine.onPublish != nil {
		a.observed, a.earlier = t.nextObservation()
		t.addGate(gate{from: first, to: end, open: a.observed})
	}
	if a.replied != nil {
		t.addGate(gate{from: first, to: end, open: a.replied, deadline: time.Now().Add(maxReplyWait)})
	}
	if a.onPlaced != nil {
		a.onPlaced()
	}
}

func (t *Topic) nextObservation() (next, earlier chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	earlier = t.observed
	t.observed = make(chan struct{})
	return t.observed, earlier
}

// announce tells everyone who waits that the log has grown.
func (a *addition) announce() {
	t := a.topic
	if a.observed != nil {
		a.observe()
	}
	if a.settings.Logging {
		t.logPublish(a.settings, a.first, a.messages)
	}
	t.logIfUnread(a.settings, len(a.messages))
	for _, s := range t.Subscribers() {
		s.Notify()
	}
	t.wakeTails()
	if t.unswept.Load() >= sweepBytes {
		t.sweeper.Kick()
	}
	t.SweepSoon()
}

// observe shows the messages to OnPublish, in the order of their topic.
func (a *addition) observe() {
	defer close(a.observed)
	if a.earlier != nil {
		<-a.earlier
	}
	for i, message := range a.messages {
		message.ID = msgid.Format(a.topic.ID, a.first+uint64(i))
		message.PublishTime = schedule.Time(a.publishTime)
		a.topic.engine.onPublish(a.settings.Name, message)
	}
}

// notePublished keeps each message's alias, by which it can be traced too.
func (a *addition) notePublished() {
	t := a.topic
	e := trace.Event{Kind: trace.Published, Owner: t.ID, From: a.first, To: a.first + uint64(len(a.messages)), At: a.publishTime}
	if !slices.ContainsFunc(a.messages, func(m spec.Message) bool { return m.Alias != "" }) {
		// A topic's publisher seldom changes, so its events share their facts.
		if t.lastPublisher == nil || t.lastPublisher.Publisher != a.publisher {
			t.lastPublisher = &trace.Facts{Publisher: a.publisher}
		}
		e.Facts = t.lastPublisher
		t.engine.Events.Add(e)
		return
	}
	for i := range a.messages {
		e.From = a.first + uint64(i)
		e.To = e.From + 1
		e.Facts = &trace.Facts{Alias: trace.Clip(a.messages[i].Alias), Publisher: a.publisher}
		t.engine.Events.Add(e)
	}
}
