package broker_test

import (
	"context"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// wholeShare is more than any share of the budget.
const wholeShare = 1 << 30

func TestEveryPageKeepsItsRoomUntilItsCallEnds(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	_, cursor, err := h.Tail(h.ctx, name("topic"), "", 0)
	h.ok(err)
	id := h.publish(strings.Repeat("x", 2<<20))[0]
	for page, read := range map[string]func(context.Context) error{
		"peek":   func(ctx context.Context) error { _, _, err := h.Peek(ctx, name("worker"), "", 0); return err },
		"tail":   func(ctx context.Context) error { _, _, err := h.Tail(ctx, name("topic"), cursor, 0); return err },
		"recent": func(ctx context.Context) error { _, _, err := h.Recent(ctx, name("topic"), "", 0); return err },
		"trace":  func(ctx context.Context) error { _, err := h.Trace(ctx, id); return err },
		"search": func(ctx context.Context) error {
			_, err := h.Search(ctx, inspect.SearchQuery{Project: "local", Text: "x"})
			return err
		},
	} {
		ctx, end := context.WithCancel(t.Context())
		h.ok(read(ctx))
		_, room := h.Payloads().TryOutgoing(t.Context(), wholeShare)
		h.equal("room beside a "+page, room, false)
		end()
		h.Payloads().Outgoing(t.Context(), nil, wholeShare).Release()
		if page != "trace" { // A trace does without its message.
			h.fails(read(ctx), spec.Canceled)
		}
	}
}

func TestAStreamGetsLessWhileMemoryIsShort(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	for range 50 {
		h.publish(strings.Repeat("x", 100_000))
	}
	stream := must(h.OpenStream(h.ctx, name("worker"), flow.StreamOptions{}))(t)
	defer stream.Close()
	batch := func() int { return len(must(stream.Receive(h.ctx))(t).Deliveries) }
	others := h.Payloads().Outgoing(h.ctx, nil, wholeShare)
	h.equal("a batch beside large deliveries", batch(), 3)
	others.Release()
	h.equal("a batch after them", batch(), 20)
}
