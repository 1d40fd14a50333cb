package push

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/job"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// placeholderAccessToken stands for an OAuth token, which only Google could verify.
const placeholderAccessToken = "emulator-access-token"

// Send implements job.Sender. It sends what Cloud Scheduler would.
func (s *Sink) Send(ctx context.Context, j *spec.Job, target string, scheduled time.Time) (result job.Result) {
	r, err := s.composeJob(j, target, scheduled)
	if err != nil {
		return job.Result{Code: spec.Internal, Detail: err.Error()}
	}
	r.send(ctx, s.transport, func() {}, func(got answer) { result = job.Result{Code: codeOf(got), Detail: got.status + got.detail} })
	return result
}

func (s *Sink) composeJob(j *spec.Job, target string, scheduled time.Time) (*request, error) {
	settings := j.Request
	parsed, err := url.Parse(target)
	if err != nil {
		return nil, err
	}
	r := &request{
		method: settings.Method, url: parsed, header: http.Header{}, body: settings.Body, timeout: settings.Deadline, acks: isSuccess,
	}
	for name, value := range settings.Headers {
		r.header.Set(name, value)
	}
	r.header.Set("User-Agent", spec.SchedulerAgent)
	r.header.Set("X-CloudScheduler", "true")
	r.header.Set("X-CloudScheduler-JobName", j.ShortName())
	r.header.Set("X-CloudScheduler-ScheduleTime", scheduled.UTC().Format(time.RFC3339Nano))
	if settings.OAuth != (spec.OAuth{}) {
		r.header.Set("Authorization", "Bearer "+placeholderAccessToken)
	}
	if settings.OIDC == (spec.OIDC{}) {
		return r, nil
	}
	token, err := s.options.Keys.Tokens(settings.OIDC.ServiceAccountEmail, cmp.Or(settings.OIDC.Audience, settings.URL)).At(time.Now())
	r.header.Set("Authorization", "Bearer "+token)
	return r, err
}

// codeOf returns the code that gRPC's convention gives a reply, or zero for a success.
func codeOf(got answer) spec.Code {
	switch {
	case got.acked:
		return 0
	case got.timedOut:
		return spec.DeadlineExceeded
	}
	for _, code := range []spec.Code{
		spec.InvalidArgument, spec.Unauthenticated, spec.PermissionDenied, spec.NotFound, spec.AlreadyExists,
		spec.ResourceExhausted, spec.Internal, spec.Unimplemented, spec.Unavailable, spec.DeadlineExceeded,
	} {
		if code.HTTPStatus() == got.code {
			return code
		}
	}
	return spec.Unknown
}
