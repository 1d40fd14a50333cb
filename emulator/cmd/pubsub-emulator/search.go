package main

import (
	"context"
	"path"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type searchCommand struct {
	Text string `arg:"" optional:"" help:"A part of a payload, a tag, a key or an attribute (KEY=VALUE), in any case, or a message id. Without it, the latest messages."`

	Topic        string `scope:"" xor:"where" help:"Search only this topic."`
	Subscription string `scope:"" xor:"where" help:"Search only this subscription's backlog."`
	Max          int    `short:"n" default:"20" help:"The most messages to show."`
	scope
	connection
}

func (c *searchCommand) Validate() error { return spec.CheckRange("--max", c.Max, 1, 100_000) }

func (c *searchCommand) Run(ctx context.Context, streams stdio) error {
	project, err := c.project()
	if err != nil {
		return err
	}
	found := wire.Found{Messages: []wire.FoundMessage{}}
	for {
		page, err := c.api.Search(ctx, project, wire.Search{
			Q:            c.Text,
			Topic:        c.Topic,
			Subscription: c.Subscription,
			Page:         wire.Page{PageSize: c.Max - len(found.Messages), PageToken: found.NextPageToken},
		})
		if err != nil {
			return err
		}
		page.Messages = append(found.Messages, page.Messages...)
		found = page
		if found.NextPageToken == "" || len(found.Messages) >= c.Max {
			break
		}
	}
	header := []string{"PUBLISHED", "ID", "TOPIC", "PROPERTIES", "DATA"}
	rows := plain.Tabulate(found.Messages, header, func(f wire.FoundMessage) []string {
		m := f.Message
		return []string{plain.Time(m.PublishTime), m.MessageID, path.Base(f.Topic), plain.Properties(m), plain.Payload(m)}
	})
	err = c.print(streams, found, rows)
	for _, gap := range found.Unsearched {
		streams.remark("Warning: %s.", gap)
	}
	switch {
	case found.NextPageToken != "":
		streams.remark("More messages match. Raise --max, or narrow the search.")
	case len(found.Messages) == 0:
		streams.remark("No message in project %s matches. Acked messages are found only while they are retained or recent.", project)
	case !c.JSON:
		streams.remark("See what became of one with \"%s trace %s\".", program, found.Messages[0].Message.MessageID)
	}
	return err
}

type redriveCommand struct {
	Subscription string   `arg:"" help:"A dead-letter topic's subscription, or one with exhausted messages."`
	IDs          []string `arg:"" optional:"" name:"message-id" sep:"none" help:"Only these messages of its backlog."`
	scope
	connection
}

func (c *redriveCommand) Run(ctx context.Context, streams stdio) error {
	name, err := c.name(spec.KindSubscription, c.Subscription)
	if err != nil {
		return err
	}
	result, err := c.api.Redrive(ctx, name, c.IDs)
	if err != nil {
		return err
	}
	return c.print(streams, result, plain.Line(result.Summary()))
}
