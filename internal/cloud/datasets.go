package cloud

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"path"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const bigQueryLink = "https://bigquery.googleapis.com/bigquery/v2/"

// Datasets returns a project's datasets.
func (c *Cloud) Datasets(project string) []Resource {
	return c.children(spec.ProjectPath(project) + "/datasets")
}

// Dataset returns one dataset.
func (c *Cloud) Dataset(project, id string) (Resource, error) {
	return c.find("dataset", spec.DatasetPath(project, id))
}

func newDataset(project, id string, given Object) Resource {
	path := spec.DatasetPath(project, id)
	return newResource(project, path, Merge(given, Object{
		"kind": "bigquery#dataset", "id": project + ":" + id, "selfLink": bigQueryLink + path, "type": "DEFAULT",
		"datasetReference": Object{"projectId": project}, "location": cmp.Or(Text(given, "location"), "US"),
	}))
}

// CreateDataset creates a dataset, with BigQuery's default access unless it is given a list.
func (c *Cloud) CreateDataset(ctx context.Context, project string, given Object) (Resource, error) {
	id := Text(Child(given, "datasetReference"), "datasetId")
	path := spec.DatasetPath(project, id)
	if err := cmp.Or(checkTableName(spec.Table{Project: project, Dataset: id, Name: "TABLE"}), c.requireNew("dataset", path)); err != nil {
		return Resource{}, err
	}
	delete(given, "creationTime")
	return c.saveDataset(ctx, newDataset(project, id, given), []any{
		Object{"role": "WRITER", "specialGroup": "projectWriters"},
		Object{"role": "OWNER", "specialGroup": "projectOwners"},
		Object{"role": "READER", "specialGroup": "projectReaders"},
	})
}

// UpdateDataset changes a dataset's settings. It keeps the access list unless it is given one.
func (c *Cloud) UpdateDataset(ctx context.Context, dataset Resource, update Update) (Resource, error) {
	access := dataset.Fields["access"]
	dataset.Fields = update.applyTo(dataset.Fields, "kind", "id", "selfLink", "datasetReference", "location", "creationTime", "type")
	return c.saveDataset(ctx, dataset, access)
}

// saveDataset gives the dataset an access list if it has none. Like BigQuery, it shows
// three roles by their older names.
func (c *Cloud) saveDataset(ctx context.Context, dataset Resource, access any) (Resource, error) {
	entries, given := dataset.Fields["access"].([]any)
	if !given {
		dataset.Fields["access"] = access
	}
	olderNames := map[string]string{
		"roles/bigquery.dataOwner": "OWNER", "roles/bigquery.dataEditor": "WRITER", "roles/bigquery.dataViewer": "READER",
	}
	for i, each := range entries {
		entry, _ := each.(Object)
		if err := checkRoleCase(fmt.Sprintf("access[%d].role", i), Text(entry, "role")); err != nil {
			return dataset, err
		}
		if older := olderNames[Text(entry, "role")]; older != "" {
			entry["role"] = older
		}
	}
	c.stamp(dataset.Fields)
	return c.Save(ctx, dataset)
}

// stamp marks a dataset or a table as changed.
func (c *Cloud) stamp(fields Object) {
	now := strconv.FormatInt(c.broker.Now().UnixMilli(), 10)
	Merge(fields, Object{"creationTime": cmp.Or(Text(fields, "creationTime"), now), "lastModifiedTime": now, "etag": rand.Text()})
}

// DeleteDataset deletes a dataset. Without force, one that holds tables is refused.
func (c *Cloud) DeleteDataset(ctx context.Context, dataset Resource, force bool) error {
	tables, err := c.TablesOf(ctx, dataset.Name.Project, path.Base(dataset.Path()))
	if err != nil {
		return err
	}
	if len(tables) > 0 && !force {
		return spec.Errorf(spec.FailedPrecondition,
			"dataset %s still holds %s; delete its tables, or set deleteContents (delete_contents_on_destroy = true in Terraform)",
			dataset.Path(), tables[0].Path())
	}
	for _, each := range tables {
		if err := c.DeleteTable(ctx, each); err != nil {
			return err
		}
	}
	return c.remove(ctx, dataset)
}
