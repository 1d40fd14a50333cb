package cloud

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

var _ table.Catalog = (*Cloud)(nil)

// tableSettings is the part of a table's JSON that decides what is written to it.
type tableSettings struct {
	Type                string
	Schema              struct{ Fields []table.Field }
	TableConstraints    struct{ PrimaryKey struct{ Columns []string } }
	DefaultRoundingMode string
}

func (s tableSettings) declaration() *table.Declaration {
	setRounding(s.Schema.Fields, s.DefaultRoundingMode)
	return &table.Declaration{Fields: s.Schema.Fields, PrimaryKey: s.TableConstraints.PrimaryKey.Columns}
}

func setRounding(fields []table.Field, byDefault string) {
	for i := range fields {
		fields[i].RoundingMode = cmp.Or(fields[i].RoundingMode, byDefault)
		setRounding(fields[i].Fields, byDefault)
	}
}

// Declaration implements table.Catalog.
func (c *Cloud) Declaration(name spec.Table) (*table.Declaration, error) {
	body := c.broker.Document(name.Path()).Body
	if body == nil && c.broker.Document(spec.DatasetPath(name.Project, name.Dataset)).Body == nil {
		return nil, nil
	}
	if body == nil {
		return nil, spec.Errorf(spec.NotFound,
			"table %s does not exist in its dataset; check its name, or create it before the subscription", name)
	}
	var stored struct{ Fields tableSettings }
	_ = json.Unmarshal(body, &stored) // It skips a setting of the wrong type, which an earlier release may have stored.
	if kind := stored.Fields.Type; kind != "TABLE" {
		return nil, spec.Errorf(spec.InvalidArgument, "%s has the type %s; a subscription can write only to a TABLE", name, kind)
	}
	return stored.Fields.declaration(), nil
}

// NewestRevision implements table.Catalog.
func (c *Cloud) NewestRevision(setting spec.SchemaSetting) (*schema.Schema, error) {
	stored, err := c.broker.Schema(setting.Name)
	if err != nil {
		return nil, err
	}
	_, end, err := stored.Range(setting)
	if err != nil {
		return nil, err
	}
	return schema.Compile(stored.Type, stored.Revisions[end-1].Definition)
}

// checkTable finds a subscription that would be refused today, because its table or its topic's schema has changed.
func (r *report) checkTable(ctx context.Context, s *spec.Subscription) {
	topic, err := r.cloud.broker.Topic(s.Topic)
	if s.BigQuery == nil || err != nil {
		return
	}
	if err := r.cloud.Tables.Check(ctx, *s, topic.Topic); err != nil {
		const remedy = "# Change the google_bigquery_table, or the topic's schema_settings, until the two agree.\n"
		r.add(s.Name.Path(spec.KindSubscription), "New messages are not exported: "+err.Error()+".", remedy)
	}
}
