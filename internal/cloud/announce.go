package cloud

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// fileEvent is one thing that has happened to a file.
type fileEvent struct {
	kind string
	file File
	// links names the other generation of an overwrite.
	links map[string]string
}

// eventsOf compares a file before and after a change. Either may be the zero File.
func (c *Cloud) eventsOf(bucket string, old, file File) []fileEvent {
	removal := fileEvent{kind: spec.ObjectDelete, file: old}
	if Child(c.settingsOf(bucket).Fields, "versioning")["enabled"] == true {
		removal.kind = spec.ObjectArchive
	}
	switch {
	case old.Fields == nil:
		return []fileEvent{{kind: spec.ObjectFinalize, file: file}}
	case file.Fields == nil:
		return []fileEvent{removal}
	case old.Generation() == file.Generation():
		return []fileEvent{{kind: spec.ObjectMetadataUpdate, file: file}}
	}
	removal.links = map[string]string{"overwrittenByGeneration": Text(file.Fields, "generation")}
	return []fileEvent{removal, {spec.ObjectFinalize, file, map[string]string{"overwroteGeneration": Text(old.Fields, "generation")}}}
}

// watching returns the notifications whose prefix a file has.
func (c *Cloud) watching(name FileName) []Notification {
	return slices.DeleteFunc(c.Notifications(name.Bucket), func(n Notification) bool { return !strings.HasPrefix(name.Name, n.Prefix) })
}

// announce publishes the notifications of a change. As in production, a topic that refuses one does
// not fail the change. Only a failure of the emulator does, so that the change is not confirmed.
func (c *Cloud) announce(ctx context.Context, name FileName, old, file File) error {
	for _, n := range c.watching(name) {
		var messages []spec.Message
		for _, event := range c.eventsOf(name.Bucket, old, file) {
			if n.covers(event.kind) {
				messages = append(messages, c.messageOf(n, event))
			}
		}
		err := c.publish(ctx, n, messages)
		if spec.HasCode(err, spec.Unavailable) {
			return spec.Errorf(spec.Unavailable, "the file has changed, but its notification was not stored: %v", err)
		}
		if err != nil {
			c.Log.Warn(`a bucket's notification was lost; "pubsub-emulator check" may say why`,
				"notification", n.Path(), "topic", n.Topic.Path(spec.KindTopic), "code", int(spec.AsError(err).Code))
		}
	}
	return nil
}

func (c *Cloud) publish(ctx context.Context, n Notification, messages []spec.Message) error {
	if len(messages) == 0 {
		return nil
	}
	if err := c.mayNotify(n); err != nil {
		return err
	}
	if topic, err := c.broker.Topic(n.Topic); err == nil {
		if err := c.MayPublish(spec.CreatorGoogle, &topic.Topic); err != nil {
			return err
		}
	}
	_, err := c.broker.As(broker.Caller{Name: spec.BucketPath(n.Bucket), Internal: true}).Publish(ctx, n.Topic, messages)
	return err
}

func (c *Cloud) messageOf(n Notification, event fileEvent) spec.Message {
	m := spec.Message{Attributes: n.attributesOf(event.kind, Text(event.file.Fields, "name"))}
	m.Attributes["objectGeneration"] = Text(event.file.Fields, "generation")
	m.Attributes[spec.EventTimeAttribute] = c.nowAt(n.Bucket)
	maps.Copy(m.Attributes, event.links)
	if n.Payload == PayloadJSON {
		m.Data, _ = json.Marshal(event.file.Show(c.URL)) // Its fields came from JSON.
	}
	return m
}

// attributesOf returns the attributes that depend only on the event and on the file's name.
func (n Notification) attributesOf(event, file string) map[string]string {
	attributes := map[string]string{}
	maps.Copy(attributes, n.Attributes)
	attributes["notificationConfig"] = "projects/_/" + n.Path()
	attributes["payloadFormat"] = n.Payload
	attributes[spec.EventTypeAttribute] = event
	attributes[spec.BucketAttribute] = n.Bucket
	attributes[spec.ObjectAttribute] = file
	return attributes
}

// AnnounceExport publishes the notifications of a file that an export has written, and reports
// whether they lead back to that export.
func (c *Cloud) AnnounceExport(ctx context.Context, export *spec.Subscription, fileName string) (loops bool, err error) {
	name := FileName{export.ObjectStorage.Bucket, fileName}
	if len(c.watching(name)) == 0 {
		return false, nil
	}
	file, err := c.File(ctx, name, Conditions{})
	if spec.HasCode(err, spec.NotFound) {
		return false, nil // A client has deleted it already.
	}
	if err != nil {
		return false, err
	}
	return c.loopOf(export) != nil, c.announce(ctx, name, File{}, file)
}
