package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Cloud Storage's limits.
const (
	maxNotifications         = 100
	maxNotificationsPerEvent = 10
	maxCustomAttributes      = 10
)

// The formats of a notification's data.
const (
	PayloadJSON = "JSON_API_V1"
	PayloadNone = "NONE"
)

// Notification has a bucket publish what happens to its files.
type Notification struct {
	Bucket string `json:"bucket"`
	// ID is a number, which is unique in the bucket.
	ID    int       `json:"id"`
	Topic spec.Name `json:"topic"`
	// Events is empty for all.
	Events     []string          `json:"events,omitempty"`
	Prefix     string            `json:"prefix,omitempty"`
	Payload    string            `json:"payload"`
	Attributes map[string]string `json:"attributes,omitempty"`
	// Exempt says that Google makes the grant itself.
	Exempt bool `json:"exempt,omitempty"`
}

func notificationsPath(bucket string) string {
	return spec.BucketPath(bucket) + "/notificationConfigs/"
}

// Path returns where the notification is stored.
func (n Notification) Path() string { return notificationsPath(n.Bucket) + strconv.Itoa(n.ID) }

func (n Notification) covers(event string) bool {
	return len(n.Events) == 0 || slices.Contains(n.Events, event)
}

func decodeNotifications(documents []spec.Document) []Notification {
	found := slice.Map(documents, func(document spec.Document) (n Notification) {
		_ = json.Unmarshal(document.Body, &n) // storeNotification wrote it.
		return n
	})
	slices.SortFunc(found, func(a, b Notification) int { return cmp.Or(cmp.Compare(a.Bucket, b.Bucket), cmp.Compare(a.ID, b.ID)) })
	return found
}

// Notifications returns a bucket's, oldest first.
func (c *Cloud) Notifications(bucket string) []Notification {
	return decodeNotifications(c.broker.Documents(notificationsPath(bucket)))
}

// NotificationsIn returns those that belong to a project.
func (c *Cloud) NotificationsIn(project string) []Notification {
	return decodeNotifications(slices.DeleteFunc(c.broker.DocumentsIn(project), func(document spec.Document) bool {
		return !strings.HasPrefix(document.Name, spec.BucketPrefix) || !strings.Contains(document.Name, "/notificationConfigs/")
	}))
}

// Notification returns one of a bucket's.
func (c *Cloud) Notification(bucket, id string) (Notification, error) {
	document := c.broker.Document(notificationsPath(bucket) + id)
	if document.Body == nil {
		return Notification{}, spec.Errorf(spec.NotFound, "bucket %s has no notification %.100q", bucket, id)
	}
	return decodeNotifications([]spec.Document{document})[0], nil
}

// ownerOf returns the project whose reset deletes a notification: its bucket's, or else its topic's.
func (c *Cloud) ownerOf(n Notification) string {
	return cmp.Or(c.broker.Document(spec.BucketPath(n.Bucket)).Project, n.Topic.Project)
}

// AddNotification gives a notification its id, and stores it. It runs within Exclusively.
func (c *Cloud) AddNotification(ctx context.Context, n Notification) (Notification, error) {
	_, err := c.broker.Topic(n.Topic)
	if err = cmp.Or(err, c.mayNotify(n)); err != nil {
		return n, err
	}
	return c.storeNotification(ctx, n)
}

func (c *Cloud) storeNotification(ctx context.Context, n Notification) (Notification, error) {
	others := c.Notifications(n.Bucket)
	if err := n.validate(others); err != nil {
		return n, err
	}
	n.ID = 1
	if len(others) > 0 {
		n.ID = others[len(others)-1].ID + 1
	}
	body, err := json.Marshal(n)
	if err != nil {
		return n, err
	}
	return n, c.broker.PutDocument(ctx, spec.Document{Name: n.Path(), Project: c.ownerOf(n), Body: body})
}

func (n Notification) validate(others []Notification) error {
	events := slice.Map(spec.ObjectEvents(), func(e spec.ObjectEvent) string { return e.Notification })
	for _, event := range n.Events {
		if err := spec.CheckOneOf("event_types", event, events...); err != nil {
			return err
		}
	}
	if len(n.Attributes) > maxCustomAttributes {
		return spec.Invalid("custom_attributes", "has %d entries; it must have at most %d", len(n.Attributes), maxCustomAttributes)
	}
	if err := spec.CheckMessage(&spec.Message{Data: []byte("{}"), Attributes: n.Attributes}); err != nil {
		return spec.AsError(err).WithField("custom_attributes")
	}
	if len(others) >= maxNotifications {
		return spec.Errorf(spec.InvalidArgument, "bucket %s has %d notifications, which is the most", n.Bucket, maxNotifications)
	}
	for _, event := range events {
		overlapping := slices.DeleteFunc(slices.Clone(others), func(other Notification) bool {
			return !other.covers(event) || !overlap(n.Prefix, other.Prefix)
		})
		if n.covers(event) && len(overlapping) >= maxNotificationsPerEvent {
			const full = "bucket %s has %d notifications of %s for the same files, which is the most"
			return spec.Errorf(spec.InvalidArgument, full, n.Bucket, maxNotificationsPerEvent, event)
		}
	}
	return spec.CheckOneOf("payload_format", n.Payload, PayloadJSON, PayloadNone)
}

// overlap reports whether a name can start with both prefixes.
func overlap(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// DeleteNotification deletes a notification.
func (c *Cloud) DeleteNotification(ctx context.Context, n Notification) error {
	return c.broker.DeleteDocument(ctx, spec.Document{Name: n.Path(), Project: c.ownerOf(n)})
}

func (c *Cloud) mayNotify(n Notification) error {
	if !c.EnforceIAM {
		return nil
	}
	return refusal(spec.PermissionDenied, c.missingForNotification(n))
}
