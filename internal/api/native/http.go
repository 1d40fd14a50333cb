package native

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/mux"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/jsonbytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/version"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const maxIdempotencyKeyBytes = 255

// target is what a call says outside its body and its query.
type target struct {
	// name has the path's project and the resource's id, as far as it has them.
	name     spec.Name
	revision string
	caller   broker.Caller
}

// Identify marks replies as the emulator's, so that a client can tell them from
// those of another server.
func Identify(next http.Handler) http.Handler {
	running := version.String()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(wire.VersionHeader, running)
		next.ServeHTTP(w, r)
	})
}

// withoutTimeLimit lifts the server's time limit on a reply, for a call that waits for
// users' endpoints.
func withoutTimeLimit(call route) route {
	return func(s *Service) http.Handler {
		next := call(s)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // Without support there is no limit.
			next.ServeHTTP(w, r)
		})
	}
}

// route is a typed call on HTTP, for a service that acts as the request's caller.
type route func(*Service) http.Handler

// handle puts one typed call on HTTP.
func handle[Request, Reply any](call func(*Service, context.Context, target, Request) (Reply, error)) route {
	return func(s *Service) http.Handler {
		return serve(func(ctx context.Context, to target, request Request) (Reply, error) {
			return call(s.As(to.caller), ctx, to, request)
		})
	}
}

func serve[Request, Reply any](call func(context.Context, target, Request) (Reply, error)) http.Handler {
	return Identify(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		to, err := readRequest(r, &request)
		if err != nil {
			WriteError(w, spec.AsError(err))
			return
		}
		reply, err := call(r.Context(), to, request)
		if err != nil {
			WriteError(w, spec.AsError(err).Respell(wire.Field))
			return
		}
		answer(w, http.StatusOK, reply)
	}))
}

// readRequest returns errors that name fields as the request spelled them.
func readRequest(r *http.Request, request any) (target, error) {
	variable := func(name string) string {
		value, _ := url.PathUnescape(mux.Vars(r)[name]) // net/http refuses a path that does not unescape.
		return value
	}
	to := target{
		name: spec.Name{Project: variable("project"), ID: variable("name")}, revision: variable("revision"),
		caller: broker.Caller{Name: spec.CreatorNative, IdempotencyKey: r.Header.Get(wire.IdempotencyHeader)},
	}
	if strings.HasPrefix(r.UserAgent(), wire.TerraformAgent) {
		to.caller.Name = spec.CreatorTerraform
	}
	if len(to.caller.IdempotencyKey) > maxIdempotencyKeyBytes {
		return to, spec.Invalid(wire.IdempotencyHeader,
			"is %d bytes; it must be at most %d", len(to.caller.IdempotencyKey), maxIdempotencyKeyBytes)
	}
	body, err := readBody(r)
	if err != nil {
		return to, err
	}
	if to.caller.IdempotencyKey != "" {
		to.caller.Request = append(body, r.URL.RawQuery...)
	}
	if err := cmp.Or(decodeBody(body, request), decodeQuery(r.URL.RawQuery, request)); err != nil {
		return to, err
	}
	return to, checkScopes(request, body, r.URL.Query())
}

// WriteError answers a call with an error, in the native API's JSON form.
func WriteError(w http.ResponseWriter, err *spec.Error) {
	answer(w, err.Code.HTTPStatus(), wire.Failure{Error: wire.NewError(err)})
}

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = jsonbytes.Reply(w, status, body) // It fails only when the caller has gone.
}
