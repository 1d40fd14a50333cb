package export

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
)

const writeBufferBytes = 64 << 10

// channel writes its share of a round, on a goroutine of its own.
type channel struct {
	round *round
	inbox chan []record
	// open has a file for each container in use, which is more than one only when
	// messages come in several revisions of a schema.
	open []*file
	// After the first failure nothing more is written, so that no message
	// overtakes an earlier one of its key.
	err       error
	unwritten []queue.Lease
}

// file is a draft with the messages that it holds.
type file struct {
	container *container
	draft     bucket.Draft
	buffer    *bufio.Writer
	records   io.WriteCloser
	leases    []queue.Lease
	keys      map[string]bool
	bytes     int64
}

func (c *channel) run(ctx context.Context) {
	for batch := range c.inbox {
		for _, next := range batch {
			if c.err == nil {
				c.err = c.write(ctx, next)
			}
			if c.err != nil {
				c.unwritten = append(c.unwritten, next.lease)
				c.round.failed.Store(true)
			}
		}
	}
	for c.err == nil && len(c.open) > 0 {
		c.err = c.commit(ctx, c.open[0])
	}
	for _, f := range c.open {
		f.draft.Discard()
		c.unwritten = append(c.unwritten, f.leases...)
	}
}

func (c *channel) write(ctx context.Context, next record) error {
	size := next.container.size(next.data)
	// Commit a file before it exceeds its limit, or before one of its keys goes to another file.
	ends := func(f *file) bool {
		if f.container != next.container {
			return f.keys[next.key]
		}
		return f.bytes+size > f.container.room(c.round.limit.bytes)
	}
	for {
		at := slices.IndexFunc(c.open, ends)
		if at < 0 {
			break
		}
		if err := c.commit(ctx, c.open[at]); err != nil {
			return err
		}
	}
	f, err := c.fileFor(ctx, next.container)
	if err != nil {
		return err
	}
	if _, err := f.records.Write(next.data); err != nil {
		return err
	}
	f.leases = append(f.leases, next.lease)
	f.bytes += size
	if next.key != "" {
		f.keys[next.key] = true
	}
	return nil
}

func (c *channel) fileFor(ctx context.Context, kind *container) (*file, error) {
	if at := slices.IndexFunc(c.open, func(f *file) bool { return f.container == kind }); at >= 0 {
		return c.open[at], nil
	}
	draft, err := c.round.buckets.Begin(ctx, c.round.settings.Bucket)
	if err != nil {
		return nil, err
	}
	f := &file{container: kind, draft: draft, buffer: bufio.NewWriterSize(draft, writeBufferBytes), keys: map[string]bool{}}
	c.open = append(c.open, f)
	f.records, err = kind.open(f.buffer)
	return f, err
}

// commit names a file only now, so that names sort as the files appeared.
func (c *channel) commit(ctx context.Context, f *file) error {
	if err := cmp.Or(ctx.Err(), f.records.Close(), f.buffer.Flush()); err != nil {
		return err
	}
	if err := c.round.source.Refusal(f.leases...); err != nil {
		return err
	}
	c.open = slices.DeleteFunc(c.open, func(other *file) bool { return other == f })
	name := c.round.names.next(c.round.source.Now())
	err := f.draft.Commit(ctx, name)
	if err == nil {
		err = c.round.announceFile(ctx, name)
	}
	if err != nil {
		c.unwritten = append(c.unwritten, f.leases...)
		return err
	}
	facts := trace.Facts{Bucket: c.round.settings.Bucket, File: name}
	c.round.source.Report(queue.Outcome{Verdict: queue.Done, Leases: f.leases, Facts: facts})
	return nil
}
