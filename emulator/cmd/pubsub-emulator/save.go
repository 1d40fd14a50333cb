package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/plain"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/archive"
)

type saveCommand struct {
	File string `arg:"" help:"The archive to write, such as state.tar.gz. It is replaced only by a whole one."`
	connection
}

type saved struct {
	File      string   `json:"file"`
	Bytes     int64    `json:"bytes"`
	HoldsKeys bool     `json:"holdsKeys"`
	Omitted   []string `json:"omitted,omitempty"`
}

func (c *saveCommand) Run(ctx context.Context, streams stdio) error {
	ctx, stop := untilSignal(ctx)
	defer stop()
	if info, err := os.Stat(c.File); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file; name the archive to write", c.File)
	}
	draft, err := os.CreateTemp(filepath.Dir(c.File), "."+filepath.Base(c.File)+"-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", c.File, err)
	}
	defer func() {
		_ = draft.Close()
		_ = os.Remove(draft.Name())
	}()
	if err := c.api.Save(ctx, draft); err != nil {
		return err
	}
	size, err := draft.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	manifest, err := archive.Check(io.NewSectionReader(draft, 0, size))
	if err != nil {
		return fmt.Errorf("what the emulator sent %w", err)
	}
	if err = cmp.Or(draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), c.File)
	}
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", c.File, err)
	}
	text := plain.Table{
		{fmt.Sprintf("Saved %s (%s): resources, messages, trace, clocks, buckets, tables and keys.", c.File, humanize.Bytes(uint64(size)))},
		{"It holds the encryption and signing keys, so whoever has it can read every message."},
	}
	for _, what := range manifest.Omitted {
		text = append(text, []string{"It lacks " + what + "."})
	}
	text = append(text, []string{fmt.Sprintf("Start from it with \"%s serve --ephemeral --restore %s\".", program, c.File)})
	return c.print(streams, saved{c.File, size, true, manifest.Omitted}, text)
}
