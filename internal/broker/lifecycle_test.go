package broker_test

import (
	"bytes"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/brokertest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/filter"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func TestDeletedTopicLeavesTheBacklogAndANewOneIsUnrelated(t *testing.T) {
	h := start(t)
	h.subscribe("sub", spec.Subscription{})
	id := h.publish("before")[0]
	h.ok(h.DeleteTopic(h.ctx, name("topic")))
	h.topic("topic", nil)
	h.publish("after")
	h.restart()
	h.equal("topic deleted", must(h.Subscription(h.ctx, name("sub")))(t).TopicDeleted, true)
	h.expect("sub", "before")

	h.ok(h.DeleteSubscription(h.ctx, name("sub")))
	h.advance(0)
	_, err := h.Trace(h.ctx, id)
	h.fails(err, spec.NotFound)
}

func TestResetEmptiesOneProject(t *testing.T) {
	h := start(t)
	elsewhere := spec.Name{Project: "other", ID: "sub"}
	must(h.CreateSubscription(h.ctx, spec.Subscription{Metadata: spec.Metadata{Name: elsewhere}, Topic: name("topic")}, nil))(t)
	h.subscribe("sub", spec.Subscription{})
	h.publish("m")
	must(h.CreateSnapshot(h.ctx, spec.Metadata{Name: name("snapshot")}, name("sub")))(t)
	must(h.CreateSchema(h.ctx, spec.Metadata{Name: name("schema")}, spec.SchemaAvro, `"string"`))(t)
	h.editTopic(func(s *spec.Topic) { s.Schema = &spec.SchemaSetting{Name: name("schema"), Encoding: spec.EncodingJSON} })

	h.ok(h.Reset(h.ctx, "local"))
	h.restart()
	h.equal("projects", h.Projects(), []string{"other"})
	h.equal("the other project's backlog", must(h.Subscription(h.ctx, elsewhere))(t).Unprocessed, int64(1))
}

func TestUnusedSubscriptionExpires(t *testing.T) {
	h := start(t)
	for _, id := range []string{"idle", "pulled", "streamed"} {
		h.subscribe(id, spec.Subscription{Retention: time.Hour, ExpirationTTL: spec.Day})
	}
	stream := must(h.OpenStream(h.ctx, name("streamed"), flow.StreamOptions{}))(t)
	h.advance(spec.Day - 1)
	h.expect("pulled")
	h.advance(1)
	stream.Close()
	h.restart()
	left := func() (ids []string) {
		all, _, err := h.Subscriptions(h.ctx, broker.Query{})
		h.ok(err)
		for _, s := range all {
			ids = append(ids, s.Name.ID)
		}
		return ids
	}
	h.equal("after a day", left(), []string{"pulled", "streamed"})
	h.advance(spec.Day)
	h.equal("after two days", left(), []string{})
}

func TestSnapshotExpiresAWeekAfterItsOldestMessage(t *testing.T) {
	h := start(t)
	h.subscribe("sub", spec.Subscription{})
	h.publish("m")
	published := h.Now()
	h.advance(spec.Day)
	h.equal("expiry", must(h.CreateSnapshot(h.ctx, spec.Metadata{Name: name("early")}, name("sub")))(t).ExpiresAt, published.Add(7*spec.Day))
	h.advance(6*spec.Day - 59*time.Minute)
	_, err := h.CreateSnapshot(h.ctx, spec.Metadata{Name: name("late")}, name("sub"))
	h.fails(err, spec.FailedPrecondition)
	h.advance(59 * time.Minute)
	_, err = h.Snapshot(name("early"))
	h.fails(err, spec.NotFound)
}

func TestNewFilterAppliesToLaterMessagesOnly(t *testing.T) {
	h := start(t)
	h.subscribe("sub", spec.Subscription{Filter: spec.Filter{Language: filter.Tag, Expression: "red"}})
	both := func(suffix string) {
		must(h.Publish(h.ctx, name("topic"), []spec.Message{{Data: []byte("red" + suffix), Tag: "red"}, {Data: []byte("blue" + suffix), Tag: "blue"}}))(t)
	}
	both("1")
	h.edit("sub", func(s *spec.Subscription) { s.Filter.Expression = "blue" })
	both("2")
	h.restart()
	h.expect("sub", "red1", "blue2")
}

