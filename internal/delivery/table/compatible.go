package table

import (
	"fmt"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// The kinds of what a subscription writes besides a schema's fields.
const (
	kindPayload    = "the payload"
	kindText       = "text"
	kindTime       = "a time"
	kindAttributes = "JSON text"
)

// typesFor returns the types of column that a kind of value may go to, by the tables in
// Google's guide to BigQuery subscriptions. A union of two types and a oneof have none.
func typesFor(kind string) string {
	const decimals = " NUMERIC BIGNUMERIC"
	switch kind {
	case "boolean", "bool":
		return "BOOLEAN"
	case "int", "long", "sint32":
		return "INTEGER" + decimals
	case "int32", "uint32", "fixed32", "sfixed32":
		return "INTEGER DATE" + decimals
	case "int64", "sint64", "sfixed64":
		return "INTEGER DATE DATETIME TIMESTAMP" + decimals
	case "uint64", "fixed64", "decimal":
		return decimals
	case "float", "double":
		return "FLOAT" + decimals
	case "bytes", "fixed":
		return "BYTES" + decimals
	case "string":
		return "STRING JSON TIMESTAMP DATETIME DATE TIME" + decimals
	case "enum":
		return "INTEGER"
	case "date":
		return "DATE"
	case "time-millis", "time-micros":
		return "TIME"
	case "timestamp-millis", "timestamp-micros", kindTime:
		return "TIMESTAMP"
	case "duration":
		return "INTERVAL"
	case schema.KindRecord:
		return Record
	case kindPayload:
		return "BYTES STRING JSON"
	case kindText:
		return "STRING"
	case kindAttributes:
		return "STRING JSON"
	}
	return ""
}

// fits says why a subscription's messages cannot go to a declared table. revision is nil
// unless they follow the topic's schema.
func (d *Declaration) fits(settings *spec.BigQuery, revision *schema.Schema) error {
	var members []schema.Member
	var filled []Field
	for _, own := range ownColumns(settings, revision != nil) {
		f, present := findField(d.Fields, own.name)
		if !present {
			return fmt.Errorf("the table has no column %q, which %s", own.name, own.reason)
		}
		members = append(members, schema.Member{Name: own.name, Shape: &schema.Shape{Kind: own.kind}})
		filled = append(filled, f)
	}
	compare := comparison{dropUnknown: settings.DropUnknownFields}
	switch {
	case settings.UseTableSchema:
		// Only a payload shows which of the other columns it fills.
		return compare.record("", members, filled)
	case revision == nil:
		return compare.record("", members, d.Fields)
	}
	fields := slices.Clone(d.Fields)
	for _, m := range revision.Members() {
		if _, isColumn := findField(d.Fields, m.Name); isColumn || !isChangeField(m.Name) {
			continue
		}
		if len(d.PrimaryKey) == 0 {
			return needsKey(m.Name)
		}
		fields = append(fields, Field{Name: m.Name, Type: "STRING"})
	}
	return compare.record("", append(members, revision.Members()...), fields)
}

// comparison holds a schema's types against a table's, at every depth.
type comparison struct{ dropUnknown bool }

func (c comparison) record(prefix string, members []schema.Member, fields []Field) error {
	unfilled := make(map[string]Field, len(fields))
	for _, f := range fields {
		unfilled[fold(f.Name)] = f
	}
	for _, m := range members {
		f, present := unfilled[fold(m.Name)]
		delete(unfilled, fold(m.Name))
		if present {
			if err := c.field(prefix+m.Name, m, f); err != nil {
				return err
			}
		} else if _, taken := findField(fields, m.Name); taken {
			return twoValues(prefix + m.Name)
		} else if !c.dropUnknown {
			return noColumn(prefix + m.Name)
		}
	}
	for _, f := range fields {
		if _, empty := unfilled[fold(f.Name)]; empty && f.Mode == Required && f.Default == "" {
			return fmt.Errorf("the column %.300q is REQUIRED, and no field fills it; make it NULLABLE", prefix+f.Name)
		}
	}
	return nil
}

func (c comparison) field(path string, m schema.Member, f Field) error {
	isList := m.Kind == schema.KindArray || m.Kind == schema.KindMap
	switch {
	case m.Kind == schema.KindAny:
		return nil
	case m.Optional && f.Mode == Required && !isList:
		return fmt.Errorf("the field %.300q is optional in the topic's schema, and its column is REQUIRED; make the column NULLABLE", path)
	case m.Kind == "null":
		return nil
	case isList && f.Mode != Repeated:
		return fmt.Errorf("the field %.300q has the type %s, so its column must be REPEATED", path, m.Kind)
	case !isList && f.Mode == Repeated:
		return fmt.Errorf("the field %.300q has the type %s, so its column must not be REPEATED", path, m.Kind)
	case m.Kind == schema.KindArray:
		return c.value(path, m.Element.Shape, f)
	case m.Kind == schema.KindMap:
		value := m.Element
		value.Name = "value"
		return c.value(path, &schema.Shape{Kind: schema.KindRecord, Members: []schema.Member{{Name: "key", Shape: m.Key}, value}}, f)
	}
	return c.value(path, m.Shape, f)
}

func (c comparison) value(path string, shape *schema.Shape, f Field) error {
	allowed := strings.Fields(typesFor(shape.Kind))
	switch {
	case len(allowed) == 0:
		return fmt.Errorf("the field %.300q holds the type %s, which no column can take there; remove its column and set drop_unknown_fields",
			path, shape.Kind)
	case !slices.Contains(allowed, f.Type):
		return fmt.Errorf("the column %.300q is %s, and gets %s; that can go to %s", path, f.Type, shape.Kind, strings.Join(allowed, ", "))
	case f.Type == Record:
		return c.record(path+".", shape.Members, f.Fields)
	}
	return nil
}
