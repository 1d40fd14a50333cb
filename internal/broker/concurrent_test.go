package broker_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/brokertest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

var concurrentSeeds = flag.Int("concurrent.seeds", 4, "how many runs TestConcurrentOperations makes")

// TestConcurrentOperations has workers make random calls while receivers ack and nack.
// A seed fixes each worker's choices, but not how they interleave, so the test checks
// what must hold in any order. The clock stands still at the end, so a receiver that
// misses a wake-up leaves a backlog.
func TestConcurrentOperations(t *testing.T) {
	const workers, steps = 6, 80
	for seed := range uint64(*concurrentSeeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := newConcurrentRun(t, seed)
			ctx, stop := context.WithCancel(t.Context())
			var receivers, working sync.WaitGroup
			defer receivers.Wait()
			defer stop()
			for _, l := range r.ledgers {
				if l.settings.Push == nil {
					receivers.Go(func() { r.stream(ctx, l, r.random(l.settings.Name.ID+" stream")) })
					receivers.Go(func() { r.poll(ctx, l, r.random(l.settings.Name.ID+" pull")) })
				}
			}
			for n := range workers {
				w := &worker{concurrentRun: r, id: "worker-" + strconv.Itoa(n)}
				w.Rand = r.random(w.id)
				operations := []func(){w.publishSome, w.publishSome, w.publishSome, w.advanceSome, w.update, w.replay, w.churn, w.churn, w.churn, w.redriveSome, w.saveOrFault}
				working.Go(func() {
					for range steps {
						operations[w.IntN(len(operations))]()
					}
				})
			}
			working.Wait()
			r.endFaults()
			r.awaitEmptyBacklogs()
			r.redriveTheRest()
			stop()
			receivers.Wait()
			r.checkLedgers()
			r.checkNothingIsLeft()
		})
	}
}

// Resources of the project "churn" come and go. The others stay, and no call on them may fail.
func churned(id string) spec.Name { return spec.Name{Project: "churn", ID: id} }

func other(id string) spec.Name { return spec.Name{Project: "other", ID: id} }

func newConcurrentRun(t *testing.T, seed uint64) *concurrentRun {
	r := &concurrentRun{test: t, seed: seed, published: map[string]spec.Message{}, ledgers: map[string]*ledger{}}
	r.setup = start(t, func(o *broker.Options) { o.Sinks = map[spec.DeliveryType]flow.Sink{spec.TypePush: ledgerSink{r}} })
	for _, topic := range []spec.Name{other("dead"), other("parked"), churned("dead")} {
		must(r.CreateTopic(r.ctx, spec.Topic{Metadata: spec.Metadata{Name: topic}}))(t)
	}
	red := spec.Filter{Language: filter.Tag, Expression: "red"}
	for at, settings := range map[spec.Name]spec.Subscription{
		name("plain"):    {},
		name("ordered"):  {Ordered: true, Filter: red},
		name("sought"):   {},
		name("pushed"):   {Ordered: true, Push: &spec.Push{Endpoint: "http://127.0.0.1/never-dialled", Format: spec.FormatUnwrapped}},
		other("once"):    {ExactlyOnce: true, Filter: red},
		name("limited"):  {ExactlyOnce: true, MaxAttempts: 2, DeadLetterTopic: other("dead")},
		other("letters"): {ExactlyOnce: true, Topic: other("dead")},
		name("retried"):  {ExactlyOnce: true, MaxAttempts: 1, DeadLetterTopic: other("parked")},
		name("orphaned"): {MaxAttempts: 1, DeadLetterTopic: churned("dead")},
	} {
		settings.Name = at
		if settings.Topic.IsZero() {
			settings.Topic = name("topic")
		}
		r.ledgers[at.ID] = &ledger{settings: settings, seen: map[string]bool{}, acked: map[string]int{}, ackedAt: map[string]int64{}}
	}
	for _, id := range letterBacklogs {
		must(r.CreateSubscription(r.ctx, spec.Subscription{Metadata: spec.Metadata{Name: other(id + "-parked")}, Topic: other("parked")}, nil))(t)
	}
	for _, l := range r.ledgers {
		must(r.CreateSubscription(r.ctx, l.settings, nil))(t)
	}
	return r
}

// worker publishes under its own id as the ordering key.
type worker struct {
	*concurrentRun
	*rand.Rand
	id   string
	next int
}

// publishSome makes every other message of a key red.
func (w *worker) publishSome() {
	messages := make([]spec.Message, 1+w.IntN(3))
	for i := range messages {
		messages[i] = spec.Message{Data: []byte(payloadOf(w.id, w.next)), OrderingKey: w.id, Tag: []string{"red", "blue"}[w.next%2]}
		w.next++
	}
	ids, err := w.Publish(w.ctx, name("topic"), slices.Clone(messages))
	w.check("publish", err)
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, id := range ids {
		if _, taken := w.published[id]; taken {
			w.test.Errorf("two messages have the id %s", id)
		}
		w.published[id] = messages[i]
	}
}

