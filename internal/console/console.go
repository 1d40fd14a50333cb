// Package console serves the web console: pages rendered on the server from embedded
// templates, which a small script keeps current.
//
// Pages read from the broker. Forms go through native.Service, so their rules and
// errors are the native API's. Whoever mounts the console checks the credential,
// the Host and the origin.
package console

import (
	"crypto/rand"
	"html/template"
	"net/http"
	"sync"

	"github.com/gorilla/mux"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/native"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/monitor"
)

// contentPolicy allows the console's own files, and no inline script or style.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Options are what the console shows and changes. All are required. It reads from Broker and
// Cloud, and makes every change but an upload through Service.
type Options struct {
	Broker  *broker.Broker
	Service *native.Service
	Cloud   *cloud.Cloud
	Monitor *monitor.Monitor
	// Project is the one that the console opens on.
	Project string
}

type console struct {
	Options
	// templates parses at the first page, which keeps it out of the start-up.
	templates   func() *template.Template
	submissions submissions
	// secretKey keys the digests of secrets, so that a page's source does not help to guess them.
	secretKey string
}

// Mount adds "/" and the routes under "/console/" to a router that matches
// encoded paths.
func Mount(router *mux.Router, options Options) {
	c := &console{Options: options, templates: sync.OnceValue(parseTemplates), secretKey: rand.Text()}
	get := func(path string, handler http.HandlerFunc) {
		router.Handle(path, secured(handler)).Methods(http.MethodGet, http.MethodHead)
	}
	form := func(path string, build func(request) (page, error)) {
		router.Handle(path, secured(c.show(build))).Methods(http.MethodGet, http.MethodHead, http.MethodPost)
	}
	const project = "/console/projects/{project}"

	get("/", c.show(c.overview))
	get("/console{slash:/?}", c.show(c.overview))
	get("/console/static/conditions.css", serveConditions)
	get("/console/static/{id:[a-z]+\\.[a-z]+}", serveStatic)
	get(project, c.show(c.overview))

	get(project+"/topics", c.show(c.topics))
	form(project+"/new-topic", c.createTopic)
	get(project+"/topics/{id}", c.show(c.inbox))
	get(project+"/topics/{id}/subscriptions", c.show(c.topicSubscriptions))
	get(project+"/topics/{id}/details", c.show(c.topicDetails))
	form(project+"/topics/{id}/publish", c.publish)
	form(project+"/topics/{id}/edit", c.editTopic)
	form(project+"/topics/{id}/delete", c.deleteTopic)

	get(project+"/subscriptions", c.show(c.subscriptions))
	form(project+"/new-subscription", c.createSubscription)
	get(project+"/subscriptions/{id}", c.show(c.subscriptionDetails))
	get(project+"/subscriptions/{id}/backlog", c.show(c.backlog))
	get(project+"/subscriptions/{id}/monitoring", c.show(c.monitoring))
	form(project+"/subscriptions/{id}/edit", c.editSubscription)
	form(project+"/subscriptions/{id}/rewind", c.rewind)
	form(project+"/subscriptions/{id}/redrive", c.redrive)
	form(project+"/subscriptions/{id}/purge", c.purge)
	form(project+"/subscriptions/{id}/export", c.switchExport)
	form(project+"/subscriptions/{id}/delete", c.deleteSubscription)

	get(project+"/messages", c.show(c.search))
	get(project+"/messages/{id}", c.show(c.trace))
	get(project+"/messages/{id}/data", c.download(c.messageData))

	get(project+"/schemas", c.show(c.schemas))
	form(project+"/new-schema", c.createSchema)
	get(project+"/schemas/{id}", c.show(c.schema))
	form(project+"/schemas/{id}/revise", c.reviseSchema)
	form(project+"/schemas/{id}/delete", c.deleteSchema)
	form(project+"/schemas/{id}/delete-revision", c.deleteRevision)

	get(project+"/snapshots", c.show(c.snapshots))
	form(project+"/new-snapshot", c.createSnapshot)
	get(project+"/snapshots/{id}", c.show(c.snapshot))
	form(project+"/snapshots/{id}/delete", c.deleteSnapshot)

	get(project+"/tables", c.show(c.tables))
	get(project+"/tables/{id}", c.show(c.tableRows))

	get(project+"/buckets", c.show(c.buckets))
	form(project+"/new-bucket", c.createBucket)
	get(project+"/buckets/{id}", c.show(c.bucket))
	get(project+"/buckets/{id}/file", c.show(c.file))
	get(project+"/buckets/{id}/data", c.download(c.fileData))

	router.Handle(project+"/buckets/{id}/upload", secured(c.show(c.upload))).Methods(http.MethodPost)

	form(project+"/jobs", c.jobs)
	form(project+"/mappings", c.mappings)
	form(project+"/new-mapping", c.createMapping)
	get(project+"/stand-ins", c.show(c.standIns))
	get(project+"/check", c.show(c.check))
	get(project+"/faults", c.show(c.faults))
	form(project+"/faults/{id}/remove", c.removeFault)
	form(project+"/new-fault", c.createFault)
	form(project+"/keys", c.keys)
	form(project+"/clock", c.clock)
	router.PathPrefix("/console/").Handler(secured(c.show(noSuchPage)))
}

func secured(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "same-origin")
		w.Header().Set("Cache-Control", "no-store")
		next(w, r)
	}
}

func serveStatic(w http.ResponseWriter, r *http.Request) {
	http.ServeFileFS(w, r, files, "static/"+mux.Vars(r)["id"])
}
