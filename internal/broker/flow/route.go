package flow

import (
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/queue"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// route is where a subscription's pushes go, or why they go nowhere. It is zero for an export.
type route struct {
	url     string
	problem Problem
}

func (s *Subscription) route() route {
	settings := s.Settings()
	if settings.Push == nil {
		return route{}
	}
	url, err := s.engine.Policy.RoutePush(settings)
	if err != nil {
		return route{problem: Problem{Kind: spec.StateUnmapped, Message: err.Error()}}
	}
	return route{url: url}
}

// Reroute asks the policy again where pushes go. A new answer acts as a new endpoint does.
func (s *Subscription) Reroute() {
	s.Do(func(q *queue.Queue) {
		if s.source != nil && s.source.route != s.route() {
			s.retireSource()
			q.Update(s.Settings(), s.filter.Load() != nil, true)
		}
	})
}

// URL returns where pushes go, which is the endpoint unless that is mapped. It never changes.
func (s *Source) URL() string { return s.route.url }
