package google

import (
	"cmp"
	"context"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// emptyPullWait is how long production holds a pull that finds nothing.
	emptyPullWait = 20 * time.Second
	// maxPullBytes keeps a reply under gRPC's default limit of 4 MiB.
	maxPullBytes = 3 << 20
	// maxAckRequestBytes bounds a request that carries ack ids.
	maxAckRequestBytes = 512 << 10
)

// Pull leases messages. If there are none, it answers before the caller's deadline.
func (a *API) Pull(ctx context.Context, request *pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
	return (&pullCall{API: a}).Pull(ctx, request)
}

// pullCall is the API for one Pull. It remembers the room of the reply.
type pullCall struct {
	*API
	reservation *budget.Reservation
}

func (a *pullCall) Pull(ctx context.Context, request *pubsubpb.PullRequest) (*pubsubpb.PullResponse, error) {
	name, err := parseSubscription(request.GetSubscription())
	if err != nil {
		return nil, err
	}
	wait := emptyPullWait
	if request.GetReturnImmediately() { //nolint:staticcheck // Deprecated, but clients still send it.
		wait = 0
	} else if deadline, bounded := ctx.Deadline(); bounded {
		left := time.Until(deadline)
		wait = min(wait, left-min(left/2, time.Second))
	}
	pulled, err := a.Broker.Pull(ctx, name, flow.PullOptions{MaxMessages: int(request.GetMaxMessages()), MaxBytes: maxPullBytes, Wait: wait})
	a.reservation = pulled.Reservation
	return &pubsubpb.PullResponse{ReceivedMessages: showDeliveries(pulled)}, err
}

// showDeliveries takes two allocations for a whole batch, and copies no payload.
func showDeliveries(pulled flow.Pulled) []*pubsubpb.ReceivedMessage {
	parts := make([]struct {
		received  pubsubpb.ReceivedMessage
		message   pubsubpb.PubsubMessage
		published timestamppb.Timestamp
	}, len(pulled.Deliveries))
	received := make([]*pubsubpb.ReceivedMessage, len(parts))
	for i := range parts {
		part := &parts[i]
		delivery := &pulled.Deliveries[i]
		wire := &part.message
		m := &delivery.Message
		published := m.GooglePublishTime()
		part.published.Seconds, part.published.Nanos = published.Unix(), int32(published.Nanosecond())
		wire.MessageId = m.ID
		wire.PublishTime = &part.published
		wire.Data = m.Data
		wire.Attributes = m.AttributesWithTag()
		wire.OrderingKey = m.OrderingKey
		part.received.AckId = delivery.AckID
		part.received.Message = wire
		if !pulled.Settings.DeadLetterTopic.IsZero() {
			part.received.DeliveryAttempt = int32(delivery.Attempt)
		}
		received[i] = &part.received
	}
	return received
}

// Acknowledge acks messages, and answers once that is durable.
func (a *API) Acknowledge(ctx context.Context, request *pubsubpb.AcknowledgeRequest) (*emptypb.Empty, error) {
	name, err := parseSubscription(request.GetSubscription())
	if err != nil {
		return nil, err
	}
	if err := checkAckRequestSize(request); err != nil {
		return nil, err
	}
	result, err := a.Broker.AcknowledgeInAnyOrder(ctx, name, request.GetAckIds())
	return &emptypb.Empty{}, cmp.Or(err, ackFailureOf(request.GetAckIds(), result))
}

// ModifyAckDeadline extends leases, or with zero seconds nacks them.
func (a *API) ModifyAckDeadline(ctx context.Context, request *pubsubpb.ModifyAckDeadlineRequest) (*emptypb.Empty, error) {
	name, err := parseSubscription(request.GetSubscription())
	if err != nil {
		return nil, err
	}
	if err := checkAckRequestSize(request); err != nil {
		return nil, err
	}
	deadline, err := readExtension("ack_deadline_seconds", request.GetAckDeadlineSeconds())
	if err != nil {
		return nil, err
	}
	result, err := a.Broker.ModifyDeadline(ctx, name, request.GetAckIds(), deadline)
	return &emptypb.Empty{}, cmp.Or(err, ackFailureOf(request.GetAckIds(), result))
}

func readExtension(field string, seconds int32) (time.Duration, error) {
	return time.Duration(seconds) * time.Second, spec.CheckRange(field, seconds, 0, spec.MaxAckDeadlineSeconds)
}

func checkAckRequestSize(request proto.Message) error {
	if size := proto.Size(request); size > maxAckRequestBytes {
		return spec.Invalid("ack_ids", "make a request of %d bytes; it must be at most %d, so send them in several", size, maxAckRequestBytes)
	}
	return nil
}
