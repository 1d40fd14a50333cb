package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type tailCommand struct {
	Topic string `arg:"" help:"A name or a full path."`

	Count   uint     `short:"n" placeholder:"N" help:"Stop after this many messages, and fail if fewer come."`
	Timeout duration `placeholder:"DURATION" help:"Stop after this long."`
	scope
	connection
}

func (c *tailCommand) Run(ctx context.Context, streams stdio) error {
	topic, err := c.name(spec.KindTopic, c.Topic)
	if err != nil {
		return err
	}
	ctx, stop := untilSignal(ctx)
	defer stop()
	start, err := c.api.Tail(ctx, topic, "", 0)
	if err != nil {
		return err
	}
	// Whatever is published after this remark is seen.
	streams.remark("Watching %s. Stop with Ctrl-C.", topic.Path(spec.KindTopic))
	if c.Timeout.Duration > 0 {
		ctx, stop = context.WithTimeout(ctx, c.Timeout.Duration)
		defer stop()
	}
	seen, err := c.follow(ctx, streams, topic, start.Cursor)
	switch {
	case err == nil || ctx.Err() == nil:
		return err
	case seen < c.Count:
		return fmt.Errorf("stopped after %d of %s", seen, english.Plural(int(c.Count), "message", ""))
	}
	return nil
}

// follow prints messages until it has enough, or a call fails.
func (c *tailCommand) follow(ctx context.Context, streams stdio, topic spec.Name, cursor string) (seen uint, err error) {
	for {
		tailed, err := c.api.Tail(ctx, topic, cursor, wire.MaxWaitTime)
		if err != nil {
			return seen, err
		}
		for _, m := range tailed.Messages {
			row := []string{plain.Time(m.PublishTime), m.MessageID, cmp.Or(plain.Properties(m), "-"), plain.Payload(m)}
			if err := c.print(streams, m, plain.Table{row}); err != nil {
				return seen, err
			}
			seen++
			if seen == c.Count {
				return seen, nil
			}
		}
		cursor = tailed.Cursor
	}
}
