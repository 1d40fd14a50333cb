package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Mappings returns a project's mappings, and those that every project has.
func (c *Client) Mappings(ctx context.Context, project string) ([]wire.Mapping, error) {
	reply, err := get[wire.Mappings](ctx, c, projectPath(project)+"/mappings", nil)
	return reply.Mappings, err
}

// Map adds or replaces a mapping.
func (c *Client) Map(ctx context.Context, project string, m wire.Mapping) (wire.Mapping, error) {
	return call[wire.Mapping](ctx, c, request{method: http.MethodPost, path: projectPath(project) + "/mappings", body: m})
}

// Unmap removes a mapping.
func (c *Client) Unmap(ctx context.Context, project, from string) error {
	return c.delete(ctx, projectPath(project)+"/mappings", url.Values{"from": {from}})
}

func triggerPath(name spec.Name) string {
	return projectPath(name.Project) + "/triggers/" + url.PathEscape(name.ID)
}

// PutTrigger creates or changes a trigger.
func (c *Client) PutTrigger(ctx context.Context, name spec.Name, trigger wire.Trigger) error {
	_, err := call[wire.Empty](ctx, c, request{method: http.MethodPut, path: triggerPath(name), body: wire.PutTrigger{Trigger: trigger}})
	return err
}

// DeleteTrigger deletes a trigger, if there is one.
func (c *Client) DeleteTrigger(ctx context.Context, name spec.Name) error {
	return c.delete(ctx, triggerPath(name), nil)
}

// Jobs returns all of a project's jobs.
func (c *Client) Jobs(ctx context.Context, project string) ([]wire.Job, error) {
	return all(ctx, c, collectionPath(spec.KindJob, project), func(page wire.Jobs) ([]wire.Job, string) {
		return page.Jobs, page.NextPageToken
	})
}

// RunJob runs a job now, and returns it once that attempt has ended. location may be empty.
func (c *Client) RunJob(ctx context.Context, name spec.Name, location string) (wire.Job, error) {
	path := resourcePath(spec.KindJob, name) + "/run"
	r := request{method: http.MethodPost, path: path, body: wire.RunJob{Location: location}, repeat: unsent, unbounded: true}
	return call[wire.Job](ctx, c, r)
}

// Tables returns the tables of every project.
func (c *Client) Tables(ctx context.Context, project string) ([]wire.Table, error) {
	reply, err := get[wire.Tables](ctx, c, projectPath(project)+"/tables", nil)
	return reply.Tables, err
}
