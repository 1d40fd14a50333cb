package cloudapi

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/protonote"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// noteAppEngineTarget keeps an App Engine target as it was given. The job itself has it as a request.
const noteAppEngineTarget = "google.app_engine_target"

const appEngineAgent = "AppEngine-Google; (+http://code.google.com/appengine)"

// notAttempted is the status code of a job that has never run.
const notAttempted = -1

// readJob gives a job the settings of Cloud Scheduler's, with that service's defaults.
func readJob(given *schedulerpb.Job, j *spec.Job) error {
	j.Description = given.GetDescription()
	j.Schedule = given.GetSchedule()
	j.TimeZone = cmp.Or(given.GetTimeZone(), "Etc/UTC")
	j.Retry = readJobRetry(given.GetRetryConfig())
	j.Publish = nil
	j.Request = nil
	j.SetNote(noteAppEngineTarget, "")
	deadline := cmp.Or(given.GetAttemptDeadline().AsDuration(), spec.DefaultJobDeadline)
	switch target := given.GetTarget().(type) {
	case *schedulerpb.Job_PubsubTarget:
		topic, err := spec.ParsePath("pubsub_target.topic_name", spec.KindTopic, target.PubsubTarget.GetTopicName())
		j.Publish = &spec.JobPublish{Topic: topic, Data: target.PubsubTarget.GetData(), Attributes: target.PubsubTarget.GetAttributes()}
		return err
	case *schedulerpb.Job_HttpTarget:
		j.Request = readRequest(target.HttpTarget, deadline)
	case *schedulerpb.Job_AppEngineHttpTarget:
		return readAppEngine(target.AppEngineHttpTarget, deadline, j)
	}
	return nil
}

func readJobRetry(given *schedulerpb.RetryConfig) spec.JobRetry {
	if given == nil {
		return spec.JobRetry{}
	}
	return spec.JobRetry{
		Count:       int(given.GetRetryCount()),
		MaxDuration: given.GetMaxRetryDuration().AsDuration(),
		MinBackoff:  cmp.Or(given.GetMinBackoffDuration().AsDuration(), spec.DefaultJobMinBackoff),
		MaxBackoff:  cmp.Or(given.GetMaxBackoffDuration().AsDuration(), spec.DefaultJobMaxBackoff),
		Doublings:   cmp.Or(int(given.GetMaxDoublings()), spec.DefaultJobDoublings),
	}
}

func readRequest(target *schedulerpb.HttpTarget, deadline time.Duration) *spec.JobRequest {
	headers := map[string]string{}
	maps.Copy(headers, target.GetHeaders())
	hasType := false
	for name := range headers {
		hasType = hasType || http.CanonicalHeaderKey(name) == "Content-Type"
	}
	if len(target.GetBody()) > 0 && !hasType {
		headers["Content-Type"] = "application/octet-stream"
	}
	headers["User-Agent"] = cmp.Or(headers["User-Agent"], spec.SchedulerAgent)
	// Returning the default method would show as a change in every plan of hashicorp/google.
	var method string
	if target.GetHttpMethod() != schedulerpb.HttpMethod_HTTP_METHOD_UNSPECIFIED {
		method = target.GetHttpMethod().String()
	}
	return &spec.JobRequest{
		Method: method, URL: target.GetUri(), Headers: headers, Body: target.GetBody(), Deadline: deadline,
		OIDC:  spec.OIDC{ServiceAccountEmail: target.GetOidcToken().GetServiceAccountEmail(), Audience: target.GetOidcToken().GetAudience()},
		OAuth: spec.OAuth{ServiceAccountEmail: target.GetOauthToken().GetServiceAccountEmail(), Scope: target.GetOauthToken().GetScope()},
	}
}

