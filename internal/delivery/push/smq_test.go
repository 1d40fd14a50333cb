package push

import (
	"bytes"
	"crypto"
	"crypto/md5"
	"crypto/rsa"
	"crypto/sha1"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"encoding/xml"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/signing"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// smqPush is a request as it goes on the wire. Its headers keep their spelling.
type smqPush struct {
	target string
	header map[string]string
	body   []byte
}

func composeOnWire(t *testing.T, keys *signing.Keys, push spec.Push, message spec.Message) smqPush {
	t.Helper()
	settings := &spec.Subscription{Metadata: spec.Metadata{Name: named("orders.hook")}, Topic: named("orders"), Push: &push}
	message.ID, message.PublishTime = "7", time.UnixMilli(1_900_000_000_123)
	request, err := newComposer(settings, push.Endpoint, Options{Keys: keys, CertificateURL: certificateURL}).compose(&flow.Delivery{Message: message}, settings)
	if err != nil {
		t.Fatal(err)
	}
	var wire bytes.Buffer
	if err := request.build(t.Context(), newBody(request.body, nil)).Write(&wire); err != nil {
		t.Fatal(err)
	}
	head, body, _ := strings.Cut(wire.String(), "\r\n\r\n")
	lines := strings.Split(head, "\r\n")
	sent := smqPush{target: strings.Fields(lines[0])[1], header: map[string]string{}, body: []byte(body)}
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		sent.header[name] = value
	}
	return sent
}

// verify checks the signature as a receiver that does not fold the headers' case.
func (p smqPush) verify(t *testing.T, keys *signing.Keys) {
	t.Helper()
	var own []string
	for name, value := range p.header {
		if strings.HasPrefix(name, "x-mns-") {
			own = append(own, name+":"+value)
		}
	}
	slices.Sort(own)
	text := fmt.Sprintf("POST\n%s\n%s\n%s\n%s\n%s", p.header["Content-md5"], p.header["Content-Type"], p.header["Date"], strings.Join(own, "\n"), p.target)
	encoded, err := keys.SMQCertificate()
	if err != nil {
		t.Fatal(err)
	}
	block, _ := pem.Decode(encoded)
	certificate, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		t.Fatal(err)
	}
	digest := sha1.Sum([]byte(text))
	signature, _ := base64.StdEncoding.DecodeString(p.header["Authorization"])
	if err := rsa.VerifyPKCS1v15(certificate.PublicKey.(*rsa.PublicKey), crypto.SHA1, digest[:], signature); err != nil {
		t.Errorf("the signature does not cover %q: %v", text, err)
	}
}

func TestSMQFormats(t *testing.T) {
	keys := signing.NewKeys(t.TempDir(), "localhost")
	const digest = "49F68A5C8493EC2C0BF489821C21FC3B" // of "hi"
	for _, c := range []struct {
		format                 spec.PushFormat
		path, target           string
		contentType, body, md5 string
		headers                map[string]string
	}{
		{
			format: spec.FormatSMQXML, target: "/notifications", contentType: "text/xml;charset=utf-8",
			body: xml.Header + `<Notification xmlns="http://mns.aliyuncs.com/doc/v1/"><TopicOwner>local</TopicOwner><TopicName>orders</TopicName>` +
				`<Subscriber>local</Subscriber><SubscriptionName>hook</SubscriptionName><MessageId>7</MessageId><Message>hi</Message>` +
				`<MessageMD5>` + digest + `</MessageMD5><MessageTag>paid</MessageTag><PublishTime>1900000000123</PublishTime></Notification>`,
		},
		{
			format: spec.FormatSMQJSON, path: "/", target: "/", contentType: "text/plain;charset=utf-8",
			body: `{"TopicOwner":"local","TopicName":"orders","Subscriber":"local","SubscriptionName":"hook","MessageId":"7","Message":"hi",` +
				`"MessageMD5":"` + digest + `","MessageTag":"paid","PublishTime":"1900000000123"}`,
		},
		{
			format: spec.FormatSMQSimplified, path: "/a%2Fb?c=d", target: "/a%2Fb?c=d", contentType: "text/plain;charset=utf-8", body: "hi", md5: digest,
			headers: map[string]string{
				"x-mns-message-id": "7", "x-mns-message-tag": "paid", "x-mns-publish-time": "1900000000123", "x-mns-subscriber": "local",
				"x-mns-subscription-name": "hook", "x-mns-topic-name": "orders", "x-mns-topic-owner": "local",
			},
		},
	} {
		got := composeOnWire(t, keys, spec.Push{Endpoint: "http://localhost" + c.path, Format: c.format}, spec.Message{Data: []byte("hi"), Tag: "paid"})
		got.verify(t, keys)
		if date, err := http.ParseTime(got.header["Date"]); err != nil || time.Since(date).Abs() > 15*time.Minute {
			t.Errorf("%s is dated %q", c.format, got.header["Date"])
		}
		if c.md5 == "" {
			c.md5 = base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%x", md5.Sum([]byte(c.body))))
		}
		want := map[string]string{
			"Host": "localhost", "User-Agent": smqUserAgent, "Content-Length": fmt.Sprint(len(c.body)), "Content-Type": c.contentType, "Content-md5": c.md5,
			"x-mns-version": "2015-06-06", "x-mns-signing-cert-url": base64.StdEncoding.EncodeToString([]byte(certificateURL)),
		}
		for _, varying := range []string{"Authorization", "Date", "x-mns-request-id"} {
			want[varying] = got.header[varying]
		}
		maps.Copy(want, c.headers)
		if diff := cmp.Diff(smqPush{c.target, want, []byte(c.body)}, got, cmp.AllowUnexported(got)); diff != "" {
			t.Errorf("%s: %s", c.format, diff)
		}
	}

	// HTTP would trim this tag after it was signed.
	composeOnWire(t, keys, spec.Push{Endpoint: "http://localhost", Format: spec.FormatSMQSimplified}, spec.Message{Tag: "paid "}).verify(t, keys)
}

func TestSMQEnvelopesCorruptNoPayload(t *testing.T) {
	keys := signing.NewKeys(t.TempDir(), "localhost")
	type property struct{ Name, Value, Type string }
	for _, c := range []struct {
		text                  string
		base64XML, base64JSON bool
	}{
		{" <a>&\"]]>\r\n\t订\uFFFD😀 ", false, false},
		{"\x00\x1b", true, false},
		{"\uFFFF", true, false},
		{"\xff\xfe", true, true},
	} {
		for format, encoded := range map[spec.PushFormat]bool{spec.FormatSMQXML: c.base64XML, spec.FormatSMQJSON: c.base64JSON} {
			type envelope struct {
				Message, MessageEncoding, MessageMD5 string
				UserProperties                       []property `xml:"UserProperties>PropertyValue"`
			}
			want := envelope{c.text, "", fmt.Sprintf("%X", md5.Sum([]byte(c.text))), []property{{"a", c.text, "STRING"}}}
			if encoded {
				want.Message, want.MessageEncoding = base64.StdEncoding.EncodeToString([]byte(c.text)), "base64"
				want.UserProperties = []property{{"a", want.Message, "BINARY"}}
			}
			unmarshal := json.Unmarshal
			if format == spec.FormatSMQXML {
				unmarshal = xml.Unmarshal
			}
			message := spec.Message{Data: []byte(c.text), Attributes: map[string]string{"a": c.text}}
			var got envelope
			err := unmarshal(composeOnWire(t, keys, spec.Push{Endpoint: "http://localhost", Format: format}, message).body, &got)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("%q as %s: %v\n%s", c.text, format, err, diff)
			}
		}
	}
}
