package broker

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// lastYear keeps the clock, and deadlines counted from it, within Unix nanoseconds.
const lastYear = 2150

// advances is what the broker keeps for moving its clocks.
type advances struct {
	mu        sync.Mutex
	observers []func(project string)
	onStep    func([]Step)
	// underWay has a channel for each project that is being advanced, or for "" alone. It
	// is closed when the advance ends.
	underWay map[string]chan struct{}
}

// takeTurn waits until no other advance moves a project's clock, or for "" any clock.
// It returns nil if ctx ends first.
func (a *advances) takeTurn(ctx context.Context, project string) (release func()) {
	for {
		busy, mine := a.tryTurn(project)
		if mine {
			return func() {
				a.mu.Lock()
				defer a.mu.Unlock()
				delete(a.underWay, project)
				close(busy)
			}
		}
		select {
		case <-busy:
		case <-ctx.Done():
			return nil
		}
	}
}

func (a *advances) tryTurn(project string) (busy chan struct{}, mine bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for other, busy := range a.underWay {
		if other == project || other == "" || project == "" {
			return busy, false
		}
	}
	if a.underWay == nil {
		a.underWay = map[string]chan struct{}{}
	}
	a.underWay[project] = make(chan struct{})
	return a.underWay[project], true
}

func (a *advances) notify(project string) {
	a.mu.Lock()
	observers := a.observers
	a.mu.Unlock()
	for _, observe := range observers {
		observe(project)
	}
}

// OnAdvance registers a function that is called just before and just after each advance,
// with the project whose clock moves, or "" for all. It may call the broker, but not Advance.
func (b *Broker) OnAdvance(observe func(project string)) {
	b.advances.mu.Lock()
	defer b.advances.mu.Unlock()
	b.advances.observers = append(b.advances.observers, observe)
}

// Advanced says what an advance did.
type Advanced struct {
	Now time.Time
	// Expired counts the messages that outlived their subscription's retention.
	Expired int64
	// Deleted lists, in order, the subscriptions that went unused for their whole lifetime.
	Deleted []spec.Name
}

// Advance moves every clock forward, and returns the new time on the shared one.
func (c *Client) Advance(ctx context.Context, by time.Duration) (time.Time, error) {
	advanced, err := c.AdvanceIn(ctx, "", by)
	return advanced.Now, err
}

// AdvanceIn moves a project's clock forward, or every clock for "".
func (c *Client) AdvanceIn(ctx context.Context, project string, by time.Duration) (Advanced, error) {
	return c.AdvanceWith(ctx, AdvanceOptions{Project: project, By: by})
}

// AdvanceOptions shape one advance.
type AdvanceOptions struct {
	// Project is the one whose clock moves, or "" for all.
	Project string
	By      time.Duration
	// EndLeases lets the leases that clients are renewing end at their deadlines too.
	EndLeases bool
}

// AdvanceWith moves a clock forward. It works through what falls due in time order and
// returns when that is done. It starts the pushes that fall due, and waits for the
// answers only to messages that would expire, and for up to handlerWait once a job has run.
//
// The leases that clients are renewing first get answerWait to be answered, and then keep
// the time that they have left. A lease that begins on the way counts from where the
// advance ends, so one advance costs a message at most one more attempt. Only a push, a
// file or a row that would expire gets its retries on the way.
//
// If it is interrupted, or the emulator cannot attempt a message that is about to
// expire, the clock stays where it has got to and the error says so.
func (c *Client) AdvanceWith(ctx context.Context, options AdvanceOptions) (Advanced, error) {
	project := options.Project
	return act(ctx, c, call{verb: verbAdvance, name: spec.Name{Project: project}}, func() (Advanced, error) {
		ctx, cancel := c.engine.WhileAlive(ctx)
		defer cancel()
		if release := c.advances.takeTurn(ctx, project); release != nil {
			defer release()
		}
		if err := cmp.Or(c.engine.Interruption(ctx), c.checkAdvance(project, options.By)); err != nil {
			return Advanced{}, err
		}
		moves, release := c.movesOf(project)
		defer release()
		return c.advance(ctx, moves, options)
	})
}

