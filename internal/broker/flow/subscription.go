package flow

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/fault"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Subscription runs a queue: it holds the lock, tells the time, reads and commits.
type Subscription struct {
	engine *Engine
	ID     uint64
	Topic  *Topic
	// These are replaced whole, with mu held. A nil filter passes everything.
	settings atomic.Pointer[spec.Subscription]
	filter   atomic.Pointer[filter.Filter]
	deleted  atomic.Bool
	// Reaped says that it was deleted for going unused.
	Reaped atomic.Bool
	// A publish sets grown, and takes mu only if someone is listening and it is free.
	grown, listening atomic.Bool

	// forwarding lets one caller at a time move dead letters. It is taken before saving.
	forwarding sync.Mutex
	// saving is a lock that is held while the channel is full.
	saving chan struct{}
	// failing says that the log was last told so.
	failing atomic.Bool

	mu    sync.Mutex
	queue *queue.Queue
	// nextSave, if not nil, is for those who wait for the next commit of the progress.
	nextSave  *save
	receivers int
	source    *Source
	problem   Problem
	// nextRound is when the deliverer last said that it has work again, or zero.
	nextRound int64
	// owesRound says that there is news since its last round began.
	owesRound bool
	watchers  []*Watcher
	// steps is set during an advance.
	steps atomic.Pointer[StepLog]

	Faults fault.Injector

	ticker, saver, deliverer, Reaper schedule.Job
}

// Do runs operations on the queue at the present time, and carries out what follows.
func (s *Subscription) Do(operate func(*queue.Queue)) {
	s.mu.Lock()
	defer s.unlock()
	s.tick()
	operate(s.queue)
}

// world reads the log before the clock, so that no message is from the future.
func (s *Subscription) world() queue.World {
	world := queue.World{Log: s.Topic.Log.Index(), Reading: s.Topic.Clock.Read()}
	world.LockedBelow, _ = s.engine.LockedBelow(&world.Log)
	return world
}

func (s *Subscription) tick() {
	s.grown.Store(false)
	s.queue.Tick(s.world())
}

// unlock also answers a publish that found the mutex taken.
func (s *Subscription) unlock() {
	for {
		ready := s.queue.Ready()
		s.carryOut(ready)
		listening := s.queue.Listening()
		s.listening.Store(listening)
		s.mu.Unlock()
		s.logLosses(ready.Expired, ready.Exhausted)
		if !listening || !s.grown.Load() || !s.mu.TryLock() {
			return
		}
		s.tick()
	}
}

// Notify says that the log has grown or a key has changed. It never waits.
func (s *Subscription) Notify() {
	s.grown.Store(true)
	if s.listening.Load() && s.mu.TryLock() {
		defer s.unlock()
		s.tick()
	}
}

func (s *Subscription) carryOut(ready queue.Ready) {
	if steps := s.steps.Load(); steps != nil {
		steps.note(s, &ready)
	}
	s.engine.Events.Drain(s.ID, ready.Events)
	for _, r := range ready.Woken {
		r.Owner.(*receiver).wake()
	}
	if ready.Deliver {
		s.owesRound = true
		s.deliverer.Kick()
	}
	if ready.SaveBy <= s.queue.Now().Now {
		s.saver.Kick()
	} else {
		s.saver.By(ready.SaveBy)
	}
	s.ticker.By(ready.TickBy)
	if len(s.watchers) > 0 {
		s.wakeWatchers()
	}
}

// WhenPrepared reads what the queue needs to reach a goal, with the mutex released, then
// runs use, which may be nil. It returns use's error, or why the goal cannot be reached.
func (s *Subscription) WhenPrepared(ctx context.Context, goal queue.Goal, use func(*queue.Queue) error) (err error) {
	answer := func(*queue.Queue) {}
	for {
		var read queue.Read
		var needed bool
		var compiled *filter.Filter
		s.Do(func(q *queue.Queue) {
			answer(q)
			read, needed = q.NextRead(&goal)
			if needed {
				compiled = s.filter.Load()
			} else if use != nil {
				err = use(q)
			}
		})
		if !needed {
			return err
		}
		if err := s.engine.Interruption(ctx); err != nil {
			return err
		}
		if answer, err = s.read(read, compiled); err != nil {
			return err
		}
	}
}

// read returns the operation that hands the queue what it asked for.
func (s *Subscription) read(read queue.Read, compiled *filter.Filter) (answer func(*queue.Queue), err error) {
	if read.Filter {
		verdicts, err := s.applyFilter(compiled, read.Sequences)
		return func(q *queue.Queue) { q.Filtered(read, verdicts) }, err
	}
	headers := make([]queue.Header, 0, len(read.Sequences))
	err = s.ReadHeaders(read.Sequences, func(sequence uint64, message *spec.Message) {
		h := queue.Header{Sequence: sequence, Key: message.OrderingKey}
		if !message.DeliverAt.IsZero() {
			h.DeliverAt = message.DeliverAt.UnixNano()
		}
		headers = append(headers, h)
	})
	return func(q *queue.Queue) { q.Staged(read, headers) }, err
}

// Settings returns the present settings, which must not be changed.
func (s *Subscription) Settings() *spec.Subscription { return s.settings.Load() }

// Name never changes.
func (s *Subscription) Name() spec.Name { return s.Settings().Name }

// Path is the name as users read it.
func (s *Subscription) Path() string { return s.Name().Path(spec.KindSubscription) }

// Usable refuses a subscription that was deleted or detached.
func (s *Subscription) Usable() error {
	switch {
	case s.deleted.Load():
		return spec.Missing(spec.KindSubscription, s.Name())
	case s.Settings().Detached:
		return spec.Errorf(spec.FailedPrecondition, "subscription %s is detached from its topic; create a new one", s.Path())
	}
	return nil
}

// Pullable refuses a subscription whose messages users may not lease.
func (s *Subscription) Pullable() error {
	if err := s.Usable(); err != nil {
		return err
	}
	if kind := s.Settings().Type(); kind != spec.TypePull {
		return spec.Errorf(spec.FailedPrecondition, "subscription %s delivers by %s; this call needs a pull subscription", s.Path(), kind)
	}
	return nil
}

// Through is the goal of having staged a message.
func Through(sequence uint64) queue.Goal { return queue.Goal{Stage: true, Below: sequence + 1} }

// CompiledFilter returns nil for a subscription that gets every message.
func (s *Subscription) CompiledFilter() *filter.Filter { return s.filter.Load() }
