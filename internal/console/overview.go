package console

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	diagramsPerPage = 20
	branchesPerFlow = 10
	// The diagram's rows and the gaps that edges cross, as the style sheet has them.
	rowHeight = 76
	edgeWidth = 48
)

// diagram is a topic with its subscriptions and their destinations. Its boxes are HTML, so that they
// can stack on a phone, and the edges between them are SVG.
type diagram struct {
	// Topic has only its name if it is deleted or in another project.
	Topic         broker.TopicInfo
	Deleted       bool
	subscriptions []broker.SubscriptionInfo

	// Sources are the jobs and buckets that publish to it.
	Sources     []box
	SourceEdges edges
	Branches    []branch
	Edges       edges
	// More counts the subscriptions that are not drawn.
	More int
}

// branch is a subscription with the places that it sends messages to.
type branch struct {
	Subscription broker.SubscriptionInfo
	Destinations []box
	Edges        edges
}

// box is a job or a bucket that publishes, or a place that messages go to.
type box struct {
	Kind, Name, URL string
	Tone            tone
	Note            string
}

// edges fan out from the first row of one column to rows of the next, or in to its first row.
type edges struct {
	Height int
	Paths  []edge
}

type edge struct {
	// Curve and Head are path data.
	Curve, Head string
	Tone        tone
}

// add draws an edge to the next free row, and reserves that many rows for its target.
func (e *edges) add(tone tone, rows int) {
	e.draw(tone, rowHeight/2, e.Height+rowHeight/2)
	e.Height += rows * rowHeight
}

// addIn draws an edge from the next free row.
func (e *edges) addIn(tone tone) {
	e.draw(tone, e.Height+rowHeight/2, rowHeight/2)
	e.Height += rowHeight
}

func (e *edges) draw(tone tone, from, to int) {
	e.Paths = append(e.Paths, edge{
		Curve: fmt.Sprintf("M0 %dC%d %d %d %d %d %d", from, edgeWidth*2/3, from, edgeWidth/6, to, edgeWidth-2, to),
		Head:  fmt.Sprintf("M%d %dl6 4l-6 4", edgeWidth-8, to-4), Tone: tone,
	})
}

func (c *console) overview(r request) (page, error) {
	topics, _, err := c.Broker.Topics(broker.Query{Project: r.project})
	if err != nil {
		return page{}, err
	}
	subscriptions := c.Broker.SubscriptionsAround(r.Context(), r.project)
	var totals struct{ Topics, Subscriptions, Unprocessed, Failing int64 }
	totals.Topics = int64(len(topics))
	for _, s := range subscriptions {
		if s.Name.Project == r.project {
			totals.Subscriptions++
			totals.Unprocessed += s.Unprocessed
			if statusOf(s) == failing {
				totals.Failing++
			}
		}
	}
	sources, calls := c.publishers(r.project)
	all := groupByTopic(r.project, topics, subscriptions)
	// A pipeline starts where something publishes.
	slices.SortStableFunc(all, func(a, b *diagram) int {
		return min(1, len(sources[b.Topic.Name])) - min(1, len(sources[a.Topic.Name]))
	})
	diagrams, pager := paged(r, all, diagramsPerPage)
	for _, f := range diagrams {
		f.layOutSources(sources[f.Topic.Name])
		f.layOut()
	}
	if pager.Next != "" {
		calls = nil // They follow the last topic.
	}
	// "/" answers a script as it does a health check, and may open on another project next time.
	source := projectURL(r.project)
	return page{template: "overview", Title: "Overview", Section: "overview", Refresh: live, Source: source, Data: map[string]any{
		"Totals": totals, "Diagrams": diagrams, "Pager": pager, "Snippet": starterHCL(r), "StandIns": len(c.Cloud.StandIns(r.project)),
		"Calls": calls, "HasSources": len(sources)+len(calls) > 0,
	}}, nil
}

// groupByTopic puts the topics without subscriptions last.
func groupByTopic(project string, topics []broker.TopicInfo, subscriptions []broker.SubscriptionInfo) []*diagram {
	type key struct {
		name    spec.Name
		deleted bool
	}
	diagrams := make([]*diagram, len(topics))
	byTopic := map[key]*diagram{}
	for i, topic := range topics {
		diagrams[i] = &diagram{Topic: topic}
		byTopic[key{name: topic.Name}] = diagrams[i]
	}
	for _, s := range subscriptions {
		k := key{s.Topic, s.TopicDeleted}
		if s.Name.Project != project && (s.Topic.Project != project || s.TopicDeleted) {
			continue
		}
		if byTopic[k] == nil {
			byTopic[k] = &diagram{Deleted: s.TopicDeleted}
			byTopic[k].Topic.Name = s.Topic
			diagrams = append(diagrams, byTopic[k])
		}
		byTopic[k].subscriptions = append(byTopic[k].subscriptions, s)
	}
	slices.SortStableFunc(diagrams, func(a, b *diagram) int { return min(1, len(b.subscriptions)) - min(1, len(a.subscriptions)) })
	return diagrams
}

// layOut draws the first subscriptions. If some must be left out, it keeps those
// with a problem.
func (f *diagram) layOut() {
	f.More = max(0, len(f.subscriptions)-branchesPerFlow)
	if f.More > 0 {
		slices.SortStableFunc(f.subscriptions, func(a, b broker.SubscriptionInfo) int { return cmp.Compare(b.Problem.Kind, a.Problem.Kind) })
	}
	for _, s := range f.subscriptions[:len(f.subscriptions)-f.More] {
		b := branch{Subscription: s, Destinations: destinationsOf(s)}
		for _, d := range b.Destinations {
			b.Edges.add(d.Tone, 1)
		}
		f.Branches = append(f.Branches, b)
		f.Edges.add("", len(b.Destinations))
	}
	if f.More > 0 || len(f.Branches) == 0 {
		f.Edges.add(quiet, 1)
	}
}

func destinationsOf(s broker.SubscriptionInfo) []box {
	done := count(s.Counters.Acked)
	d := box{Kind: "Pull", Name: cmp.Or(s.ConsumerGroup, "Consumers"), Note: done + " acked"}
	switch {
	case s.Push != nil:
		d = endpointBox(s.Push.Endpoint)
		d.Note = done + " pushed"
	case s.ObjectStorage != nil:
		link := bucketURL(s.Name.Project, s.ObjectStorage.Bucket)
		d = box{Kind: "Bucket", Name: s.ObjectStorage.Bucket, URL: link, Note: done + " exported"}
		if s.ObjectStorage.Stopped {
			d.Tone, d.Note = quiet, d.Note+" · stopped"
		}
	case s.BigQuery != nil:
		link := tableURL(s.Name.Project, s.BigQuery.Table)
		d = box{Kind: "Table", Name: s.BigQuery.Table, URL: link, Note: plural(s.Counters.Acked, "row") + " written"}
	}
	if s.State == spec.StateUnmapped {
		d.markUnmapped(subscriptionURL(s.Name))
	} else if s.Problem.Kind != "" {
		d.Tone, d.Note = bad, capital(s.Problem.Message)
	}
	if s.DeadLetterTopic.IsZero() {
		return []box{d}
	}
	letters := box{
		Kind: "Dead letters", Name: deadLetterLabel(s), URL: deadLetterURL(s), Tone: quiet,
		Note: count(s.Counters.DeadLettered) + " moved · limit of " + plural(s.AttemptLimit(), "attempt"),
	}
	if s.DeadLetterTopicDeleted {
		letters.Tone = bad
		letters.Note = "Deleted, so messages keep being retried"
	}
	return []box{d, letters}
}