// readAppEngine makes a request to the app's own host, which can then be mapped like any other.
func readAppEngine(target *schedulerpb.AppEngineHttpTarget, deadline time.Duration, j *spec.Job) error {
	path := cmp.Or(target.GetRelativeUri(), "/")
	if !strings.HasPrefix(path, "/") {
		return spec.Invalid("app_engine_http_target.relative_uri", "must start with /")
	}
	// hashicorp/google crashes on a target that has no headers.
	headers := map[string]string{"User-Agent": appEngineAgent}
	maps.Copy(headers, target.GetHeaders())
	target.Headers = headers
	host := j.Name.Project + ".appspot.com"
	if service := target.GetAppEngineRouting().GetService(); service != "" && service != "default" {
		host = url.QueryEscape(service) + "-dot-" + host
	}
	request := &schedulerpb.HttpTarget{
		Uri: "https://" + host + path, HttpMethod: target.GetHttpMethod(), Headers: target.GetHeaders(), Body: target.GetBody(),
	}
	// App Engine allows a longer deadline, which has no local meaning.
	j.Request = readRequest(request, min(deadline, spec.MaxJobDeadline))
	given := &schedulerpb.Job{AttemptDeadline: durationpb.New(deadline)}
	given.Target = &schedulerpb.Job_AppEngineHttpTarget{AppEngineHttpTarget: target}
	return protonote.Keep(&j.Metadata, noteAppEngineTarget, given)
}

// showJob undoes readJob, and adds the job's progress.
func showJob(info broker.JobInfo) *schedulerpb.Job {
	shown := showTarget(&info.Job)
	shown.Name = info.Path()
	shown.Description = info.Description
	shown.Schedule = info.Schedule
	shown.TimeZone = info.TimeZone
	shown.RetryConfig = showJobRetry(info.Retry)
	shown.UserUpdateTime = showTime(info.UpdatedAt)
	shown.State = schedulerpb.Job_ENABLED
	if info.Paused {
		shown.State = schedulerpb.Job_PAUSED
	}
	last := info.Progress.Last
	shown.ScheduleTime = showTime(info.Progress.Upcoming().Due)
	shown.LastAttemptTime = showTime(last.Time)
	switch {
	case info.Held != "":
		shown.Status = &status.Status{Code: int32(spec.FailedPrecondition), Message: info.Held}
	case last.Time.IsZero():
		shown.Status = &status.Status{Code: notAttempted}
	case last.Code == 0:
		shown.Status = &status.Status{}
	default:
		shown.Status = &status.Status{Code: int32(last.Code), Message: last.Detail}
	}
	return shown
}

func showTarget(j *spec.Job) *schedulerpb.Job {
	shown := new(schedulerpb.Job)
	if protonote.Recall(j.Metadata, noteAppEngineTarget, shown) {
		return shown
	}
	if p := j.Publish; p != nil {
		target := &schedulerpb.PubsubTarget{TopicName: p.Topic.Path(spec.KindTopic), Data: p.Data, Attributes: p.Attributes}
		shown.Target = &schedulerpb.Job_PubsubTarget{PubsubTarget: target}
		return shown
	}
	r := j.Request
	target := &schedulerpb.HttpTarget{
		Uri: r.URL, HttpMethod: schedulerpb.HttpMethod(schedulerpb.HttpMethod_value[r.Method]), Headers: r.Headers, Body: r.Body,
	}
	if r.OIDC != (spec.OIDC{}) {
		token := &schedulerpb.OidcToken{ServiceAccountEmail: r.OIDC.ServiceAccountEmail, Audience: r.OIDC.Audience}
		target.AuthorizationHeader = &schedulerpb.HttpTarget_OidcToken{OidcToken: token}
	}
	if r.OAuth != (spec.OAuth{}) {
		token := &schedulerpb.OAuthToken{ServiceAccountEmail: r.OAuth.ServiceAccountEmail, Scope: r.OAuth.Scope}
		target.AuthorizationHeader = &schedulerpb.HttpTarget_OauthToken{OauthToken: token}
	}
	shown.Target = &schedulerpb.Job_HttpTarget{HttpTarget: target}
	shown.AttemptDeadline = durationpb.New(r.Deadline)
	return shown
}

func showJobRetry(retry spec.JobRetry) *schedulerpb.RetryConfig {
	if retry == (spec.JobRetry{}) {
		return nil
	}
	return &schedulerpb.RetryConfig{
		RetryCount: int32(retry.Count), MaxRetryDuration: durationpb.New(retry.MaxDuration), MaxDoublings: int32(retry.Doublings),
		MinBackoffDuration: durationpb.New(retry.MinBackoff), MaxBackoffDuration: durationpb.New(retry.MaxBackoff),
	}
}

func showTime(at time.Time) *timestamppb.Timestamp {
	if at.IsZero() {
		return nil
	}
	return timestamppb.New(at)
}