// advanceSome ends leases and sweeps the topics. All advances together stay within the retention.
func (w *worker) advanceSome() {
	project := []string{"", "local", "other", "churn"}[w.IntN(4)]
	// One that keeps the streams' leases may wait for them, so it is rare.
	_, err := w.AdvanceWith(w.ctx, broker.AdvanceOptions{Project: project, By: time.Duration(w.IntN(15)) * time.Second, EndLeases: w.IntN(20) > 0})
	w.check("advance", err)
}

func (w *worker) update() {
	l, n := w.ledgers[[]string{"plain", "ordered", "pushed", "once", "limited"}[w.IntN(5)]], w.IntN(10)
	_, err := w.UpdateSubscription(w.ctx, l.settings.Name, func(s *spec.Subscription, _ broker.Surroundings) error {
		s.AckDeadline = time.Duration(10+n) * time.Second
		if s.Push != nil {
			s.Push.Endpoint = l.settings.Push.Endpoint + strconv.Itoa(n)
		}
		return nil
	})
	w.check("update", err)
}

// replay checks that a snapshot keeps what was unacked and what came later, though the
// topic is swept and its other subscriptions have moved on.
func (w *worker) replay() {
	snapshot, mirror := other(w.id), name(w.id)
	_, err := w.CreateSnapshot(w.ctx, spec.Metadata{Name: snapshot}, name("sought"))
	w.check("create a snapshot", err)
	mayBeAcked := w.seenBy("sought")
	w.publishSome()
	w.advanceSome()
	missing := w.publishedExcept(mayBeAcked)
	_, err = w.CreateSubscription(w.ctx, spec.Subscription{Metadata: spec.Metadata{Name: mirror}, Topic: name("topic")}, nil)
	w.check("create a subscription", err)
	for _, to := range []spec.Name{mirror, name("sought")} {
		_, err = w.Seek(w.ctx, to, broker.SeekTarget{Snapshot: snapshot})
		w.check("seek", err)
	}
	w.check("delete a snapshot", w.DeleteSnapshot(w.ctx, snapshot))
	w.check("rewind", brokertest.Rewind(w.ctx, w.Client, name("sought"), time.Time{}))
	for token, more := "", true; more; more = token != "" {
		var page []inspect.Peeked
		page, token, err = w.Peek(w.ctx, mirror, token, 0)
		w.check("peek", err)
		for _, p := range page {
			delete(missing, p.Message.ID)
		}
	}
	if len(missing) > 0 {
		w.test.Errorf("a seek to a snapshot did not bring back %v", missing)
	}
	w.check("delete a subscription", w.DeleteSubscription(w.ctx, mirror))
}

// churn makes a call on resources that other workers are creating and deleting.
func (w *worker) churn() {
	subscription, topic := churned("sub-"+strconv.Itoa(w.IntN(2))), []spec.Name{name("topic"), churned("dead")}[w.IntN(2)]
	var err error
	switch w.IntN(14) {
	case 0, 1, 2:
		_, err = w.CreateTopic(w.ctx, spec.Topic{Metadata: spec.Metadata{Name: churned("dead")}})
	case 3:
		err = w.DeleteTopic(w.ctx, churned("dead"))
	case 4:
		err = w.Reset(w.ctx, "churn")
	case 5, 6, 7:
		_, err = w.CreateSubscription(w.ctx, spec.Subscription{Metadata: spec.Metadata{Name: subscription}, Topic: topic, Ordered: true, MaxAttempts: 1}, nil)
	case 8:
		err = w.DeleteSubscription(w.ctx, subscription)
	case 9:
		err = w.DetachSubscription(w.ctx, subscription)
	case 10:
		_, err = w.CreateSnapshot(w.ctx, spec.Metadata{Name: churned("snapshot")}, subscription)
	case 11:
		_, err = w.Seek(w.ctx, subscription, broker.SeekTarget{Snapshot: churned("snapshot")})
	case 12:
		_, err = w.Purge(w.ctx, subscription)
	default:
		_, err = w.Pull(w.ctx, subscription, flow.PullOptions{MaxMessages: 5, Wait: time.Millisecond})
	}
	w.check("churn", err, spec.NotFound, spec.AlreadyExists, spec.FailedPrecondition)
}

func (r *concurrentRun) awaitEmptyBacklogs() {
	deadline := time.Now().Add(time.Minute)
	// Dead letters have all arrived once their source is empty and its commit has ended.
	for _, id := range []string{"plain", "ordered", "sought", "pushed", "once", "orphaned", "limited", "letters"} {
		if id == "letters" {
			r.edit("limited", func(*spec.Subscription) {})
		}
		for r.statusOf(id).Unprocessed > 0 {
			time.Sleep(time.Millisecond)
			if time.Now().After(deadline) {
				r.t.Fatalf("the receivers of %s do not get its backlog: %+v", id, r.statusOf(id))
			}
		}
	}
}

// checkNothingIsLeft checks that the disk agrees with memory, and that all is freed.
func (r *concurrentRun) checkNothingIsLeft() {
	r.ok(r.Reset(r.ctx, "churn"))
	r.restart()
	r.advance(time.Minute)
	for id := range r.ledgers {
		r.equal("backlog of "+id+" after a restart", r.statusOf(id), flow.Status{})
	}
	r.DropHistory()
	kept, _, err := r.Recent(r.ctx, name("topic"), "", 0)
	r.ok(err)
	r.equal("messages that were not freed", len(kept), 0)
}
