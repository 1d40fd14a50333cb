package cloudapi

import (
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) routeTables(r routes, tables string) {
	one := tables + "/{table}"
	r.add("POST", tables, with(a.dataset, a.createTable))
	r.add("GET", tables, a.listTables)
	r.add("GET", one, with(a.visible(a.table), a.showTable))
	r.add("PUT PATCH", one, with(a.table, a.updateTable))
	r.add("DELETE", one, with(a.table, func(c call, t cloud.Resource) (any, error) { return nil, a.Cloud.DeleteTable(c.Context(), t) }))
	r.add("GET", one+"/data", with(a.table, a.listRows))
	a.routePolicy(r, one, a.table)
}

func (a *API) table(c call) (cloud.Resource, error) {
	return a.Cloud.Table(c.Context(), spec.Table{Project: c.variable("project"), Dataset: c.variable("dataset"), Name: c.variable("table")})
}

func (a *API) listTables(c call) (any, error) {
	found, err := a.Cloud.TablesOf(c.Context(), c.variable("project"), c.variable("dataset"))
	if err == nil && len(found) == 0 {
		_, err = a.dataset(c)
	}
	if err != nil {
		return nil, err
	}
	return page(c, "tables", found)
}

func (a *API) createTable(c call, dataset cloud.Resource) (any, error) {
	t, err := a.Cloud.CreateTable(c.Context(), dataset, c.body)
	if err != nil {
		return nil, err
	}
	return a.showTable(c, t)
}

func (a *API) updateTable(c call, t cloud.Resource) (any, error) {
	if err := checkEtag(c, t); err != nil {
		return nil, err
	}
	t, err := a.Cloud.UpdateTable(c.Context(), t, c.update())
	if err != nil {
		return nil, err
	}
	return a.showTable(c, t)
}

// showTable adds the number of rows, and the columns if no schema was declared.
func (a *API) showTable(c call, t cloud.Resource) (any, error) {
	rows, err := a.Cloud.Tables.Read(c.Context(), cloud.TableName(t), table.Range{})
	if declared, _ := cloud.Child(t.Fields, "schema")["fields"].([]any); err == nil && len(declared) == 0 {
		var fields []table.Field
		fields, err = a.Cloud.Tables.Fields(c.Context(), cloud.TableName(t))
		t.Fields["schema"] = object{"fields": fields}
	}
	if err != nil && !spec.HasCode(err, spec.NotFound) {
		return nil, err
	}
	t.Fields["numRows"] = strconv.Itoa(rows.Total)
	return t.Fields, nil
}
