package google

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// readAhead is how many requests may wait while one is committed. The acks among
// them then share the next commit.
const readAhead = 32

// stream is one StreamingPull. Reading requests, applying them, delivering and replying
// each have a goroutine, so that a client which is slow to read can still ack, and a
// ping is answered while there are no messages. Each blocks instead of queueing, so a
// stalled client uses a bounded amount of memory. An idle stream keeps only those that
// read and deliver.
type stream struct {
	api    *API
	call   pubsubpb.Subscriber_StreamingPullServer
	name   spec.Name
	source *broker.Stream
	// life is cancelled when the stream ends, with the stream's status as its cause.
	life context.Context
	end  context.CancelCauseFunc

	requests chan *received
	// replies has an item for each reply that is yet to be sent.
	replies chan struct{}
	senders sync.WaitGroup
	sending sync.Mutex

	// applying is held by the goroutine that applies requests, and guards the rest.
	applying sync.Mutex
	// acks have been read and not yet applied.
	acks []string
	// replied is closed once the latest reply is sent.
	replied chan struct{}
	// failed says that a request has ended the stream, so that later ones do not count.
	failed bool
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
	if err := s.begin(first); err != nil {
		s.senders.Wait()
		return err
	}

	// Only the handler's return ends a Recv, so read cannot be waited for. Once
	// applying is held for good, it touches nothing but the call and its channel.
	go s.read()
	s.end(s.deliver())
	s.applying.Lock()
	s.applyRequests()
	s.senders.Wait()
	if err := context.Cause(s.life); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// begin applies the first request and sends the headers, which the replies wait for.
func (s *stream) begin(first *pubsubpb.StreamingPullRequest) error {
	s.replied = make(chan struct{})
	defer close(s.replied)
	if err := s.applyAcksAndDeadlines(first); err != nil {
		return err
	}
	if err := s.applyAcks(); err != nil {
		return err
	}
	return s.call.SendHeader(nil)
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
	s := &stream{api: a, call: call, name: name, source: source}
	s.requests = make(chan *received, readAhead)
	s.replies = make(chan struct{}, readAhead)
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

func (s *stream) read() {
	for {
		request, err := receive(s.call)
		if err == nil {
			err = checkLaterRequest(request)
		}
		select {
		case s.requests <- &received{request, err}:
			s.startApplying()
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
		ackIDs := slice.Map(pulled.Deliveries, func(d flow.Delivery) string { return d.AckID })
		response := &pubsubpb.StreamingPullResponse{ReceivedMessages: showDeliveries(pulled)}
		if err := s.send(response, pulled.Settings, pulled.Reservation); err != nil {
			// The client never got these, so nack them instead of waiting for the leases to end. If
			// the nack fails, they end anyway.
			_, _ = s.api.Broker.ModifyDeadline(context.WithoutCancel(s.life), s.name, ackIDs, 0)
			return err
		}
	}
}

// reply sends a reply after the earlier ones. The caller has put its item in replies. It goes
// out even if the stream ends, so a client that closes its side still gets the results of its last acks.
func (s *stream) reply(reply *pubsubpb.StreamingPullResponse) {
	previous, own := s.replied, make(chan struct{})
	s.replied = own
	s.senders.Go(func() {
		defer close(own)
		<-previous
		if err := s.send(reply, s.source.Settings(), nil); err != nil {
			s.end(err)
		}
		<-s.replies
	})
}

// send puts the subscription's ordering and exactly-once flags on every response,
// because Go's library takes their absence to mean that both are off.
func (s *stream) send(response *pubsubpb.StreamingPullResponse, settings *spec.Subscription, reservation *budget.Reservation) error {
	response.SubscriptionProperties = &pubsubpb.StreamingPullResponse_SubscriptionProperties{
		ExactlyOnceDeliveryEnabled: settings.ExactlyOnce, MessageOrderingEnabled: settings.Ordered,
	}
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.call.SendMsg(protobytes.Reserved(response, reservation))
}
