package native

import (
	"cmp"
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Publish stores all of the messages, or none.
func (s *Service) Publish(ctx context.Context, topic spec.Name, request wire.Publish) (wire.Published, error) {
	messages := slice.Map(request.Messages, func(m wire.Message) spec.Message {
		return spec.Message{Data: m.Data, Attributes: m.Attributes, Tag: m.Tag, OrderingKey: m.OrderingKey, DeliverAt: m.DeliverAt}
	})
	if err := spec.CheckPublish(messages); err != nil {
		return wire.Published{}, err
	}
	ids, err := s.broker.Publish(ctx, topic, messages)
	return wire.Published{MessageIDs: ids}, err
}

// Tail returns what was published since the request's cursor. It consumes nothing.
func (s *Service) Tail(ctx context.Context, topic spec.Name, request wire.Tail) (wire.Tailed, error) {
	wait, err := readWaitTime(request.WaitTime)
	if err != nil {
		return wire.Tailed{}, err
	}
	messages, cursor, err := s.broker.Tail(ctx, topic, request.Cursor, wait)
	return wire.Tailed{Messages: slice.Map(messages, s.showDecoded), Cursor: cursor}, err
}

func readWaitTime(text string) (time.Duration, error) {
	wait, err := wire.ReadDuration("wait_time", text, wire.DefaultWaitTime)
	return wait, cmp.Or(err, spec.CheckDuration("wait_time", wait, 0, wire.MaxWaitTime))
}

// Pull leases messages, as soon as there are any.
func (s *Service) Pull(ctx context.Context, subscription spec.Name, request wire.Pull) (wire.Pulled, error) {
	limit := *cmp.Or(request.MaxMessages, new(wire.MaxPullMessages))
	wait, err := readWaitTime(request.WaitTime)
	if err = cmp.Or(spec.CheckRange("max_messages", limit, 1, wire.MaxPullMessages), err); err != nil {
		return wire.Pulled{}, err
	}
	pulled, err := s.broker.Pull(ctx, subscription, flow.PullOptions{MaxMessages: limit, Wait: wait})
	return wire.Pulled{ReceivedMessages: slice.Map(pulled.Deliveries, func(d flow.Delivery) wire.ReceivedMessage {
		return wire.ReceivedMessage{AckID: d.AckID, DeliveryAttempt: d.Attempt, Message: showMessage(d.Message)}
	})}, err
}

// Acknowledge finishes leased messages.
func (s *Service) Acknowledge(ctx context.Context, subscription spec.Name, request wire.Acknowledge) (wire.AckResult, error) {
	result, err := s.broker.Acknowledge(ctx, subscription, request.AckIDs)
	return showAckResult(result), err
}

// ModifyAckDeadline extends leases, or ends them.
func (s *Service) ModifyAckDeadline(ctx context.Context, subscription spec.Name, request wire.ModifyAckDeadline) (wire.AckResult, error) {
	if err := spec.CheckRange("ack_deadline_seconds", request.AckDeadlineSeconds, 0, spec.MaxAckDeadlineSeconds); err != nil {
		return wire.AckResult{}, err
	}
	result, err := s.broker.ModifyDeadline(ctx, subscription, request.AckIDs, time.Duration(request.AckDeadlineSeconds)*time.Second)
	return showAckResult(result), err
}

func showAckResult(result broker.AckResult) wire.AckResult {
	if !result.ExactlyOnce {
		return wire.AckResult{Failure: []wire.AckFailure{}}
	}
	failures := func(ackIDs []string, code spec.Code, why string) []wire.AckFailure {
		return slice.Map(ackIDs, func(ackID string) wire.AckFailure {
			return wire.AckFailure{AckID: ackID, Error: wire.Error{Code: code, Message: why}}
		})
	}
	return wire.AckResult{Failure: append(
		failures(result.Stale, spec.InvalidArgument, "the lease has ended; ack or nack the message with the ack id of its next delivery"),
		failures(result.Early, spec.Aborted, "an earlier message of the same ordering key is not acked; ack that, then send this again")...,
	)}
}

// Peek returns a page of the backlog and leases nothing.
func (s *Service) Peek(ctx context.Context, subscription spec.Name, page wire.Page) (wire.Backlog, error) {
	size, err := pageSize(page)
	if err != nil {
		return wire.Backlog{}, err
	}
	peeked, next, err := s.broker.Peek(ctx, subscription, page.PageToken, size)
	return wire.Backlog{NextPageToken: next, Messages: slice.Map(peeked, func(p inspect.Peeked) wire.BacklogMessage {
		return wire.BacklogMessage{Message: s.showDecoded(p.Message), MessageState: showState(p.MessageState)}
	})}, err
}

// Trace says what became of a message in each subscription.
func (s *Service) Trace(ctx context.Context, messageID string) (wire.Trace, error) {
	trace, err := s.broker.Trace(ctx, messageID)
	shown := wire.Trace{
		MessageID: trace.MessageID, Topic: trace.Topic.Path(spec.KindTopic), PublishTime: trace.PublishTime,
		Publisher: trace.Publisher, DeadLetterOf: trace.DeadLetterOf, RedrivenFrom: trace.RedrivenFrom,
		Dropped: trace.Dropped, Subscriptions: slice.Map(trace.Subscriptions, showSubscriptionTrace),
	}
	if trace.Message != nil {
		shown.Message = new(s.showDecoded(*trace.Message))
	}
	return shown, err
}

func showSubscriptionTrace(followed inspect.SubscriptionTrace) wire.SubscriptionTrace {
	return wire.SubscriptionTrace{
		Subscription: followed.Subscription.Path(spec.KindSubscription), SubscriptionType: showType(followed.Type),
		SubscriptionDeleted: followed.Deleted, MessageState: showState(followed.MessageState),
		Events: slice.Map(followed.Events, func(e inspect.Event) wire.Event {
			return wire.Event{Time: e.Time, Kind: string(e.Kind), DeliveryAttempt: e.Attempt, Until: e.Until, Detail: e.Detail()}
		}),
	}
}

func showState(state flow.MessageState) wire.MessageState {
	return wire.MessageState{State: string(state.State), DeliveryAttempt: state.Attempts, Until: state.Until, Detail: state.Detail}
}

func showMessage(m spec.Message) wire.Message {
	if m.Data == nil {
		m.Data = []byte{}
	}
	return wire.Message{
		Data: m.Data, Attributes: wire.ShowMap(m.Attributes), Tag: m.Tag, OrderingKey: m.OrderingKey,
		DeliverAt: m.DeliverAt, MessageID: m.ID, PublishTime: m.PublishTime,
	}
}
