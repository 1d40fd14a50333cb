package push

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/signing"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	userAgent      = "pubsub-emulator"
	metadataPrefix = "x-goog-pubsub-"
	// googleTime is RFC 3339 with the milliseconds that Google's pushes have.
	googleTime = "2006-01-02T15:04:05.000Z07:00"
)

// composer turns one subscription's deliveries into requests. It is safe for
// concurrent use.
type composer struct {
	options      Options
	push         spec.Push
	subscription string
	// endpoint is where requests go. It is nil if the URL does not parse; err then says why.
	endpoint *url.URL
	err      error
	// tokens is nil without OIDC.
	tokens *signing.Tokens
}

func newComposer(settings *spec.Subscription, target string, options Options) *composer {
	c := &composer{options: options, push: *settings.Push, subscription: settings.Name.Path(spec.KindSubscription)}
	c.endpoint, c.err = url.Parse(target)
	if oidc := c.push.OIDC; oidc != (spec.OIDC{}) {
		c.tokens = options.Keys.Tokens(oidc.ServiceAccountEmail, cmp.Or(oidc.Audience, c.push.Endpoint))
	}
	return c
}

// compose fails only on an error inside the emulator, such as a key that cannot
// be saved.
func (c *composer) compose(d *flow.Delivery, settings *spec.Subscription) (r *request, err error) {
	if c.err != nil {
		return nil, c.err
	}
	if c.push.Format.IsSMQ() {
		return c.composeSMQ(&d.Message, settings)
	}
	r = &request{url: c.endpoint, header: http.Header{"User-Agent": {userAgent}}, timeout: settings.AckDeadline, acks: isAck}
	// As on Google, only a subscription with a dead-letter topic reports the attempt.
	attempt := 0
	if !settings.DeadLetterTopic.IsZero() {
		attempt = d.Attempt
	}
	switch c.push.Format {
	case spec.FormatUnwrapped:
		r.body = d.Message.Data
		if c.push.IncludeMetadata {
			c.addMetadata(r, &d.Message, attempt)
		}
	case spec.FormatGoogle:
		err = r.setJSON(c.googleEnvelope(&d.Message, attempt))
	case spec.FormatCloudEvent, spec.FormatCloudEventObject:
		err = c.setCloudEvent(r, &d.Message, settings.Topic, attempt)
	case spec.FormatBackground, spec.FormatBackgroundObject:
		err = r.setJSON(c.backgroundEvent(&d.Message, settings.Topic))
	default:
		err = r.setJSON(c.wrappedEnvelope(&d.Message))
	}
	return r, cmp.Or(err, c.authorize(r))
}

func isSuccess(status int) bool { return status/100 == 2 }

func isAck(status int) bool {
	switch status {
	case http.StatusProcessing, http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent:
		return true
	}
	return false
}

func (c *composer) authorize(r *request) error {
	if c.tokens != nil {
		token, err := c.tokens.At(time.Now())
		r.header.Set("Authorization", "Bearer "+token)
		return err
	}
	if user := c.endpoint.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: r.header}).SetBasicAuth(user.Username(), password)
	}
	return nil
}

func (r *request) setJSON(envelope any) (err error) {
	r.header.Set("Content-Type", "application/json")
	r.body, err = json.Marshal(envelope)
	return err
}

// payload keeps empty data from becoming null.
func payload(m *spec.Message) []byte {
	if m.Data == nil {
		return []byte{}
	}
	return m.Data
}

func (c *composer) wrappedEnvelope(m *spec.Message) any {
	type message struct {
		Data        []byte            `json:"data"`
		Attributes  map[string]string `json:"attributes"`
		MessageID   string            `json:"messageId"`
		PublishTime time.Time         `json:"publishTime"`
		OrderingKey string            `json:"orderingKey,omitempty"`
	}
	type entry struct {
		Message message `json:"message"`
	}
	attributes := m.AttributesWithTag()
	if attributes == nil {
		attributes = map[string]string{}
	}
	return struct {
		Subscription string   `json:"subscription"`
		Messages     [1]entry `json:"messages"`
	}{c.subscription, [1]entry{{message{payload(m), attributes, m.ID, m.PublishTime.UTC(), m.OrderingKey}}}}
}

func (c *composer) googleEnvelope(m *spec.Message, attempt int) any {
	type message struct {
		Attributes       map[string]string `json:"attributes,omitempty"`
		Data             []byte            `json:"data"`
		MessageID        string            `json:"messageId"`
		SnakeMessageID   string            `json:"message_id"`
		OrderingKey      string            `json:"orderingKey,omitempty"`
		PublishTime      string            `json:"publishTime"`
		SnakePublishTime string            `json:"publish_time"`
	}
	published := publishTime(m)
	return struct {
		DeliveryAttempt int     `json:"deliveryAttempt,omitempty"`
		Message         message `json:"message"`
		Subscription    string  `json:"subscription"`
	}{attempt, message{m.AttributesWithTag(), payload(m), m.ID, m.ID, m.OrderingKey, published, published}, c.subscription}
}

func (c *composer) addMetadata(r *request, m *spec.Message, attempt int) {
	attributes := m.AttributesWithTag()
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		if isReserved(name) {
			r.omit(name)
		} else {
			r.addHeader(name, attributes[name])
		}
	}
	r.addHeader(metadataPrefix+"subscription-name", c.subscription)
	r.addHeader(metadataPrefix+"message-id", m.ID)
	r.addHeader(metadataPrefix+"publish-time", publishTime(m))
	if m.OrderingKey != "" {
		r.addHeader(metadataPrefix+"ordering-key", m.OrderingKey)
	}
	if attempt > 0 {
		r.addHeader(metadataPrefix+"delivery-attempt", strconv.Itoa(attempt))
	}
}

// addHeader keeps the name's spelling. It omits what would not arrive as it is.
func (r *request) addHeader(name, value string) {
	if httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(value) && value == strings.Trim(value, " \t") {
		r.header[name] = []string{value}
	} else {
		r.omit(name)
	}
}

func (r *request) omit(name string) { r.omitted = append(r.omitted, strconv.Quote(name)) }

// isReserved reports whether a header is ours, or tells HTTP how to frame, route
// or authorize a request. Content-Type is neither: an unwrapped push has none,
// and an attribute is how Google's publishers give it one.
func isReserved(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "accept-encoding", "authorization", "connection", "content-encoding", "content-length", "content-md5", "content-range",
		"cookie", "date", "expect", "forwarded", "host", "http2-settings", "keep-alive", "max-forwards", "origin", "range", "te",
		"if-match", "if-modified-since", "if-none-match", "if-range", "if-unmodified-since",
		"proxy-authorization", "proxy-connection", "trailer", "transfer-encoding", "upgrade", "user-agent", "via",
		"x-http-method-override", "x-real-ip":
		return true
	}
	return strings.HasPrefix(name, metadataPrefix) || strings.HasPrefix(name, "x-forwarded-")
}
