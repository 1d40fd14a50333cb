package push

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	pubsubService  = "pubsub.googleapis.com"
	storageService = "storage.googleapis.com"
	messageType    = "type.googleapis.com/google.pubsub.v1.PubsubMessage"
)

// objectChange is what a bucket's notification says.
type objectChange struct {
	event spec.ObjectEvent
	// bucket is a full path, and object the rest of the file's.
	bucket, object string
	time           string
}

// objectChangeOf reports whether a message is to be sent as an event about a file. A message
// that is not a notification with the file's JSON is sent as an event about itself.
func (c *composer) objectChangeOf(m *spec.Message) (change objectChange, found bool) {
	event, isNotification := spec.FindObjectEvent(m.Attributes[spec.EventTypeAttribute])
	wanted := c.push.Format == spec.FormatCloudEventObject || c.push.Format == spec.FormatBackgroundObject
	if !wanted || !isNotification || !json.Valid(m.Data) {
		return change, false
	}
	return objectChange{
		event:  event,
		bucket: "projects/_/buckets/" + m.Attributes[spec.BucketAttribute],
		object: "objects/" + m.Attributes[spec.ObjectAttribute],
		time:   cmp.Or(m.Attributes[spec.EventTimeAttribute], publishTime(m)),
	}, true
}

func publishTime(m *spec.Message) string { return m.PublishTime.UTC().Format(googleTime) }

// setCloudEvent uses the binary content mode, as Eventarc does.
func (c *composer) setCloudEvent(r *request, m *spec.Message, topic spec.Name, attempt int) error {
	set := func(name, value string) { r.header.Set("Ce-"+name, percentEncoded(value)) }
	set("Specversion", "1.0")
	set("Id", m.ID)
	change, ofObject := c.objectChangeOf(m)
	if !ofObject {
		set("Type", spec.PublishedCloudEvent)
		set("Source", "//"+pubsubService+"/"+topic.Path(spec.KindTopic))
		set("Time", publishTime(m))
		return r.setJSON(c.googleEnvelope(m, attempt))
	}
	set("Type", change.event.CloudEvent)
	set("Source", "//"+storageService+"/"+change.bucket)
	set("Subject", change.object)
	set("Bucket", m.Attributes[spec.BucketAttribute])
	set("Time", change.time)
	return r.setJSON(json.RawMessage(m.Data))
}

// percentEncoded follows CloudEvents' HTTP binding, which encodes only the bytes that it must.
func percentEncoded(value string) string {
	var encoded strings.Builder
	for _, b := range []byte(value) {
		if b <= ' ' || b > '~' || b == '"' || b == '%' {
			fmt.Fprintf(&encoded, "%%%02X", b)
		} else {
			encoded.WriteByte(b)
		}
	}
	return encoded.String()
}

// backgroundEvent is the body that a function of the first generation gets.
type backgroundEvent struct {
	Context struct {
		EventID   string        `json:"eventId"`
		Timestamp string        `json:"timestamp"`
		EventType string        `json:"eventType"`
		Resource  eventResource `json:"resource"`
	} `json:"context"`
	Data any `json:"data"`
}

type eventResource struct {
	Service string `json:"service"`
	Name    string `json:"name"`
	Type    string `json:"type"`
}

func (c *composer) backgroundEvent(m *spec.Message, topic spec.Name) (e backgroundEvent) {
	e.Context.EventID = m.ID
	if change, ofObject := c.objectChangeOf(m); ofObject {
		e.Context.Timestamp = change.time
		e.Context.EventType = change.event.Background
		e.Context.Resource = eventResource{storageService, change.bucket + "/" + change.object, "storage#object"}
		e.Data = json.RawMessage(m.Data)
		return e
	}
	e.Context.Timestamp = publishTime(m)
	e.Context.EventType = spec.PublishedBackground
	e.Context.Resource = eventResource{pubsubService, topic.Path(spec.KindTopic), messageType}
	e.Data = map[string]any{"@type": messageType, "attributes": m.AttributesWithTag(), "data": payload(m)}
	return e
}
