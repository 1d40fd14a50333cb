package cloud

import (
	"context"
	"path"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// copyTables gives the copy the project's datasets and tables, with no rows. An export to another project's table stays as it is.
func (p *copying) copyTables(ctx context.Context) error {
	hasTables := false
	for i := range p.Subscriptions {
		export := p.Subscriptions[i].BigQuery
		if export == nil {
			continue
		}
		if name, _ := spec.ParseTable(export.Table); name.Project == p.From { // The broker validated it.
			name.Project = p.To
			export.Table = name.String()
			hasTables = true
		}
	}
	for _, dataset := range p.cloud.Datasets(p.From) {
		p.copyDataset(dataset)
		hasTables = true
	}
	if err := spec.CheckTablesProject("to", p.To); hasTables && err != nil {
		return err
	}
	err := p.cloud.Tables.CopyProject(ctx, p.From, p.To)
	p.madeDatasets = !spec.HasCode(err, spec.AlreadyExists)
	return err
}

func (p *copying) copyDataset(dataset Resource) {
	id := path.Base(dataset.Path())
	p.addResource(newDataset(p.To, id, dataset.Fields), dataset)
	for _, t := range p.cloud.children(dataset.Path() + "/tables") {
		name := TableName(t)
		name.Project = p.To
		p.addResource(newTable(name, t.Fields), t)
	}
}

// deleteDatasets waits for a save that is copying them.
func (c *Cloud) deleteDatasets(project string) error {
	c.savingFiles.RLock()
	defer c.savingFiles.RUnlock()
	return c.Tables.DeleteProject(project)
}
