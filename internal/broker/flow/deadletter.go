package flow

import (
	"context"
	"maps"
	"strconv"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/fold"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// DeadLetterPrefix starts the attributes that say where a dead letter is from.
// The names are the ones that Google's users know.
const DeadLetterPrefix = "CloudPubSubDeadLetterSource"

// deadLetterStep is the most that one commit moves.
var deadLetterStep = queue.Limit{Messages: maxPageMessages, Bytes: 2 << 20}

// forwardDeadLetters returns once every message that is out of attempts has been moved
// to the dead-letter topic or put back.
func (s *Subscription) forwardDeadLetters(ctx context.Context) {
	s.forwarding.Lock()
	defer s.forwarding.Unlock()
	for ctx.Err() == nil {
		var letters []queue.DeadLetter
		var settings *spec.Subscription
		s.Do(func(q *queue.Queue) { letters, settings = q.DeadLetters(deadLetterStep), s.Settings() })
		if len(letters) == 0 {
			return
		}
		if err := s.forward(ctx, letters, settings); err != nil {
			s.engine.Log.Warn("dead letters could not be written", "subscription", settings.Name.ID, "error", err)
			return
		}
	}
	s.saver.Kick() // The caller has gone, so the job takes over.
}

// reserveMove waits for room to copy messages to another topic.
func (s *Subscription) reserveMove(sequences []uint64) *budget.Reservation {
	return s.engine.Payloads.Outgoing(s.engine.Life, s.Topic, s.Topic.BytesOf(sequences))
}

// forward moves letters in one commit with their removal from the backlog.
func (s *Subscription) forward(ctx context.Context, letters []queue.DeadLetter, settings *spec.Subscription) error {
	var ops []store.Op
	sequences := slice.Map(letters, func(l queue.DeadLetter) uint64 { return l.Sequence })
	defer s.reserveMove(sequences).Release()
	a := s.address(ctx, letters, sequences, settings)
	if len(a.messages) > 0 {
		a.onPlaced = func() { s.noteDeadLetters(letters, a.topic, a.first) }
		op, err := a.encode()
		if err != nil {
			refuseAll(letters, err)
		} else {
			ops = []store.Op{op}
		}
		defer s.engine.encoder.Recycle(op.Chunk)
		a.topic.removal.RLock()
		defer a.topic.removal.RUnlock()
	}
	// Holding saving to the end keeps a wait from returning before the letters are announced.
	s.saving <- struct{}{}
	defer func() { <-s.saving }()
	err := s.commitSaving(func(q *queue.Queue) ([]store.Op, error) {
		if ctx.Err() != nil || (ops != nil && a.topic.Deleted()) || !q.Forwarded(letters, settings) {
			ops = nil // The caller looks again.
		}
		return ops, nil
	})
	if err == nil && ops != nil {
		to := a.settings.Name.Path(spec.KindTopic)
		s.engine.Log.Warn("messages were dead-lettered", "subscription", s.Path(), "topic", to, fold.Count, len(a.messages))
		a.announce()
	}
	return err
}

func (s *Subscription) noteDeadLetters(letters []queue.DeadLetter, to *Topic, sequence uint64) {
	now := s.Topic.Clock.Read().Now
	for _, l := range letters {
		if l.Refusal == nil && !l.Dropped {
			s.engine.Events.Add(trace.Event{
				Kind: trace.DeadLettered, Owner: s.ID, From: l.Sequence, To: l.Sequence + 1, At: now, Attempt: int32(l.Attempts),
				Facts: &trace.Facts{Topic: to.Settings().Name, MessageID: msgid.Format(to.ID, sequence)},
			})
			sequence++
		}
	}
}

func refuseAll(letters []queue.DeadLetter, refusal error) {
	for i := range letters {
		letters[i].Refusal = refusal
	}
}

// address returns the copies of some letters that the dead-letter topic admits. It marks
// the other letters as refused or dropped.
func (s *Subscription) address(ctx context.Context, letters []queue.DeadLetter, sequences []uint64, settings *spec.Subscription) *addition {
	to, admission, err := s.engine.deadLetterTopic(settings)
	originals := make(map[uint64]spec.Message, len(letters))
	if err == nil {
		err = s.Topic.Read(sequences, func(sequence uint64, message *spec.Message) { originals[sequence] = *message })
	}
	if err != nil {
		refuseAll(letters, err)
		return &addition{}
	}
	messages := make([]spec.Message, len(letters))
	for i := range letters {
		messages[i] = deadLetterOf(originals[letters[i].Sequence], &letters[i], settings)
	}
	a := &addition{topic: to, settings: admission.Topic, messages: messages[:0]}
	for i, result := range admission.Admit(ctx, messages) {
		l := &letters[i]
		l.Refusal = result.Err
		l.Dropped = result.Dropped
		if result.Passed() {
			origin := spec.Origin{Subscription: s.ID, Topic: s.Topic.ID, Sequence: l.Sequence}
			messages[i].Lineage = originals[l.Sequence].Lineage.GivenUp(origin)
			a.messages = append(a.messages, messages[i])
		}
	}
	return a
}

// deadLetterTopic fails if a subscription's dead letters have nowhere to go.
func (e *Engine) deadLetterTopic(settings *spec.Subscription) (to *Topic, admission catalog.Admission, err error) {
	if to, err = e.Topics.Find(settings.DeadLetterTopic); err != nil {
		return nil, admission, err
	}
	if err := e.Policy.MayDeadLetter(settings); err != nil {
		return nil, admission, err
	}
	admission, err = catalog.NewAdmission(to.Settings(), e.Schemas, e.Scripts)
	return to, admission, err
}

func deadLetterOf(message spec.Message, l *queue.DeadLetter, from *spec.Subscription) spec.Message {
	attributes := map[string]string{}
	maps.Copy(attributes, message.Attributes)
	attributes[DeadLetterPrefix+"DeliveryCount"] = strconv.Itoa(l.Attempts)
	attributes[DeadLetterPrefix+"Subscription"] = from.Name.ID
	attributes[DeadLetterPrefix+"SubscriptionProject"] = from.Name.Project
	attributes[DeadLetterPrefix+"TopicPublishTime"] = message.PublishTime.Format("2006-01-02T15:04:05.000-07:00")
	if l.Failure != "" {
		attributes[DeadLetterPrefix+"DeliveryErrorMessage"] = l.Failure
	}
	message.Attributes = attributes
	message.DeliverAt = time.Time{}
	return message
}
