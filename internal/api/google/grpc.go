package google

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // Clients may compress what they publish.
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/runtime/protoiface"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/protobytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Register serves the API over gRPC.
func (a *API) Register(server grpc.ServiceRegistrar) {
	for _, service := range services() {
		service.Methods, service.Streams = slices.Clone(service.Methods), slices.Clone(service.Streams)
		for i, method := range service.Methods {
			service.Methods[i].Handler = a.unaryHandler(method)
			if method.MethodName == "Pull" {
				service.Methods[i].Handler = a.keepingReservation(service.Methods[i].Handler)
			}
		}
		for i, stream := range service.Streams {
			service.Streams[i].Handler = func(api any, call grpc.ServerStream) error {
				return fitTrailers(call.Context(), toStatus(stream.Handler(api, call)))
			}
		}
		server.RegisterService(&service, a)
	}
}

// unaryHandler wraps a generated handler. It reserves memory for a publish, and turns an error into a status.
func (a *API) unaryHandler(method grpc.MethodDesc) grpc.MethodHandler {
	return func(api any, ctx context.Context, read func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		var reservation *budget.Reservation
		if method.MethodName == "Publish" {
			reservation = a.Broker.Payloads().Incoming(ctx, budget.Unknown)
			defer reservation.Release()
		}
		var decoded any
		reply, err := method.Handler(api, ctx, func(request any) error {
			decoded = request
			size, err := decodeRequest(read, request.(proto.Message))
			reservation.Keep(int64(size))
			return err
		}, intercept)
		return reply, fitTrailers(ctx, toStatus(a.missingFirst(ctx, decoded, err)))
	}
}

// keepingReservation has the reply to a pull keep its room until it is written, which is after the call has ended.
func (a *API) keepingReservation(pull grpc.MethodHandler) grpc.MethodHandler {
	return func(_ any, ctx context.Context, read func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		call := &pullCall{API: a}
		reply, err := pull(call, ctx, read, intercept)
		if err != nil {
			return nil, err
		}
		return protobytes.Reserved(reply.(proto.Message), call.reservation), nil
	}
}

// decodeRequest hides a decoding error from gRPC and returns it itself. gRPC would
// answer INTERNAL at once, which publishers retry for minutes.
func decodeRequest(read func(any) error, request proto.Message) (size int, err error) {
	guard := &guardedRequest{Message: request.ProtoReflect()}
	guard.methods.Unmarshal = guard.unmarshal
	err = read(guard)
	return guard.size, cmp.Or(err, guard.refusal)
}

// guardedRequest records its decoding error instead of returning it to the codec.
type guardedRequest struct {
	protoreflect.Message
	methods protoiface.Methods
	size    int
	refusal error
}

func (g *guardedRequest) ProtoReflect() protoreflect.Message { return g }
func (g *guardedRequest) ProtoMethods() *protoiface.Methods  { return &g.methods }

func (g *guardedRequest) unmarshal(in protoiface.UnmarshalInput) (protoiface.UnmarshalOutput, error) {
	g.size = len(in.Buf)
	g.refusal = protobytes.Check(g.Descriptor(), in.Buf)
	if g.refusal == nil {
		if err := proto.Unmarshal(in.Buf, g.Interface()); err != nil {
			g.refusal = spec.Errorf(spec.InvalidArgument, "the request is not a valid %s: %v", g.Descriptor().Name(), err)
		}
	}
	return protoiface.UnmarshalOutput{Flags: protoiface.UnmarshalInitialized}, nil
}
