package export

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/avro"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The fields of Google's records. Avro encodes a record as its fields one after
// another, so the metadata and the payload are encoded separately and joined.
const (
	dataField      = `{"name":"data","type":"bytes"}`
	metadataFields = `{"name":"subscription_name","type":"string"},{"name":"message_id","type":"string"},` +
		`{"name":"publish_time","type":{"type":"long","logicalType":"timestamp-micros"}},` +
		`{"name":"attributes","type":{"type":"map","values":"string"}}`
)

const useTopicSchemaField = "object_storage.use_topic_schema"

type envelope struct {
	Subscription string            `avro:"subscription_name"`
	ID           string            `avro:"message_id"`
	PublishTime  time.Time         `avro:"publish_time"`
	Attributes   map[string]string `avro:"attributes"`
	Data         []byte            `avro:"data"`
}

func googleRecord(name, fields string) *container {
	definition := fmt.Sprintf(`{"type":"record","namespace":"com.google.pubsub","name":%q,"fields":[%s]}`, name, fields)
	return &container{schema: avro.MustParse(definition), definition: definition}
}

// appendEnvelope encodes as much of a message as a googleRecord has fields for.
func appendEnvelope(to []byte, of *container, subscription *spec.Subscription, message *spec.Message) ([]byte, error) {
	data, err := of.schema.AppendEncode(to, &envelope{
		Subscription: subscription.Name.Path(spec.KindSubscription), ID: message.ID, PublishTime: message.GooglePublishTime(),
		Attributes: spec.ExportedAttributes(message), Data: message.Data,
	})
	if err != nil {
		return nil, mismatchError{err}
	}
	return data, nil
}

func payloadEncoder(subscription *spec.Subscription) encoder {
	kind := googleRecord("PubsubMessage", dataField)
	if subscription.ObjectStorage.WriteMetadata {
		kind = googleRecord("PubsubMessageWithMetadata", metadataFields+","+dataField)
	}
	return func(message *spec.Message) (*container, []byte, error) {
		data, err := appendEnvelope(nil, kind, subscription, message)
		return kind, data, err
	}
}

// topicSchemaEncoder writes each message in the revision that accepted it, so no
// field is lost to a later one. While the topic has no schema, it writes payloads.
func topicSchemaEncoder(source *flow.Source, subscription *spec.Subscription) encoder {
	withMetadata := subscription.ObjectStorage.WriteMetadata
	metadata := googleRecord("Metadata", metadataFields)
	kinds := map[*schema.Schema]*container{}
	plain := payloadEncoder(subscription)
	return func(message *spec.Message) (*container, []byte, error) {
		if !source.HasSchema() {
			return plain(message)
		}
		revision, encoding, err := source.Schema(message)
		if err != nil {
			return nil, nil, needsAvroSchema(subscription.Topic)
		}
		if kinds[revision] == nil {
			if kinds[revision], err = topicContainer(revision, withMetadata, subscription.Topic); err != nil {
				// An unusable old revision fails only its own messages.
				if newest, _, _ := source.Schema(nil); newest != revision {
					err = mismatchError{err}
				}
				return nil, nil, err
			}
		}
		data, err := revision.AvroBinary(message.Data, encoding)
		if err != nil {
			return nil, nil, mismatchError{fmt.Errorf("the topic's schema refuses the payload: %w", err)}
		}
		if withMetadata {
			data, err = appendEnvelope(slices.Clip(data), metadata, subscription, message)
		}
		return kinds[revision], data, err
	}
}

func needsAvroSchema(topic spec.Name) error {
	return spec.Invalid(useTopicSchemaField, "needs a topic with an Avro schema, and topic %s has none", topic.ID)
}

func topicContainer(revision *schema.Schema, withMetadata bool, topic spec.Name) (*container, error) {
	if revision.Type() != spec.SchemaAvro {
		return nil, needsAvroSchema(topic)
	}
	definition := revision.Definition()
	if withMetadata {
		var err error
		if definition, err = addMetadata(revision); err != nil {
			return nil, spec.Invalid(useTopicSchemaField, "cannot be combined with write_metadata on topic %s: its schema %v", topic.ID, err)
		}
	}
	parsed, err := avro.Parse(definition)
	if err != nil {
		return nil, spec.Invalid(useTopicSchemaField, "cannot use the schema of topic %s: %v", topic.ID, err)
	}
	return &container{schema: parsed, definition: definition}, nil
}

// addMetadata returns a record's definition with the metadata fields at its end.
func addMetadata(revision *schema.Schema) (string, error) {
	var root map[string]json.RawMessage
	var fields []json.RawMessage
	if json.Unmarshal([]byte(revision.Definition()), &root) != nil || json.Unmarshal(root["fields"], &fields) != nil {
		return "", errors.New("is not a record")
	}
	for _, field := range revision.Fields() {
		if spec.IsMetadataField(field.Name) {
			return "", fmt.Errorf("has a field %q of its own", field.Name)
		}
	}
	if refersToItself(root) {
		return "", errors.New("refers to its own root record, so nested records would need metadata too")
	}
	var added []json.RawMessage
	err := json.Unmarshal([]byte("["+metadataFields+"]"), &added)
	if err == nil {
		root["fields"], err = json.Marshal(append(fields, added...))
	}
	definition, marshalErr := json.Marshal(root)
	return string(definition), cmp.Or(err, marshalErr)
}

// refersToItself renames a record, which breaks it only if it uses its name.
func refersToItself(root map[string]json.RawMessage) bool {
	renamed := maps.Clone(root)
	var name string
	_ = json.Unmarshal(root["name"], &name) // The definition was compiled.
	renamed["name"], _ = json.Marshal(name + "_" + rand.Text())
	definition, _ := json.Marshal(renamed)
	_, err := avro.Parse(string(definition))
	return err != nil
}
