package inspect

import (
	"context"
	"slices"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Peeked is a message of the backlog.
type Peeked struct {
	Message spec.Message
	flow.MessageState
}

// Peek returns a page of the backlog, exhausted messages included, and the next
// page's token, if there is one. It leases nothing and runs no transform. A page
// holds at most 1,000 messages and stops at 10 MB.
func (in *Inspector) Peek(ctx context.Context, name spec.Name, token string, limit int) (peeked []Peeked, next string, err error) {
	from, err := strconv.ParseUint("0"+token, 10, 64)
	if err != nil {
		return nil, "", catalog.BadToken(token)
	}
	s, err := in.engine.FindSubscription(name, (*flow.Subscription).Usable)
	if err != nil {
		return nil, "", err
	}
	var page []uint64
	err = s.WhenPrepared(ctx, queue.Goal{}, func(q *queue.Queue) error {
		sequences, later, more := flow.PageOf(q.Log(), slices.Values(store.FirstOf(q.Unacked(), from, flow.PageSize(limit)+1)), limit)
		page = sequences
		if more {
			next = strconv.FormatUint(later, 10)
		}
		return nil
	})
	if err != nil || len(page) == 0 {
		return []Peeked{}, "", err
	}
	messages := make(map[uint64]spec.Message, len(page))
	err = s.Topic.ReadForReply(ctx, page, func(sequence uint64, message *spec.Message) { messages[sequence] = *message })
	if err != nil {
		return nil, "", err
	}
	peeked = make([]Peeked, 0, len(page))
	err = s.WhenPrepared(ctx, flow.Through(page[len(page)-1]), func(q *queue.Queue) error {
		for _, sequence := range page {
			message, read := messages[sequence]
			if state, unacked := s.StateOf(q, sequence, message.OrderingKey); read && unacked {
				peeked = append(peeked, Peeked{Message: message, MessageState: state})
			}
		}
		return nil
	})
	return peeked, next, err
}
