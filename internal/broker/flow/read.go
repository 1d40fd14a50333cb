package flow

import (
	"context"
	"iter"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Read visits whole messages in ascending order, passing over any that were freed.
func (t *Topic) Read(sequences []uint64, visit func(uint64, *spec.Message)) error {
	ids := msgid.NewBatch(len(sequences))
	return t.Log.Read(sequences, true, t.engine.Keys, func(sequence uint64, message *spec.Message) {
		message.ID = ids.Message(t.ID, sequence)
		visit(sequence, message)
	})
}

// ReadForReply is Read for a page that a call returns. It waits for room, which it keeps until ctx ends.
func (t *Topic) ReadForReply(ctx context.Context, sequences []uint64, visit func(uint64, *spec.Message)) error {
	t.engine.Payloads.Reply(ctx, t.BytesOf(sequences))
	if err := t.engine.Interruption(ctx); err != nil {
		return err
	}
	return t.Read(sequences, visit)
}

// ReadAll is ReadForReply into a list.
func (t *Topic) ReadAll(ctx context.Context, sequences []uint64) (messages []spec.Message, err error) {
	err = t.ReadForReply(ctx, sequences, func(_ uint64, message *spec.Message) { messages = append(messages, *message) })
	return messages, err
}

// Scan visits messages that the caller does not keep. They have no id, and a payload only if withData is set.
func (t *Topic) Scan(ctx context.Context, sequences []uint64, withData bool, visit func(uint64, *spec.Message)) error {
	// One publish at a time is in memory, with its payloads even if they are not wanted.
	defer t.engine.Payloads.Scanning(ctx, t, min(t.BytesOf(sequences), spec.MaxPublishBytes)).Release()
	return t.Log.Read(sequences, withData, t.engine.Keys, visit)
}

// BytesOf adds up the sizes of some messages.
func (t *Topic) BytesOf(sequences []uint64) int64 {
	log := t.Log.Index()
	return log.BytesOf(roaring64.BitmapOf(sequences...))
}

// filters reports whether the subscription may not get every message of its topic.
func (s *Subscription) filters() bool {
	return s.filter.Load() != nil || s.Topic.Log.Index().AddressedBelow > 0
}

// applyFilter passes messages through a filter, which may be nil. A redriven message passes
// for its own subscription, and for no other.
func (s *Subscription) applyFilter(compiled *filter.Filter, sequences []uint64) (verdicts queue.Verdicts, err error) {
	err = s.ReadHeaders(sequences, func(sequence uint64, message *spec.Message) {
		switch addressee := message.Lineage.Addressee(); {
		case addressee != 0 && addressee != s.ID:
			verdicts.Foreign = append(verdicts.Foreign, sequence)
		case addressee != 0 || compiled == nil:
			verdicts.Add(sequence, true, nil)
		default:
			passes, err := compiled.Match(message.Tag, message.Attributes)
			verdicts.Add(sequence, passes, err)
		}
	})
	return verdicts, err
}

// PageSize bounds a limit, of which zero means the most.
func PageSize(limit int) int {
	if limit <= 0 || limit > maxPageMessages {
		return maxPageMessages
	}
	return limit
}

// PageOf takes sequences until a page is full, and reports whether more follow.
func PageOf(log *store.Index, sequences iter.Seq[uint64], limit int) (page []uint64, next uint64, more bool) {
	var bytes int64
	for sequence := range sequences {
		if len(page) == PageSize(limit) || bytes >= MaxPageBytes {
			return page, sequence, true
		}
		page = append(page, sequence)
		bytes = bytes + log.Bytes(sequence, sequence+1)
	}
	return page, 0, false
}

// A reply, and a page of messages that nobody leases, stops at these.
const maxPageMessages, MaxPageBytes = 1000, spec.MaxPublishBytes

// ReadHeaders visits messages without their payloads and ids.
func (s *Subscription) ReadHeaders(sequences []uint64, visit func(uint64, *spec.Message)) error {
	return s.Topic.Scan(s.engine.Life, sequences, false, visit)
}
