package spec

// ObjectEvent is something that happens to a file, by its names in a notification, in a
// CloudEvent and in a background event.
type ObjectEvent struct{ Notification, CloudEvent, Background string }

// The events, as a notification names them.
const (
	ObjectFinalize       = "OBJECT_FINALIZE"
	ObjectDelete         = "OBJECT_DELETE"
	ObjectArchive        = "OBJECT_ARCHIVE"
	ObjectMetadataUpdate = "OBJECT_METADATA_UPDATE"
)

// The attributes of a notification that say what happened, to which file, and when.
const (
	EventTypeAttribute = "eventType"
	EventTimeAttribute = "eventTime"
	BucketAttribute    = "bucketId"
	ObjectAttribute    = "objectId"
)

// The types of the event that a message was published.
const (
	PublishedCloudEvent = "google.cloud.pubsub.topic.v1.messagePublished"
	PublishedBackground = "google.pubsub.topic.publish"
)

// ObjectEvents lists the events.
func ObjectEvents() []ObjectEvent {
	return []ObjectEvent{
		{ObjectFinalize, "google.cloud.storage.object.v1.finalized", "google.storage.object.finalize"},
		{ObjectDelete, "google.cloud.storage.object.v1.deleted", "google.storage.object.delete"},
		{ObjectArchive, "google.cloud.storage.object.v1.archived", "google.storage.object.archive"},
		{ObjectMetadataUpdate, "google.cloud.storage.object.v1.metadataUpdated", "google.storage.object.metadataUpdate"},
	}
}

// FindObjectEvent finds an event by any of its names.
func FindObjectEvent(name string) (event ObjectEvent, found bool) {
	for _, event := range ObjectEvents() {
		if name == event.Notification || name == event.CloudEvent || name == event.Background {
			return event, true
		}
	}
	return event, false
}
