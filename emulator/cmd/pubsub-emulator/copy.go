package main

import (
	"context"
	"maps"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

type copyCommand struct {
	From string `arg:"" help:"The project to copy."`
	To   string `arg:"" help:"An empty project."`
	connection
}

func (c *copyCommand) Run(ctx context.Context, streams stdio) error {
	copied, err := c.api.CopyProject(ctx, c.From, c.To)
	if err != nil {
		return err
	}
	buckets := plain.Tabulate(slices.Sorted(maps.Keys(copied.Buckets)), []string{"BUCKET", "ITS COPY"}, func(name string) []string {
		return []string{name, copied.Buckets[name]}
	})
	return c.print(streams, copied, append(plain.Line("Copied project "+c.From+" to "+c.To+"."), buckets...))
}
