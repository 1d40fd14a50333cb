package google

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/gorilla/mux"
	"google.golang.org/genproto/googleapis/api/annotations"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// RESTPrefix starts the path of every REST call.
const RESTPrefix = "/v1/projects/"

// route is one HTTP binding of an RPC.
type route struct {
	method, template string
	// body names the field that the body fills: "*" for all, "" for none.
	body string
}

// REST serves every unary RPC at the routes that its google.api.http annotation
// gives it, and the calls that Google has over REST alone.
func (a *API) REST() (http.Handler, error) {
	// Names may hold %, so routes match the path as it was sent.
	router := mux.NewRouter().SkipClean(true).UseEncodedPath()
	router.NotFoundHandler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		WriteError(w, status.Errorf(codes.NotFound, "there is no route %s %.300s", r.Method, r.URL.Path))
	})
	router.MethodNotAllowedHandler = router.NotFoundHandler
	for _, service := range services() {
		for _, method := range service.Methods {
			routes, err := routesOf(service.ServiceName, method.MethodName)
			if err != nil {
				return nil, err
			}
			for _, route := range routes {
				router.Methods(route.method).Path(muxTemplate(route.template)).Handler(a.serveCall(method.Handler, route.body))
			}
		}
	}
	if err := a.routeRESTOnly(router); err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Java's HTTP client cannot send PATCH.
		if override := r.Header.Get("X-HTTP-Method-Override"); override != "" && r.Method == http.MethodPost {
			r = r.Clone(r.Context())
			r.Method = override
		}
		// Some clients escape the colon before a verb.
		if path := r.URL.EscapedPath(); escapedColon.MatchString(path) {
			r = r.Clone(r.Context())
			r.URL.RawPath = escapedColon.ReplaceAllString(path, ":")
		}
		router.ServeHTTP(w, r)
	}), nil
}

var escapedColon = regexp.MustCompile(`%3[Aa]`)

func routesOf(service, method string) ([]route, error) {
	descriptor, err := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service + "." + method))
	if err != nil {
		return nil, fmt.Errorf("no descriptor for %s.%s: %w", service, method, err)
	}
	rule := proto.GetExtension(descriptor.Options(), annotations.E_Http).(*annotations.HttpRule)
	// The pattern is a oneof whose fields are named after HTTP's methods.
	pattern := rule.ProtoReflect().WhichOneof(rule.ProtoReflect().Descriptor().Oneofs().ByName("pattern"))
	if pattern == nil {
		return nil, fmt.Errorf("%s.%s has no HTTP binding", service, method)
	}
	bound := route{method: strings.ToUpper(string(pattern.Name())), template: rule.ProtoReflect().Get(pattern).String(), body: rule.GetBody()}
	if !strings.Contains(bound.template, "**") {
		return []route{bound}, nil
	}

	// IAM's annotations fit any resource. Pub/Sub binds them to its own kinds, and
	// lets a policy be read with GET.
	var routes []route
	for _, kind := range kindsWithPolicies() {
		template := strings.Replace(bound.template, "**", "projects/*/"+string(kind)+"s/*", 1)
		routes = append(routes, route{method: bound.method, template: template, body: bound.body})
		if method == "GetIamPolicy" {
			routes = append(routes, route{method: http.MethodGet, template: template})
		}
	}
	return routes, nil
}

var templateVariable = regexp.MustCompile(`\{[^}]+\}`)

// muxTemplate turns "{name=projects/*/topics/*}" into a mux variable. A project
// may hold a colon; after any other id, a colon starts the verb.
func muxTemplate(template string) string {
	toPattern := strings.NewReplacer("=", ":", "projects/*", "projects/[^/]+", "*", "[^/:]+")
	return templateVariable.ReplaceAllStringFunc(template, toPattern.Replace)
}

func (a *API) serveCall(handler grpc.MethodHandler, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		api := *a
		if strings.HasPrefix(r.UserAgent(), wire.TerraformAgent) {
			api.Broker = a.Broker.As(broker.Caller{Name: spec.CreatorGoogle, IsProvider: true})
		}
		var decoded any
		reply, err := handler(&api, r.Context(), func(request any) error {
			decoded = request
			return bindRequest(w, r, body, request.(proto.Message))
		}, nil)
		if err == nil {
			err = writeReply(w, reply.(proto.Message))
		}
		if err != nil {
			WriteError(w, toStatus(a.missingFirst(r.Context(), decoded, err)))
		}
	}
}
