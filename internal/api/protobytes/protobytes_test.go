package protobytes_test

import (
	"bytes"
	"slices"
	"strconv"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/protobuf/proto"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/rocketmq/wire"
)

func TestBothSidesOfEachLimit(t *testing.T) {
	for _, tc := range []struct {
		request proto.Message
		unit    []byte
		most    int
	}{
		{&pubsubpb.PublishRequest{}, []byte{2<<3 | 2, 0}, 1000},
		{&wire.SendRequest{}, []byte{1<<3 | 2, 0}, 1000},
		{&wire.AckRequest{}, []byte{3<<3 | 2, 0}, 1 << 18},
		{&pubsubpb.Topic{}, []byte{13<<3 | 2, 0}, 1 << 18},
	} {
		descriptor := tc.request.ProtoReflect().Descriptor()
		at, over := protobytes.Check(descriptor, bytes.Repeat(tc.unit, tc.most)), protobytes.Check(descriptor, bytes.Repeat(tc.unit, tc.most+1))
		if at != nil || over == nil {
			t.Errorf("%s gave %v at its limit, and %v over it", descriptor.Name(), at, over)
		}
	}
}

func TestValuesAreCountedAtEveryDepth(t *testing.T) {
	attributes := func(count int) map[string]string {
		all := make(map[string]string, count)
		for i := range count {
			all[strconv.Itoa(i)] = "a"
		}
		return all
	}
	publish := func(count int) proto.Message {
		return &pubsubpb.PublishRequest{Messages: []*pubsubpb.PubsubMessage{{Attributes: attributes(count)}}}
	}
	send := func(messages, keys int) proto.Message {
		message := &wire.Message{Body: []byte("a"), Properties: attributes(128), System: &wire.SystemProperties{Keys: make([]string, keys)}}
		return &wire.SendRequest{Messages: slices.Repeat([]*wire.Message{message}, messages)}
	}
	for name, tc := range map[string]struct {
		request proto.Message
		refused bool
	}{
		"attributes at the limit": {publish(249_999), false},
		"attributes over it":      {publish(250_000), true},
		"the fullest send":        {send(1000, 100), false},
		"keys of one message":     {send(1, 300_000), true},
		"keys of many messages":   {send(1000, 300), true},
	} {
		encoded, err := proto.Marshal(tc.request)
		if err != nil {
			t.Fatal(err)
		}
		if err := protobytes.Check(tc.request.ProtoReflect().Descriptor(), encoded); (err != nil) != tc.refused {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
