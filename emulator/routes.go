package emulator

import (
	"fmt"
	"net/http"
	"regexp"

	"github.com/gorilla/mux"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/cloudapi"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/google"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/native"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/rocketmq"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/smq"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/console"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/monitor"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// routes returns every HTTP route. The first that matches answers, so their order counts.
func (s *Server) routes(server *port.Server) (http.Handler, error) {
	googleAPI := s.googleAPI(spec.CreatorGoogle)
	googleREST, err := googleAPI.REST()
	if err != nil {
		return nil, err
	}
	cloudAPI := &cloudapi.API{Broker: googleAPI.Broker, Cloud: googleAPI.Cloud}
	nativeAPI := native.NewService(s.broker, s.cloud, s.options.SubscriptionQuota)
	unknown := http.HandlerFunc(refuseUnknownRoute)
	files := cloudAPI.Files(unknown)

	// These come first. They need no credential, or check it themselves.
	open := newRouter()
	open.Use(native.Identify)
	open.Path("/healthz").Methods(http.MethodGet, http.MethodHead).HandlerFunc(s.answerHealth)
	open.Path("/").Methods(http.MethodGet, http.MethodHead).MatcherFunc(matching(asksForHealth)).HandlerFunc(s.answerHealth)
	s.routePublicKeys(open)
	open.MatcherFunc(matching(asksForShadowedFile)).Handler(server.RequireCredential(files))
	open.MatcherFunc(matching(smq.Serves)).Handler(smq.New(s.broker, s.options.Project, s.credential))

	// These come next, and need the credential.
	guarded := newRouter()
	nativeAPI.Mount(guarded)
	guarded.Path("/reset").Methods(http.MethodPost).HandlerFunc(s.answerReset)
	guarded.Path("/shutdown").Methods(http.MethodPost).HandlerFunc(s.answerShutdown)
	guarded.Path(wire.StatePath).Methods(http.MethodGet).Handler(native.Identify(s.sendState(stallTimeout)))
	// Google's APIs share their prefixes, and each refuses the rest of its own. So the narrowest is first.
	guarded.Path(google.TimeSeriesRoute).Methods(http.MethodGet).HandlerFunc(googleAPI.ListTimeSeries)
	guarded.MatcherFunc(matching(cloudapi.Serves)).Handler(cloudAPI.Handler())
	guarded.PathPrefix(google.RESTPrefix).Handler(googleREST)
	guarded.Path("/metrics").Methods(http.MethodGet).Handler(monitor.Exporter(s.broker))
	console.Mount(guarded, console.Options{
		Broker:  s.broker,
		Service: nativeAPI.As(broker.Caller{Name: spec.CreatorConsole}),
		Cloud:   s.cloud,
		Monitor: s.charts,
		Project: s.options.Project,
	})
	// Any other path may be /BUCKET/FILE.
	guarded.NotFoundHandler = files
	guarded.MethodNotAllowedHandler = unknown

	open.NotFoundHandler = server.RequireCredential(guarded)
	open.MethodNotAllowedHandler = open.NotFoundHandler
	return open, nil
}

// newRouter matches a path as it was sent, because names may hold %.
func newRouter() *mux.Router { return mux.NewRouter().SkipClean(true).UseEncodedPath() }

func matching(matches func(*http.Request) bool) mux.MatcherFunc {
	return func(r *http.Request, _ *mux.RouteMatch) bool { return matches(r) }
}

// asksForHealth tells a probe of "/" from a browser and from SMQ's clients.
func asksForHealth(r *http.Request) bool { return !port.WantsHTML(r) && !smq.Serves(r) }

var ownFolder = regexp.MustCompile(`^/(topics|queues|console|emulator)/`)

// asksForShadowedFile reports whether a client of Google's reads from a bucket that is
// named like one of the other routes.
func asksForShadowedFile(r *http.Request) bool {
	return r.Header.Get("X-Goog-Api-Client") != "" && ownFolder.MatchString(r.URL.Path)
}

func refuseUnknownRoute(w http.ResponseWriter, r *http.Request) {
	port.Refuse(w, r, spec.NotFound, fmt.Sprintf("there is no route %s %.300s", r.Method, r.URL.Path))
}

func (s *Server) googleAPI(creator string) *google.API {
	caller := broker.Caller{Name: creator}
	return &google.API{Broker: s.broker.As(caller), Cloud: s.cloud.As(caller), Lenient: s.options.Lenient}
}

// registerGRPC serves Google's API with gRPC's health checks and reflection, and RocketMQ's.
func (s *Server) registerGRPC(server *grpc.Server) {
	s.googleAPI(spec.CreatorGoogle).Register(server)
	checks := health.NewServer()
	for service := range server.GetServiceInfo() {
		checks.SetServingStatus(service, grpc_health_v1.HealthCheckResponse_SERVING)
	}
	grpc_health_v1.RegisterHealthServer(server, checks)
	s.watchHealth(checks)
	reflection.Register(server)

	rocket := rocketmq.New(s.broker, s.options.Project, s.credential)
	rocket.Register(server)
	s.onClose(infallible(rocket.Close))
}
