package wire

import (
	"encoding/json"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Limits and defaults of the calls that wait for messages.
const (
	MaxPullMessages = 100
	DefaultWaitTime = 3 * time.Second
	MaxWaitTime     = 30 * time.Second
)

// Message is a message to publish, or one that was.
type Message struct {
	Data        []byte            `json:"data"`
	Attributes  map[string]string `json:"attributes"`
	Tag         string            `json:"tag,omitempty"`
	OrderingKey string            `json:"orderingKey,omitempty"`
	// DeliverAt holds the message back until that time on the emulator's clock.
	DeliverAt time.Time `json:"deliverAt,omitzero"`
	// MessageID, PublishTime and Decoded are ignored when they are sent back.
	MessageID   string    `json:"messageId,omitempty"`
	PublishTime time.Time `json:"publishTime,omitzero"`
	// Decoded is a binary Avro or protobuf payload as JSON, in a search, a trace, a peek or a tail.
	Decoded json.RawMessage `json:"decoded,omitempty"`
}

// Spec returns the message in spec's type.
func (m Message) Spec() spec.Message {
	return spec.Message{
		ID: m.MessageID, PublishTime: m.PublishTime,
		Data: m.Data, Attributes: m.Attributes, Tag: m.Tag, OrderingKey: m.OrderingKey, DeliverAt: m.DeliverAt,
	}
}

// Publish stores all of its messages, or none.
type Publish struct {
	Messages []Message `json:"messages"`
}

// Published has the ids in the order of the messages.
type Published struct {
	MessageIDs []string `json:"messageIds"`
}

// Pull leases messages, as soon as there are any.
type Pull struct {
	// MaxMessages defaults to MaxPullMessages.
	MaxMessages *int `json:"maxMessages,omitempty"`
	// WaitTime is how much real time an empty pull is held for.
	WaitTime string `json:"waitTime,omitempty"`
}

// Pulled is the reply to a pull.
type Pulled struct {
	ReceivedMessages []ReceivedMessage `json:"receivedMessages"`
}

// ReceivedMessage is a leased message.
type ReceivedMessage struct {
	AckID           string  `json:"ackId"`
	DeliveryAttempt int     `json:"deliveryAttempt"`
	Message         Message `json:"message"`
}

// Acknowledge finishes leased messages.
type Acknowledge struct {
	AckIDs []string `json:"ackIds"`
}

// ModifyAckDeadline makes leases end that long from now. Zero is a nack.
type ModifyAckDeadline struct {
	AckIDs             []string `json:"ackIds"`
	AckDeadlineSeconds int      `json:"ackDeadlineSeconds"`
}

// AckResult lists the ack ids that had no effect on an exactly-once subscription.
// On any other the list is empty.
type AckResult struct {
	Failure []AckFailure `json:"failure"`
}

// AckFailure says why an ack id had no effect.
type AckFailure struct {
	AckID string `json:"ackId"`
	Error Error  `json:"error"`
}

// Backlog is a page of a subscription's unacked messages, exhausted ones included.
type Backlog struct {
	Messages      []BacklogMessage `json:"messages"`
	NextPageToken string           `json:"nextPageToken,omitempty"`
}

// BacklogMessage is a message that was looked at without a lease.
type BacklogMessage struct {
	Message Message `json:"message"`
	MessageState
}

// MessageState is the state of a message in one subscription.
type MessageState struct {
	// State is a word such as "ready", "leased", "retrying" or "exhausted".
	State string `json:"state"`
	// DeliveryAttempt counts the deliveries so far.
	DeliveryAttempt int `json:"deliveryAttempt"`
	// Until is when a lease ends, a wait is over or a file is due.
	Until  time.Time `json:"until,omitzero"`
	Detail string    `json:"detail,omitempty"`
}

// Tail watches a topic and consumes nothing.
type Tail struct {
	// Cursor is that of the previous reply. Without one, the tail starts from now.
	Cursor   string `json:"cursor,omitempty"`
	WaitTime string `json:"waitTime,omitempty"`
}

// Tailed holds what was published since the cursor, and the next cursor.
type Tailed struct {
	Messages []Message `json:"messages"`
	Cursor   string    `json:"cursor"`
}

// Trace is what became of one message.
type Trace struct {
	MessageID string `json:"messageId"`
	// Topic is a full path.
	Topic       string    `json:"topic"`
	PublishTime time.Time `json:"publishTime,omitzero"`
	// Publisher is the full path of a job or a bucket, or else the API, as a resource's creator names it.
	Publisher string `json:"publisher,omitempty"`
	// Message is absent once the topic no longer holds it.
	Message *Message `json:"message,omitempty"`
	// DeadLetterOf is the id of a dead letter's original, and RedrivenFrom that of the
	// dead letter from which a redrive made the message.
	DeadLetterOf string `json:"deadLetterOf,omitempty"`
	RedrivenFrom string `json:"redrivenFrom,omitempty"`
	// Dropped says that the topic's transform dropped it.
	Dropped       bool                `json:"dropped"`
	Subscriptions []SubscriptionTrace `json:"journeys"`
}

// SubscriptionTrace is what happened to a message in one subscription.
type SubscriptionTrace struct {
	// Subscription is a full path.
	Subscription     string `json:"subscription"`
	SubscriptionType string `json:"subscriptionType"`
	// SubscriptionDeleted says that it is gone. Another may have its name.
	SubscriptionDeleted bool `json:"subscriptionDeleted,omitempty"`
	MessageState
	Events []Event `json:"events"`
}

// Event is one step of a trace.
type Event struct {
	Time            time.Time `json:"time"`
	Kind            string    `json:"kind"`
	DeliveryAttempt int       `json:"deliveryAttempt,omitempty"`
	Until           time.Time `json:"until,omitzero"`
	Detail          string    `json:"detail,omitempty"`
}
