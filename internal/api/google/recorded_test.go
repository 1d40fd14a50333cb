package google_test

import (
	"strings"
	"testing"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/timestamppb"
)

func TestAMissingResourceIsReportedBeforeABadRequest(t *testing.T) {
	r := start(t)
	for call, body := range map[string]string{
		"POST topics/absent:publish":                  `{"messages":[{}]}`,
		"GET topics/absent/subscriptions?pageSize=-1": "",
		"GET topics/absent/snapshots?pageSize=-1":     "",
		"PATCH topics/absent?updateMask=nothing":      `{}`,
		"POST topics/absent:setIamPolicy":             `{}`,
		"POST subscriptions/absent:pull":              `{"maxMessages":-1}`,
		"POST subscriptions/absent:acknowledge":       `{}`,
		"POST subscriptions/absent:modifyAckDeadline": `{"ackDeadlineSeconds":-1}`,
		"POST subscriptions/absent:modifyPushConfig":  `{"pushConfig":{"pushEndpoint":"?"}}`,
		"POST subscriptions/absent:seek":              `{}`,
		"PATCH subscriptions/absent":                  `{}`,
		"PATCH snapshots/absent":                      `{}`,
		"POST schemas/absent:commit":                  `{}`,
		"POST schemas/absent:rollback":                `{}`,
		"DELETE schemas/absent:deleteRevision":        "",
	} {
		method, path, _ := strings.Cut(call, " ")
		if status, reply := r.rest(method, "projects/shop/"+path, body); status != 404 || !strings.Contains(reply, "does not exist") {
			t.Errorf("%s: status %d: %s", call, status, reply)
		}
	}
	empty := &pubsubpb.PublishRequest{Topic: orders + "-absent", Messages: []*pubsubpb.PubsubMessage{{}}}
	refused(t, errorOf(r.Publish(r.ctx, empty)), codes.NotFound, "absent")
	stream, err := r.StreamingPull(r.ctx)
	check(t, err)
	check(t, stream.Send(&pubsubpb.StreamingPullRequest{Subscription: worker, StreamAckDeadlineSeconds: -1}))
	refused(t, errorOf(stream.Recv()), codes.NotFound, "does not exist")
}

func TestPublishTimesAreWholeMilliseconds(t *testing.T) {
	r := start(t)
	r.subscribe(`"retainAckedMessages":true`)
	r.publish("", "a")
	published := r.pull()[0].GetMessage().GetPublishTime().AsTime()
	same(t, published, published.Truncate(time.Millisecond))
	for past, want := range map[time.Duration]string{0: "a", time.Nanosecond: "", time.Microsecond: "", time.Millisecond: ""} {
		target := &pubsubpb.SeekRequest_Time{Time: timestamppb.New(published.Add(past))}
		r.ok(r.Seek(r.ctx, &pubsubpb.SeekRequest{Subscription: worker, Target: target}))
		same(t, payloads(r.pull()), want)
	}
}
