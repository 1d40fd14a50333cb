package flow

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// RedriveResult counts the messages that a redrive returned or revived, and those that it left.
type RedriveResult struct {
	Redriven int64
	// Skipped includes Orphaned, the dead letters whose subscription is gone, and Repeated,
	// those that an earlier redrive has returned. The rest were chosen, but are neither dead
	// letters nor exhausted.
	Skipped, Orphaned, Repeated int64
}

// Redrive goes through the backlog, or through the chosen messages of it. confirm gets the
// size of the backlog first, and can refuse.
func (s *Subscription) Redrive(ctx context.Context, messageIDs []string, confirm func(int64) error) (result RedriveResult, err error) {
	// What comes back during the call is not taken again.
	var left *roaring64.Bitmap
	var log store.Index
	if err := s.WhenPrepared(ctx, queue.Goal{}, func(q *queue.Queue) error {
		left = q.Movable()
		log = *q.Log()
		return confirm(int64(left.GetCardinality()))
	}); err != nil {
		return result, err
	}
	if len(messageIDs) > 0 {
		chosen := roaring64.New()
		for _, id := range messageIDs {
			topicID, sequence, ok := msgid.Parse(id)
			if !ok || topicID != s.Topic.ID || !left.Contains(sequence) {
				const unknown = "holds %.100q, which is not in the backlog of %s, so nothing was redriven"
				return result, spec.Errorf(spec.FailedPrecondition, unknown, id, s.Path()).WithField("message_ids")
			}
			chosen.Add(sequence)
		}
		left = chosen
	}
	defer s.Topic.SweepSoon()
	total := int64(left.GetCardinality())
	for !left.IsEmpty() && err == nil {
		page, _, _ := PageOf(&log, roaring64.Values(left), deadLetterStep.Messages)
		left.RemoveRange(0, page[len(page)-1]+1)
		if err = s.engine.Interruption(ctx); err == nil {
			err = s.redrivePage(page, &result)
		}
	}
	result.Skipped = result.Orphaned + result.Repeated
	if len(messageIDs) > 0 {
		result.Skipped = total - result.Redriven
	}
	return result, err
}

func (s *Subscription) redrivePage(page []uint64, result *RedriveResult) error {
	// This keeps the topic's record, and so the set, as it is.
	s.Topic.Changing.Lock()
	defer s.Topic.Changing.Unlock()
	returned, err := s.Topic.returnedLetters()
	if err != nil {
		return err
	}
	var others []queue.Header
	letters := map[*Subscription][]uint64{}
	if err := s.ReadHeaders(page, func(sequence uint64, message *spec.Message) {
		switch to, isLetter := s.Topic.returnAddress(message); {
		case returned.Contains(sequence):
			result.Repeated++
		case to != nil:
			letters[to] = append(letters[to], sequence)
		case isLetter:
			result.Orphaned++
		default:
			others = append(others, queue.Header{Sequence: sequence, Key: message.OrderingKey})
		}
	}); err != nil {
		return err
	}
	for to, sequences := range letters {
		moved, err := s.returnTo(to, sequences)
		result.Redriven += moved
		if err != nil {
			return err
		}
	}
	return s.Commit(func(q *queue.Queue) ([]store.Op, error) {
		result.Redriven += q.Revive(others)
		return nil, nil
	}, nil)
}

// returnedLetters returns the topic's dead letters that have been redriven, from any subscription.
func (t *Topic) returnedLetters() (*roaring64.Bitmap, error) {
	returned := roaring64.New()
	stored := t.record.Load().Returned
	if len(stored) == 0 {
		return returned, nil
	}
	return returned, returned.UnmarshalBinary(stored)
}

// withReturned returns the topic's record with more returned letters, and without those
// that were freed. The caller holds the topic's Changing and the engine's Bindings.
func (t *Topic) withReturned(sequences []uint64) (store.Record, error) {
	record := *t.record.Load()
	returned, err := t.returnedLetters()
	if err != nil {
		return record, err
	}
	log := t.Log.Index()
	returned.And(log.Held(0, log.Head))
	returned.AddMany(sequences)
	returned.RunOptimize()
	record.Returned, err = returned.ToBytes()
	return record, err
}

