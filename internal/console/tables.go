package console

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// tableURL takes either spelling of a valid table's name.
func tableURL(project, name string) string {
	parsed, _ := spec.ParseTable(name)
	return resourceURL("tables", spec.Name{Project: project, ID: parsed.String()})
}

// tables lists what it can read, beneath the error of any dataset that it cannot.
func (c *console) tables(r request) (page, error) {
	all, err := c.Cloud.Tables.List(r.Context())
	l := narrow(r, all, spec.Table.String,
		listFilter[spec.Table]{Name: "dataset", Label: "Dataset", column: func(t spec.Table) string { return t.Project + "." + t.Dataset }})
	data := map[string]any{"List": l, "Unreadable": err, "Snippet": tableHCL(r.project)}
	return page{template: "tables", Title: "Tables", Section: "tables", Data: data}, nil
}

// tableRows shows the last rows first.
func (c *console) tableRows(r request) (page, error) {
	name, err := spec.ParseTable(r.id)
	if err != nil {
		return page{}, err
	}
	writers := c.Broker.SubscriptionsThat(func(s *spec.Subscription) bool {
		return s.BigQuery != nil && tableURL(r.project, s.BigQuery.Table) == tableURL(r.project, r.id)
	})
	offset := r.offset()
	read, err := c.Cloud.Rows(r.Context(), name, table.Range{Offset: offset, Limit: rowsPerPage, Reversed: true})
	// A subscription's table may be yet to come, and the page then waits for it.
	absent := spec.HasCode(err, spec.NotFound) && len(writers) > 0
	if err != nil && !absent {
		return page{}, err
	}
	var rows grid
	for _, column := range read.Columns {
		rows.Columns = append(rows.Columns, gridColumn(column))
	}
	for i, values := range read.Rows {
		rows.add(read.Total-offset-i, values)
	}
	return page{template: "table", Title: name.String(), Section: "tables", Refresh: live, Data: map[string]any{
		"Grid": rows, "Total": read.Total, "Writers": writers, "Absent": absent, "First": r.with("from", ""),
		"Pager": pagedByOffset(r, len(read.Rows), offset+len(read.Rows) < read.Total),
	}}, nil
}
