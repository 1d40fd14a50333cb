package table

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/outage"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// One transaction holds no more than this, apart from a larger message.
const batchMessages, batchBytes = 1000, 4 << 20

// deliverer writes one subscription's messages as they come.
type deliverer struct {
	sink    *Sink
	source  *flow.Source
	dataset *dataset
	table   spec.Table
	rows    rowMaker
	outage  *outage.Watch
	// checked says that the table was found usable, and nothing has failed since.
	checked bool
	// absent says that the user has yet to make the table.
	absent bool
}

func (d *deliverer) Deliver(ctx context.Context) time.Time {
	// Looking for a missing table is cheap and leases nothing, so it ignores the pause.
	if until, paused := d.outage.Paused(); paused && !d.absent {
		return until
	}
	done, err := d.sink.takeTurn(ctx, d.dataset)
	if err != nil {
		return time.Time{}
	}
	defer done()
	again, err := d.drain(ctx)
	d.checked = err == nil
	d.absent = spec.HasCode(err, spec.NotFound)
	if err != nil && ctx.Err() == nil {
		return d.outage.Fail(err)
	}
	if again.IsZero() {
		d.dataset.emptyLog()
	}
	d.outage.Recover()
	return d.outage.Recheck(again)
}

func (d *deliverer) Close() { d.sink.release(d.dataset) }

// drain writes as many messages as it finds waiting, so it ends under steady
// publishing too.
func (d *deliverer) drain(ctx context.Context) (again time.Time, err error) {
	if !d.checked {
		// An empty batch creates the table, or says what is wrong with it.
		if _, err := d.insert(nil); err != nil {
			return again, err
		}
	}
	backlog, err := d.source.Backlog(ctx)
	remaining := backlog.Messages
	for err == nil && !backlog.Oldest.IsZero() {
		if remaining <= 0 {
			return d.source.After(0), nil
		}
		deliveries, leaseErr := d.source.Lease(ctx, flow.LeaseOptions{MaxMessages: batchMessages, MaxBytes: batchBytes})
		if leaseErr != nil || len(deliveries) == 0 {
			return again, leaseErr
		}
		if err := d.write(deliveries); err != nil {
			return again, err
		}
		remaining -= int64(len(deliveries))
		backlog, err = d.source.Backlog(ctx)
	}
	if err == nil && backlog.Messages == 0 {
		d.outage.ClearMismatch()
	}
	return again, err
}

// outcome is the result of a batch. A message in neither list follows a refused one
// of its ordering key, and the broker ends both leases together.
type outcome struct {
	written []queue.Lease
	refused []refusal
}

type refusal struct {
	delivery *flow.Delivery
	reason   error
}

// write inserts a batch and reports its leases to the broker.
func (d *deliverer) write(deliveries []flow.Delivery) error {
	result, err := d.insert(deliveries)
	if err != nil {
		leases := make([]queue.Lease, len(deliveries))
		for i := range deliveries {
			leases[i] = deliveries[i].Lease()
		}
		d.source.Report(queue.Outcome{Verdict: queue.Returned, Leases: leases, Facts: trace.Facts{Error: err.Error()}})
		return err
	}
	if len(result.written) > 0 {
		d.source.Report(queue.Outcome{Verdict: queue.Done, Leases: result.written, Facts: trace.Facts{Table: d.table.String()}})
	}
	d.outage.Recover()
	for _, each := range result.refused {
		d.outage.Refuse(each.delivery, each.reason)
	}
	return nil
}

// insert writes a batch in one transaction. Its outcome counts only if that
// commits.
func (d *deliverer) insert(deliveries []flow.Delivery) (result outcome, err error) {
	wanted, err := d.rows.columns(deliveries)
	if err != nil {
		return result, err
	}
	// A row that rolls the transaction back is left out of the next try.
	mismatches := make([]error, len(deliveries))
	for err = errRolledBack; errors.Is(err, errRolledBack); {
		err = d.dataset.transact(func(tx *sql.Tx) error {
			target, err := d.openLayout(tx, wanted)
			if err == nil {
				result, err = d.fill(target, deliveries, mismatches)
			}
			return err
		})
	}
	return result, err
}

// fill inserts the deliveries that have no entry in mismatches, and records new ones there.
func (d *deliverer) fill(target *layout, deliveries []flow.Delivery, mismatches []error) (result outcome, err error) {
	blocked := map[string]bool{}
	fitting := revisionCheck{declared: target.declared, results: map[*schema.Schema]error{}}
	for i := range deliveries {
		delivery := &deliveries[i]
		key := deliveries[i].Message.OrderingKey
		if blocked[key] {
			continue
		}
		var fields map[string]any
		if mismatches[i] == nil {
			mismatches[i] = d.source.Refusal(delivery.Lease())
		}
		if mismatches[i] == nil {
			fields, mismatches[i] = d.rows.fields(&delivery.Message, fitting)
		}
		if mismatches[i] == nil {
			if mismatches[i], err = target.write(fields); err != nil {
				return result, err
			}
		}
		if mismatches[i] == nil {
			result.written = append(result.written, delivery.Lease())
		} else {
			result.refused = append(result.refused, refusal{delivery, mismatches[i]})
			blocked[key] = d.rows.Ordered && key != ""
		}
	}
	return result, nil
}
