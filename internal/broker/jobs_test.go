package broker_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/brokertest"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/flow"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/job"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func jobName(id string) spec.Name { return spec.JobName("local", "here", id) }

// schedule creates a job that publishes its own id to "topic".
func (h *setup) schedule(id, schedule string, configure ...func(*spec.Job)) {
	h.t.Helper()
	settings := spec.Job{Metadata: spec.Metadata{Name: jobName(id)}, Schedule: schedule, Publish: &spec.JobPublish{Topic: name("topic"), Data: []byte(id)}}
	for _, change := range configure {
		change(&settings)
	}
	must(h.CreateJob(h.ctx, settings))(h.t)
}

func (h *setup) progress(id string) spec.JobProgress {
	h.t.Helper()
	return must(h.SettleJob(h.ctx, jobName(id)))(h.t).Progress
}

// runs acks all that "worker" has, and returns each payload with its time of day.
func (h *setup) runs() (runs []string) {
	h.t.Helper()
	for {
		deliveries := h.pull("worker", 1000)
		if len(deliveries) == 0 {
			return runs
		}
		for _, d := range deliveries {
			runs = append(runs, string(d.Message.Data)+" "+d.Message.PublishTime.Format("15:04:05"))
		}
		h.ack("worker", deliveries...)
	}
}

func (h *setup) pause(id string, paused bool) {
	h.t.Helper()
	must(h.UpdateJob(h.ctx, jobName(id), func(j *spec.Job) error { j.Paused = paused; return nil }))(h.t)
}

func TestAnAdvanceFiresEveryRunInOrder(t *testing.T) {
	for _, project := range []string{"", "local"} {
		h := start(t)
		h.subscribe("worker", spec.Subscription{})
		h.schedule("often", "*/2 * * * *")
		h.schedule("seldom", "3 * * * *")
		must(h.AdvanceIn(h.ctx, project, 6*time.Minute))(t)
		h.equal("runs", h.runs(), []string{"often 00:02:00", "seldom 00:03:00", "often 00:04:00", "often 00:06:00"})

		must(h.AdvanceIn(h.ctx, project, 3*spec.Day))(t)
		h.restart()
		deliveries := slices.Concat(h.pull("worker", 1000), h.pull("worker", 1000), h.pull("worker", 1000))
		h.equal("runs of three days", len(deliveries), 3*24*(30+1))
		for i, d := range deliveries {
			at := d.Message.PublishTime
			if (at.Minute() == 3) != (string(d.Message.Data) == "seldom") || at.Second() != 0 || i > 0 && !at.After(deliveries[i-1].Message.PublishTime) {
				t.Fatalf("run %d is of %s at %s", i, d.Message.Data, at)
			}
		}
		h.equal("the publisher", must(h.Trace(h.ctx, deliveries[0].Message.ID))(t).Publisher, "projects/local/locations/here/jobs/often")
	}
}

func TestARunComesBeforeADeadLetterThatFallsDueLater(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	h.topic("source", nil)
	h.subscribe("failing", spec.Subscription{Topic: name("source"), DeadLetterTopic: name("topic"), MaxAttempts: 1, AckDeadline: 210 * time.Second})
	must(h.Publish(h.ctx, name("source"), []spec.Message{{Data: []byte("letter")}}))(t)
	h.expect("failing", "letter")
	h.schedule("tick", "* * * * *")
	h.advance(5 * time.Minute)
	h.equal("runs", h.runs(), []string{"tick 00:01:00", "tick 00:02:00", "tick 00:03:00", "letter 00:03:30", "tick 00:04:00", "tick 00:05:00"})
}

func TestAStopMakesUpOneRun(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	h.schedule("tick", "* * * * *")
	h.advance(time.Minute)
	h.ok(h.Close())
	h.wall.Add(int64(time.Hour + 30*time.Second))
	h.Client = must(brokertest.Open(h.options))(t)
	h.equal("the next run", h.progress("tick").Next.Format("15:04:05"), "01:02:00")
	h.equal("runs", h.runs(), []string{"tick 00:01:00", "tick 01:01:30"})

	// A machine that sleeps has stopped too.
	h.wall.Add(int64(time.Hour))
	h.ok(h.Wait(h.ctx, "local", nil, flow.Idle, time.Minute))
	h.equal("runs", h.runs(), []string{"tick 02:01:30"})
}

