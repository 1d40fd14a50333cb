package google

import (
	"cmp"
	"net/http/httptest"
	"testing"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

func TestAUsualPublishIsReadAsProtojsonWould(t *testing.T) {
	for body, usual := range map[string]bool{
		`{"messages":[{"data":"aGk=","attributes":{"a":"é"},"orderingKey":"k"},{"data":""}]}`: true,
		`{"messages":[{"data":null,"attributes":null}]}`:                                      true,
		`{"messages":[{"data":"aGk"}]}`:                                                       false,
		`{"messages":[{"data":"-_8="}]}`:                                                      false,
		`{"messages":[{"data":[1]}]}`:                                                         false,
		`{"messages":[{"Data":"aGk="}]}`:                                                      false,
		`{"messages":[{"data":"aGk=","data":"aGk="}]}`:                                        false,
		`{"messages":[{"ordering_key":"k"}]}`:                                                 false,
		`{"messages":[{"attributes":{"a":null}}]}`:                                            false,
		`{"messages":[{"attributes":{"a":"\ud800"}}]}`:                                        false,
		`{"messages":[null]}`:                                                                 false,
		`null`:                                                                                false,
	} {
		var got, want pubsubpb.PublishRequest
		if bindUsualPublish(&got, []byte(body)) != usual {
			t.Errorf("%s: usual is not %t", body, usual)
		}
		if usual && (protojson.Unmarshal([]byte(body), &want) != nil || !proto.Equal(&got, &want)) {
			t.Errorf("%s is read as %v, want %v", body, &got, &want)
		}
	}
}

func TestAPullIsWrittenAsProtojsonWould(t *testing.T) {
	const decoy = beforePayload + placeholder
	reply := &pubsubpb.PullResponse{ReceivedMessages: []*pubsubpb.ReceivedMessage{
		{AckId: decoy, Message: &pubsubpb.PubsubMessage{Attributes: map[string]string{"message": decoy, decoy: "", "data": placeholder}}},
		{Message: &pubsubpb.PubsubMessage{Data: []byte{0}}},
		{Message: &pubsubpb.PubsubMessage{Data: []byte("\xff\xfe" + decoy), OrderingKey: decoy}, DeliveryAttempt: 2},
	}}
	want := jsontext.Value(protojson.Format(reply))
	written := httptest.NewRecorder()
	if err := cmp.Or(want.Compact(), writeReply(written, reply)); err != nil || written.Body.String() != string(want)+"\n" {
		t.Errorf("got %s and the error %v, want %s", written.Body, err, want)
	}
}
