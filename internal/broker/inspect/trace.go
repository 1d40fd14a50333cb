package inspect

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxTraceEvents bounds one subscription's part of a trace; the latest are kept.
const maxTraceEvents = 500

// Trace is what became of one message.
type Trace struct {
	MessageID    string
	Topic        spec.Name
	TopicDeleted bool
	PublishTime  time.Time
	// Publisher is the path of a job or a bucket, or one of spec's creators. It is empty if it is not known.
	Publisher string
	// Message is nil once the log no longer holds it, or while its key is disabled.
	Message *spec.Message
	// Dropped says that the topic's transform dropped it, so it went nowhere.
	Dropped bool
	// DeadLetterOf is the id of a dead letter's original, and RedrivenFrom that of the dead
	// letter that a redrive made this message from.
	DeadLetterOf, RedrivenFrom string
	// Subscriptions has an entry for each subscription of the topic, and for each deleted
	// one that had the message, by name. A redriven message has only its own.
	Subscriptions []SubscriptionTrace
}

// SubscriptionTrace is a message's way through one subscription. The state is read from
// the backlog; the events are kept for recent messages only.
type SubscriptionTrace struct {
	Subscription spec.Name
	Type         spec.DeliveryType
	// Deleted says that the subscription is gone. Another may have its name.
	Deleted bool
	flow.MessageState
	Events []Event
}

// Event is one step of a trace.
type Event struct {
	Time    time.Time
	Kind    trace.Kind
	Attempt int
	// Until is when a scheduled retry is due.
	Until time.Time
	trace.Facts
}

// Trace follows a message by its id, or by the alias that its publisher gave it.
func (in *Inspector) Trace(ctx context.Context, id string) (Trace, error) {
	t, sequence, origin := in.findMessage(id)
	found := Trace{MessageID: id, PublishTime: schedule.Time(origin.At), Dropped: origin.Kind == trace.Dropped}
	if t == nil || (!found.Dropped && (sequence >= t.Log.Index().Head || t.Abandoned())) {
		return Trace{}, &spec.Error{Code: spec.NotFound, Resource: "messages/" + trace.Clip(id),
			Message: "message " + trace.Clip(id) + " is not known; use an id that a publish returned, on a topic that still exists"}
	}
	if origin.Facts != nil {
		found.Publisher = origin.Facts.Publisher
	}
	found.Topic = t.Settings().Name
	found.TopicDeleted = t.Deleted()
	if found.Dropped {
		return found, nil
	}
	found.MessageID = msgid.Format(t.ID, sequence)
	log := t.Log.Index()
	if log.Holds(sequence) {
		found.PublishTime = schedule.Time(log.PublishTime(sequence))
	}
	// A message that cannot be read still has a trace.
	_ = t.ReadForReply(ctx, []uint64{sequence}, func(_ uint64, message *spec.Message) { found.Message = new(*message) })

	var addressee uint64
	if found.Message != nil {
		lineage := found.Message.Lineage
		addressee = lineage.Addressee()
		if addressee != 0 {
			found.RedrivenFrom = lineage.RedrivenFrom
		} else if original, known := lineage.DeadLetterOf(); known {
			found.DeadLetterOf = msgid.Format(original.Topic, original.Sequence)
		}
	}
	found.Subscriptions = in.follow(ctx, t, &found, sequence, addressee)
	return found, nil
}

// follow returns a message's way through each subscription, or only through its addressee.
func (in *Inspector) follow(ctx context.Context, t *flow.Topic, found *Trace, sequence, addressee uint64) []SubscriptionTrace {
	parts := map[uint64]*SubscriptionTrace{}
	subscriptions := t.Subscribers()
	for _, s := range subscriptions {
		parts[s.ID] = new(in.standing(ctx, s, sequence, found.Message))
	}
	for id, former := range in.engine.Events.Formers() {
		if former.TopicID == t.ID {
			parts[id] = &SubscriptionTrace{Subscription: former.Name, Type: former.Type, Deleted: true}
		}
	}
	if addressee != 0 {
		maps.DeleteFunc(parts, func(id uint64, _ *SubscriptionTrace) bool { return id != addressee })
	}
	in.addEvents(t, parts, sequence)
	for _, s := range subscriptions {
		if part := parts[s.ID]; part != nil && !part.Deleted && part.State == "" {
			part.MessageState = fate(s, found, part.Events)
		}
	}
	return listParts(parts)
}

// listParts orders a trace by name, and then by age. It leaves out a deleted subscription
// that never had the message, and a successor that came too late for it.
func listParts(parts map[uint64]*SubscriptionTrace) (listed []SubscriptionTrace) {
	replaced := map[spec.Name]bool{}
	for _, id := range slices.Sorted(maps.Keys(parts)) {
		part := parts[id]
		switch {
		case part.Deleted && len(part.Events) == 0:
			continue
		case part.Deleted:
			replaced[part.Subscription] = true
			part.MessageState = cmp.Or(outcomeOf(part.Events), unknownFate)
		case part.State == trace.StateNotSubscribed && replaced[part.Subscription]:
			continue
		}
		listed = append(listed, *part)
	}
	slices.SortStableFunc(listed, func(a, b SubscriptionTrace) int { return a.Subscription.Compare(b.Subscription) })
	return listed
}

