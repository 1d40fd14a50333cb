package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/archive"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func checkTableName(name spec.Table) error {
	if _, err := spec.ParseTable(name.String()); err != nil {
		return spec.AsError(err).WithField("the name")
	}
	return nil
}

func newTable(name spec.Table, given Object) Resource {
	kind := "TABLE"
	kinds := map[string]string{"view": "VIEW", "materializedView": "MATERIALIZED_VIEW", "externalDataConfiguration": "EXTERNAL"}
	for setting, other := range kinds {
		if given[setting] != nil {
			kind = other
		}
	}
	return newResource(name.Project, name.Path(), Merge(given, Object{
		"kind": "bigquery#table", "type": kind,
		"id": name.Project + ":" + name.Dataset + "." + name.Name, "selfLink": bigQueryLink + name.Path(),
		"tableReference": Object{"projectId": name.Project, "datasetId": name.Dataset, "tableId": name.Name},
	}))
}

// TableName returns the name of a table's resource.
func TableName(t Resource) spec.Table {
	reference := Child(t.Fields, "tableReference")
	return spec.Table{Project: Text(reference, "projectId"), Dataset: Text(reference, "datasetId"), Name: Text(reference, "tableId")}
}

// Table also finds one that an export or a user created in SQLite.
func (c *Cloud) Table(ctx context.Context, name spec.Table) (Resource, error) {
	if err := checkTableName(name); err != nil {
		return Resource{}, err
	}
	if stored := c.load(name.Path()); stored.Fields != nil {
		return stored, nil
	}
	_, err := c.Tables.Fields(ctx, name)
	return newTable(name, Object{}), err
}

// TablesOf lists, by name, the tables that Table finds in a dataset.
func (c *Cloud) TablesOf(ctx context.Context, project, dataset string) ([]Resource, error) {
	tables := c.children(spec.DatasetPath(project, dataset) + "/tables")
	ids, err := c.Tables.Names(ctx, project, dataset)
	for _, id := range ids {
		if name := (spec.Table{Project: project, Dataset: dataset, Name: id}); c.load(name.Path()).Fields == nil {
			tables = append(tables, newTable(name, Object{}))
		}
	}
	slices.SortFunc(tables, func(x, y Resource) int { return x.Name.Compare(y.Name) })
	return tables, err
}

// CreateTable declares a table. It adopts one that was not declared, with its rows.
func (c *Cloud) CreateTable(ctx context.Context, dataset Resource, given Object) (Resource, error) {
	name := spec.Table{
		Project: dataset.Name.Project, Dataset: path.Base(dataset.Path()), Name: Text(Child(given, "tableReference"), "tableId"),
	}
	if err := cmp.Or(checkTableName(name), c.requireNew("table", name.Path())); err != nil {
		return Resource{}, err
	}
	Merge(given, Object{"location": dataset.Fields["location"], "creationTime": nil})
	return c.saveTable(ctx, newTable(name, given), nil)
}

// UpdateTable changes a table's settings and its schema.
func (c *Cloud) UpdateTable(ctx context.Context, t Resource, update Update) (Resource, error) {
	before, _ := c.Declaration(TableName(t)) // Without one, any schema will do.
	t.Fields = update.applyTo(t.Fields, "kind", "id", "selfLink", "tableReference", "location", "creationTime", "type")
	return c.saveTable(ctx, t, before)
}

// saveTable takes the declaration that the table had, or nil.
func (c *Cloud) saveTable(ctx context.Context, t Resource, before *table.Declaration) (Resource, error) {
	declared, err := readDeclaration(t.Fields)
	if err != nil {
		return t, err
	}
	if before != nil && len(before.Fields) > 0 {
		if err := table.CheckChange(TableName(t), before.Fields, declared.Fields); err != nil {
			return t, err
		}
	}
	if len(declared.Fields) > 0 && t.Fields["type"] == "TABLE" {
		if err := c.Tables.Declare(ctx, TableName(t), declared.Fields); err != nil {
			return t, err
		}
	}
	respell(Child(t.Fields, "schema")["fields"], declared.Fields)
	c.stamp(t.Fields)
	return c.Save(ctx, t)
}

// readDeclaration checks a table's JSON.
func readDeclaration(given Object) (_ *table.Declaration, err error) {
	var settings tableSettings
	encoded, _ := json.Marshal(given) // It came from JSON.
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(encoded, &settings)); ok {
		return nil, spec.Errorf(spec.InvalidArgument, "the table's %s must not be a JSON %s", strings.ToLower(wrong.Field), wrong.Value)
	}
	declared := settings.declaration()
	if declared.Fields, err = table.Canonical("schema.fields", declared.Fields); err != nil || len(declared.Fields) == 0 {
		return declared, err
	}
	return declared, declared.CheckKey("tableConstraints.primaryKey.columns")
}

// respell gives a schema's JSON the canonical types, which are the only ones that Google's clients read.
func respell(given any, fields []table.Field) {
	list, _ := given.([]any)
	for i, each := range list {
		field, _ := each.(Object)
		field["type"] = fields[i].Type
		if field["mode"] != nil {
			field["mode"] = fields[i].Mode
		}
		respell(field["fields"], fields[i].Fields)
	}
}

// DeleteTable deletes a table with its rows. The declaration goes first, or an export would create the table again from it.
func (c *Cloud) DeleteTable(ctx context.Context, t Resource) error {
	if err := c.remove(ctx, t); err != nil {
		return err
	}
	return c.Tables.Drop(ctx, TableName(t))
}

func (c *Cloud) tablesPart() broker.Part {
	return broker.Part{Folder: table.Folder, Save: saveTableFile, Clear: c.Tables.DeleteAll}
}

func saveTableFile(ctx context.Context, list *archive.Listing, name string) error {
	switch {
	case table.IsDataset(name):
		return list.CopyWith(name, func(from, to string) error { return table.CopyDataset(ctx, from, to) })
	case table.IsPartOfDataset(name):
		return nil
	default:
		return list.Copy(name)
	}
}
