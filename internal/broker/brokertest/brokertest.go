// Package brokertest opens a broker for the tests of the layers above it.
package brokertest

import (
	"context"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Open returns a broker as a caller with no name uses it.
func Open(options broker.Options) (*broker.Client, error) {
	b, err := broker.Open(options)
	if err != nil {
		return nil, err
	}
	b.Start(Permissive{})
	return b.As(broker.Caller{}), nil
}

// Rewind seeks to a time.
func Rewind(ctx context.Context, c *broker.Client, name spec.Name, to time.Time) error {
	_, err := c.Seek(ctx, name, broker.SeekTarget{Time: to})
	return err
}

// Permissive is a policy that allows everything.
type Permissive struct{}

// MayPublish implements flow.Policy.
func (Permissive) MayPublish(string, *spec.Topic) error { return nil }

// MayExport implements flow.Policy.
func (Permissive) MayExport(*spec.Subscription) error { return nil }

// RoutePush implements flow.Policy.
func (Permissive) RoutePush(s *spec.Subscription) (string, error) { return s.Push.Endpoint, nil }

// RouteJob implements flow.Policy.
func (Permissive) RouteJob(j *spec.Job) (string, error) { return j.Request.URL, nil }

// MayRun implements flow.Policy.
func (Permissive) MayRun(*spec.Job) error { return nil }

// MayDeadLetter implements flow.Policy.
func (Permissive) MayDeadLetter(*spec.Subscription) error { return nil }

// Annotate implements flow.Policy.
func (Permissive) Annotate(context.Context, *spec.Subscription) {}
