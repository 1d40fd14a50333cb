package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/client"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type rewindCommand struct {
	Subscription string `arg:"" help:"A name or a full path."`

	To       time.Time `xor:"point" required:"" placeholder:"TIME" help:"Replay from this RFC 3339 time, which must not be in the future. What is older counts as acked."`
	By       *duration `xor:"point" required:"" placeholder:"DURATION" help:"The same, from this long ago on the emulator's clock."`
	All      bool      `xor:"point" required:"" help:"Replay all that is retained."`
	Snapshot string    `xor:"point" required:"" placeholder:"NAME" help:"Return to this snapshot."`
	scope
	connection
}

func (c *rewindCommand) Run(ctx context.Context, streams stdio) error {
	name, err := c.name(spec.KindSubscription, c.Subscription)
	if err != nil {
		return err
	}
	to := wire.Seek{Time: c.To, Snapshot: c.Snapshot}
	if c.All || c.By != nil {
		by := client.AllTheWay
		if c.By != nil {
			by = c.By.Duration
		}
		if to.Time, err = c.api.RewindStart(ctx, name, by); err != nil {
			return err
		}
	}
	result, err := c.api.Rewind(ctx, name, to)
	if err != nil {
		return err
	}
	subscription, err := c.api.Subscription(ctx, name)
	if err != nil {
		return fmt.Errorf("the rewind %s, but the subscription could not be read afterwards: %w", result.Summary(), err)
	}
	backlog := english.Plural(int(subscription.UnprocessedMessageCount), "unprocessed message", "")
	summary := fmt.Sprintf("Rewound %s to %s; it has %s. The rewind %s.",
		name.ID, plain.Time(to.Time)+to.Snapshot, backlog, result.Summary())
	return c.print(streams, rewound{subscription, result}, plain.Line(summary))
}

// rewound is a subscription with the counts of its rewind.
type rewound struct {
	wire.Subscription
	wire.SeekResult
}
