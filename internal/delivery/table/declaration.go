package table

import (
	"context"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Declaration is a table as BigQuery's API was given it. Its rules decide what is written,
// and SQLite only stores the result.
type Declaration struct {
	Fields     []Field
	PrimaryKey []string
}

// Catalog knows what was declared.
type Catalog interface {
	// Declaration returns nil for a table of a dataset that was not declared. Its error says
	// why a table of a declared dataset cannot be written, such as that there is none.
	Declaration(spec.Table) (*Declaration, error)
	// NewestRevision returns the last revision that a topic's setting allows.
	NewestRevision(spec.SchemaSetting) (*schema.Schema, error)
}

// UseCatalog must come before any subscription is opened. Without it, no table is declared.
func (s *Sink) UseCatalog(catalog Catalog) { s.catalog = catalog }

// declaration returns nil for a table that follows its definition in SQLite. exists says that it has one.
func (s *Sink) declaration(table spec.Table, exists func() bool) (*Declaration, error) {
	if s.catalog == nil {
		return nil, nil
	}
	declared, err := s.catalog.Declaration(table)
	if (err != nil || declared != nil && len(declared.Fields) == 0) && exists() {
		return nil, nil
	}
	return declared, err
}

// Check refuses use_topic_schema on a topic whose schema was deleted, and a subscription that
// does not fit its declared table. A table need not exist yet, unless its dataset was declared.
func (s *Sink) Check(ctx context.Context, subscription spec.Subscription, topic spec.Topic) error {
	settings := subscription.BigQuery
	followsSchema := settings.UseTopicSchema && topic.Schema != nil
	if followsSchema && topic.Schema.Deleted {
		return needsSchema(topic.Name)
	}
	table, _ := spec.ParseTable(settings.Table) // The broker validated it.
	declared, err := s.declaration(table, func() bool {
		_, err := s.Fields(ctx, table)
		return !spec.HasCode(err, spec.NotFound)
	})
	if declared == nil {
		return err
	}
	var revision *schema.Schema
	if followsSchema {
		if revision, err = s.catalog.NewestRevision(*topic.Schema); err != nil {
			return err
		}
	}
	return incompatible(table, declared.fits(settings, revision))
}

// incompatible returns nil for no cause.
func incompatible(table spec.Table, cause error) error {
	if cause == nil {
		return nil
	}
	return spec.Errorf(spec.InvalidArgument, "table %s does not fit the subscription: %v", table, cause)
}

// maxKeyColumns is BigQuery's limit.
const maxKeyColumns = 16

// CheckKey refuses a primary key that does not name plain columns.
func (d *Declaration) CheckKey(path string) error {
	if len(d.PrimaryKey) > maxKeyColumns {
		return spec.Invalid(path, "names %d columns; it may name at most %d", len(d.PrimaryKey), maxKeyColumns)
	}
	for _, name := range d.PrimaryKey {
		if f, present := findField(d.Fields, name); !present || f.nested() {
			return spec.Invalid(path, "names %.300q; it must name columns of the table that are not RECORD or REPEATED", name)
		}
	}
	return nil
}

func findField(fields []Field, name string) (Field, bool) {
	name = fold(name)
	if at := slices.IndexFunc(fields, func(f Field) bool { return fold(f.Name) == name }); at >= 0 {
		return fields[at], true
	}
	return Field{}, false
}

// CheckChange lets a table's schema gain fields and relax them, and no more.
func CheckChange(table spec.Table, before, after []Field) error {
	refuse := func(f Field, change string) error {
		return spec.Errorf(spec.InvalidArgument, "table %s exists, so its field %q cannot %s; delete the table first", table, f.Name, change)
	}
	for _, next := range after {
		old, present := findField(before, next.Name)
		if next.Mode == Required && !present {
			return refuse(next, "be added as REQUIRED")
		}
		if next.Mode == Required && old.Mode != Required {
			return refuse(next, "become required")
		}
	}
	for _, old := range before {
		next, present := findField(after, old.Name)
		if !present {
			return refuse(old, "be removed")
		}
		if columnType(old.Type) != columnType(next.Type) || (old.Mode == Repeated) != (next.Mode == Repeated) {
			return refuse(old, "change its type")
		}
		if err := CheckChange(table, old.Fields, next.Fields); err != nil {
			return err
		}
	}
	return nil
}
