// Package cloudapi serves the parts of Google Cloud that a Pub/Sub configuration also calls:
// projects, services, service accounts, Cloud Storage, BigQuery, KMS and Cloud Scheduler.
// It translates them to package cloud and the broker, and refuses every other call by name.
package cloudapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/gorilla/mux"
	rpccode "google.golang.org/genproto/googleapis/rpc/code"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/jsonbytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxBodyBytes bounds a request, and so a stored resource.
const maxBodyBytes = 2 << 20

// API holds the handlers. It is safe for concurrent use.
type API struct {
	Broker *broker.Client
	Cloud  *cloud.Cloud
}

type object = cloud.Object

// call is a request with its body decoded.
type call struct {
	*http.Request
	body object
}

// variable returns a part of the path.
func (c call) variable(name string) string {
	value, _ := url.PathUnescape(mux.Vars(c.Request)[name]) // net/http refuses a path that does not unescape.
	return value
}

func (c call) query(name string) string { return c.URL.Query().Get(name) }

func (c call) update() cloud.Update {
	return cloud.Update{Fields: c.body, Patch: c.Method == http.MethodPatch}
}

// handler returns a resource or another reply to send as JSON, nil for none, or an
// http.Handler that sends it.
type handler func(call) (any, error)

// routes adds handlers below each of some prefixes.
type routes struct {
	api      *API
	router   *mux.Router
	prefixes []string
}

var plainVariable = regexp.MustCompile(`\{(\w+)\}`)

// add takes methods separated by spaces. A colon after a variable starts a verb, except
// that a project may hold one.
func (r routes) add(methods, path string, handle handler) {
	path = plainVariable.ReplaceAllString(strings.ReplaceAll(path, "{project}", "{project:[^/]+}"), "{$1:[^/:]+}")
	for _, prefix := range r.prefixes {
		r.router.Methods(strings.Fields(methods)...).Path(prefix + path).Handler(r.api.serve(handle))
	}
}

// refuse answers every other call below a path.
func (r routes) refuse(path, service string) {
	for _, prefix := range r.prefixes {
		r.router.Path(prefix + path + "{rest:(?:[/:].*)?}").HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			WriteError(w, spec.Errorf(spec.InvalidArgument,
				"the emulator does not serve %s %.300s of %s.googleapis.com; it has only what a Pub/Sub configuration needs",
				r.Method, r.URL.Path, service))
		})
	}
}

// paths matches the paths that belong to these APIs, and to none of Pub/Sub's.
var paths = regexp.MustCompile(`^/(((resumable/)?upload/|download/|batch/)?(storage/v1|bigquery/v2)|b|projects|v[23]|` +
	`v1/(roles|folders|organizations|billingAccounts|operations|projects/[^/]+/(billingInfo|services|serviceAccounts|roles|locations)))` +
	`([/:]|$)|^/v1/projects(/[^/]+)?$`)

// Serves reports whether a request is for one of these APIs.
func Serves(r *http.Request) bool {
	path := r.URL.EscapedPath()
	// Pub/Sub has two verbs of its own on a project.
	return paths.MatchString(path) && !strings.HasSuffix(path, "validateMessageTransform") && !strings.HasSuffix(path, "testMessageTransforms")
}

