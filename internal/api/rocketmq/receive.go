package rocketmq

import (
	"context"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/rocketmq/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// RocketMQ's range for a receive's invisible duration.
	minInvisibility = 10 * time.Second
	maxInvisibility = 12 * time.Hour
	// defaultPoll is the wait of a receive that sets no long-polling timeout.
	defaultPoll = 20 * time.Second
	// replyAllowance is subtracted from a call's deadline, to leave time to send the reply.
	replyAllowance = 1500 * time.Millisecond
	// batchBytes puts a message that is too large for a client in a batch of its own, so
	// that its failure does not count as an attempt for other messages.
	batchBytes = 3 << 20
)

// receive answers with a status, one frame for each message, and the time. The
// Python client drops a batch that lacks the time, and compares it with its own
// clock, so it is wall time.
func (s *Service) receive(stream grpc.ServerStream) error {
	var request wire.ReceiveRequest
	if err := stream.RecvMsg(&request); err != nil {
		return err
	}
	messages, reservation, err := s.lease(stream.Context(), &request)
	if err == nil && len(messages) == 0 {
		err = refuse(wire.Code_MESSAGE_NOT_FOUND, "no new message")
	}
	if err := stream.SendMsg(&wire.ReceiveFrame{Status: statusOf(err)}); err != nil {
		return err
	}
	for _, message := range messages {
		if err := stream.SendMsg(protobytes.Reserved(&wire.ReceiveFrame{Message: message}, reservation)); err != nil {
			return err
		}
	}
	return stream.SendMsg(&wire.ReceiveFrame{DeliveryTimestamp: timestamppb.Now()})
}

// lease waits for messages on behalf of a member, and stops if the member leaves. Their
// reservation lasts until ctx ends.
func (s *Service) lease(ctx context.Context, request *wire.ReceiveRequest) ([]*wire.Message, *budget.Reservation, error) {
	m := s.roster.touch(clientID(ctx))
	m.running.Store(true)
	if err := checkConsumerType(wire.ClientType(m.clientType.Load())); err != nil {
		return nil, nil, err
	}
	topic := request.GetQueue().GetTopic()
	r, err := joinRequestOf(request.GetGroup(), topic, request.GetFilter())
	if err != nil {
		return nil, nil, err
	}
	options, err := pullOptions(request)
	if err != nil {
		return nil, nil, err
	}
	subscription, err := s.subscriptionFor(ctx, m, r)
	if err != nil {
		return nil, nil, err
	}
	m.holds.undo(ctx, request.GetAttemptId())

	if deadline, bounded := ctx.Deadline(); bounded {
		left := time.Until(deadline)
		options.Wait = min(options.Wait, max(left-replyAllowance, left/2))
	}
	poll, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.life, cancel)()
	pulled, err := s.broker.Pull(poll, subscription.Name, options)
	if spec.HasCode(err, spec.Canceled) && poll.Err() != nil {
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	context.AfterFunc(ctx, pulled.Reservation.Extend())
	if request.GetAutoRenew() {
		m.holds.add(ctx, pulled, request.GetAttemptId())
	}
	messages := make([]*wire.Message, len(pulled.Deliveries))
	for i, delivery := range pulled.Deliveries {
		messages[i] = messageOf(delivery, topic, receipt{ackID: delivery.AckID, renewed: request.GetAutoRenew()}, options.Deadline)
	}
	return messages, pulled.Reservation, nil
}

func pullOptions(request *wire.ReceiveRequest) (flow.PullOptions, error) {
	options := flow.PullOptions{MaxMessages: int(request.GetBatchSize()), MaxBytes: batchBytes, Wait: defaultPoll, Streamed: true}
	if poll := request.GetLongPollingTimeout(); poll != nil {
		options.Wait = poll.AsDuration()
	}
	switch {
	case options.MaxMessages < 1:
		return options, refuse(wire.Code_BAD_REQUEST, "batch_size is %d; it must be at least 1", options.MaxMessages)
	case options.Wait < 0:
		return options, refuse(wire.Code_ILLEGAL_POLLING_TIME, "long_polling_timeout is %s; it must not be negative", options.Wait)
	case request.GetAutoRenew():
		// A PushConsumer runs a batch concurrently, so it gets a message group's
		// next message only once it has finished the last.
		options.Deadline = holdLease
		options.OnePerKey = true
		options.Renews = true
		return options, nil
	}
	options.Deadline = request.GetInvisibleDuration().AsDuration()
	return options, checkInvisibility(options.Deadline, minInvisibility)
}

func checkInvisibility(duration, least time.Duration) error {
	return recode(wire.Code_ILLEGAL_INVISIBLE_TIME, spec.CheckDuration("invisible_duration", duration, least, maxInvisibility))
}