func TestPauseResumeAndRun(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	h.schedule("tick", "0 * * * *")
	h.pause("tick", true)
	h.advance(150 * time.Minute)
	_, err := h.RunJob(h.ctx, jobName("tick"))
	h.fails(err, spec.FailedPrecondition)
	h.pause("tick", false)
	for range 2 {
		must(h.RunJob(h.ctx, jobName("tick")))(t)
	}
	h.advance(time.Hour)
	h.equal("runs", h.runs(), []string{"tick 02:30:00", "tick 02:30:00", "tick 03:00:00"})
	h.ok(h.DeleteJob(h.ctx, jobName("tick")))
	h.advance(time.Hour)
	h.equal("runs after the delete", h.runs(), []string{})
}

func TestAJobLivesOnItsProjectsClock(t *testing.T) {
	h := start(t)
	h.subscribe("worker", spec.Subscription{})
	h.schedule("tick", "0 * * * *")
	must(h.AdvanceIn(h.ctx, "other", spec.Day))(t)
	h.equal("runs", h.runs(), []string{})
	must(h.AdvanceIn(h.ctx, "local", time.Hour))(t)
	h.equal("runs", h.runs(), []string{"tick 01:00:00"})

	h.ok(h.Reset(h.ctx, "local"))
	h.schedule("tick", "0 * * * *")
	h.equal("the next run", h.progress("tick").Next.Format("15:04"), "01:00")
	h.ok(h.ResetAll(h.ctx))
	for range 2 {
		h.equal("projects", h.Projects(), []string{})
		h.equal("clocks", h.Clocks(), 0)
		h.restart()
	}
}

func TestAPublishIsRetriedUntilItsTopicExists(t *testing.T) {
	h := start(t)
	h.schedule("tick", "0 * * * *", func(j *spec.Job) {
		j.Publish.Topic = name("later")
		j.Retry = spec.JobRetry{Count: 2, MinBackoff: time.Minute, MaxBackoff: time.Hour, Doublings: 5}
	})
	h.advance(61 * time.Minute)
	h.equal("the code", h.progress("tick").Last.Code, spec.NotFound)
	h.topic("later", nil)
	h.subscribe("worker", spec.Subscription{Topic: name("later")})
	h.restart()
	h.advance(30 * time.Minute)
	h.equal("runs", h.runs(), []string{"tick 01:03:00"})
}

func TestAResetMeetsAnAdvanceOfJobs(t *testing.T) {
	h := start(t)
	for range 20 {
		h.schedule("tick", "* * * * *")
		var advancing sync.WaitGroup
		advancing.Go(func() { _, _ = h.AdvanceIn(h.ctx, "local", 3*spec.Day) })
		h.ok(h.Reset(h.ctx, "local"))
		advancing.Wait()
		h.topic("topic", nil)
	}
	h.restart()
	jobs, _, err := h.Jobs(broker.Query{})
	h.ok(err)
	h.equal("jobs", len(jobs), 0)
}

// sender notes the clock's time of each request, and answers with respond.
type sender struct {
	h       *setup
	mu      sync.Mutex
	sent    []string
	respond func(context.Context) job.Result
}

func (*sender) CheckURL(context.Context, string, string) error { return nil }

func (s *sender) Send(ctx context.Context, _ *spec.Job, _ string, scheduled time.Time) job.Result {
	s.mu.Lock()
	s.sent = append(s.sent, fmt.Sprintf("%s+%v", scheduled.Format("15:04"), s.h.NowIn("local").Sub(scheduled).Seconds()))
	s.mu.Unlock()
	return s.respond(ctx)
}

