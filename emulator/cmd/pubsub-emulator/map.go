package main

import (
	"context"
	"errors"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

type mapCommand struct {
	From   string `arg:"" help:"The name of a Cloud Run service or a function, or a URL prefix."`
	To     string `arg:"" name:"url" optional:"" help:"Where its handler listens, such as http://127.0.0.1:8080."`
	Remove bool   `help:"Remove the mapping."`
	scope
	connection
}

// Validate is called by kong.
func (c *mapCommand) Validate() error {
	if c.From != "" && c.Remove != (c.To == "") {
		return errors.New(`give either a URL or --remove, as in "map orders-api http://127.0.0.1:8080"`)
	}
	return nil
}

func (c *mapCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	if c.Remove {
		if err := c.api.Unmap(ctx, project, c.From); err != nil {
			return err
		}
		return c.print(streams, wire.Empty{}, plain.Line("Removed the mapping of "+c.From+" from project "+project+"."))
	}
	mapping, err := c.api.Map(ctx, project, wire.Mapping{From: c.From, To: c.To})
	if err != nil {
		return err
	}
	return c.print(streams, mapping, plain.Line("In project "+project+", what is bound for "+c.From+" now goes to "+c.To+"."))
}

func mappingRow(m wire.Mapping) []string {
	if m.Shared {
		return []string{m.From, m.To, "every project"}
	}
	return []string{m.From, m.To, "this project"}
}
