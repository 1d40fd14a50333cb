package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type pullCommand struct {
	Subscription string `arg:"" help:"A name or a full path."`

	Max  int      `short:"n" default:"10" help:"The most messages to return: up to 100, or any number with --peek."`
	Wait duration `default:"3s" help:"How long a pull waits for the first one, up to 30s. A peek does not wait."`
	Ack  bool     `xor:"fate" help:"Acknowledge the messages once they are printed."`
	Nack bool     `xor:"fate" help:"Fail this attempt, so that they are retried or dead-lettered."`
	Peek bool     `xor:"fate" help:"Look at the backlog of any type of subscription, and lease nothing."`
	scope
	connection
}

func (c *pullCommand) Validate() error {
	most := wire.MaxPullMessages
	if c.Peek {
		most = math.MaxInt32
	}
	return cmp.Or(spec.CheckRange("--max", c.Max, 1, most), spec.CheckDuration("--wait", c.Wait.Duration, 0, wire.MaxWaitTime))
}

func (c *pullCommand) Run(ctx context.Context, streams stdio) error {
	subscription, err := c.name(spec.KindSubscription, c.Subscription)
	if err != nil {
		return err
	}
	if c.Peek {
		return c.peek(ctx, streams, subscription)
	}
	received, err := c.api.Pull(ctx, subscription, c.Max, c.Wait.Duration)
	if err != nil {
		return err
	}
	var ackIDs []string
	text := plain.Tabulate(received, []string{"ID", "ATTEMPT", "PROPERTIES", "DATA"}, func(r wire.ReceivedMessage) []string {
		return []string{r.Message.MessageID, strconv.Itoa(r.DeliveryAttempt), plain.Properties(r.Message), plain.Payload(r.Message)}
	})
	for _, r := range received {
		ackIDs = append(ackIDs, r.AckID)
	}
	// Nothing is acked that could not be printed.
	if err := c.print(streams, wire.Pulled{ReceivedMessages: received}, text); err != nil {
		return err
	}
	return c.ackOrNack(ctx, streams, subscription, ackIDs)
}

func (c *pullCommand) ackOrNack(ctx context.Context, streams stdio, subscription spec.Name, ackIDs []string) (err error) {
	var failures []wire.AckFailure
	switch {
	case len(ackIDs) == 0:
		streams.remark("No message was ready. See what waits with \"%s pull %s --peek\".", program, c.Subscription)
	case c.Ack:
		failures, err = c.api.Acknowledge(ctx, subscription, ackIDs)
	case c.Nack:
		failures, err = c.api.ModifyAckDeadline(ctx, subscription, ackIDs, 0)
	default:
		streams.remark("Leased %s until the ack deadline. Add --ack to finish what is pulled.", english.Plural(len(ackIDs), "message", ""))
	}
	if len(failures) > 0 {
		return fmt.Errorf("%s could not be acked or nacked: %s", english.Plural(len(failures), "message", ""), failures[0].Error.Message)
	}
	return err
}

func (c *pullCommand) peek(ctx context.Context, streams stdio, subscription spec.Name) error {
	backlog := wire.Backlog{Messages: []wire.BacklogMessage{}}
	for more := true; more; more = backlog.NextPageToken != "" && len(backlog.Messages) < c.Max {
		page, err := c.api.Peek(ctx, subscription, wire.Page{PageSize: c.Max - len(backlog.Messages), PageToken: backlog.NextPageToken})
		if err != nil {
			return err
		}
		backlog.Messages = append(backlog.Messages, page.Messages...)
		backlog.NextPageToken = page.NextPageToken
	}
	header := []string{"ID", "STATE", "ATTEMPTS", "PROPERTIES", "DATA"}
	rows := plain.Tabulate(backlog.Messages, header, func(m wire.BacklogMessage) []string {
		return []string{m.Message.MessageID, m.State, strconv.Itoa(m.DeliveryAttempt), plain.Properties(m.Message), plain.Payload(m.Message)}
	})
	err := c.print(streams, backlog, rows)
	if backlog.NextPageToken != "" {
		streams.remark("The backlog holds more. Raise --max, or browse it at %s.", c.api.Endpoint())
	} else if len(backlog.Messages) == 0 {
		streams.remark("The backlog is empty.")
	}
	return err
}