func startWithSender(t *testing.T, schedule string, retry spec.JobRetry, respond func(context.Context) job.Result) (*setup, *sender) {
	s := &sender{respond: respond}
	s.h = start(t, func(o *broker.Options) { o.Sender = s })
	s.h.schedule("call", schedule, func(j *spec.Job) {
		j.Publish = nil
		j.Request = &spec.JobRequest{Method: "POST", URL: "http://127.0.0.1/", Deadline: time.Minute}
		j.Retry = retry
	})
	return s.h, s
}

func TestTheRetriesOfARequest(t *testing.T) {
	const s = time.Second
	for _, c := range []struct {
		schedule string
		retry    spec.JobRetry
		want     string
	}{
		{"0 1,2 * * *", spec.JobRetry{}, "01:00+0 02:00+0"},
		{"0 1 * * *", spec.JobRetry{Count: 2, MinBackoff: 5 * s, MaxBackoff: time.Hour, Doublings: 5}, "01:00+0 01:00+5 01:00+15"},
		// The delays are 10, 20, 40, 80, 160, 240 and then 300 seconds.
		{"0 1 * * *", spec.JobRetry{Count: 1, MaxDuration: 20 * time.Minute, MinBackoff: 10 * s, MaxBackoff: 300 * s, Doublings: 3},
			"01:00+0 01:00+10 01:00+30 01:00+70 01:00+150 01:00+310 01:00+550 01:00+850 01:00+1150"},
		{"0,1 1 * * *", spec.JobRetry{Count: 2, MinBackoff: 25 * s, MaxBackoff: time.Hour, Doublings: 5}, "01:00+0 01:00+25 01:01+0 01:01+25 01:01+75"},
	} {
		h, sender := startWithSender(t, c.schedule, c.retry, func(context.Context) job.Result { return job.Result{Code: spec.Internal} })
		h.advance(3 * time.Hour)
		h.equal("requests", strings.Join(sender.sent, " "), c.want)
	}
}

func TestWaitKnowsOfARequestUnderWay(t *testing.T) {
	answer := make(chan job.Result)
	h, _ := startWithSender(t, "0 0 1 1 *", spec.JobRetry{}, func(context.Context) job.Result { return <-answer })
	must(h.RunJob(h.ctx, jobName("call")))(t)
	err := h.Wait(h.ctx, "local", nil, flow.Idle, time.Millisecond)
	if !spec.HasCode(err, spec.DeadlineExceeded) || !strings.Contains(err.Error(), "job call is still running") {
		t.Errorf("got %v", err)
	}
	answer <- job.Result{Detail: "200 OK"}
	h.ok(h.Wait(h.ctx, "local", nil, flow.Idle, time.Minute))
	h.equal("the last attempt", must(h.Job(jobName("call")))(t).Progress.Last.Detail, "200 OK")
}

func TestARequestThatHangsHoldsAnAdvanceOnce(t *testing.T) {
	var h *setup
	h, sender := startWithSender(t, "*/5 * * * *", spec.JobRetry{}, func(context.Context) job.Result {
		h.wall.Add(int64(time.Minute))
		return job.Result{Code: spec.DeadlineExceeded}
	})
	h.advance(spec.Day)
	h.equal("requests", sender.sent, []string{"00:05+0"})
}

func TestAStopRepeatsARequestThatHadNoReply(t *testing.T) {
	began := make(chan struct{}, 2)
	h, sender := startWithSender(t, "0 0 1 1 *", spec.JobRetry{}, func(ctx context.Context) job.Result {
		began <- struct{}{}
		<-ctx.Done()
		return job.Result{Code: spec.Unknown}
	})
	must(h.RunJob(h.ctx, jobName("call")))(t)
	<-began
	h.ok(h.Close())
	sender.h = openIn(t, t.TempDir()) // Only for its clock.
	defer sender.h.finish()
	h.Client = must(brokertest.Open(h.options))(t)
	<-began
	h.equal("the last attempt", must(h.Job(jobName("call")))(t).Progress.Last, spec.JobAttempt{})
}
