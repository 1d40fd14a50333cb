package inspect

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Tail returns the messages published to a topic since cursor, and the cursor
// for the next call. It consumes nothing. An empty cursor starts from now. With
// nothing new, it waits up to wait of wall time.
func (in *Inspector) Tail(ctx context.Context, name spec.Name, cursor string, wait time.Duration) ([]spec.Message, string, error) {
	t, err := in.engine.Topics.Find(name)
	if err != nil {
		return nil, "", err
	}
	grown := t.Watch(t.Clock.Read().Horizon + int64(wait+flow.TailGrace))
	head := t.Log.Index().Head
	from := head
	if cursor != "" {
		topicID, sequence, ok := msgid.Parse(cursor)
		if !ok {
			return nil, "", spec.Invalid("cursor", "is %.100q; it must be the cursor of the previous reply", cursor)
		}
		// The cursor of an earlier topic of this name stands before all of this one.
		from = min(sequence, head)
		if topicID != t.ID {
			from = 0
		}
	}
	if from == head && wait > 0 && !t.Deleted() {
		select {
		case <-grown:
		case <-time.After(wait):
		case <-ctx.Done():
		case <-in.engine.Life.Done():
		}
	}
	if err := in.engine.Interruption(ctx); err != nil {
		return nil, "", err
	}
	log := t.Log.Index()
	page, next, more := flow.PageOf(&log, roaring64.Values(log.Held(from, log.Head)), 0)
	if !more {
		next = log.Head
	}
	messages, err := t.ReadAll(ctx, page)
	// A redriven message was not published.
	messages = slices.DeleteFunc(messages, func(m spec.Message) bool { return m.Lineage.Addressee() != 0 })
	return messages, msgid.Format(t.ID, next), err
}

// Recent returns a page of the messages that a topic's log still holds, acked or
// not, newest first, and the next page's token, if there is one.
func (in *Inspector) Recent(ctx context.Context, name spec.Name, token string, limit int) (_ []spec.Message, next string, _ error) {
	t, err := in.engine.Topics.Find(name)
	if err != nil {
		return nil, "", err
	}
	log := t.Log.Index()
	before := log.Head
	if token != "" {
		if before, err = strconv.ParseUint(token, 10, 64); err != nil {
			return nil, "", catalog.BadToken(token)
		}
	}
	page, older, more := flow.PageOf(&log, roaring64.Backward(log.Held(0, before)), limit)
	if more {
		next = strconv.FormatUint(older+1, 10)
	}
	slices.Reverse(page)
	messages, err := t.ReadAll(ctx, page)
	slices.Reverse(messages)
	return messages, next, err
}