// returnAddress finds the subscription that gave up a message of this topic. Failing
// that, one of the name in its attributes will do, as after Terraform has replaced it.
// Anyone can publish those attributes, so that one must send its dead letters here.
func (t *Topic) returnAddress(message *spec.Message) (to *Subscription, isLetter bool) {
	origin, isLetter := message.Lineage.DeadLetterOf()
	if source := t.engine.Logs.Get(origin.Topic); source != nil {
		for _, s := range source.Subscribers() {
			if s.ID == origin.Subscription && s.Usable() == nil {
				return s, true
			}
		}
	}
	if lineage := message.Lineage; lineage != nil && lineage.OnlyFor != 0 {
		return nil, isLetter
	}
	named := t.engine.Subscriptions.Get(spec.Name{
		Project: message.Attributes[DeadLetterPrefix+"SubscriptionProject"],
		ID:      message.Attributes[DeadLetterPrefix+"Subscription"],
	})
	if named != nil && named.Usable() == nil && named.Settings().DeadLetterTopic == t.Settings().Name {
		return named, true
	}
	return nil, isLetter
}

// returnTo moves dead letters in one commit, and counts them.
func (s *Subscription) returnTo(to *Subscription, sequences []uint64) (int64, error) {
	defer s.reserveMove(sequences).Release()
	for {
		wanted := roaring64.BitmapOf(sequences...)
		s.Do(func(q *queue.Queue) { wanted.And(q.Movable()) })
		sequences = nil
		var letters []spec.Message
		err := s.Topic.Read(wanted.ToArray(), func(sequence uint64, message *spec.Message) {
			sequences = append(sequences, sequence)
			letters = append(letters, *message)
		})
		if err != nil || len(letters) == 0 {
			return 0, err
		}
		// A consumer may have acked one since it was read.
		if moved, err := s.moveLetters(to, sequences, letters); err != nil {
			return 0, err
		} else if moved {
			return int64(len(letters)), nil
		}
	}
}

func (s *Subscription) moveLetters(to *Subscription, sequences []uint64, letters []spec.Message) (moved bool, err error) {
	t := to.Topic
	copies := slice.Map(letters, func(letter spec.Message) spec.Message { return redriven(letter, to) })
	a := &addition{topic: t, settings: t.Settings(), messages: copies}
	a.onPlaced = func() { s.noteRedriven(to, sequences, letters, a.first) }
	op, err := a.encode()
	if err != nil {
		return false, err
	}
	defer s.engine.encoder.Recycle(op.Chunk)
	s.engine.Bindings.RLock()
	defer s.engine.Bindings.RUnlock()
	record, err := s.Topic.withReturned(sequences)
	if err != nil {
		return false, err
	}
	t.removal.RLock()
	defer t.removal.RUnlock()
	err = s.Commit(func(q *queue.Queue) ([]store.Op, error) {
		if err := cmp.Or(s.Usable(), to.Usable()); err != nil {
			return nil, err
		}
		moved = q.Withdraw(roaring64.BitmapOf(sequences...))
		if !moved {
			return nil, nil
		}
		return []store.Op{op, store.Put{Record: record}}, nil
	}, nil)
	if err == nil && moved {
		s.Topic.record.Store(&record)
		a.announce()
	}
	return moved, err
}

// redriven returns a dead letter without what it gained by becoming one.
func redriven(letter spec.Message, to *Subscription) spec.Message {
	lineage := &spec.Lineage{OnlyFor: to.ID, RedrivenFrom: letter.ID}
	if _, known := letter.Lineage.DeadLetterOf(); known {
		lineage.Origins = slices.Clone(letter.Lineage.Origins[:len(letter.Lineage.Origins)-1])
	}
	letter.Lineage = lineage
	letter.Attributes = maps.Clone(letter.Attributes)
	maps.DeleteFunc(letter.Attributes, func(key, _ string) bool { return strings.HasPrefix(key, DeadLetterPrefix) })
	return letter
}

// noteRedriven links each dead letter, and its original, to the copy.
func (s *Subscription) noteRedriven(to *Subscription, sequences []uint64, letters []spec.Message, first uint64) {
	for i, sequence := range sequences {
		facts := &trace.Facts{Topic: to.Topic.Settings().Name, Subscription: to.Name().ID, MessageID: msgid.Format(to.Topic.ID, first+uint64(i))}
		note := func(owner *Subscription, sequence uint64) {
			now := owner.Topic.Clock.Read().Now
			s.engine.Events.Add(trace.Event{Kind: trace.Redriven, Owner: owner.ID, From: sequence, To: sequence + 1, At: now, Facts: facts})
		}
		note(s, sequence)
		if origin, known := letters[i].Lineage.DeadLetterOf(); known && origin.Subscription == to.ID {
			note(to, origin.Sequence)
		}
	}
}
