package google

import (
	"context"
	"time"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/google/mapping"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func showSnapshot(s broker.SnapshotInfo) *pubsubpb.Snapshot {
	return &pubsubpb.Snapshot{
		Name:       s.Name.Path(spec.KindSnapshot),
		Topic:      mapping.TopicPath(s.Topic, s.TopicDeleted),
		ExpireTime: timestamppb.New(s.ExpiresAt),
		Labels:     s.Labels,
	}
}

// CreateSnapshot keeps a subscription's unacked messages, and all later ones.
func (a *API) CreateSnapshot(ctx context.Context, request *pubsubpb.CreateSnapshotRequest) (*pubsubpb.Snapshot, error) {
	source, err := parseSubscription(request.GetSubscription())
	if err != nil {
		return nil, err
	}
	metadata := spec.Metadata{}
	if metadata.Name, err = mapping.NewNameBeside(source, spec.KindSnapshot, request.GetName()); err != nil {
		return nil, err
	}
	if err := a.Reader().Labels(request.GetLabels(), &metadata); err != nil {
		return nil, err
	}
	info, err := a.Broker.CreateSnapshot(ctx, metadata, source)
	return showSnapshot(info), err
}

// GetSnapshot returns a snapshot.
func (a *API) GetSnapshot(_ context.Context, request *pubsubpb.GetSnapshotRequest) (*pubsubpb.Snapshot, error) {
	name, err := spec.ParsePath("snapshot", spec.KindSnapshot, request.GetSnapshot())
	if err != nil {
		return nil, err
	}
	info, err := a.Broker.Snapshot(name)
	return showSnapshot(info), err
}

// UpdateSnapshot replaces a snapshot's labels, its one mutable field.
func (a *API) UpdateSnapshot(ctx context.Context, request *pubsubpb.UpdateSnapshotRequest) (*pubsubpb.Snapshot, error) {
	name, err := spec.ParsePath("snapshot.name", spec.KindSnapshot, request.GetSnapshot().GetName())
	if err != nil {
		return nil, err
	}
	info, err := a.Broker.UpdateSnapshot(ctx, name, func(m *spec.Metadata) error {
		return a.Reader().UpdateSnapshot(request, m)
	})
	return showSnapshot(info), err
}

// ListSnapshots returns a page of a project's snapshots, by name.
func (a *API) ListSnapshots(_ context.Context, request *pubsubpb.ListSnapshotsRequest) (*pubsubpb.ListSnapshotsResponse, error) {
	query, err := projectQuery("project", request.GetProject(), request)
	if err != nil {
		return nil, err
	}
	snapshots, next, err := a.Broker.Snapshots(query)
	return &pubsubpb.ListSnapshotsResponse{Snapshots: slice.Map(snapshots, showSnapshot), NextPageToken: next}, err
}

// DeleteSnapshot deletes a snapshot.
func (a *API) DeleteSnapshot(ctx context.Context, request *pubsubpb.DeleteSnapshotRequest) (*emptypb.Empty, error) {
	return act(ctx, spec.KindSnapshot, request.GetSnapshot(), a.Broker.DeleteSnapshot)
}

// seekTime reads a time just after a whole millisecond as one past a publish_time, and so
// skips every message that shows that time. Any other is kept exact: on loopback, a caller
// can read its clock and publish within one millisecond.
func seekTime(given time.Time) time.Time {
	whole := given.Truncate(time.Millisecond)
	if past := given.Sub(whole); past > 0 && past <= time.Microsecond {
		return whole.Add(time.Millisecond)
	}
	return given
}

// Seek moves a subscription to a time or to a snapshot.
func (a *API) Seek(ctx context.Context, request *pubsubpb.SeekRequest) (*pubsubpb.SeekResponse, error) {
	name, err := parseSubscription(request.GetSubscription())
	if err != nil {
		return nil, err
	}
	switch target := request.GetTarget().(type) {
	case *pubsubpb.SeekRequest_Time:
		if !target.Time.IsValid() {
			return nil, spec.Invalid("time", "is not a valid timestamp; it must lie between the years 1 and 9999")
		}
		_, err := a.Broker.Seek(ctx, name, broker.SeekTarget{Time: seekTime(target.Time.AsTime())})
		return &pubsubpb.SeekResponse{}, err
	case *pubsubpb.SeekRequest_Snapshot:
		snapshot, err := spec.ParsePath("snapshot", spec.KindSnapshot, target.Snapshot)
		if err != nil {
			return nil, err
		}
		_, err = a.Broker.Seek(ctx, name, broker.SeekTarget{Snapshot: snapshot})
		return &pubsubpb.SeekResponse{}, err
	}
	return nil, spec.Errorf(spec.InvalidArgument, "a seek needs a target; set time or snapshot")
}