// move is a schedule that an advance walks, and the commit that stores its clock.
type move struct {
	*schedule.Schedule
	save func() error
}

// movesOf returns what an advance of a project walks. Its own clock comes first, so that
// a dead letter from a retired one does not age by the whole advance.
func (b *Broker) movesOf(project string) (moves []move, release func()) {
	if project == "" {
		// Each commit stores the shared clock.
		return []move{{b.schedule, func() error { return b.engine.Commit() }}}, func() {}
	}
	retired := b.engine.Clocks.HoldRetired(project)
	held := append([]*clocks.Clock{b.engine.Clocks.Hold(project)}, retired...)
	for _, k := range held {
		moves = append(moves, move{k.Schedule, func() error { return b.saveClock(k) }})
	}
	return moves, func() {
		for _, k := range held {
			b.engine.Clocks.Release(k)
		}
	}
}

func (b *Broker) advance(ctx context.Context, moves []move, options AdvanceOptions) (Advanced, error) {
	// The first save shows that the result can be stored.
	if err := moves[0].save(); err != nil {
		return Advanced{}, err
	}
	var subscriptions []*flow.Subscription
	for _, m := range moves {
		subscriptions = append(subscriptions, b.subscriptionsOn(options.Project, m.Schedule)...)
	}
	if options.By > 0 && !options.EndLeases {
		awaitAnswers(ctx, subscriptions)
	}
	b.advances.notify(options.Project)
	defer b.advances.notify(options.Project)
	report := watchLosses(subscriptions)
	for _, m := range moves {
		target := m.Read().Now + int64(options.By)
		if err := cmp.Or(b.walk(ctx, m.Schedule, options), m.save()); err != nil {
			return Advanced{}, errUnfinished(schedule.Time(m.Read().Now), schedule.Time(target), err)
		}
	}
	advanced := report()
	advanced.Now = schedule.Time(moves[0].Read().Now)
	return advanced, nil
}

// errUnfinished says how far a failed advance got. It may fail at its very target.
func errUnfinished(now, target time.Time, cause error) error {
	code := spec.AsError(cause).Code
	at := now.Format(time.RFC3339)
	if !now.Before(target) {
		return spec.Errorf(code, "the clock reached %s, but not all that fell due is done: %v", at, cause)
	}
	short := (target.Sub(now) + time.Second - 1).Truncate(time.Second)
	return spec.Errorf(code, "the clock stopped at %s, %s short of its target: %v", at, spec.FormatDuration(short), cause)
}

func (b *Broker) checkAdvance(project string, by time.Duration) error {
	if err := spec.CheckProject("project", project); err != nil && project != "" {
		return err
	}
	latest := b.Now()
	for _, k := range b.engine.Clocks.In(project) {
		latest = schedule.Time(max(latest.UnixNano(), k.Read().Now))
	}
	switch {
	case by < 0:
		return spec.Invalid("by", "is %s; the clock only moves forward", spec.FormatDuration(by))
	case latest.Add(by).Year() > lastYear:
		return spec.Invalid("by", "is %s; the clock cannot pass the year %d", spec.FormatDuration(by), lastYear)
	}
	return nil
}

// subscriptionsOn returns those that an advance moves with one schedule of a project, or of "".
func (b *Broker) subscriptionsOn(project string, moved *schedule.Schedule) []*flow.Subscription {
	return slices.DeleteFunc(b.engine.Followers(project), func(s *flow.Subscription) bool { return !moved.Covers(s.Topic.Clock.Schedule) })
}

// watchLosses returns a function that says what time has taken away since.
func watchLosses(subscriptions []*flow.Subscription) (report func() Advanced) {
	expired := func() (count int64) {
		for _, s := range subscriptions {
			s.Do(func(q *queue.Queue) { count += q.Counters.Expired })
		}
		return count
	}
	before := expired()
	return func() Advanced {
		advanced := Advanced{Expired: expired() - before}
		for _, s := range subscriptions {
			if s.Reaped.Load() {
				advanced.Deleted = append(advanced.Deleted, s.Name())
			}
		}
		slices.SortFunc(advanced.Deleted, spec.Name.Compare)
		return advanced
	}
}
