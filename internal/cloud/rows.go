package cloud

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Rows reads a page of a table within the budget for payloads, where it stays until ctx ends.
func (c *Cloud) Rows(ctx context.Context, name spec.Table, wanted table.Range) (table.Page, error) {
	reservation := c.broker.Payloads().Reply(ctx, table.MaxPageBytes)
	page, err := c.Tables.Read(ctx, name, wanted)
	reservation.Keep(int64(page.Bytes()))
	return page, err
}
