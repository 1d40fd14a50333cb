package broker_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// leasedIn gives a project a subscription to a topic in another, or the same, with one
// message out on a lease of ten seconds.
func (h *setup) leasedIn(project, topicProject string) spec.Name {
	topic, subscription := spec.Name{Project: topicProject, ID: "of-" + project}, spec.Name{Project: project, ID: "worker"}
	must(h.CreateTopic(h.ctx, spec.Topic{Metadata: spec.Metadata{Name: topic}}))(h.t)
	must(h.CreateSubscription(h.ctx, spec.Subscription{
		Metadata: spec.Metadata{Name: subscription}, Topic: topic, AckDeadline: 10 * time.Second, ExpirationTTL: 31 * spec.Day,
	}, nil))(h.t)
	must(h.Publish(h.ctx, topic, []spec.Message{{Data: []byte(project)}}))(h.t)
	h.equal("first deliveries", h.pulled(subscription), 1)
	return subscription
}

func (h *setup) pulled(subscription spec.Name) int {
	return len(must(h.Pull(h.ctx, subscription, flow.PullOptions{MaxMessages: 10}))(h.t).Deliveries)
}

func TestAMessageLivesOnTheClockOfItsTopicsProject(t *testing.T) {
	h := start(t)
	began := h.Now()
	own, other, guest := h.leasedIn("one", "one"), h.leasedIn("two", "two"), h.leasedIn("guest", "one")
	must(h.AdvanceIn(h.ctx, "guest", time.Hour))(t)
	h.equal("after the subscription's project moved", h.pulled(guest), 0)
	h.equal("the new time", must(h.AdvanceIn(h.ctx, "one", time.Minute))(t).Now, began.Add(time.Minute))
	h.equal("redeliveries", []int{h.pulled(own), h.pulled(other), h.pulled(guest)}, []int{1, 0, 1})

	h.advance(10 * time.Second)
	h.equal("after a shared advance", []int{h.pulled(own), h.pulled(other), h.pulled(guest)}, []int{1, 1, 1})
	h.restart()
	h.equal("clocks", []time.Time{h.Now(), h.NowIn("one"), h.NowIn("two")},
		[]time.Time{began.Add(10 * time.Second), began.Add(70 * time.Second), began.Add(10 * time.Second)})
}

func TestAnAdvanceSaysWhatItTookAway(t *testing.T) {
	h := start(t)
	one, two := h.leasedIn("one", "one"), h.leasedIn("two", "two")
	for _, c := range []struct {
		project string
		deleted spec.Name
	}{{"one", one}, {"", two}} {
		advanced := must(h.AdvanceIn(h.ctx, c.project, 32*spec.Day))(t)
		h.equal("expired", advanced.Expired, int64(1))
		h.equal("deleted", advanced.Deleted, []spec.Name{c.deleted})
	}
}

func TestAResetReturnsAProjectToTheSharedClock(t *testing.T) {
	h := start(t)
	must(h.AdvanceIn(h.ctx, "one", spec.Day))(t)
	guest := h.leasedIn("guest", "one")
	h.ok(h.Reset(h.ctx, "one"))
	for range 2 {
		h.equal("the project's time", h.NowIn("one"), h.Now())
		h.equal("the time of a backlog that outlived its topic", must(h.Subscription(h.ctx, guest))(t).Now, h.Now().Add(spec.Day))
		h.restart()
	}
	own := h.leasedIn("one", "one")
	h.equal("a new message's time", must(h.Subscription(h.ctx, own))(t).Oldest, h.Now())
}

