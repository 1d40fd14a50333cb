package fault

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Options are what a Set needs of its broker.
type Options struct {
	// Chaos, if set, is the seed of the faults that every project gets.
	Chaos    *int64
	Schedule *schedule.Schedule
	Log      *slog.Logger
	// Life ends when the broker stops.
	Life   context.Context
	Commit func(...store.Op) error
	// Interruption says why a call must end early, if it must.
	Interruption func(context.Context) error
}

// Set holds the faults of a whole broker. It is safe for concurrent use.
type Set struct {
	// Named lacks the faults of chaos. Only Add and Remove change it, one at a time in each project.
	Named   *catalog.Table[Fault]
	options Options
	chaos   []*Fault
	// inForce has a faultList for each project that has a named fault.
	inForce sync.Map
	named   atomic.Int64
}

// faultList returns a project's faults oldest first, with those of chaos at the end.
type faultList func() []*Fault

// NewSet returns a set with no fault but those of chaos.
func NewSet(options Options) *Set {
	s := &Set{Named: catalog.NewTable[Fault](spec.KindFault), options: options}
	if options.Chaos != nil {
		s.chaos = chaosFaults(*options.Chaos)
	}
	return s
}

// Chaos reports whether every project is under chaos.
func (s *Set) Chaos() bool { return len(s.chaos) > 0 }

// Any reports whether a fault is in force in any project.
func (s *Set) Any() bool { return s.named.Load() > 0 || s.Chaos() }

// AnyIn reports whether a fault is in force in a project.
func (s *Set) AnyIn(project string) bool { return len(s.in(project)) > 0 }

func (s *Set) in(project string) []*Fault {
	if !s.Any() {
		return nil
	}
	if list, found := s.inForce.Load(project); found {
		return list.(faultList)()
	}
	return s.chaos
}

// Covering returns the named faults that can touch a subscription's messages.
func (s *Set) Covering(settings *spec.Subscription) (covering []*Fault) {
	for _, f := range s.in(settings.Name.Project) {
		if !f.chaos && f.Covers(settings) {
			covering = append(covering, f)
		}
	}
	return covering
}

// Add puts a stored fault in force.
func (s *Set) Add(record store.Record, compiled *filter.Filter) *Fault {
	f := newFault(record.ID, *record.Fault, compiled)
	f.hits.Store(record.Hits)
	f.savedHits = record.Hits
	f.saver.Init(s.options.Schedule, func() { s.saveHits(f) })
	s.Named.Put(f.Name, f)
	s.named.Add(1)
	s.refresh(f.Name.Project)
	return f
}

// Remove follows the deletion of a fault's record. The caller holds the fault's Saving.
func (s *Set) Remove(f *Fault) {
	close(f.removed)
	f.saver.Retire()
	s.Named.Delete(f.Name)
	s.named.Add(-1)
	s.refresh(f.Name.Project)
}

// refresh follows a change to a project's faults. The list is made when it is first needed,
// so a start or a reset sorts it once at most.
func (s *Set) refresh(project string) {
	if s.Named.Count(project) == 0 {
		s.inForce.Delete(project)
		return
	}
	s.inForce.Store(project, faultList(sync.OnceValue(func() []*Fault {
		own := s.Named.In(project)
		slices.SortFunc(own, func(a, b *Fault) int { return cmp.Compare(a.ID, b.ID) })
		return append(own, s.chaos...)
	})))
}

// SaveHits stores every count that the disk lacks.
func (s *Set) SaveHits() {
	for _, f := range s.Named.In("") {
		s.saveHits(f)
	}
}

func (s *Set) saveHits(f *Fault) {
	f.Saving.Lock()
	defer f.Saving.Unlock()
	hits := f.Hits()
	if f.chaos || f.isRemoved() || hits == f.savedHits {
		return
	}
	record := store.Record{ID: f.ID, Fault: &f.Fault, Hits: hits}
	if err := s.options.Commit(store.Put{Record: record}); err != nil {
		s.options.Log.Warn("a fault's hits could not be saved", "fault", f.Name.ID, "error", err)
		return
	}
	f.savedHits = hits
}

// delay waits for a fault's latency, in wall time, or until the fault is removed.
func (s *Set) delay(ctx context.Context, f *Fault) error {
	select {
	case <-time.After(f.Delay):
	case <-f.removed:
	case <-ctx.Done():
	case <-s.options.Life.Done():
	}
	return s.options.Interruption(ctx)
}
