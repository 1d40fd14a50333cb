package google

import (
	"bytes"
	"encoding/base64"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/go-json-experiment/json"
)

// protojson goes over a payload several times and copies it as often, so payloads go around it.

// bindUsualPublish fills a request from a body as Google's libraries write it. It reports false
// for any other, which is left for protojson to accept or to refuse.
func bindUsualPublish(request *pubsubpb.PublishRequest, body []byte) bool {
	var usual struct {
		Messages []*struct {
			Data        []byte             `json:"data"`
			Attributes  map[string]*string `json:"attributes"`
			OrderingKey string             `json:"orderingKey"`
		} `json:"messages"`
	}
	if !bytes.HasPrefix(body, []byte("{")) || json.Unmarshal(body, &usual, json.RejectUnknownMembers(true)) != nil {
		return false
	}
	messages := make([]*pubsubpb.PubsubMessage, len(usual.Messages))
	for i, m := range usual.Messages {
		if m == nil {
			return false
		}
		messages[i] = &pubsubpb.PubsubMessage{Data: m.Data, OrderingKey: m.OrderingKey, Attributes: make(map[string]string, len(m.Attributes))}
		for key, value := range m.Attributes {
			if value == nil {
				return false
			}
			messages[i].Attributes[key] = *value
		}
	}
	request.Messages = messages
	return true
}

const (
	// beforePayload cannot be part of a string, in which its quotes would be escaped.
	beforePayload = `"message":{"data":"`
	// placeholder is one zero in base64.
	placeholder = "AA=="
)

// takePayloads puts a placeholder in the place of each payload that is not empty.
func takePayloads(reply *pubsubpb.PullResponse) (payloads [][]byte) {
	for _, received := range reply.GetReceivedMessages() {
		if data := received.GetMessage().GetData(); len(data) > 0 {
			payloads = append(payloads, data)
			received.Message.Data = []byte{0}
		}
	}
	return payloads
}

// withPayloads returns a reply's compact text with what takePayloads took.
func withPayloads(text []byte, payloads [][]byte) []byte {
	size := len(text)
	for _, payload := range payloads {
		size += base64.StdEncoding.EncodedLen(len(payload))
	}
	whole := make([]byte, 0, size)
	for _, payload := range payloads {
		before, after, _ := bytes.Cut(text, []byte(beforePayload+placeholder))
		whole = append(whole, before...)
		whole = append(whole, beforePayload...)
		whole = base64.StdEncoding.AppendEncode(whole, payload)
		text = after
	}
	return append(whole, text...)
}