// Handler answers the requests that Serves accepts. It builds its routes at the first one,
// which keeps them out of the start-up.
func (a *API) Handler() http.Handler {
	router := sync.OnceValue(func() *mux.Router {
		router := mux.NewRouter().SkipClean(true).UseEncodedPath()
		under := func(prefixes ...string) routes { return routes{a, router, prefixes} }
		// Node's clients leave the API's prefix out when a variable points them at an emulator.
		a.routeStorage(under("/storage/v1", "/download/storage/v1", ""))
		for _, prefix := range []string{uploadPrefix, gcloudUploadPrefix} {
			router.Methods("POST", "PUT", "DELETE").Path(prefix + objectsPath).HandlerFunc(a.serveUpload)
		}
		router.Methods("POST").Path(batchPath).Handler(serveBatch(router))
		under("", "/upload", "/resumable/upload", "/download", "/batch").refuse("/storage/v1", "storage")
		a.routeBigQuery(under("/bigquery/v2", ""))
		under("", "/upload", "/resumable/upload", "/batch").refuse("/bigquery/v2", "bigquery")
		a.routeJobs(under("/v1"))
		a.routeKMS(under("/v1"))
		a.routeAccounts(under("/v1"))
		a.routeProjects(under("/v1"))
		under("").refuse("/v1/billingAccounts", "cloudbilling")
		under("").refuse("/{version}", "cloudresourcemanager")
		return router
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Java's HTTP client cannot send PATCH.
		if override := r.Header.Get("X-HTTP-Method-Override"); override != "" && r.Method == http.MethodPost {
			r = r.Clone(r.Context())
			r.Method = override
		}
		router().ServeHTTP(w, r)
	})
}

func (a *API) serve(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		reply, err := a.answer(r, handle)
		respond(w, r, reply, err)
	}
}

// respond sends what a handler returned.
func respond(w http.ResponseWriter, r *http.Request, reply any, err error) {
	if err != nil {
		WriteError(w, err)
		return
	}
	switch reply := reply.(type) {
	case nil:
		w.WriteHeader(http.StatusNoContent)
	case http.Handler:
		reply.ServeHTTP(w, r)
	case cloud.Resource:
		writeJSON(w, http.StatusOK, reply.Fields)
	default:
		writeJSON(w, http.StatusOK, reply)
	}
}

// decodeObject takes no text for an empty object.
func decodeObject(body io.Reader) (object, error) {
	var decoded object
	err := json.NewDecoder(http.MaxBytesReader(nil, io.NopCloser(body), maxBodyBytes)).Decode(&decoded)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, badBody(err)
	}
	if decoded == nil {
		return object{}, nil
	}
	return decoded, spec.CheckNesting(decoded)
}

func badBody(cause error) error {
	return spec.Errorf(spec.InvalidArgument, "the body must be a JSON object of at most %d bytes: %v", maxBodyBytes, cause)
}

func (a *API) answer(r *http.Request, handle handler) (reply any, err error) {
	c := call{Request: r}
	body, err := decompressed(r)
	if err != nil {
		return nil, badBody(err)
	}
	if c.body, err = decodeObject(body); err != nil {
		return nil, err
	}
	if project := c.variable("project"); project != "" && project != cloud.AnyProject {
		if err := spec.CheckProject("project", project); err != nil {
			return nil, err
		}
	}
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return handle(c)
	}
	a.Cloud.Exclusively(func() { reply, err = handle(c) })
	return reply, err
}

// statusError is a failure whose HTTP status is not that of its code.
type statusError struct {
	error
	status int
}

func (e statusError) Unwrap() error { return e.error }

// WriteError answers in the form that both the older and the newer of Google's APIs use.
func WriteError(w http.ResponseWriter, err error) {
	known := spec.AsError(err)
	special, _ := errors.AsType[statusError](err)
	status := cmp.Or(special.status, known.Code.HTTPStatus())
	reasons := map[spec.Code]string{spec.NotFound: "notFound", spec.AlreadyExists: "duplicate", spec.PermissionDenied: "forbidden"}
	reason := cmp.Or(reasons[known.Code], "invalid")
	switch known.Reason {
	case cloud.ReasonNotModified:
		w.WriteHeader(http.StatusNotModified)
		return
	case cloud.ReasonConditionNotMet:
		status = http.StatusPreconditionFailed
		reason = known.Reason
	}
	writeJSON(w, status, object{"error": object{
		"code": status, "message": known.Error(), "status": rpccode.Code(known.Code).String(),
		"errors": []object{{"domain": "global", "reason": reason, "message": known.Error()}},
	}})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = jsonbytes.Reply(w, status, body) // It fails only when the caller has gone.
}
