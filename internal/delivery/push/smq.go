package push

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/mns"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	smqTimeout     = 5 * time.Second
	smqDefaultPath = "/notifications"
	smqUserAgent   = "Aliyun Notification Service Agent"
	smqText        = "text/plain;charset=utf-8"
)

// notification is the body of SMQ's XML and JSON formats.
type notification struct {
	TopicOwner       string
	TopicName        string
	Subscriber       string
	SubscriptionName string
	MessageID        string `xml:"MessageId" json:"MessageId"`
	Message          string
	// MessageEncoding is the emulator's extension. It is "base64" where the format cannot hold the
	// payload as it is.
	MessageEncoding string `xml:",omitempty" json:",omitempty"`
	// MessageMD5 is always of the bytes that were published.
	MessageMD5     string
	MessageTag     string `xml:",omitempty" json:",omitempty"`
	PublishTime    string
	UserProperties mns.Properties `xml:",omitempty" json:",omitempty"`
}

func (c *composer) composeSMQ(m *spec.Message, settings *spec.Subscription) (r *request, err error) {
	target := *c.endpoint
	if target.Path == "" {
		target.Path = smqDefaultPath
	}
	r = &request{url: &target, header: http.Header{}, timeout: smqTimeout, acks: isSuccess}
	n := notification{
		TopicOwner: settings.Topic.Project, TopicName: settings.Topic.ID,
		Subscriber: settings.Name.Project, SubscriptionName: strings.TrimPrefix(settings.Name.ID, mns.SubscriptionPrefix(settings.Topic.ID)),
		MessageID: m.ID, MessageMD5: mns.MessageMD5(m.Data), MessageTag: m.Tag, PublishTime: strconv.FormatInt(m.PublishTime.UnixMilli(), 10),
	}
	contentType := smqText
	digest := n.MessageMD5
	switch c.push.Format {
	case spec.FormatSMQXML:
		n.carry(m, mns.FitsXML)
		r.body, err = mns.Document("Notification", n)
		contentType = mns.ContentType
		digest = mns.ContentMD5(r.body)
	case spec.FormatSMQJSON:
		n.carry(m, mns.FitsJSON)
		r.body, err = json.Marshal(n)
		digest = mns.ContentMD5(r.body)
	default:
		r.body = m.Data
		n.addHeaders(r)
	}
	if err != nil {
		return nil, err
	}
	return r, c.signSMQ(r, contentType, digest)
}

// carry adds the payload and the attributes, in base64 where they do not fit.
func (n *notification) carry(m *spec.Message, fits func(string) bool) {
	n.Message = string(m.Data)
	if !fits(n.Message) {
		n.Message, n.MessageEncoding = base64.StdEncoding.EncodeToString(m.Data), "base64"
	}
	n.UserProperties = mns.PropertiesOf(m, fits)
}

func (n *notification) addHeaders(r *request) {
	r.addHeader("x-mns-topic-owner", n.TopicOwner)
	r.addHeader("x-mns-topic-name", n.TopicName)
	r.addHeader("x-mns-subscriber", n.Subscriber)
	r.addHeader("x-mns-subscription-name", n.SubscriptionName)
	r.addHeader("x-mns-message-id", n.MessageID)
	r.addHeader("x-mns-publish-time", n.PublishTime)
	if n.MessageTag != "" {
		r.addHeader("x-mns-message-tag", n.MessageTag)
	}
}

// signSMQ spells each header as the vendor's sample receivers look it up.
func (c *composer) signSMQ(r *request, contentType, digest string) error {
	date := time.Now().UTC().Format(http.TimeFormat)
	r.addHeader("User-Agent", smqUserAgent)
	r.addHeader("Content-Type", contentType)
	r.addHeader("Content-md5", digest)
	r.addHeader("Date", date)
	r.addHeader(mns.RequestIDHeader, mns.NewRequestID())
	r.addHeader(mns.VersionHeader, mns.Version)
	r.addHeader("x-mns-signing-cert-url", base64.StdEncoding.EncodeToString([]byte(c.options.CertificateURL)))
	signature, err := c.options.Keys.SignSMQ(mns.SignedText(http.MethodPost, digest, contentType, date, r.header, r.url.RequestURI()))
	r.addHeader("Authorization", base64.StdEncoding.EncodeToString(signature))
	return err
}
