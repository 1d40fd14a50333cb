package console

import (
	"bytes"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/trace"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// eventsAtEachEnd is how much of a long timeline shows before it is unfolded.
const eventsAtEachEnd = 6

// timeline is an inspect.SubscriptionTrace with the middle of a long one set apart.
type timeline struct {
	inspect.SubscriptionTrace
	First, Middle, Last []step
}

// step is an event with a link to where the message went from there.
type step struct {
	inspect.Event
	URL string
	// Note explains a time that would surprise.
	Note string
}

func newStep(r request, e inspect.Event) step {
	switch {
	case e.MessageID != "":
		return step{Event: e, URL: messageURL(e.Topic.Project, e.MessageID)}
	case e.File != "":
		return step{Event: e, URL: bucketURL(r.project, e.Bucket) + "/file?name=" + url.QueryEscape(e.File)}
	default:
		return step{Event: e}
	}
}

func (c *console) newTimeline(r request, j inspect.SubscriptionTrace) timeline {
	steps := slice.Map(j.Events, func(e inspect.Event) step { return newStep(r, e) })
	// The trace of a subscription that is gone does without notes.
	if s, err := c.Broker.Subscription(r.Context(), j.Subscription); err == nil && !j.Deleted {
		explainRetries(steps, s)
	}
	if n := len(steps); n > 3*eventsAtEachEnd {
		return timeline{j, steps[:eventsAtEachEnd], steps[eventsAtEachEnd : n-eventsAtEachEnd], steps[n-eventsAtEachEnd:]}
	}
	return timeline{SubscriptionTrace: j, First: steps}
}

// Now says where the message stands, unless the last event has said so.
func (j timeline) Now() string {
	switch {
	case j.State == trace.StateReady && j.Type == spec.TypePull:
		return "Waiting for a consumer."
	case j.State == trace.StateReady && j.Detail == "":
		return "Waiting to be sent."
	case j.State == trace.StateLeased && j.Type != spec.TypePull:
		return "Being sent now."
	case j.State == trace.StateDeleted:
		return "It was unacked when the subscription was deleted."
	case j.State == trace.StateDelayed:
		return "Held back until its delivery time."
	case j.Detail == "" || (len(j.Events) > 0 && j.Events[len(j.Events)-1].Detail() == j.Detail):
		return ""
	default:
		return capital(j.Detail)
	}
}

func (c *console) trace(r request) (page, error) {
	found, err := c.Broker.Trace(r.Context(), r.id)
	if err != nil {
		return page{}, err
	}
	// The subscriptions that took the message come before those that passed it by.
	slices.SortStableFunc(found.Subscriptions, func(a, b inspect.SubscriptionTrace) int { return passedBy(a) - passedBy(b) })
	timelines, pager := paged(r, found.Subscriptions, messagesPerPage)
	data := map[string]any{
		"Trace": found, "Pager": pager, "Snippet": subscriptionHCL(found.Topic), "Now": c.Broker.NowOfMessage(found.MessageID),
		"Subscriptions": slice.Map(timelines, func(j inspect.SubscriptionTrace) timeline { return c.newTimeline(r, j) }),
	}
	if found.Message != nil {
		data["Payload"] = c.payloadOf(found.Message, shownBytes)
	}
	return page{template: "trace", Title: "Message " + found.MessageID, Section: "topics", Refresh: live, Data: data}, nil
}

// publisherOf names a message's publisher, with a link if it has a page.
func publisherOf(project, publisher string) link {
	if bucket, isBucket := strings.CutPrefix(publisher, spec.BucketPrefix); isBucket {
		return link{"bucket " + bucket, bucketURL(project, bucket)}
	}
	if _, job, isJob := strings.Cut(publisher, "/jobs/"); isJob {
		return link{"job " + job, jobsURL(project)}
	}
	return link{Label: publisher}
}

func passedBy(j inspect.SubscriptionTrace) int {
	return slices.Index([]trace.State{trace.StateFilteredOut, trace.StateNotSubscribed}, j.State)
}

func (c *console) messageData(r request) (string, io.ReadCloser, error) {
	found, err := c.Broker.Trace(r.Context(), r.id)
	if err != nil {
		return "", nil, err
	}
	if found.Message == nil {
		return "", nil, spec.Errorf(spec.NotFound, "the data of message %s is no longer kept, or its key is disabled", found.MessageID)
	}
	return "message-" + found.MessageID, io.NopCloser(bytes.NewReader(found.Message.Data)), nil
}
