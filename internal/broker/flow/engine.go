package flow

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/registry"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/clocks"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/fault"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/schedule"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/keyring"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/transform"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/store"
)

// Options are what an Engine is made of.
type Options struct {
	Store    *store.Store
	Keys     *keyring.Ring
	Schedule *schedule.Schedule
	Payloads *budget.Budget
	Sinks    map[spec.DeliveryType]Sink
	// Log gets failures that no caller is waiting to hear. TopicLog gets each publish and
	// push attempt of the topics that ask for it.
	Log, TopicLog *slog.Logger
	// OnPublish and Chaos may be nil.
	OnPublish func(topic spec.Name, message spec.Message)
	Chaos     *int64
}

// Engine is what all topics and subscriptions of a broker share.
type Engine struct {
	Store    *store.Store
	Keys     *keyring.Ring
	Scripts  *transform.Engine
	Payloads *budget.Budget
	Faults   *fault.Set
	Clocks   *clocks.Set
	Events   trace.Recorder
	Sinks    map[spec.DeliveryType]Sink
	Log      *slog.Logger
	// Policy is set before the first subscription starts.
	Policy Policy
	// Life ends when Stop is called.
	Life context.Context

	Topics        *catalog.Table[Topic]
	Subscriptions *catalog.Table[Subscription]
	Schemas       *catalog.Table[catalog.Schema]
	// Logs holds every topic by its id, deleted ones too.
	Logs registry.Map[uint64, *Topic]
	// logsByProject holds the same topics.
	logsByProject registry.Groups[string, *Topic]
	// SchemaUsers holds the topics that each schema checks, and DeadLetterSources the
	// subscriptions that send their dead letters to each topic.
	SchemaUsers       registry.Groups[spec.Name, *Topic]
	DeadLetterSources registry.Groups[spec.Name, *Subscription]
	// Urgent holds the subscriptions that an advance may have to wait for.
	Urgent registry.Map[*Subscription, *Subscription]

	// Bindings is held exclusively while deleting a schema rewrites its topics.
	Bindings sync.RWMutex
	// exporting is shared by the rounds of exports, and held whole by PauseExports.
	exporting *semaphore.Weighted

	encoder   store.Encoder
	history   history
	topicLog  *slog.Logger
	onPublish func(spec.Name, spec.Message)
	end       context.CancelFunc
	// firstNonce is above the nonces of earlier runs.
	firstNonce uint64
	lastNonce  atomic.Uint64
}

// NewEngine returns an engine with no topic. The caller stops it.
func NewEngine(options Options) *Engine {
	e := &Engine{
		Store: options.Store, Keys: options.Keys, Sinks: options.Sinks, Payloads: options.Payloads,
		Log: options.Log, topicLog: options.TopicLog, onPublish: options.OnPublish,

		Scripts:       transform.NewEngine(),
		Clocks:        clocks.NewSet(options.Schedule),
		Topics:        catalog.NewTable[Topic](spec.KindTopic),
		Subscriptions: catalog.NewTable[Subscription](spec.KindSubscription),
		Schemas:       catalog.NewTable[catalog.Schema](spec.KindSchema),
		exporting:     semaphore.NewWeighted(allExports),
		// No run hands out a nonce a nanosecond, so none is ever repeated.
		firstNonce: uint64(time.Now().UnixNano()),
	}
	e.lastNonce.Store(e.firstNonce)
	e.Life, e.end = context.WithCancel(context.Background())
	e.Faults = fault.NewSet(fault.Options{
		Chaos: options.Chaos, Schedule: options.Schedule, Log: options.Log,
		Life: e.Life, Commit: e.Commit, Interruption: e.Interruption,
	})
	return e
}

// Stop ends every waiting call, and tells the deliverers to stop.
func (e *Engine) Stop() { e.end() }

// NewNonce returns a number that this data folder has never used.
func (e *Engine) NewNonce() uint64 { return e.lastNonce.Add(1) }

// Commit stores operations, all or none, and words the store's failures for users.
func (e *Engine) Commit(ops ...store.Op) error {
	err := e.Store.Commit(ops...)
	// The history gives way on a full disk.
	mayBeFull := err != nil && !errors.Is(err, store.ErrNoLog) && !errors.Is(err, store.ErrClosed)
	if mayBeFull && e.Store.Health() == nil && e.history.drop() {
		err = e.Store.Commit(ops...)
	}
	switch {
	case err == nil || errors.Is(err, store.ErrNoLog):
		return err
	case errors.Is(err, store.ErrClosed):
		return errStopping()
	default:
		return spec.Errorf(spec.Unavailable, "the data file could not be written, so nothing was changed: %v", err)
	}
}

// Interruption says why a call must end early, if it must.
func (e *Engine) Interruption(ctx context.Context) error {
	switch {
	case e.Life.Err() != nil:
		return errStopping()
	case ctx.Err() != nil:
		return spec.EndedEarly(ctx)
	}
	return nil
}

// WhileAlive returns a context that also ends when the broker stops.
func (e *Engine) WhileAlive(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(e.Life, cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

func errStopping() error { return spec.Errorf(spec.Unavailable, "the emulator is stopping") }

// LockedBelow returns a sequence above every message of a log whose key cannot be had,
// and that key's error.
func (e *Engine) LockedBelow(log *store.Index) (below uint64, err error) {
	for _, use := range log.Encrypted {
		if unusable := e.Keys.Usable(use.Name); unusable != nil && use.Below > below {
			below = use.Below
			err = unusable
		}
	}
	return below, err
}

// FindSubscription finds a subscription that passes a check, such as usable.
func (e *Engine) FindSubscription(name spec.Name, check func(*Subscription) error) (*Subscription, error) {
	s, err := e.Subscriptions.Find(name)
	if err == nil {
		err = check(s)
	}
	return s, err
}
