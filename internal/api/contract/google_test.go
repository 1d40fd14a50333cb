package contract

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	vkit "cloud.google.com/go/pubsub/v2/apiv1"
	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/api/option"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// google goes through Google's generated clients, which speak either transport. Its
// API has no tags, so a tag travels as an attribute.
type google struct {
	t             *testing.T
	topics        *vkit.TopicAdminClient
	subscriptions *vkit.SubscriptionAdminClient
}

func newGoogleREST(t *testing.T, server *emulatortest.Server) driver {
	options := []option.ClientOption{option.WithEndpoint(server.URL()), option.WithoutAuthentication()}
	topics, topicsErr := vkit.NewTopicAdminRESTClient(t.Context(), options...)
	subscriptions, subscriptionsErr := vkit.NewSubscriptionAdminRESTClient(t.Context(), options...)
	check(t, errors.Join(topicsErr, subscriptionsErr))
	return google{t, topics, subscriptions}
}

func newGoogleGRPC(t *testing.T, server *emulatortest.Server) driver {
	conn := dial(t, server)
	topics, topicsErr := vkit.NewTopicAdminClient(t.Context(), option.WithGRPCConn(conn))
	subscriptions, subscriptionsErr := vkit.NewSubscriptionAdminClient(t.Context(), option.WithGRPCConn(conn))
	check(t, errors.Join(topicsErr, subscriptionsErr))
	return google{t, topics, subscriptions}
}

func topicPath(id string) string        { return named(id).Path(spec.KindTopic) }
func subscriptionPath(id string) string { return named(id).Path(spec.KindSubscription) }

func (g google) createTopic(topic string) error {
	return errorOf(g.topics.CreateTopic(g.t.Context(), &pubsubpb.Topic{Name: topicPath(topic)}))
}

func (g google) deleteTopic(topic string) error {
	return g.topics.DeleteTopic(g.t.Context(), &pubsubpb.DeleteTopicRequest{Topic: topicPath(topic)})
}

func (g google) subscribe(subscription string, with settings) error {
	s := &pubsubpb.Subscription{
		Name: subscriptionPath(subscription), Topic: topicPath(with.topic), Filter: with.filter,
		MessageRetentionDuration: durationpb.New(with.retention), AckDeadlineSeconds: int32(ackDeadline.Seconds()),
		EnableMessageOrdering: with.ordered, EnableExactlyOnceDelivery: with.exactlyOnce, RetainAckedMessages: with.retainAcked,
	}
	if with.deadLetterTopic != "" {
		s.DeadLetterPolicy = &pubsubpb.DeadLetterPolicy{DeadLetterTopic: topicPath(with.deadLetterTopic), MaxDeliveryAttempts: attemptLimit}
	}
	if with.backoff != 0 {
		s.RetryPolicy = &pubsubpb.RetryPolicy{MinimumBackoff: durationpb.New(with.backoff)}
	}
	return errorOf(g.subscriptions.CreateSubscription(g.t.Context(), s))
}

func (g google) subscribeToTag(subscription, tag string) error {
	with := settings{topic: "orders", retention: spec.Day}
	if tag != "" {
		with.filter = fmt.Sprintf("attributes.%s = %q", spec.TagAttribute, tag)
	}
	return g.subscribe(subscription, with)
}

func (g google) publish(topic string, messages []message) ([]string, error) {
	request := &pubsubpb.PublishRequest{Topic: topicPath(topic)}
	for _, m := range messages {
		attributes := map[string]string{}
		maps.Copy(attributes, m.Attributes)
		if m.Tag != "" {
			attributes[spec.TagAttribute] = m.Tag
		}
		request.Messages = append(request.Messages, &pubsubpb.PubsubMessage{Data: []byte(m.Data), Attributes: attributes, OrderingKey: m.Key})
	}
	reply, err := g.topics.Publish(g.t.Context(), request)
	return reply.GetMessageIds(), err
}

func (g google) receive(subscription string, _ int) (deliveries []delivery, err error) {
	reply, err := g.subscriptions.Pull(g.t.Context(), &pubsubpb.PullRequest{Subscription: subscriptionPath(subscription), MaxMessages: 100, ReturnImmediately: true})
	for _, r := range reply.GetReceivedMessages() {
		m := r.GetMessage()
		got := message{m.GetMessageId(), string(m.GetData()), m.GetOrderingKey(), m.GetAttributes()[spec.TagAttribute], m.GetAttributes()}
		deliveries = append(deliveries, delivery{got, r.GetAckId(), int(r.GetDeliveryAttempt())})
	}
	return deliveries, err
}

func (g google) ack(subscription string, ackIDs []string) error {
	return g.subscriptions.Acknowledge(g.t.Context(), &pubsubpb.AcknowledgeRequest{Subscription: subscriptionPath(subscription), AckIds: ackIDs})
}

func (g google) extend(subscription string, ackIDs []string, seconds int) error {
	return g.subscriptions.ModifyAckDeadline(g.t.Context(),
		&pubsubpb.ModifyAckDeadlineRequest{Subscription: subscriptionPath(subscription), AckIds: ackIDs, AckDeadlineSeconds: int32(seconds)})
}

func (g google) seek(subscription string, to time.Time) error {
	to = to.Truncate(10 * time.Microsecond) // A time just after a whole millisecond would skip all of it.
	return errorOf(g.subscriptions.Seek(g.t.Context(),
		&pubsubpb.SeekRequest{Subscription: subscriptionPath(subscription), Target: &pubsubpb.SeekRequest_Time{Time: timestamppb.New(to)}}))
}
