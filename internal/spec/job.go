package spec

import (
	"cmp"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

// Limits and defaults of a job. They are Cloud Scheduler's.
const (
	MaxJobs              = 5000
	MaxJobBytes          = 1 << 20
	MaxJobHeaderBytes    = 80 << 10
	MaxJobTextLength     = 500
	MaxJobRetries        = 5
	MinJobDeadline       = 15 * time.Second
	MaxJobDeadline       = 30 * time.Minute
	DefaultJobDeadline   = 3 * time.Minute
	DefaultJobMinBackoff = 5 * time.Second
	DefaultJobMaxBackoff = time.Hour
	DefaultJobDoublings  = 5
)

// SchedulerAgent is the User-Agent of a job's request.
const SchedulerAgent = "Google-Cloud-Scheduler"

// Job publishes a message or sends a request on a schedule. Its name's ID is LOCATION/NAME.
// Its maps and slices are never changed, so copies share them.
type Job struct {
	Metadata
	Description string `json:"description,omitempty"`
	Schedule    string `json:"schedule"`
	TimeZone    string `json:"time_zone,omitempty"`
	Paused      bool   `json:"paused,omitempty"`
	// Retry is zero if a failed run is not retried.
	Retry JobRetry `json:"retry,omitzero"`
	// Exactly one of these is set.
	Publish *JobPublish `json:"publish,omitempty"`
	Request *JobRequest `json:"request,omitempty"`
	// Progress is set by the broker.
	Progress JobProgress `json:"progress"`
}

// JobPublish is the message that each run publishes.
type JobPublish struct {
	Topic      Name              `json:"topic"`
	Data       []byte            `json:"data,omitempty"`
	Attributes map[string]string `json:"attributes,omitempty"`
}

// JobRequest is the request that each run sends.
type JobRequest struct {
	// Method is empty for the default, POST.
	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
	Body    []byte            `json:"body,omitempty"`
	// Deadline is how long a reply may take, in wall time.
	Deadline time.Duration `json:"deadline"`
	// At most one of these is set.
	OIDC  OIDC  `json:"oidc,omitzero"`
	OAuth OAuth `json:"oauth,omitzero"`
}

// OAuth adds an access token, which is a placeholder here.
type OAuth struct {
	ServiceAccountEmail string `json:"service_account_email"`
	Scope               string `json:"scope,omitempty"`
}

// JobName returns the name of a job in a location.
func JobName(project, location, id string) Name {
	return Name{Project: project, ID: location + "/" + id}
}

// Location returns the first part of the job's name.
func (j *Job) Location() string {
	location, _, _ := strings.Cut(j.Name.ID, "/")
	return location
}

// ShortName returns the job's name within its location.
func (j *Job) ShortName() string { return strings.TrimPrefix(j.Name.ID, j.Location()+"/") }

// Path returns the job's full name.
func (j *Job) Path() string { return j.Name.Path(KindJob) }

// Message returns a message that the broker may change.
func (p *JobPublish) Message() Message {
	return Message{Data: p.Data, Attributes: maps.Clone(p.Attributes)}
}

var jobIDPattern = regexp.MustCompile(`^[\w-]+$`)

// Validate applies every rule of a job but the syntax of its schedule. It names fields as Cloud Scheduler does.
func (j *Job) Validate() error {
	switch {
	case !fits(jobIDPattern, j.Location(), 1, MaxLabelLength) || !fits(jobIDPattern, j.ShortName(), 1, MaxJobTextLength):
		return Invalid("name", "is %.700q; its location and its id must be letters, digits, - and _, and the id at most %d of them",
			j.Path(), MaxJobTextLength)
	case len([]rune(j.Description)) > MaxJobTextLength:
		return Invalid("description", "is too long; it must be at most %d characters", MaxJobTextLength)
	case (j.Publish == nil) == (j.Request == nil):
		return Invalid("job", "must have exactly one of pubsub_target, http_target and app_engine_http_target")
	}
	return cmp.Or(
		CheckProject("project", j.Name.Project),
		Within("retry_config", unlessZero(j.Retry, JobRetry.validate)),
		Within("pubsub_target", unlessZero(j.Publish, func(p *JobPublish) error { return p.validate(j.Name.Project) })),
		unlessZero(j.Request, (*JobRequest).validate),
	)
}

func (p *JobPublish) validate(project string) error {
	if p.Topic.Project != project {
		return Invalid("topic_name", "is %.300q; it must be in the job's own project, %s", p.Topic.Path(KindTopic), project)
	}
	message := p.Message()
	return cmp.Or(checkStoredID("topic_name", p.Topic.ID), CheckMessage(&message), checkJobBytes("data", p.Data))
}

func checkJobBytes(field string, content []byte) error {
	if len(content) > MaxJobBytes {
		return Invalid(field, "is %d bytes; it must be at most %d", len(content), MaxJobBytes)
	}
	return nil
}

func (r *JobRequest) validate() error {
	if err := CheckEndpoint(r.URL); err != nil {
		return AsError(err).WithField("http_target.uri")
	}
	if len(r.Body) > 0 && !slices.Contains([]string{"", http.MethodPost, http.MethodPut, http.MethodPatch}, r.Method) {
		return Invalid("http_target.body", "needs the method POST, PUT or PATCH; the method is %s", r.Method)
	}
	return cmp.Or(
		checkJobBytes("http_target.body", r.Body),
		checkJobHeaders(r.Headers),
		CheckDuration("attempt_deadline", r.Deadline, MinJobDeadline, MaxJobDeadline),
		unlessZero(r.OIDC, func(o OIDC) error {
			return CheckEmail("http_target.oidc_token.service_account_email", o.ServiceAccountEmail)
		}),
		unlessZero(r.OAuth, func(o OAuth) error {
			return CheckEmail("http_target.oauth_token.service_account_email", o.ServiceAccountEmail)
		}),
	)
}

func checkJobHeaders(headers map[string]string) error {
	size := 0
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return Invalid("http_target.headers", "has %.100q, whose name or value cannot be sent as a header", name)
		}
		size += len(name) + len(value)
	}
	if size > MaxJobHeaderBytes {
		return Invalid("http_target.headers", "has %d bytes; it must have at most %d", size, MaxJobHeaderBytes)
	}
	return nil
}