func TestIdempotentCallsHappenOnceAcrossARestart(t *testing.T) {
	h := start(t)
	h.subscribe("sub", spec.Subscription{RetainAcked: true})
	h.Client = h.withKey("request")
	h.topic("made", nil)
	first := h.publish("a", "b")
	h.ok(brokertest.Rewind(h.ctx, h.Client, name("sub"), time.Time{}))
	h.ack("sub", h.expect("sub", "a", "b")...)
	h.restart()

	h.topic("made", nil)
	h.equal("ids of the retry", h.publish("a", "b"), first)
	h.ok(brokertest.Rewind(h.ctx, h.Client, name("sub"), time.Time{}))
	h.expect("sub")

	_, err := h.withKey("another").Publish(h.ctx, name("topic"), []spec.Message{{Data: []byte("c")}})
	h.fails(err, spec.InvalidArgument)
	_, err = h.As(broker.Caller{}).CreateTopic(h.ctx, spec.Topic{Metadata: spec.Metadata{Name: name("made")}})
	h.fails(err, spec.AlreadyExists)
}

func TestClockNeverGoesBack(t *testing.T) {
	h := start(t)
	h.advance(time.Hour)
	before := h.Now()
	h.wall.Add(-int64(spec.Day))
	h.restart()
	h.equal("after the wall clock fell", h.Now(), before)
	h.wall.Add(int64(time.Second))
	h.equal("a second later", h.Now(), before.Add(time.Second))
	for _, by := range []time.Duration{-1, 200 * 365 * spec.Day} {
		_, err := h.Advance(h.ctx, by)
		h.fails(err, spec.InvalidArgument)
	}
}

func (h *setup) fileSize() int64 { return must(os.Stat(h.options.DataFile))(h.t).Size() }

func TestSteadyTrafficDoesNotGrowTheFile(t *testing.T) {
	payload := strings.Repeat("x", 1024)
	for _, tc := range []struct {
		name      string
		retention time.Duration
		drain     func(*setup)
	}{
		{"acked, with no topic retention", 0, func(h *setup) { h.ack("sub", h.pull("sub", 1000)...); h.advance(time.Second) }},
		{"expired", 10 * time.Minute, func(h *setup) { h.advance(10 * time.Minute) }},
	} {
		t.Run(tc.name, func(t *testing.T) {
			h := start(t)
			h.editTopic(func(s *spec.Topic) { s.Retention = tc.retention })
			h.subscribe("sub", spec.Subscription{Retention: 10 * time.Minute})
			h.subscribe("matches-nothing", spec.Subscription{Filter: spec.Filter{Language: filter.Tag, Expression: "rare"}})
			var early int64
			for round := range 40 {
				h.publish(slices.Repeat([]string{payload}, 500)...)
				for range 20 {
					h.publish(payload)
				}
				tc.drain(h)
				h.DropHistory()
				if round == 5 {
					early = h.fileSize()
				}
			}
			h.equal("file size", h.fileSize(), early)
		})
	}
}

func TestMostlyEmptyFileShrinksAtTheNextStart(t *testing.T) {
	h := start(t)
	h.subscribe("sub", spec.Subscription{Retention: 10 * time.Minute})
	for range 5 {
		h.publish(strings.Repeat("x", 8<<20))
	}
	h.advance(10 * time.Minute)
	h.publish("kept")
	h.restart()
	h.equal("under 8 MiB", h.fileSize() < 8<<20, true)
	h.publish("new")
	h.restart()
	h.expect("sub", "kept", "new")
}

func TestEncryptedTopicLeavesNoPlaintextAndPausesWithItsKey(t *testing.T) {
	h := start(t)
	h.editTopic(func(s *spec.Topic) { s.KMSKeyName = "vault" })
	h.subscribe("sub", spec.Subscription{MaxAttempts: 1, Filter: spec.Filter{Language: filter.Attributes, Expression: "attributes:kind"}})
	secret := spec.Message{Data: []byte("SECRET data"), Attributes: map[string]string{"kind": "SECRET value"}, OrderingKey: "SECRET key", Tag: "SECRET"}
	must(h.Publish(h.ctx, name("topic"), []spec.Message{secret}))(t)
	h.equal("plaintext in the file", bytes.Contains(must(os.ReadFile(h.options.DataFile))(t), []byte("SECRET")), false)

	h.ok(h.SetKeyEnabled(h.ctx, "vault", false))
	h.restart()
	_, err := h.Publish(h.ctx, name("topic"), []spec.Message{secret})
	h.fails(err, spec.FailedPrecondition)
	h.expect("sub")
	status := h.status("sub")
	h.equal("status", []any{status.Unprocessed, status.Problem.Kind}, []any{int64(1), spec.StateKeyDisabled})

	h.ok(h.SetKeyEnabled(h.ctx, "vault", true))
	h.equal("attributes", h.expect("sub", "SECRET data")[0].Message.Attributes, secret.Attributes)
	h.fails(h.SetKeyEnabled(h.ctx, "unknown", true), spec.NotFound)
}

