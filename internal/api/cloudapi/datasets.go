package cloudapi

import (
	"net/http"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) routeBigQuery(r routes) {
	const datasets, dataset = "/projects/{project}/datasets", "/projects/{project}/datasets/{dataset}"
	r.add("POST", datasets, func(c call) (any, error) { return a.Cloud.CreateDataset(c.Context(), c.variable("project"), c.body) })
	r.add("GET", datasets, func(c call) (any, error) { return page(c, "datasets", a.Cloud.Datasets(c.variable("project"))) })
	r.add("GET", dataset, with(a.dataset, show))
	r.add("PUT PATCH", dataset, with(a.dataset, func(c call, d cloud.Resource) (any, error) {
		if err := checkEtag(c, d); err != nil {
			return nil, err
		}
		return a.Cloud.UpdateDataset(c.Context(), d, c.update())
	}))
	r.add("DELETE", dataset, with(a.dataset, func(c call, d cloud.Resource) (any, error) {
		force, err := c.flag("deleteContents")
		if err != nil {
			return nil, err
		}
		return nil, a.Cloud.DeleteDataset(c.Context(), d, force)
	}))
	a.routeTables(r, dataset+"/tables")
	r.add("GET POST", "/projects/{project}/{kind:queries|jobs}{rest:(?:/.*)?}", func(c call) (any, error) {
		return nil, spec.Errorf(spec.InvalidArgument, "the emulator runs no SQL queries or other jobs of bigquery.googleapis.com (%s %.300s); "+
			"list the table's rows, or query its SQLite file in the data folder", c.Method, c.URL.Path)
	})
	r.refuse("/projects", "bigquery")
}

func (a *API) dataset(c call) (cloud.Resource, error) {
	return a.Cloud.Dataset(c.variable("project"), c.variable("dataset"))
}

func checkEtag(c call, resource cloud.Resource) error {
	if etag := c.Header.Get("If-Match"); etag != "" && etag != cloud.Text(resource.Fields, "etag") {
		stale := spec.Errorf(spec.FailedPrecondition, "%s has changed since it was read", resource.Path())
		return statusError{stale, http.StatusPreconditionFailed}
	}
	return nil
}
