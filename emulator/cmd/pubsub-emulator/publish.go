package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"

	"github.com/dustin/go-humanize/english"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/bom"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

type publishCommand struct {
	Topic string  `arg:"" help:"A name or a full path."`
	Data  *string `arg:"" optional:"" help:"The payload. Without it or --file, or as -, standard input is read."`

	File        string            `short:"f" placeholder:"FILE" help:"Read the payload from this file, byte for byte."`
	Lines       bool              `help:"Publish each line that is not empty as a message."`
	Attribute   map[string]string `short:"a" mapsep:"none" placeholder:"KEY=VALUE" help:"An attribute. Repeatable."`
	Tag         string            `help:"The tag, for tag filters."`
	OrderingKey string            `placeholder:"KEY" help:"The ordering key."`
	Delay       duration          `placeholder:"DURATION" help:"Hold the message back this long on the emulator's clock."`
	scope
	connection
}

func (c *publishCommand) Validate() error {
	if c.Data != nil && c.File != "" {
		return errors.New("give the payload either as an argument or with --file")
	}
	return nil
}

func (c *publishCommand) Run(ctx context.Context, streams stdio) error {
	topic, err := c.name(spec.KindTopic, c.Topic)
	if err != nil {
		return err
	}
	template := wire.Message{Attributes: c.Attribute, Tag: c.Tag, OrderingKey: c.OrderingKey}
	if c.Delay.Duration > 0 {
		now, err := c.api.Now(ctx, topic.Project)
		if err != nil {
			return err
		}
		template.DeliverAt = now.Add(c.Delay.Duration)
	}
	source, err := c.open(streams)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	payloads := whole(source)
	if c.Lines {
		payloads = lines(source)
	}
	ids, err := c.send(ctx, topic, template, payloads)
	if len(ids) == 0 {
		return err
	}
	if err != nil {
		err = fmt.Errorf("after %s, whose ids are printed: %w", english.Plural(len(ids), "message", ""), err)
	}
	var text plain.Table
	for _, id := range ids {
		text = append(text, []string{id})
	}
	return errors.Join(c.print(streams, wire.Published{MessageIDs: ids}, text), err)
}

func (c *publishCommand) open(streams stdio) (io.ReadCloser, error) {
	switch {
	case c.File != "" && c.File != "-":
		return os.Open(c.File)
	case c.Data != nil && *c.Data != "-":
		return io.NopCloser(strings.NewReader(*c.Data)), nil
	}
	if file, ok := streams.in.(*os.File); ok && isatty.IsTerminal(file.Fd()) {
		streams.remark("Reading the payload from standard input; end it with Ctrl-D.")
	}
	return io.NopCloser(streams.in), nil
}

// send publishes in as few requests as the limits allow. It returns the ids of
// what was published, after a failure too.
func (c *publishCommand) send(
	ctx context.Context, topic spec.Name, template wire.Message, payloads iter.Seq2[[]byte, error],
) (ids []string, err error) {
	var batch []wire.Message
	size := 0
	overhead := (&spec.Message{Attributes: c.Attribute, Tag: c.Tag, OrderingKey: c.OrderingKey}).Size()
	flush := func() error {
		published, err := c.api.Publish(ctx, topic, batch)
		ids = append(ids, published...)
		batch = nil
		size = 0
		return err
	}
	for payload, err := range payloads {
		if err == nil && len(batch) > 0 && (len(batch) == spec.MaxPublishMessages || size+overhead+len(payload) > spec.MaxPublishBytes) {
			err = flush()
		}
		if err != nil {
			return ids, err
		}
		template.Data = payload
		batch = append(batch, template)
		size += overhead + len(payload)
	}
	if len(batch) == 0 {
		return nil, errors.New("the input has no line to publish")
	}
	err = flush()
	return ids, err
}

func payloadTooLarge() error {
	return fmt.Errorf("a payload is over %d bytes (10 MB), which is the most that a message may hold", spec.MaxPublishBytes)
}

// whole yields the input as one payload.
func whole(source io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		payload, err := io.ReadAll(io.LimitReader(source, spec.MaxPublishBytes+1))
		if len(payload) > spec.MaxPublishBytes {
			err = payloadTooLarge()
		}
		yield(payload, err)
	}
}

// lines yields the lines of a text without their endings or a byte order mark.
func lines(source io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		scanner := bufio.NewScanner(bom.NewReader(source))
		scanner.Buffer(nil, spec.MaxPublishBytes+len("\r\n"))
		for scanner.Scan() {
			if len(scanner.Bytes()) > 0 && !yield(slices.Clone(scanner.Bytes()), nil) {
				return
			}
		}
		if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(nil, payloadTooLarge())
		} else if err != nil {
			yield(nil, err)
		}
	}
}
