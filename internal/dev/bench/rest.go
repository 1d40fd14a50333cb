package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/jsonbytes"
)

const (
	nativeAPI = "/v1/domains/local/projects/" + project
	googleAPI = "/v1/projects/" + project
)

type object = map[string]any

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}

// attempt makes an HTTP request, and returns the reply's status and body.
func (p *process) attempt(method, path, contentType string, body []byte) (status int, reply []byte) {
	request := must(http.NewRequestWithContext(p.ctx, method, p.url()+path, bytes.NewReader(body)))
	request.Header.Set("Content-Type", contentType)
	response, err := web.Do(request)
	check(err)
	defer response.Body.Close()
	return response.StatusCode, must(jsonbytes.Read(response.Body, response.ContentLength))
}

// send is attempt for a request that must succeed.
func (p *process) send(method, path, contentType string, body []byte) []byte {
	status, reply := p.attempt(method, path, contentType, body)
	if status >= http.StatusMultipleChoices {
		panic(fmt.Errorf("%s %s: %d: %.500s", method, path, status, reply))
	}
	return reply
}

func (p *process) get(path string) []byte { return p.send(http.MethodGet, path, "", nil) }

func (p *process) call(method, path string, body object) []byte {
	return p.send(method, path, "application/json", must(json.Marshal(body)))
}

// decode is quicker than encoding/json, which would take longer over a large reply than the emulator does.
func decode[T any](reply []byte) (value T) {
	check(jsonbytes.Decode(reply, &value))
	return value
}

// subscribe creates a subscription through the native API.
func (p *process) subscribe(id, topic string, settings object) {
	all := object{"topic": topic, "ackDeadlineSeconds": 600}
	maps.Copy(all, settings)
	p.call(http.MethodPut, nativeAPI+"/subscriptions/"+id, object{"subscription": all})
}

// edit changes one setting of a subscription.
func (p *process) edit(id, setting string, value any) {
	p.call(http.MethodPatch, nativeAPI+"/subscriptions/"+id, object{"updateMask": setting, "subscription": object{setting: value}})
}

func (p *process) advance(by string) {
	p.call(http.MethodPost, "/emulator/clock/advance", object{"by": by})
}

// awaitBacklog returns once a subscription holds exactly that many messages.
func (p *process) awaitBacklog(id string, messages int) {
	var state struct {
		UnprocessedMessageCount int
		StatusMessage           string
	}
	if !holdsWithin(2*time.Minute, func() bool {
		check(json.Unmarshal(p.get(nativeAPI+"/subscriptions/"+id), &state))
		return state.UnprocessedMessageCount == messages
	}) {
		panic(fmt.Errorf("subscription %s does not come to %d messages: %+v", id, messages, state))
	}
}

// restClient speaks the native API or Google's REST API, whose publish, pull and
// acknowledge differ only in their paths.
type restClient struct {
	*process
	// topic and subscription are paths that lack only the verb.
	topic, subscription string
	payload             []byte
	// bodies holds the request for each batch size, to spare the shared cores.
	bodies sync.Map
}

// rest returns a client of the same topic and subscription.
func (c *googleClient) rest(api, beforeVerb string) *restClient {
	return &restClient{
		process: c.process, payload: c.payload,
		topic: api + "/topics/" + c.id + beforeVerb, subscription: api + "/subscriptions/" + c.id + beforeVerb,
	}
}

func (c *restClient) publish(_, size int) {
	body, ok := c.bodies.Load(size)
	if !ok {
		body = must(json.Marshal(object{"messages": slices.Repeat([]object{{"data": c.payload}}, size)}))
		c.bodies.Store(size, body)
	}
	c.send(http.MethodPost, c.topic+"publish", "application/json", body.([]byte))
}

func (c *restClient) pull(most int) int {
	var ids []string
	reply := c.call(http.MethodPost, c.subscription+"pull", object{"maxMessages": most})
	for _, message := range decode[struct{ ReceivedMessages []struct{ AckID string } }](reply).ReceivedMessages {
		ids = append(ids, message.AckID)
	}
	if len(ids) > 0 {
		c.call(http.MethodPost, c.subscription+"acknowledge", object{"ackIds": ids})
	}
	return len(ids)
}
