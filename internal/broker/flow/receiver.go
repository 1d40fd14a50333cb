package flow

import (
	"cmp"
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/wakeup"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/fault"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/msgid"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Delivery is a leased message.
type Delivery struct {
	// Message must not be changed.
	Message spec.Message
	AckID   string
	// Attempt counts deliveries, this one included.
	Attempt int
	// LeasedAt is the instant from which the lease and a retry's delay count.
	LeasedAt time.Time

	lease       queue.Lease
	reservation *budget.Reservation
}

// Release says that a deliverer with LeaseOptions.Holds no longer has the message in
// memory. It is called once.
func (d *Delivery) Release() { d.reservation.Return(weightOf(d.lease)) }

// deliveryOverhead is the memory that a delivery takes beyond its message.
const deliveryOverhead = 512

func weightOf(leases ...queue.Lease) (bytes int64) {
	for i := range leases {
		bytes += leases[i].Bytes + deliveryOverhead
	}
	return bytes
}

// Lease names the delivery for an outcome, without holding on to its payload.
func (d *Delivery) Lease() queue.Lease { return d.lease }

// receiver is the side of a queue's receiver that waits and reads.
type receiver struct {
	*queue.Receiver
	subscription *Subscription
	woken        chan struct{}
	faults       fault.Receiver
	// reservation is the room of the last batch, until the next is taken.
	reservation *budget.Reservation
}

func (s *Subscription) newReceiver(state *queue.Receiver) *receiver {
	r := &receiver{Receiver: state, subscription: s, woken: make(chan struct{}, 1)}
	state.Owner = r
	return r
}

// connect returns a receiver for a pull or a stream. disconnect follows.
func (s *Subscription) connect(state *queue.Receiver) *receiver {
	s.Do(func(q *queue.Queue) {
		s.receivers++
		q.Touch()
	})
	return s.newReceiver(state)
}

func (r *receiver) disconnect() {
	s := r.subscription
	s.Do(func(q *queue.Queue) {
		q.Disconnect(r.Receiver)
		s.receivers--
		q.Touch()
	})
}

func (r *receiver) wake() { wakeup.Send(r.woken) }

// sleep waits to be woken, until a wall time at most, unless that is zero.
func (r *receiver) sleep(ctx context.Context, until time.Time) {
	var expired <-chan time.Time
	if !until.IsZero() {
		expired = time.After(time.Until(until))
	}
	select {
	case <-r.woken:
	case <-expired:
	case <-ctx.Done():
	case <-r.subscription.engine.Life.Done():
	}
}

// receive waits for messages and returns them leased. It returns none once a wall time
// has passed, unless that is zero.
func (r *receiver) receive(ctx context.Context, limit queue.Limit, until time.Time) ([]Delivery, error) {
	s := r.subscription
	r.faults.NextBatch()
	for {
		lastChance := !until.IsZero() && !time.Now().Before(until)
		taken, err := r.take(ctx, limit, func(q *queue.Queue) ([]queue.Lease, error) {
			if err := cmp.Or(s.engine.Interruption(ctx), s.Pullable()); err != nil {
				return nil, err
			}
			if err := s.Faults.Obey(&r.faults, q, r.Receiver); err != nil {
				return nil, err
			}
			return r.lease(q, limit, lastChance), nil
		})
		switch {
		case err != nil:
			s.Do(func(q *queue.Queue) { q.Leave(r.Receiver) })
			return nil, err
		case len(taken.leases) > 0:
			if deliveries, err := r.fill(ctx, taken); err != nil || len(deliveries) > 0 {
				return deliveries, err
			}
		case lastChance:
			return nil, nil
		default:
			r.sleep(ctx, until)
		}
	}
}

// lease gives a stream less than its limit while memory is short.
func (r *receiver) lease(q *queue.Queue, limit queue.Limit, lastChance bool) (leases []queue.Lease) {
	if !r.Shares {
		return q.Receive(r.Receiver, limit, lastChance)
	}
	r.subscription.engine.Payloads.SizeBatch(limit.Bytes, func(bytes int64) {
		fitting := queue.Limit{Messages: min(limit.Messages, int(bytes/deliveryOverhead)), Bytes: bytes}
		leases = q.Receive(r.Receiver, fitting, lastChance)
	})
	return leases
}

// batch is leases whose messages have not been read yet.
type batch struct {
	leases   []queue.Lease
	settings *spec.Subscription
	// save, if not nil, is to end before anyone sees the messages.
	save *save
	// waitsFor is the room that was not to be had at once.
	waitsFor int64
}

// take prepares the queue for a batch, and lets lease take it.
func (r *receiver) take(ctx context.Context, limit queue.Limit, lease func(*queue.Queue) ([]queue.Lease, error)) (taken batch, err error) {
	s := r.subscription
	r.reservation.Release()
	s.Faults.Reorder(ctx)
	goal := queue.Goal{Stage: true, Enough: limit.Messages, SharedBy: r.Receiver}
	use := func(q *queue.Queue) (err error) {
		taken.leases, err = lease(q)
		if len(taken.leases) > 0 {
			taken.settings = s.Settings()
			bytes := weightOf(taken.leases...)
			var room bool
			r.reservation, room = s.engine.Payloads.TryOutgoing(ctx, bytes)
			if !room {
				taken.waitsFor = bytes
				q.Suspend(taken.leases)
			} else if len(taken.settings.Transforms) == 0 {
				taken.save = r.handOver(q)
			}
		}
		return err
	}
	err = s.WhenPrepared(ctx, goal, use)
	if err != nil && !spec.AsError(err).Injected && s.isPaused() {
		err = s.WhenPrepared(ctx, goal, use) // The key was disabled during a read.
	}
	return taken, err
}

// handOver follows the start of a batch's leases. It returns the save that must hold them.
func (r *receiver) handOver(q *queue.Queue) *save {
	if r.Shares {
		q.Counters.StreamResponses++
	}
	if q.RecordsAttempts() && !q.IsSink(r.Receiver) {
		return r.subscription.awaitable()
	}
	return nil
}

func (s *Subscription) isPaused() (paused bool) {
	s.Do(func(q *queue.Queue) { paused = q.Paused() })
	return paused
}

// fill turns leases into deliveries: it reads their messages, transforms them, and
// commits them if it must.
func (r *receiver) fill(ctx context.Context, taken batch) ([]Delivery, error) {
	s := r.subscription
	leases := taken.leases
	if taken.waitsFor > 0 {
		r.reservation = s.engine.Payloads.Outgoing(ctx, s.Topic, taken.waitsFor)
		if r.reservation == nil {
			s.Do(func(q *queue.Queue) { q.Return(leases) })
			return nil, s.engine.Interruption(ctx)
		}
	}
	// A message that is not read was expired or sought past meanwhile.
	next := 0
	filled := make([]Delivery, 0, len(leases))
	ids := msgid.NewBatch(len(leases))
	err := s.Topic.Read(sequencesOf(leases), func(sequence uint64, message *spec.Message) {
		for leases[next].Sequence != sequence {
			next++
		}
		l := leases[next]
		filled = append(filled, Delivery{
			Message: *message, AckID: ids.Ack(s.ID, l.AckID), Attempt: l.Attempt, LeasedAt: schedule.Time(l.At),
			lease: l, reservation: r.reservation,
		})
	})
	if err != nil {
		s.Do(func(q *queue.Queue) { q.Return(leases) })
		if s.isPaused() {
			return nil, nil
		}
		return nil, err
	}
	if len(taken.settings.Transforms) > 0 || taken.waitsFor > 0 {
		filled, taken.save, err = r.transform(ctx, taken.settings.Transforms, filled)
	}
	if taken.save != nil {
		if err := s.await(taken.save); err != nil {
			return nil, err
		}
	}
	queue.AsPicked(filled, func(d *Delivery) *queue.Lease { return &d.lease })
	if s.engine.Faults.Any() {
		s.Faults.Duplicate(leasesOf(filled))
	}
	s.Topic.awaitGates(leases[0].Sequence, leases[len(leases)-1].Sequence)
	return filled, err
}

// transformBudget is the wall time after which the rest of a batch is given
// back, so that slow functions do not hold up what is ready.
const transformBudget = time.Second

// transform returns the deliveries that the functions, if any, pass on, and starts their leases.
func (r *receiver) transform(
	ctx context.Context, transforms []spec.Transform, deliveries []Delivery,
) (passed []Delivery, v *save, outage error) {
	s := r.subscription
	started := time.Now()
	keeps := make([]bool, 0, len(deliveries))
	failures := make([]error, 0, len(deliveries))
	messages := slice.Map(deliveries, func(d Delivery) spec.Message { return d.Message })
	for i, result := range s.engine.Scripts.Apply(ctx, transforms, messages) {
		if result.Err != nil && !spec.HasCode(result.Err, spec.InvalidArgument) {
			outage = result.Err // It is not the function's fault, so it does not count as an attempt.
			break
		}
		deliveries[i].Message = messages[i]
		keeps = append(keeps, result.Passed())
		failures = append(failures, result.Err)
		if time.Since(started) > transformBudget {
			break
		}
	}
	if ctx.Err() != nil {
		keeps = nil // The receiver has gone.
	}
	s.Do(func(q *queue.Queue) {
		q.Return(leasesOf(deliveries[len(keeps):]))
		for i, d := range deliveries[:len(keeps)] {
			if q.Transformed(&d.lease, keeps[i], failures[i]) {
				d.LeasedAt = schedule.Time(d.lease.At)
				passed = append(passed, d)
			}
		}
		if len(passed) > 0 {
			v = r.handOver(q)
			outage = nil
		}
	})
	return passed, v, outage
}

func sequencesOf(leases []queue.Lease) []uint64 {
	return slice.Map(leases, func(l queue.Lease) uint64 { return l.Sequence })
}

func leasesOf(deliveries []Delivery) []queue.Lease {
	return slice.Map(deliveries, func(d Delivery) queue.Lease { return d.lease })
}
