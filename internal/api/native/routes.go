package native

import (
	"context"
	"net/http"

	"github.com/gorilla/mux"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Mount adds the API to a router that matches paths as they were sent.
func (s *Service) Mount(router *mux.Router) {
	const (
		project      = "/v1/domains/{domain}/projects/{project}"
		topic        = project + "/topics/{name}"
		subscription = project + "/subscriptions/{name}"
		schema       = project + "/schemas/{name}"
		snapshot     = project + "/snapshots/{name}"
		bucket       = project + "/buckets/{name}"
		fault        = project + "/faults/{name}"
		// A key's name may hold slashes.
		key = "/emulator/keys/{name:.+}"
	)
	for _, each := range []struct {
		method, path string
		call         route
	}{
		{http.MethodGet, project + "/topics", inProject((*Service).Topics)},
		{http.MethodPut, topic, creating((*Service).CreateTopic, func(r wire.CreateTopic) wire.Topic { return r.Topic })},
		{http.MethodGet, topic, reading((*Service).Topic)},
		{http.MethodPatch, topic, named((*Service).UpdateTopic)},
		{http.MethodDelete, topic, deleting((*Service).DeleteTopic)},
		{http.MethodPost, topic + "/publish", named((*Service).Publish)},
		{http.MethodGet, topic + "/tail", named((*Service).Tail)},

		{http.MethodGet, project + "/subscriptions", inProject((*Service).Subscriptions)},
		{http.MethodPut, subscription, creating((*Service).CreateSubscription,
			func(r wire.CreateSubscription) wire.Subscription { return r.Subscription })},
		{http.MethodGet, subscription, reading((*Service).Subscription)},
		{http.MethodPatch, subscription, named((*Service).UpdateSubscription)},
		{http.MethodDelete, subscription, deleting((*Service).DeleteSubscription)},
		{http.MethodPost, subscription + "/pull", named((*Service).Pull)},
		{http.MethodPost, subscription + "/acknowledge", named((*Service).Acknowledge)},
		{http.MethodPost, subscription + "/modifyAckDeadline", named((*Service).ModifyAckDeadline)},
		{http.MethodPost, subscription + "/seek", named((*Service).Seek)},
		{http.MethodPost, subscription + "/purge", reading((*Service).Purge)},
		{http.MethodPost, subscription + "/redrive", named((*Service).Redrive)},
		{http.MethodGet, subscription + "/messages", named((*Service).Peek)},
		{http.MethodGet, project + "/messages", inProject((*Service).Search)},

		{http.MethodGet, project + "/schemas", inProject((*Service).Schemas)},
		{http.MethodPut, schema, creating((*Service).CreateSchema, func(r wire.WriteSchema) wire.Schema { return r.Schema })},
		{http.MethodGet, schema, reading((*Service).Schema)},
		{http.MethodDelete, schema, deleting((*Service).DeleteSchema)},
		{http.MethodPost, schema + "/commit", named((*Service).CommitSchema)},
		{http.MethodDelete, schema + "/revisions/{revision}", handle((*Service).deleteRevision)},

		{http.MethodGet, project + "/snapshots", inProject((*Service).Snapshots)},
		{http.MethodPut, snapshot, creating((*Service).CreateSnapshot, func(r wire.CreateSnapshot) wire.Snapshot { return r.Snapshot })},
		{http.MethodGet, snapshot, reading((*Service).Snapshot)},
		{http.MethodDelete, snapshot, deleting((*Service).DeleteSnapshot)},

		{http.MethodGet, project + "/buckets", reading(func(s *Service, ctx context.Context, _ spec.Name) (wire.Buckets, error) {
			return s.Buckets(ctx)
		})},
		{http.MethodPut, bucket, handle((*Service).createBucket)},
		{http.MethodGet, bucket, reading(func(s *Service, ctx context.Context, name spec.Name) (wire.Bucket, error) {
			return s.Bucket(ctx, name.ID)
		})},
		{http.MethodDelete, bucket, handle((*Service).deleteBucket)},
		{http.MethodGet, bucket + "/files", named((*Service).files)},
		{http.MethodGet, bucket + "/files/{file:.+}", sendingFile},

		{http.MethodGet, project + "/check", inProject((*Service).Check)},
		{http.MethodGet, project + "/report", inProject((*Service).Report)},
		{http.MethodPut, project + "/applies/{name}", named((*Service).putApply)},
		{http.MethodGet, project + "/stand-ins", inProject((*Service).standIns)},

		{http.MethodGet, project + "/mappings", inProject((*Service).Mappings)},
		{http.MethodPost, project + "/mappings", inProject((*Service).Map)},
		{http.MethodDelete, project + "/mappings", inProject((*Service).Unmap)},
		{http.MethodPut, project + "/triggers/{name}", named((*Service).putTrigger)},
		{http.MethodDelete, project + "/triggers/{name}", deleting((*Service).deleteTrigger)},
		{http.MethodGet, project + "/jobs", inProject((*Service).Jobs)},
		{http.MethodPost, project + "/jobs/{name}/run", withoutTimeLimit(named((*Service).RunJob))},
		{http.MethodGet, project + "/tables", inProject((*Service).tables)},
		{http.MethodGet, project + "/faults", inProject((*Service).Faults)},
		{http.MethodPut, fault, creating((*Service).CreateFault, func(r wire.CreateFault) wire.Fault { return r.Fault })},
		{http.MethodGet, fault, reading((*Service).Fault)},
		{http.MethodDelete, fault, deleting((*Service).DeleteFault)},
		{http.MethodPost, project + "/wait", withoutTimeLimit(inProject((*Service).Wait))},

		{http.MethodGet, "/emulator/clock", handle((*Service).clock)},
		{http.MethodPost, "/emulator/clock/advance", withoutTimeLimit(handle((*Service).advance))},
		{http.MethodPost, "/emulator/reset", handle((*Service).reset)},
		{http.MethodPost, "/emulator/projects/copy", handle((*Service).copyProject)},
		{http.MethodGet, "/emulator/projects", showing(func(s *Service) wire.Projects {
			return wire.Projects{Projects: append([]string{}, s.broker.Projects()...)}
		})},
		{http.MethodGet, "/emulator/messages/{name}/trace", reading(func(s *Service, ctx context.Context, name spec.Name) (wire.Trace, error) {
			return s.Trace(ctx, name.ID)
		})},
		{http.MethodGet, "/emulator/limits", showing(func(s *Service) wire.Limits { return wire.Limits{SubscriptionQuota: s.quota} })},
		{http.MethodGet, "/emulator/keys", showing((*Service).Keys)},
		{http.MethodPost, key + "/enable", switchingKey(true)},
		{http.MethodPost, key + "/disable", switchingKey(false)},
	} {
		router.Methods(each.method).Path(each.path).Handler(each.call(s))
	}
}

func named[Request, Reply any](call func(*Service, context.Context, spec.Name, Request) (Reply, error)) route {
	return handle(func(s *Service, ctx context.Context, to target, request Request) (Reply, error) {
		return call(s, ctx, to.name, request)
	})
}

func inProject[Request, Reply any](call func(*Service, context.Context, string, Request) (Reply, error)) route {
	return handle(func(s *Service, ctx context.Context, to target, request Request) (Reply, error) {
		return call(s, ctx, to.name.Project, request)
	})
}

func creating[Request, Resource any](
	create func(*Service, context.Context, spec.Name, Resource) (Resource, error),
	unwrap func(Request) Resource,
) route {
	return handle(func(s *Service, ctx context.Context, to target, request Request) (Resource, error) {
		return create(s, ctx, to.name, unwrap(request))
	})
}

func reading[Reply any](read func(*Service, context.Context, spec.Name) (Reply, error)) route {
	return handle(func(s *Service, ctx context.Context, to target, _ wire.Empty) (Reply, error) {
		return read(s, ctx, to.name)
	})
}

func showing[Reply any](show func(*Service) Reply) route {
	return reading(func(s *Service, _ context.Context, _ spec.Name) (Reply, error) { return show(s), nil })
}

func deleting(remove func(*Service, context.Context, spec.Name) error) route {
	return reading(func(s *Service, ctx context.Context, name spec.Name) (wire.Empty, error) {
		return wire.Empty{}, remove(s, ctx, name)
	})
}

func switchingKey(enabled bool) route {
	return reading(func(s *Service, ctx context.Context, name spec.Name) (wire.Key, error) {
		return s.SwitchKey(ctx, name.ID, enabled)
	})
}

func (s *Service) deleteRevision(ctx context.Context, to target, _ wire.Empty) (wire.Schema, error) {
	return s.DeleteSchemaRevision(ctx, to.name, to.revision)
}

func (s *Service) createBucket(ctx context.Context, to target, _ wire.CreateBucket) (wire.Bucket, error) {
	return s.CreateBucket(ctx, to.name.ID)
}

func (s *Service) deleteBucket(ctx context.Context, to target, request wire.DeleteBucket) (wire.Empty, error) {
	return wire.Empty{}, s.cloud.DeleteBucket(ctx, to.name.ID, request.Force)
}

func (s *Service) clock(_ context.Context, _ target, request wire.ReadClock) (wire.Clock, error) {
	return s.Clock(request)
}

func (s *Service) advance(ctx context.Context, _ target, request wire.Advance) (wire.Advanced, error) {
	return s.Advance(ctx, request)
}

func (s *Service) copyProject(ctx context.Context, _ target, request wire.CopyProject) (wire.Copied, error) {
	buckets, err := s.broker.CopyProject(ctx, request.From, request.To)
	return wire.Copied{Buckets: buckets}, err
}

func (s *Service) reset(ctx context.Context, _ target, request wire.Reset) (wire.Empty, error) {
	switch {
	case !request.All:
		return wire.Empty{}, s.broker.Reset(ctx, request.Project)
	case request.Project != "":
		return wire.Empty{}, spec.Invalid("all", "is true, and a project is named too; leave one of them out")
	}
	return wire.Empty{}, s.broker.ResetAll(ctx)
}
