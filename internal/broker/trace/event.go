// Package trace owns what happens to messages: typed events, a bounded record of the
// latest, and the states that a message can be in.
package trace

import (
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Kind names something that happened to a message.
type Kind string

// The events of a trace.
const (
	Published         Kind = "published"
	FilteredOut       Kind = "filtered_out"
	Delivered         Kind = "delivered"
	Nacked            Kind = "nacked"
	DeadlinePassed    Kind = "deadline_passed"
	StreamBroke       Kind = "stream_broke" // right after a message too large for a default gRPC channel
	RetryScheduled    Kind = "retry_scheduled"
	Recalled          Kind = "recalled" // an earlier message of its key is delivered again
	Acked             Kind = "acked"
	Pushed            Kind = "pushed" // and acked by the reply
	PushFailed        Kind = "push_failed"
	Exported          Kind = "exported" // to a file or a table, and so acked
	ExportFailed      Kind = "export_failed"
	Dropped           Kind = "dropped" // by a transform, and so acked
	TransformFailed   Kind = "transform_failed"
	Exhausted         Kind = "exhausted"
	DeadLettered      Kind = "dead_lettered"
	DeadLetterRefused Kind = "dead_letter_refused"
	Expired           Kind = "expired"
	Rewound           Kind = "rewound" // a seek left it in the backlog, or brought it back
	Skipped           Kind = "skipped" // a seek took it out of the backlog
	Purged            Kind = "purged"
	Redriven          Kind = "redriven" // returned, as a new message, to the subscription that gave it up
	Revived           Kind = "revived"  // an exhausted message got fresh attempts
	Faulted           Kind = "fault"    // a fault touched the message
	Deleted           Kind = "deleted"  // with its subscription
	// Ended covers no message. It is the last event of a deleted subscription, and names it.
	Ended Kind = "ended"
)

// Event happened to the messages from one sequence up to another. A batch is usually
// one event, which is what makes the trace cheap.
type Event struct {
	Kind Kind
	// Owner is the id of a subscription, or of a topic for a publish.
	Owner    uint64
	From, To uint64
	// At is when it happened, and Until when a scheduled retry is due.
	At, Until int64
	Attempt   int32
	// Facts may be nil. Events share them, so they must not be changed.
	Facts *Facts
}

// Covers reports whether the event is about a message of an owner.
func (e *Event) Covers(owner, sequence uint64) bool {
	return e.Owner == owner && e.From <= sequence && sequence < e.To
}

// Facts are the particulars of an event. Each kind has few of them.
type Facts struct {
	// Alias is an id by which a published or dropped message can be traced.
	Alias string
	// Publisher is the path of the job or the bucket that published the message, or one of spec's creators.
	Publisher string
	// Filter is the one that refused the message.
	Filter spec.Filter
	// Status is a push's status line, or why it got none.
	Status string
	// Reply and Error may quote the message. Hidden says that they were left out.
	Reply, Error string
	Hidden       bool
	// Withheld says that they were not written to disk, because the topic is encrypted.
	Withheld bool
	// Bucket and File, or else Table, say where the message was exported.
	Bucket, File, Table string
	// Topic is the dead-letter topic, and MessageID the copy's id there, unless the
	// topic's transform dropped it.
	Topic     spec.Name
	MessageID string
	// Subscription is set after a redrive. Topic is then its topic, and MessageID the new message's id.
	Subscription string
	// Bytes is the size of a message that broke a stream.
	Bytes int64
	// Fault is the name of one that touched the message, and Effect what it does.
	Fault  string
	Effect spec.Effect
	// Former is set for Ended alone.
	Former *Former
}

// Former is what a trace needs to know of a deleted subscription.
type Former struct {
	Name    spec.Name
	Type    spec.DeliveryType
	TopicID uint64
}

// maxTextBytes bounds each text that comes from outside, so that the trace's memory is fixed.
const maxTextBytes = 300

// Clip bounds a text for the trace. It copies, so the source can be freed.
func Clip(text string) string {
	if len(text) > maxTextBytes {
		text = text[:maxTextBytes] + "…"
	}
	return strings.Clone(strings.ToValidUTF8(text, ""))
}

// Clipped returns the facts with their outside texts bounded.
func (f Facts) Clipped() Facts {
	f.Status = Clip(f.Status)
	f.Reply = Clip(f.Reply)
	f.Error = Clip(f.Error)
	return f
}

// Sealed returns the facts without what may quote the message.
func (f Facts) Sealed() Facts {
	f.Hidden = f.Reply != "" || f.Error != ""
	f.Reply, f.Error = "", ""
	return f
}

// State is where a message stands in one subscription.
type State string

// The states. A message in a backlog is in one of the first seven.
const (
	StateReady     State = "ready"     // the next receiver gets it
	StateLeased    State = "leased"    // delivered, and not yet acked
	StateRetrying  State = "retrying"  // waiting for its retry
	StateDelayed   State = "delayed"   // waiting for its delivery time
	StateBlocked   State = "blocked"   // behind an earlier message of its ordering key
	StatePaused    State = "paused"    // its key is disabled, its export is stopped, or its destination is failing
	StateExhausted State = "exhausted" // out of attempts; a redrive or a rewind brings it back

	StateAcked         State = "acked"
	StateFilteredOut   State = "filtered_out"
	StateDeadLettered  State = "dead_lettered"
	StateExpired       State = "expired"
	StateSkipped       State = "skipped"
	StatePurged        State = "purged"
	StateRedriven      State = "redriven"
	StateDeleted       State = "deleted"        // unacked when its subscription was deleted
	StateNotSubscribed State = "not_subscribed" // published before the subscription was made, or after its detach
	StateGone          State = "gone"           // out of the backlog, and how is not known
)

// Outcome returns the state of a message that has left the backlog by an event, if that is a way to leave it.
func (k Kind) Outcome() (state State, final bool) {
	switch k {
	case Acked, Pushed, Exported, Dropped:
		return StateAcked, true
	case FilteredOut, DeadLettered, Expired, Skipped, Purged, Redriven, Deleted:
		return State(k), true
	default:
		return "", false
	}
}

// InBacklog reports whether a message in the state is unacked.
func (s State) InBacklog() bool {
	return slices.Contains([]State{StateReady, StateLeased, StateRetrying, StateDelayed, StateBlocked, StatePaused, StateExhausted}, s)
}
