package broker

import (
	"context"
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Caller says who makes a call.
type Caller struct {
	// Name is one of spec's Creator constants. It is recorded on what the caller creates, and in
	// the trace of what it publishes. A bucket publishes under its own path.
	Name string
	// IsProvider says that this project's provider calls, through an API whose Name is another.
	IsProvider bool
	// IdempotencyKey makes a create, a publish or a seek happen once, across restarts
	// too: the same key on the same resource gets the first call's result. Request is
	// the call's content; a key that comes back with another is refused.
	IdempotencyKey string
	Request        []byte
	// Replied, if set, is closed once the reply to a publish is on its way. The
	// messages are delivered after that, or after maxReplyWait.
	Replied <-chan struct{}
	// Internal marks what a protocol does of its own accord, such as renewing a lease. No
	// fault acts on it.
	Internal bool
	// Precondition, if set, can refuse a call on a resource that has changed.
	Precondition Precondition
}

// Client is the broker as one caller uses it.
type Client struct {
	*Broker
	caller Caller
}

// As returns the client of a caller. It is cheap enough to make for each call.
func (b *Broker) As(caller Caller) *Client { return &Client{Broker: b, caller: caller} }

// Caller returns who the client acts for.
func (c *Client) Caller() Caller { return c.caller }

// verb names what a call does. Those of idempotent calls are part of stored receipts' keys.
type verb string

const (
	verbCreate  verb = "create"
	verbUpdate  verb = "update"
	verbDelete  verb = "delete"
	verbDetach  verb = "detach"
	verbPublish verb = "publish"
	verbPull    verb = "pull"
	verbAck     verb = "ack"
	verbExtend  verb = "extend"
	verbNack    verb = "nack"
	verbSeek    verb = "seek"
	verbRedrive verb = "redrive"
	verbRun     verb = "run"
	verbCopy    verb = "copy"
	verbSave    verb = "save"
	verbReset   verb = "reset"
	verbAdvance verb = "advance"
)

// call is what a client asks for, and of what.
type call struct {
	verb verb
	kind spec.Kind
	name spec.Name
}

// act is the one point that every call which changes something passes.
func act[Result any](ctx context.Context, c *Client, call call, work func() (Result, error)) (Result, error) {
	return actOn(ctx, c, call, content{}, work)
}

// actOn is act for a call with messages or ack ids, which faults may look at.
func actOn[Result any](ctx context.Context, c *Client, call call, content content, work func() (Result, error)) (Result, error) {
	result, err := underFaults(ctx, c, call, content, work)
	c.logCall(ctx, call, err)
	return result, err
}

// perform is act for a call with no result.
func (c *Client) perform(ctx context.Context, call call, work func() error) error {
	_, err := act(ctx, c, call, func() (any, error) { return nil, work() })
	return err
}

func digest(data []byte) store.Digest {
	sum := sha256.Sum256(data)
	return store.Digest(sum[:len(store.Digest{})])
}

// receiptFor returns the receipt that a call would leave, or nil if it has no idempotency
// key. The key is scoped to a verb and a resource's id, so that it means nothing to a
// later resource of the same name.
func (c *Client) receiptFor(verb verb, id uint64) *store.Remember {
	if c.caller.IdempotencyKey == "" {
		return nil
	}
	key := digest([]byte(string(verb) + " " + strconv.FormatUint(id, 10) + " " + c.caller.IdempotencyKey))
	return &store.Remember{Key: key, Receipt: store.Receipt{Request: digest(c.caller.Request)}}
}

// recall returns the receipt of a call's first run, or nil if this is it.
func (c *Client) recall(receipt *store.Remember) (*store.Receipt, error) {
	if receipt == nil {
		return nil, nil
	}
	earlier, err := c.engine.Store.Receipt(receipt.Key)
	if earlier != nil && earlier.Request != receipt.Request {
		return nil, spec.Errorf(spec.InvalidArgument, "the Idempotency-Key %.100q was used for a different request; use a new key",
			c.caller.IdempotencyKey)
	}
	return earlier, err
}

// withReceipt adds a receipt, which may be nil, to a commit.
func withReceipt(receipt *store.Remember, ops ...store.Op) []store.Op {
	if receipt == nil {
		return ops
	}
	return append(ops, *receipt)
}

// duplicateUnlessRetried judges a create whose name is taken by the resource
// with that id. It returns nil if this very call made it.
func (c *Client) duplicateUnlessRetried(kind spec.Kind, name spec.Name, id uint64) error {
	earlier, err := c.recall(c.receiptFor(verbCreate, id))
	if earlier == nil && err == nil {
		return spec.Duplicate(kind, name)
	}
	return err
}

// newMetadata completes that of a resource which is being created.
func (c *Client) newMetadata(given spec.Metadata, now time.Time) spec.Metadata {
	metadata := given.Clone()
	metadata.Creator = c.caller.Name
	metadata.CreatedAt = now
	metadata.UpdatedAt = now
	if c.caller.IsProvider {
		metadata.SetNote(spec.NoteProvider, "true")
	}
	return metadata
}
