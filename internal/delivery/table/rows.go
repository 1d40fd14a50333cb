package table

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// rowMaker turns messages into rows, in the subscription's mode.
type rowMaker struct {
	source *flow.Source
	*spec.Subscription
}

// followsSchema is false while the topic has no schema: payloads then go to the column data.
func (s rowMaker) followsSchema() bool { return s.BigQuery.UseTopicSchema && s.source.HasSchema() }

// wantedColumn is a column that messages will have values for.
type wantedColumn struct {
	name, declared string
	// Only a column that no row can be written without has these: what it gets, and why it must be there.
	kind, reason string
}

// ownColumns returns the columns that a subscription fills by its settings alone.
func ownColumns(settings *spec.BigQuery, followsSchema bool) (own []wantedColumn) {
	if !followsSchema && !settings.UseTableSchema {
		// With no type, text stays text for queries and other bytes stay whole.
		own = append(own, wantedColumn{"data", "", kindPayload, "takes the payload unless use_topic_schema or use_table_schema applies"})
	}
	if settings.WriteMetadata {
		const reason = "write_metadata needs"
		own = append(own,
			wantedColumn{"subscription_name", "TEXT", kindText, reason}, wantedColumn{"message_id", "TEXT", kindText, reason},
			wantedColumn{"publish_time", "TIMESTAMP", kindTime, reason}, wantedColumn{"attributes", declaredJSON, kindAttributes, reason})
	}
	return own
}

// columns returns the columns that the newest revision and a batch need. Its
// error applies to every message.
func (s rowMaker) columns(deliveries []flow.Delivery) (wanted []wantedColumn, err error) {
	followsSchema := s.followsSchema()
	if followsSchema {
		wanted, err = s.schemaColumns(deliveries)
	}
	return append(wanted, ownColumns(s.BigQuery, followsSchema)...), err
}

func (s rowMaker) schemaColumns(deliveries []flow.Delivery) (wanted []wantedColumn, _ error) {
	newest, _, err := s.source.Schema(nil)
	if err != nil {
		return nil, needsSchema(s.Topic)
	}
	if len(newest.Fields()) == 0 {
		return nil, spec.Invalid(useTopicSchemaField, "needs a schema with named fields, and that of topic %s has none", s.Topic.ID)
	}
	revisions := []*schema.Schema{newest}
	for i := range deliveries {
		if revision, _, err := s.source.Schema(&deliveries[i].Message); err == nil && !slices.Contains(revisions, revision) {
			revisions = append(revisions, revision)
		}
	}
	for _, revision := range revisions {
		for _, field := range revision.Fields() {
			if s.BigQuery.WriteMetadata && revision == newest && spec.IsMetadataField(fold(field.Name)) {
				return nil, spec.Invalid(useTopicSchemaField,
					"cannot be combined with write_metadata on topic %s: its schema has a field %q of its own", s.Topic.ID, field.Name)
			}
			wanted = append(wanted, wantedColumn{name: field.Name, declared: declare(field)})
		}
	}
	return wanted, nil
}

// fields returns a message's values by name, or why it has none.
func (s rowMaker) fields(message *spec.Message, check revisionCheck) (fields map[string]any, err error) {
	switch {
	case s.followsSchema():
		fields, err = s.schemaFields(message, check)
	case s.BigQuery.UseTableSchema:
		fields, err = jsonFields(message.Data)
	default:
		fields = map[string]any{"data": payload(message.Data)}
	}
	if err != nil || !s.BigQuery.WriteMetadata {
		return fields, err
	}
	for name := range fields {
		if spec.IsMetadataField(name) {
			return nil, twoValues(name)
		}
	}
	var attributes bytes.Buffer
	encoder := json.NewEncoder(&attributes)
	encoder.SetEscapeHTML(false) // LIKE must find the & of a URL.
	err = encoder.Encode(spec.ExportedAttributes(message))
	fields["subscription_name"] = s.Name.Path(spec.KindSubscription)
	fields["message_id"] = message.ID
	fields["publish_time"] = message.GooglePublishTime()
	fields["attributes"] = strings.TrimSpace(attributes.String())
	return fields, err
}

// revisionCheck holds each revision of a batch against a declared table, once.
type revisionCheck struct {
	// declared is nil for any other table.
	declared *Declaration
	results  map[*schema.Schema]error
}

func (c revisionCheck) fits(settings *spec.BigQuery, revision *schema.Schema) error {
	result, known := c.results[revision]
	if !known && c.declared != nil {
		result = c.declared.fits(settings, revision)
		c.results[revision] = result
	}
	return result
}

func (s rowMaker) schemaFields(message *spec.Message, check revisionCheck) (map[string]any, error) {
	revision, encoding, err := s.source.Schema(message)
	if err != nil {
		return nil, err
	}
	if err := check.fits(s.BigQuery, revision); err != nil {
		return nil, err
	}
	// Only a declared table has types for what is nested, and a JSON Schema's values are JSON in any case.
	decode := revision.Decode
	if check.declared != nil && revision.Type() != spec.SchemaJSON {
		decode = revision.Record
	}
	fields, err := decode(message.Data, encoding)
	if err != nil {
		return nil, fmt.Errorf("the topic's schema refuses the payload: %w", err)
	}
	return fields, nil
}
