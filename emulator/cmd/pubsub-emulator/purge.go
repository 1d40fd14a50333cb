package main

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type purgeCommand struct {
	Subscription string `arg:"" help:"A name or a full path."`
	scope
	connection
}

func (c *purgeCommand) Run(ctx context.Context, streams stdio) error {
	name, err := c.name(spec.KindSubscription, c.Subscription)
	if err != nil {
		return err
	}
	purged, err := c.api.Purge(ctx, name)
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Purged %s from %s.", english.Plural(int(purged), "message", ""), name.ID)
	return c.print(streams, wire.Purged{PurgedCount: purged}, plain.Line(summary))
}
