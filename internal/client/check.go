package client

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

// Check lists what production would accept in a project and then fail on.
func (c *Client) Check(ctx context.Context, project string) (wire.Findings, error) {
	return get[wire.Findings](ctx, c, projectPath(project)+"/check", nil)
}

// Report returns, as text for a person, what is left in a project.
func (c *Client) Report(ctx context.Context, project string) (wire.Report, error) {
	return get[wire.Report](ctx, c, projectPath(project)+"/report", nil)
}
