package export

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/outage"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// expiryMargin is the least time between a message's write and its expiry,
// whatever the interval.
const expiryMargin = 30 * time.Second

// amount is a number of messages and their size.
type amount struct{ messages, bytes int64 }

func limitOf(settings *spec.ObjectStorage) amount {
	return amount{cmp.Or(settings.MaxMessages, spec.DefaultMaxFileMessages), cmp.Or(settings.MaxBytes, spec.DefaultMaxFileBytes)}
}

// deliverer decides when a round is due.
type deliverer struct {
	source   *flow.Source
	buckets  bucket.Store
	budget   *semaphore.Weighted
	settings *spec.ObjectStorage
	limit    amount
	names    *namer
	encode   encoder
	outage   *outage.Watch
	announce func(context.Context, *spec.Subscription, string) (bool, error)

	// looped says that a file of this call of Deliver has fed the subscription. Such an export never
	// ends, so it then rests: for the shortest interval, and for the rest of an advance.
	looped    atomic.Bool
	restUntil time.Time

	// drainedAt is when a round last took all that it could, and held is what it
	// had to leave: messages that are delayed, retrying or blocked. They must not
	// make the backlog look like a full file.
	drainedAt time.Time
	held      amount
}

func (d *deliverer) Deliver(ctx context.Context) time.Time {
	if until, paused := d.outage.Paused(); paused {
		return until
	}
	d.restUntil = d.source.AtMostAfter(d.restUntil, spec.MinBatchDuration)
	again := d.writeWhatIsDue(ctx)
	if d.looped.Swap(false) {
		d.restUntil = latest(d.source.Now().Add(spec.MinBatchDuration), d.source.After(0))
	}
	return d.outage.Recheck(again)
}

// writeWhatIsDue starts no round once it has taken as many messages as it found,
// so it ends under steady publishing too.
func (d *deliverer) writeWhatIsDue(ctx context.Context) (again time.Time) {
	backlog, err := d.source.Backlog(ctx)
	remaining := backlog.Messages
	for err == nil {
		d.held = amount{min(d.held.messages, backlog.Messages), min(d.held.bytes, backlog.Bytes)}
		if d.held.messages == 0 {
			d.outage.ClearMismatch()
		}
		if backlog.Oldest.IsZero() {
			return d.idle(ctx, time.Time{})
		}
		if due := d.due(backlog); due.After(d.source.Now()) {
			return d.idle(ctx, due)
		}
		if remaining <= 0 {
			return d.source.After(0)
		}
		r := newRound(d)
		if err = r.run(ctx); err != nil {
			break
		}
		d.outage.Recover()
		if r.drained {
			d.drainedAt = r.began
			d.held = amount{max(0, backlog.Messages-r.sent.messages), max(0, backlog.Bytes-r.sent.bytes)}
		} else {
			d.held.messages += r.leased - r.sent.messages
		}
		remaining -= max(1, r.leased)
		backlog, err = d.source.Backlog(ctx)
	}
	if ctx.Err() != nil {
		return time.Time{}
	}
	return d.outage.Fail(err)
}

// idle returns when to be called again. An outage whose messages have expired or
// were skipped has no write to end it, so it lasts until the bucket can be reached.
func (d *deliverer) idle(ctx context.Context, until time.Time) time.Time {
	if d.outage.Failing() {
		if _, err := d.buckets.Stat(ctx, d.settings.Bucket); err != nil {
			return d.outage.Fail(err)
		}
		d.outage.Recover()
	}
	return until
}

func (d *deliverer) Close() {}

// due returns when a backlog is to be written.
func (d *deliverer) due(backlog flow.Backlog) time.Time {
	due := d.restUntil
	// A record is at least one byte longer than its payload.
	messages := backlog.Messages - d.held.messages
	if full := messages >= d.limit.messages || backlog.Bytes-d.held.bytes+messages >= d.limit.bytes; !full {
		// Messages that are already overdue when their delay or retry ends share a file.
		due = latest(due, backlog.Oldest.Add(d.settings.MaxBatchDuration), d.drainedAt.Add(spec.MinBatchDuration))
	}
	if last := backlog.Deadline.Add(-expiryMargin); last.Before(due) {
		return last
	}
	return due
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// announceFile follows a file's commit.
func (d *deliverer) announceFile(ctx context.Context, name string) error {
	if d.announce == nil {
		return nil
	}
	// The file is there, so a stop must not come between it and its notification.
	loops, err := d.announce(context.WithoutCancel(ctx), d.source.Subscription(), name)
	if loops {
		d.looped.Store(true)
	}
	return err
}
