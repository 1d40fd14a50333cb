// Package export delivers messages to files in a bucket.
//
// There is no open batch: messages wait in the broker's backlog until a round is
// due. A round streams at most one file's worth of them through the
// subscription's channels, and each file's messages are acked once it is durable.
// A crash or a stop therefore has nothing to save.
package export

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/descriptors"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/outage"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Sink is the flow.Sink of subscriptions of type spec.TypeObjectStorage.
type Sink struct {
	Buckets bucket.Store
	// Schema looks a schema up, as Broker.Schema does.
	Schema func(spec.Name) (spec.Schema, error)

	// Announce, if set, hears of each file before its messages are acked. It reports whether that
	// leads back to the export's own subscription.
	Announce func(ctx context.Context, export *spec.Subscription, file string) (loops bool, err error)
	// channels bounds the channels that write at once, in all exports.
	channels *semaphore.Weighted
}

// descriptorsPerChannel covers a draft, and the folders or the connection that
// its commit opens.
const descriptorsPerChannel = 4

// New returns a sink whose deliverers share the process's descriptors for files.
func New(buckets bucket.Store, schema func(spec.Name) (spec.Schema, error)) Sink {
	channels := max(descriptors.Divide().Files/descriptorsPerChannel, spec.MaxChannelCount)
	return Sink{Buckets: buckets, Schema: schema, channels: semaphore.NewWeighted(int64(channels))}
}

var _ flow.Sink = Sink{}

// Check refuses file names that the store cannot hold, a topic's schema that
// cannot describe the files, and a missing bucket.
func (s Sink) Check(ctx context.Context, subscription spec.Subscription, topic spec.Topic) error {
	settings := subscription.ObjectStorage
	if err := newNamer(settings, s.Buckets).check(s.Buckets); err != nil {
		return err
	}
	if settings.UseTopicSchema && topic.Schema != nil {
		if err := s.checkTopicSchema(settings, topic); err != nil {
			return err
		}
	}
	_, err := s.Buckets.Stat(ctx, settings.Bucket)
	if spec.HasCode(err, spec.NotFound) {
		absent := spec.AsError(err).WithField("object_storage.bucket")
		absent.Message = "is not usable: " + absent.Message + "; create it first"
		return absent
	}
	return err
}

func (s Sink) checkTopicSchema(settings *spec.ObjectStorage, topic spec.Topic) error {
	if topic.Schema.Deleted {
		return needsAvroSchema(topic.Name)
	}
	stored, err := s.Schema(topic.Schema.Name)
	if err != nil {
		return err
	}
	revision := stored.Latest()
	if at, err := stored.RevisionIndex(topic.Schema.LastRevision); err == nil {
		revision = stored.Revisions[at]
	}
	compiled, err := schema.Compile(stored.Type, revision.Definition)
	if err == nil {
		_, err = topicContainer(compiled, settings.WriteMetadata, topic.Name)
	}
	return err
}

// Open implements flow.Sink.
func (s Sink) Open(source *flow.Source) flow.Deliverer {
	subscription := source.Subscription()
	settings := subscription.ObjectStorage
	return &deliverer{
		source: source, buckets: s.Buckets, budget: s.channels, announce: s.Announce, settings: settings, limit: limitOf(settings),
		names: newNamer(settings, s.Buckets), encode: newEncoder(source, subscription), outage: outage.NewWatch(source),
	}
}
