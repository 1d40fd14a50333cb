package main

import (
	"context"
	"maps"
	"slices"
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
	buckets := tabulate(slices.Sorted(maps.Keys(copied.Buckets)), []string{"BUCKET", "ITS COPY"}, func(name string) []string {
		return []string{name, copied.Buckets[name]}
	})
	return c.print(streams, copied, append(line("Copied project "+c.From+" to "+c.To+"."), buckets...))
}
