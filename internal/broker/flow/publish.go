package flow

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Publication is messages on their way from a publisher.
type Publication struct {
	Messages []spec.Message
	// Publisher is for the trace: the path of a job or a bucket, or one of spec's creators.
	Publisher string
	// Replied, if set, is closed once the publisher's reply is on its way. The messages are
	// delivered after that, or after maxReplyWait.
	Replied <-chan struct{}
}

// Publish admits messages and commits them, with a receipt if remember is set.
func (t *Topic) Publish(ctx context.Context, p Publication, remember *store.Remember) (*store.Receipt, error) {
	a, receipt, err := t.admit(ctx, p)
	if a == nil {
		return receipt, err
	}
	op, err := a.encode()
	if err != nil {
		return nil, err
	}
	defer t.engine.encoder.Recycle(op.Chunk)
	if remember != nil {
		remember.Dropped = receipt.Dropped
		op.Receipt = remember
	}
	if err := t.engine.Commit(op); errors.Is(err, store.ErrNoLog) {
		return nil, spec.Missing(spec.KindTopic, a.settings.Name)
	} else if err != nil {
		return nil, err
	}
	a.announce()
	receipt.First = a.first
	return receipt, nil
}

// PublishIn admits messages, and adds their publish to a change. at is their time, which the clock has reached.
func (t *Topic) PublishIn(ctx context.Context, c *Change, p Publication, at time.Time) error {
	a, _, err := t.admit(ctx, p)
	if a == nil {
		return err
	}
	op, err := a.encode()
	if err != nil {
		return err
	}
	op.PublishTime = at.UnixNano()
	c.Add(op, a.announce)
	return nil
}

// admit returns no addition if the topic refuses a message, or its transforms drop them all.
func (t *Topic) admit(ctx context.Context, p Publication) (*addition, *store.Receipt, error) {
	admission, err := catalog.NewAdmission(t.Settings(), t.engine.Schemas, t.engine.Scripts)
	if err = cmp.Or(err, t.checkDelays(p.Messages)); err != nil {
		return nil, nil, err
	}
	kept := p.Messages[:0]
	receipt := &store.Receipt{}
	for i, result := range admission.Admit(ctx, p.Messages) {
		switch {
		case result.Err != nil:
			return nil, nil, spec.Within(spec.MessageField(i), result.Err)
		case !result.Dropped:
			kept = append(kept, p.Messages[i])
		default:
			receipt.Dropped = append(receipt.Dropped, store.Dropped{Index: uint32(i), ID: t.noteDropped()})
		}
	}
	if len(kept) == 0 {
		return nil, receipt, nil
	}
	return &addition{topic: t, settings: admission.Topic, messages: kept, publisher: p.Publisher, replied: p.Replied}, receipt, nil
}

// IDsOf returns the ids of a publish's messages.
func (t *Topic) IDsOf(receipt *store.Receipt, count int) []string {
	ids := make([]string, count)
	batch := msgid.NewBatch(count)
	sequence := receipt.First
	dropped := receipt.Dropped
	for i := range ids {
		if len(dropped) > 0 && int(dropped[0].Index) == i {
			ids[i] = strconv.FormatUint(dropped[0].ID, 10)
			dropped = dropped[1:]
		} else {
			ids[i] = batch.Message(t.ID, sequence)
			sequence++
		}
	}
	return ids
}

// noteDropped returns an id for a message that the topic's transform dropped.
func (t *Topic) noteDropped() uint64 {
	e := t.engine
	id := e.NewNonce()
	e.Events.Add(trace.Event{Kind: trace.Dropped, Owner: t.ID, At: t.Clock.Read().Now, Facts: &trace.Facts{Alias: strconv.FormatUint(id, 10)}})
	return id
}

// checkDelays refuses a delay that the message would not outlast.
func (t *Topic) checkDelays(messages []spec.Message) error {
	latest := 0
	for i := range messages {
		if messages[i].DeliverAt.After(messages[latest].DeliverAt) {
			latest = i
		}
	}
	if len(messages) == 0 || messages[latest].DeliverAt.IsZero() {
		return nil
	}
	shortest := cmp.Or(t.Settings().Retention, spec.MaxTopicRetention)
	owner := "the topic"
	for _, s := range t.Subscribers() {
		if settings := s.Settings(); settings.Retention < shortest && !settings.Detached {
			shortest = settings.Retention
			owner = "subscription " + settings.Name.ID
		}
	}
	at, now := messages[latest].DeliverAt, t.Clock.Now()
	if at.Sub(now) >= shortest {
		return spec.Invalid(spec.MessageField(latest)+".deliver_at",
			"is %s; it must be less than %s after the emulator's time of %s, or the message would outlive the retention of %s",
			at.Format(time.RFC3339), spec.FormatDuration(shortest), now.Format(time.RFC3339), owner)
	}
	return nil
}
