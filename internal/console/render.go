package console

import (
	"bytes"
	"crypto/rand"
	"embed"
	"html/template"
	"io"
	"mime"
	"net/http"
	"slices"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

//go:embed templates static
var files embed.FS

func parseTemplates() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"projectURL": projectURL, "topicURL": topicURL, "subscriptionURL": subscriptionURL, "bucketURL": bucketURL, "messageURL": messageURL,
		"timestamp": timestamp, "moment": moment, "duration": spec.FormatDuration, "size": size, "count": count, "plural": plural, "clip": clip,
		"typeLabel": typeLabel, "deliveryLabel": deliveryLabel, "status": statusOf, "exportStatus": exportStatus, "topicLabel": topicLabel,
		"stateBadge": stateBadge, "eventBadge": eventBadge, "capital": capital, "isRedrivable": isRedrivable,
		"ago": ago, "shown": encodeShown, "warnings": warningsOf, "rewindURL": rewindURL, "deleteRevisionURL": deleteRevisionURL,
		"exact": exact, "backlogSize": backlogSize, "listedAttributes": listedAttributes,
		"jobStatus": jobStatus, "mappable": cloud.MappableName, "publisher": publisherOf,
		"schemaURL": schemaURL, "schemaLanguage": schemaLanguage,
		"snapshotURL": snapshotURL, "snapshotTopic": snapshotTopic, "tableURL": tableURL,
	}).ParseFS(files, "templates/*.html"))
}

// page is a template's name with all that it is given.
type page struct {
	template string
	status   int
	// redirect, if set, is the whole reply.
	redirect string

	Title string
	// Section and Tab say which links of the navigation are current.
	Section, Tab string
	// Refresh is how often the script reloads the content in place. Zero is never.
	Refresh time.Duration
	// Source is the path that the script reloads, if not the page's own.
	Source string
	// Search fills the search box. If it names a topic or a subscription, the box searches only that.
	Search wire.Search
	Data   any

	// These are filled in by render.
	Project  string
	Projects []string
	// OtherProjects says that the menu leaves some out.
	OtherProjects bool
	Now           time.Time
	Notice        notice
	// Faults are those that can fire in the project.
	Faults []broker.FaultInfo
	Chaos  bool
	// Submission identifies this rendering of a form.
	Submission string
}

// live is the Refresh of the pages that follow traffic.
const live = 2 * time.Second

// framePart is the value of the parameter "part" that asks only for what every page has around
// its content. The script asks at the page's own path, where the browser has signed in.
const framePart = "frame"

// show adapts a function that makes a page, and shows its error as a page too.
func (c *console) show(build func(request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) {
		r, err := c.read(w, plain)
		var p page
		if !r.posted() && r.URL.Query().Get("part") == framePart {
			c.render(w, r, page{template: "frame"}, nil)
			return
		}
		if err == nil {
			p, err = c.submissions.once(r, repeatIfChanged(build))
		}
		c.render(w, r, p, err)
	}
}

func (c *console) render(w http.ResponseWriter, r request, p page, err error) {
	if err != nil {
		status := spec.AsError(err).Code.HTTPStatus()
		p = page{template: "error", status: status, Title: http.StatusText(status), Data: errorSentence(err)}
	}
	if p.redirect != "" {
		http.Redirect(w, r.Request, p.redirect, http.StatusSeeOther)
		return
	}
	p.Project = r.project
	p.Now = c.Broker.NowIn(r.project)
	p.Notice = noticeOf(r)
	p.Faults = c.activeFaults(r.project)
	p.Chaos = c.Broker.Chaos()
	p.Submission = rand.Text()
	all := c.Broker.Projects()
	p.Projects = append(all[:min(len(all), menuProjects)], c.Project, r.project)
	slices.Sort(p.Projects)
	p.Projects = slices.Compact(p.Projects)
	p.OtherProjects = len(all) > menuProjects

	var html bytes.Buffer
	if err := c.templates().ExecuteTemplate(&html, p.template+".html", p); err != nil {
		http.Error(w, "The console could not draw this page: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(max(p.status, http.StatusOK))
	_, _ = html.WriteTo(w)
}

// download sends bytes as a file to save, which no browser will render.
func (c *console) download(open func(request) (name string, content io.ReadCloser, err error)) http.HandlerFunc {
	return func(w http.ResponseWriter, plain *http.Request) {
		r, err := c.read(w, plain)
		var name string
		var content io.ReadCloser
		if err == nil {
			name, content, err = open(r)
		}
		if err != nil {
			c.render(w, r, page{}, err)
			return
		}
		defer func() { _ = content.Close() }()
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		if _, err := io.Copy(w, content); err != nil {
			panic(http.ErrAbortHandler) // Half a file must not look whole.
		}
	}
}

func noSuchPage(r request) (page, error) {
	return page{}, spec.Errorf(spec.NotFound, "the console has no page %s %.300s", r.Method, r.URL.Path)
}

// menuProjects is how many projects the menu lists. Parallel tests make thousands.
const menuProjects = 200
