package flow

import (
	"context"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Policy says what may happen to messages. The broker asks it where it acts. A method may
// read from the broker, and must not block.
type Policy interface {
	// MayPublish can refuse a publish. caller is one of spec's Creator constants.
	MayPublish(caller string, topic *spec.Topic) error
	// MayExport can hold a subscription's files or rows back. That shows in its status, and
	// counts as no attempt.
	MayExport(*spec.Subscription) error
	// RoutePush returns the URL that a subscription's pushes go to, or holds them back in the
	// same way. The answer lasts until the broker is told to Reroute.
	RoutePush(*spec.Subscription) (string, error)
	// RouteJob is RoutePush for a job's requests.
	RouteJob(*spec.Job) (string, error)
	// MayRun can make a job's publish fail.
	MayRun(*spec.Job) error
	// MayDeadLetter can refuse to move a subscription's dead letters, which then come back.
	MayDeadLetter(*spec.Subscription) error
	// Annotate may add notes to a subscription that a call is about to store.
	Annotate(context.Context, *spec.Subscription)
}