func TestTailAndRecentConsumeNothing(t *testing.T) {
	h := start(t)
	texts := func(messages []spec.Message, _ string, err error) (got []string) {
		h.ok(err)
		for _, m := range messages {
			got = append(got, string(m.Data))
		}
		return got
	}
	h.publish("before")
	_, cursor, err := h.Tail(h.ctx, name("topic"), "", 0)
	h.ok(err)
	h.publish("a", "b")
	h.advance(2 * time.Second)
	h.equal("tail", texts(h.Tail(h.ctx, name("topic"), cursor, time.Hour)), []string{"a", "b"})
	newest, token, err := h.Recent(h.ctx, name("topic"), "", 2)
	h.equal("first page", texts(newest, token, err), []string{"b", "a"})
	h.equal("second page", texts(h.Recent(h.ctx, name("topic"), token, 2)), []string{"before"})
	h.advance(time.Hour)
	h.DropHistory()
	h.equal("once nobody watches", texts(h.Recent(h.ctx, name("topic"), "", 0)), []string{})
}

// The traffic stops only once the advance has returned.
func TestAdvanceEndsWhileTrafficFlows(t *testing.T) {
	h := start(t)
	ctx, stop := context.WithCancel(h.ctx)
	var traffic sync.WaitGroup
	defer func() { stop(); traffic.Wait() }()
	for _, id := range []string{"one", "two", "three", "four"} {
		h.topic(id, nil)
		h.subscribe(id, spec.Subscription{Topic: name(id)})
		stream, flowing := must(h.OpenStream(h.ctx, name(id), flow.StreamOptions{}))(t), make(chan struct{})
		traffic.Go(func() {
			for started := sync.OnceFunc(func() { close(flowing) }); ctx.Err() == nil; started() {
				_, _ = h.Publish(ctx, name(id), []spec.Message{{Data: []byte("m")}})
				pulled, _ := stream.Receive(ctx)
				_, _ = stream.Acknowledge(ctx, ackIDs(pulled.Deliveries))
			}
		})
		<-flowing
	}
	before := h.Now()
	h.advance(6 * spec.Day)
	h.equal("clock", h.Now(), before.Add(6*spec.Day))
}

func TestBacklogOfADisabledKeyCanExpireOrBeSoughtPast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := start(t)
		h.editTopic(func(s *spec.Topic) { s.KMSKeyName = "vault" })
		h.subscribe("expires", spec.Subscription{Retention: 10 * time.Minute})
		h.subscribe("seeks", spec.Subscription{Filter: spec.Filter{Language: filter.SQL, Expression: "a IS NULL"}})
		h.publish("secret")
		h.ok(h.SetKeyEnabled(h.ctx, "vault", false))
		h.editTopic(func(s *spec.Topic) { s.KMSKeyName = "" })
		h.advance(5 * time.Minute)
		h.publish("plain")

		h.ok(brokertest.Rewind(h.ctx, h.Client, name("seeks"), h.Now()))
		h.expect("seeks", "plain")

		waiting := receive(t, must(h.OpenStream(h.ctx, name("expires"), flow.StreamOptions{}))(t))
		synctest.Wait()
		h.equal("batches while paused", len(waiting), 0)
		h.advance(5 * time.Minute)
		h.equal("after the expiry", payloads(<-waiting), []string{"plain"})
	})
}

func TestATopicKnowsWhoSendsItDeadLetters(t *testing.T) {
	h := start(t)
	h.topic("first", nil)
	h.topic("second", nil)
	targets := func() []bool { return []bool{h.IsDeadLetterTopic(name("first")), h.IsDeadLetterTopic(name("second"))} }
	h.subscribe("worker", spec.Subscription{DeadLetterTopic: name("first"), MaxAttempts: 5})
	h.equal("after the create", targets(), []bool{true, false})
	h.edit("worker", func(s *spec.Subscription) { s.DeadLetterTopic = name("second") })
	h.equal("after the edit", targets(), []bool{false, true})
	h.restart()
	h.equal("after a restart", targets(), []bool{false, true})
	h.ok(h.DeleteSubscription(h.ctx, name("worker")))
	h.equal("after the delete", targets(), []bool{false, false})
}
