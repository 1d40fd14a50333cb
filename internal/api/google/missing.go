package google

import (
	"context"
	"strings"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// missingFirst replaces a call's refusal by NotFound if its resource does not exist, because
// production looks for the resource before it reads the rest of a request.
func (a *API) missingFirst(ctx context.Context, request any, err error) error {
	if !spec.HasCode(err, spec.InvalidArgument) && !spec.HasCode(err, spec.FailedPrecondition) {
		return err
	}
	if _, missing := a.metadataOf(ctx, resourceOf(request)); spec.HasCode(missing, spec.NotFound) {
		return missing
	}
	return err
}

// resourceOf returns the path of what a request acts on. A create has none, and an
// update reads nothing before it has found its resource.
func resourceOf(request any) string {
	switch request := request.(type) {
	case *pubsubpb.Topic, *pubsubpb.Subscription, *pubsubpb.CreateSnapshotRequest:
		return ""
	case interface{ GetTopic() string }:
		return request.GetTopic()
	case interface{ GetSubscription() string }:
		return request.GetSubscription()
	case interface{ GetName() string }:
		schema, _, _ := strings.Cut(request.GetName(), "@")
		return schema
	}
	return ""
}
