package google

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// readAhead is how many requests may wait while one is committed. The acks among
// them then share the next commit.
const readAhead = 32

// stream is one StreamingPull. Reading requests, applying them, delivering and replying
// each have a goroutine, so that a client which is slow to read can still ack, and a
// ping is answered while there are no messages. Each blocks instead of queueing, so a
// stalled client uses a bounded amount of memory.
type stream struct {
	api    *API
	call   pubsubpb.Subscriber_StreamingPullServer
	name   spec.Name
	source *broker.Stream
	// life is cancelled when the stream ends, with the stream's status as its cause.
	life context.Context
	end  context.CancelCauseFunc

	replies chan *pubsubpb.StreamingPullResponse
	sending sync.Mutex
	// acks have been read and not yet applied. Only applyRequests touches them.
	acks []string
}

// StreamingPull delivers messages within the stream's flow control until the client
// disconnects, the subscription is deleted or detached, or the emulator stops.
func (a *API) StreamingPull(call pubsubpb.Subscriber_StreamingPullServer) error {
	first, err := receive(call)
	if errors.Is(err, io.EOF) {
		return spec.Errorf(spec.InvalidArgument, "the stream was closed before its first request, which must name the subscription")
	} else if err != nil {
		return err
	}
	s, err := a.openStream(call, first)
	if err != nil {
		return a.missingFirst(call.Context(), first, err)
	}
	defer s.source.Close()
	defer s.end(nil)
	if err := s.applyAcksAndDeadlines(first); err != nil {
		return err
	}
	if err := s.applyAcks(); err != nil {
		return err
	}
	if err := call.SendHeader(nil); err != nil {
		return err
	}

	// Only the handler's return ends a Recv, so read cannot be waited for. It
	// touches nothing but the call and its channel.
	requests := make(chan received, readAhead)
	go s.read(requests)
	var senders sync.WaitGroup
	senders.Go(func() { s.end(s.deliver()) })
	senders.Go(func() { s.end(s.sendReplies()) })
	s.end(s.applyRequests(requests))
	senders.Wait()
	if err := context.Cause(s.life); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func (a *API) openStream(call pubsubpb.Subscriber_StreamingPullServer, first *pubsubpb.StreamingPullRequest) (*stream, error) {
	name, err := parseSubscription(first.GetSubscription())
	if err != nil {
		return nil, err
	}
	deadline, err := a.Reader().AckDeadline("stream_ack_deadline_seconds", first.GetStreamAckDeadlineSeconds())
	if err := cmp.Or(err, checkAckRequestSize(first)); err != nil {
		return nil, err
	}
	source, err := a.Broker.OpenStream(call.Context(), name, flow.StreamOptions{
		MaxMessages: first.GetMaxOutstandingMessages(), MaxBytes: first.GetMaxOutstandingBytes(), Deadline: deadline,
	})
	if err != nil {
		return nil, err
	}
	s := &stream{api: a, call: call, name: name, source: source, replies: make(chan *pubsubpb.StreamingPullResponse, readAhead)}
	s.life, s.end = context.WithCancelCause(call.Context())
	return s, nil
}

func receive(call pubsubpb.Subscriber_StreamingPullServer) (*pubsubpb.StreamingPullRequest, error) {
	request := &pubsubpb.StreamingPullRequest{}
	_, err := decodeRequest(call.RecvMsg, request)
	return request, err
}

// received is a request, or the error that ended reading.
type received struct {
	request *pubsubpb.StreamingPullRequest
	err     error
}

func (s *stream) read(requests chan<- received) {
	for {
		request, err := receive(s.call)
		if err == nil {
			err = checkLaterRequest(request)
		}
		select {
		case requests <- received{request, err}:
		case <-s.life.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (s *stream) deliver() error {
	for {
		pulled, err := s.source.Receive(s.life)
		if err != nil {
			return err
		}
		if err := s.send(&pubsubpb.StreamingPullResponse{ReceivedMessages: showDeliveries(pulled)}, pulled.Settings); err != nil {
			// The client never got these, so nack them instead of waiting for the leases to end. If
			// the nack fails, they end anyway.
			ackIDs := slice.Map(pulled.Deliveries, func(d flow.Delivery) string { return d.AckID })
			_, _ = s.api.Broker.ModifyDeadline(context.WithoutCancel(s.life), s.name, ackIDs, 0)
			return err
		}
	}
}

// sendReplies also sends what was queued before the stream ended, so a client that
// closes its side still gets the results of its last acks.
func (s *stream) sendReplies() error {
	for {
		reply, more := next(s.life, s.replies)
		if !more {
			return nil
		}
		if err := s.send(reply, s.source.Settings()); err != nil {
			return err
		}
	}
}

// next waits for an item. Once ctx has ended it returns only items that are already queued.
func next[T any](ctx context.Context, items <-chan T) (item T, more bool) {
	select {
	case item = <-items:
		return item, true
	case <-ctx.Done():
	}
	select {
	case item = <-items:
		return item, true
	default:
		return item, false
	}
}

// send puts the subscription's ordering and exactly-once flags on every response,
// because Go's library takes their absence to mean that both are off.
func (s *stream) send(response *pubsubpb.StreamingPullResponse, settings *spec.Subscription) error {
	response.SubscriptionProperties = &pubsubpb.StreamingPullResponse_SubscriptionProperties{
		ExactlyOnceDeliveryEnabled: settings.ExactlyOnce, MessageOrderingEnabled: settings.Ordered,
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.call.Send(response)
}
