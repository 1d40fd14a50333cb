package main

import (
	"context"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
)

type reportCommand struct {
	scope
	connection
}

func (c *reportCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	report, err := c.api.Report(ctx, project)
	if err != nil {
		return err
	}
	var text plain.Table
	for line := range strings.Lines(report.Text) {
		text = append(text, []string{strings.TrimSuffix(line, "\n")})
	}
	return c.print(streams, report, text)
}