// findMessage returns a message's topic, or nil, and the event of its publish, if that is kept.
func (in *Inspector) findMessage(id string) (t *flow.Topic, sequence uint64, origin trace.Event) {
	topicID, sequence, _ := msgid.Parse(id)
	named := func(e *trace.Event) bool { return e.Facts != nil && e.Facts.Alias == id && id != "" }
	// A dead letter keeps its alias, so the first to bear one is the original.
	for _, e := range in.engine.Events.Find(func(e *trace.Event) bool {
		return named(e) || (e.Kind == trace.Published && e.Covers(topicID, sequence))
	}) {
		if t := in.engine.Logs.Get(e.Owner); t != nil && named(&e) {
			return t, e.From, e
		} else if t != nil {
			return t, sequence, e
		}
	}
	return in.engine.Logs.Get(topicID), sequence, origin
}

// addEvents gives each part, by its subscription's id, a message's events there. While
// the message's key is disabled, none quotes it.
func (in *Inspector) addEvents(t *flow.Topic, parts map[uint64]*SubscriptionTrace, sequence uint64) {
	lockedBelow, _ := in.engine.LockedBelow(new(t.Log.Index()))
	for _, e := range in.engine.Events.Find(func(e *trace.Event) bool { return e.Covers(e.Owner, sequence) }) {
		part := parts[e.Owner]
		if part == nil {
			continue
		}
		known := part.Events
		// A rewind has the filter refuse a message again.
		if e.Kind == trace.FilteredOut && len(known) > 0 && known[len(known)-1].Kind == e.Kind {
			continue
		}
		event := Event{Time: schedule.Time(e.At), Kind: e.Kind, Attempt: int(e.Attempt), Until: schedule.Time(e.Until)}
		if e.Facts != nil {
			event.Facts = *e.Facts
		}
		if sequence < lockedBelow {
			event.Facts = event.Sealed()
		}
		part.Events = append(known[max(0, len(known)-maxTraceEvents+1):], event)
	}
}

// standing has no state if the message is not in the backlog. message may be nil.
func (in *Inspector) standing(ctx context.Context, s *flow.Subscription, sequence uint64, message *spec.Message) SubscriptionTrace {
	settings := s.Settings()
	key := ""
	if message != nil {
		key = message.OrderingKey
	}
	part := SubscriptionTrace{Subscription: settings.Name, Type: settings.Type()}
	s.AsPreparedAsPossible(ctx, flow.Through(sequence), func(q *queue.Queue) {
		part.MessageState, _ = s.StateOf(q, sequence, key)
		if _, locked := in.engine.LockedBelow(q.Log()); locked != nil && q.Paused() && !q.HasScanned(sequence) {
			part.MessageState = flow.MessageState{State: trace.StatePaused, Detail: locked.Error()}
		}
	})
	return part
}

var unknownFate = flow.MessageState{
	State:  trace.StateGone,
	Detail: "it is not in the backlog, and why is not known: the event was too old to be kept, or was lost in a crash",
}

func isOwnEvent(e Event) bool { return e.Kind != trace.Faulted }

// outcomeOf returns how a message left the backlog, or nothing if its events do not say.
func outcomeOf(events []Event) flow.MessageState {
	for _, last := range slices.Backward(events) {
		if !isOwnEvent(last) {
			continue
		}
		if state, final := last.Kind.Outcome(); final {
			return flow.MessageState{State: state, Attempts: last.Attempt, Detail: last.Detail()}
		}
		break
	}
	return flow.MessageState{}
}

// fate says how a message left the backlog, or why it never entered it.
func fate(s *flow.Subscription, found *Trace, events []Event) flow.MessageState {
	if outcome := outcomeOf(events); outcome.State != "" {
		return outcome
	}
	untouched := found.RedrivenFrom == "" && !slices.ContainsFunc(events, isOwnEvent)
	switch settings, compiled := s.Settings(), s.CompiledFilter(); {
	case settings.Detached:
		return flow.MessageState{State: trace.StateNotSubscribed, Detail: "the subscription is detached"}
	case !found.PublishTime.IsZero() && found.PublishTime.Before(settings.CreatedAt):
		return flow.MessageState{State: trace.StateNotSubscribed, Detail: "the subscription was created after the message was published"}
	case compiled != nil && found.Message != nil && untouched && !settings.UpdatedAt.After(found.PublishTime):
		// The filter is still the one that the message met.
		if passes, err := compiled.Match(found.Message.Tag, found.Message.Attributes); !passes {
			facts := trace.Facts{Filter: settings.Filter}
			if err != nil {
				facts.Error = err.Error()
			}
			return flow.MessageState{State: trace.StateFilteredOut, Detail: facts.Detail()}
		}
	}
	return unknownFate
}
