package native

import (
	"cmp"
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/inspect"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Search finds messages, acked ones too as far as they are kept.
func (s *Service) Search(ctx context.Context, project string, request wire.Search) (wire.Found, error) {
	query, err := SearchQuery(project, request)
	if err != nil {
		return wire.Found{}, err
	}
	found, err := s.broker.Search(ctx, query)
	if err == nil && request.Complete {
		err = checkComplete(query.Topic, found)
	}
	messages := slice.Map(found.Matches, func(m inspect.Match) wire.FoundMessage {
		return wire.FoundMessage{Topic: m.Topic.Path(spec.KindTopic), Message: s.showDecoded(m.Message)}
	})
	return wire.Found{NextPageToken: found.Next, Unsearched: found.Unsearched, Messages: messages}, err
}

func checkComplete(topic spec.Name, found inspect.SearchResult) error {
	switch {
	case topic.IsZero():
		return spec.Invalid("topic", "is empty; a complete search needs one")
	case len(found.Unsearched) > 0:
		return spec.Errorf(spec.FailedPrecondition, "%s", found.Unsearched[0])
	case found.Forgotten > 0:
		return spec.Errorf(spec.FailedPrecondition,
			"%d of the messages of topic %s are no longer kept; give the topic a retention that covers the test", found.Forgotten, topic.ID)
	}
	return nil
}

// SearchQuery checks a search.
func SearchQuery(project string, request wire.Search) (inspect.SearchQuery, error) {
	size, err := pageSize(request.Page)
	query := inspect.SearchQuery{Project: project, Text: request.Q, Token: request.PageToken, Limit: size}
	err = cmp.Or(spec.CheckProject("project", project), err)
	switch {
	case err != nil:
	case len(request.Q) > wire.MaxSearchBytes:
		err = spec.Invalid("q", "is %d bytes; it must be at most %d", len(request.Q), wire.MaxSearchBytes)
	case request.Topic != "" && request.Subscription != "":
		err = spec.Invalid("subscription", "cannot be combined with topic; give one")
	case request.Topic != "":
		query.Topic, err = spec.ParseReference("topic", spec.KindTopic, project, request.Topic)
	case request.Subscription != "":
		query.Subscription, err = spec.ParseReference("subscription", spec.KindSubscription, project, request.Subscription)
	}
	return query, err
}

// showDecoded is showMessage for the calls that only look.
func (s *Service) showDecoded(m spec.Message) wire.Message {
	shown := showMessage(m)
	shown.Decoded = s.broker.Decoded(&m)
	return shown
}

// Redrive returns dead letters to their subscriptions, and revives exhausted messages.
func (s *Service) Redrive(ctx context.Context, subscription spec.Name, request wire.Redrive) (wire.Redriven, error) {
	result, err := s.broker.Redrive(ctx, subscription, request.MessageIDs)
	return wire.NewRedriven(result.Redriven, result.Skipped, result.Orphaned, result.Repeated), err
}