func TestACrashLeavesNoClockBehindItsMessages(t *testing.T) {
	h := start(t)
	h.subscribe("dead", spec.Subscription{})
	h.topic("source", nil)
	must(h.CreateSubscription(h.ctx, spec.Subscription{
		Metadata: spec.Metadata{Name: name("worker")}, Topic: name("source"), DeadLetterTopic: name("topic"), MaxAttempts: 5, AckDeadline: time.Minute,
	}, nil))(t)
	must(h.Publish(h.ctx, name("source"), []spec.Message{{Data: []byte("a")}}))(t)
	for range 4 {
		h.nack("worker", h.pull("worker", 1)...)
	}
	h.pull("worker", 1)

	// The files are copied as the dead letter's publish is logged, in the middle of the advance.
	crashed := t.TempDir()
	h.editTopic(func(topic *spec.Topic) { topic.Logging = true })
	h.options.TopicLog = slog.New(slog.NewTextHandler(writerFunc(func() {
		if err := os.CopyFS(crashed, os.DirFS(filepath.Dir(h.options.DataFile))); err != nil {
			t.Error(err)
		}
	}), nil))
	h.restart()
	must(h.AdvanceIn(h.ctx, "local", time.Hour))(t)

	after := openIn(t, crashed)
	defer after.finish()
	published := after.expect("dead", "a")[0].Message.PublishTime
	after.equal("the dead letter's time", published, after.Now().Add(time.Minute))
	after.equal("the project's time", after.NowIn("local"), published)
}

type writerFunc func()

func (f writerFunc) Write(p []byte) (int, error) { f(); return len(p), nil }

func TestAnAdvanceMovesWhatAResetLeftToAnotherProject(t *testing.T) {
	h := start(t)
	guest := h.leasedIn("guest", "one")
	// Each reset leaves a clock behind.
	for range 2 {
		must(h.AdvanceIn(h.ctx, "one", time.Second))(t)
		h.ok(h.Reset(h.ctx, "one"))
	}
	must(h.AdvanceIn(h.ctx, "one", 7*time.Second))(t)
	h.equal("before the deadline", h.pulled(guest), 0)
	must(h.AdvanceIn(h.ctx, "one", time.Second))(t)
	h.equal("at the deadline", h.pulled(guest), 1)
	h.restart()
	h.equal("its clock after a restart", must(h.Subscription(h.ctx, guest))(t).Now, h.Now().Add(10*time.Second))
	must(h.AdvanceIn(h.ctx, "one", time.Second))(t)
	h.equal("and another advance", must(h.Subscription(h.ctx, guest))(t).Now, h.Now().Add(11*time.Second))
}

func TestWaitNamesTheClockToAdvance(t *testing.T) {
	h := start(t)
	h.subscribe("guest", spec.Subscription{})
	guest := spec.Subscription{Metadata: spec.Metadata{Name: other("guest")}, Topic: name("topic")}
	must(h.CreateSubscription(h.ctx, guest, nil))(t)
	must(h.Publish(h.ctx, name("topic"), []spec.Message{{Data: []byte("later"), DeliverAt: h.Now().Add(time.Minute)}}))(t)
	for project, advice := range map[string]string{"local": "advance the clock by 1m", "other": "advance the clock of project local by 1m"} {
		if err := h.Wait(h.ctx, project, nil, flow.Drained, 0); err == nil || !strings.Contains(err.Error(), advice) {
			t.Errorf("a wait in %s ended with %v, want %q", project, err, advice)
		}
	}
}

func TestNoClockOutlivesItsProject(t *testing.T) {
	h := start(t)
	for _, project := range []string{"advanced", "untouched"} {
		h.leasedIn(project, project)
	}
	h.leasedIn("guest", "advanced")
	must(h.AdvanceIn(h.ctx, "advanced", time.Second))(t)
	for _, project := range []string{"advanced", "untouched", "guest", "never-used", "local"} {
		h.ok(h.Reset(h.ctx, project))
	}
	h.equal("clocks", h.Clocks(), 0)
}

func TestEverythingIsResetAcrossSeveralCommits(t *testing.T) {
	h := start(t)
	const projects = 600
	for n := range projects {
		// Each follows a topic of the next, which may be in another commit.
		project := fmt.Sprint("p", n)
		h.leasedIn(project, fmt.Sprint("p", (n+1)%projects))
		h.ok(h.PutDocument(h.ctx, spec.Document{Name: "buckets/" + project, Project: project, Body: []byte("{}")}))
	}
	must(h.AdvanceIn(h.ctx, "p7", time.Hour))(t)
	h.ok(h.ResetAll(h.ctx))
	for range 2 {
		h.equal("projects", h.Projects(), []string{})
		h.equal("documents", h.Documents(""), []spec.Document{})
		h.equal("messages", h.HeldMessages(), uint64(0))
		h.equal("clocks", h.Clocks(), 0)
		h.restart()
	}
}
