package cloud

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The notes of a trigger. Its subscription has its source, and its own topic has the bucket that publishes there.
const noteTriggerSource, noteTriggerBucket = "google.trigger_source", "google.trigger_bucket"

// How long Google keeps an event that it could not deliver.
const eventarcRetention, backgroundRetention = spec.Day, 7 * spec.Day

// Trigger sends the events of a topic or a bucket to a service or a function. It is a push subscription
// of the same name. One on a bucket also has a topic of that name, and a notification.
type Trigger struct {
	Name spec.Name
	// EventType is that of a CloudEvent or a background event, which also says the format.
	EventType string
	// Topic is zero if the trigger has its own.
	Topic  spec.Name
	Bucket string
	URL    string
	// Account, if set, is named by each request's token.
	Account string
	Retries bool
}

func (t Trigger) source() string {
	return t.EventType + " " + t.Bucket + " " + t.Topic.Path(spec.KindTopic)
}

func (t Trigger) format() (spec.PushFormat, error) {
	event, ofObject := spec.FindObjectEvent(t.EventType)
	switch {
	case ofObject != (t.Bucket != "") || ofObject && !t.Topic.IsZero():
		return "", spec.Invalid("trigger.bucket", "must be set, in place of a topic, for the events of a bucket and for no others")
	case t.EventType == spec.PublishedCloudEvent:
		return spec.FormatCloudEvent, nil
	case t.EventType == spec.PublishedBackground:
		return spec.FormatBackground, nil
	case ofObject && t.EventType == event.CloudEvent:
		return spec.FormatCloudEventObject, nil
	case ofObject && t.EventType == event.Background:
		return spec.FormatBackgroundObject, nil
	}
	return "", spec.Invalid("trigger.event_type", "is %.200q; it must be an event of a topic or a bucket", t.EventType)
}

func isBackground(format spec.PushFormat) bool {
	return format == spec.FormatBackground || format == spec.FormatBackgroundObject
}

// applyTo gives a subscription the trigger's settings.
func (t Trigger) applyTo(s *spec.Subscription, format spec.PushFormat) {
	s.Push = &spec.Push{Endpoint: t.URL, Format: format, OIDC: spec.OIDC{ServiceAccountEmail: t.Account}}
	s.AckDeadline = spec.MaxAckDeadlineSeconds * time.Second
	s.Retention = eventarcRetention
	if isBackground(format) {
		s.Retention = backgroundRetention
	}
	s.Retry = spec.NewRetry(spec.RetryExponential)
	if !t.Retries {
		s.MaxAttempts = 1
	} else if s.DeadLetterTopic.IsZero() {
		s.MaxAttempts = 0
	}
	s.SetNote(noteTriggerSource, t.source())
}

// PutTrigger creates or changes a trigger. It keeps its backlog unless its source changes.
// Its subscription comes last, so a call that is cut short can be repeated.
func (c *Cloud) PutTrigger(ctx context.Context, t Trigger) error {
	format, err := t.format()
	if err = cmp.Or(t.Name.Validate(), err); err != nil {
		return err
	}
	c = c.As(broker.Caller{Name: spec.CreatorTrigger})
	c.changing.Lock()
	defer c.changing.Unlock()
	existing, err := c.broker.Subscription(ctx, t.Name)
	if err == nil && !existing.TopicDeleted && existing.Notes[noteTriggerSource] == t.source() {
		_, err = c.broker.UpdateSubscription(ctx, t.Name, func(s *spec.Subscription, _ broker.Surroundings) error {
			t.applyTo(s, format)
			return nil
		})
		return err
	}
	if err := c.deleteTrigger(ctx, t.Name); err != nil {
		return err
	}
	if t.Topic.IsZero() {
		if err := c.createTransport(ctx, t, format); err != nil {
			return err
		}
	}
	settings := spec.Subscription{Metadata: spec.Metadata{Name: t.Name}, Topic: cmp.Or(t.Topic, t.Name)}
	t.applyTo(&settings, format)
	_, err = c.broker.CreateSubscription(ctx, settings, nil)
	return err
}

// createTransport makes a trigger's own topic, and has its bucket publish there.
func (c *Cloud) createTransport(ctx context.Context, t Trigger, format spec.PushFormat) error {
	topic := spec.Topic{Metadata: spec.Metadata{Name: t.Name}}
	topic.SetNote(noteTriggerBucket, t.Bucket)
	if t.Bucket == "" {
		_, err := c.broker.CreateTopic(ctx, topic)
		return err
	}
	if err := spec.CheckBucketName("trigger.bucket", t.Bucket); err != nil {
		return err
	}
	if _, err := c.createIfMissing(ctx, t.Bucket); err != nil {
		return err
	}
	if _, err := c.broker.CreateTopic(ctx, topic); err != nil {
		return err
	}
	event, _ := spec.FindObjectEvent(t.EventType) // format has found it.
	// The grant is not asked for yet: in production it has the minutes of a deployment to arrive.
	_, err := c.storeNotification(ctx, Notification{
		Bucket: t.Bucket, Topic: t.Name, Events: []string{event.Notification}, Payload: PayloadJSON, Exempt: isBackground(format),
	})
	return err
}

// DeleteTrigger deletes what is left of a trigger, and nothing else that has its name.
func (c *Cloud) DeleteTrigger(ctx context.Context, name spec.Name) error {
	c.changing.Lock()
	defer c.changing.Unlock()
	return c.deleteTrigger(ctx, name)
}

func (c *Cloud) deleteTrigger(ctx context.Context, name spec.Name) error {
	if s, err := c.broker.Subscription(ctx, name); err == nil && s.Creator == spec.CreatorTrigger {
		if err := c.broker.DeleteSubscription(ctx, name); err != nil {
			return err
		}
	}
	topic, _ := c.broker.Topic(name) // A missing topic has no creator.
	if topic.Creator != spec.CreatorTrigger {
		return nil
	}
	notifications := c.Notifications(topic.Notes[noteTriggerBucket])
	if at := slices.IndexFunc(notifications, func(n Notification) bool { return n.Topic == name }); at >= 0 {
		if err := c.DeleteNotification(ctx, notifications[at]); err != nil {
			return err
		}
	}
	return c.broker.DeleteTopic(ctx, name)
}
