package main

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

type traceCommand struct {
	ID string `arg:"" name:"message-id" help:"An id that a publish returned."`
	connection
}

func (c *traceCommand) Run(ctx context.Context, streams stdio) error {
	trace, err := c.api.Trace(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.print(streams, trace, plain.Trace(trace))
}
