package cloudapi

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"strings"

	"cloud.google.com/go/scheduler/apiv1/schedulerpb"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxJobsPerPage is Cloud Scheduler's.
const maxJobsPerPage = 500

// jobSettings are the fields that an update can change.
var jobSettings = []string{
	"description", "schedule", "timeZone", "retryConfig", "attemptDeadline", "pubsubTarget", "httpTarget", "appEngineHttpTarget",
}

func (a *API) routeJobs(r routes) {
	const jobs = "/projects/{project}/locations/{location}/jobs"
	const one = jobs + "/{job}"
	r.add("POST", jobs, returningJob(a.createJob))
	r.add("GET", jobs, a.listJobs)
	r.add("GET", one, returningJob(func(c call) (broker.JobInfo, error) { return a.Broker.Job(c.jobName()) }))
	r.add("PATCH", one, returningJob(a.updateJob))
	r.add("DELETE", one, func(c call) (any, error) { return object{}, a.Broker.DeleteJob(c.Context(), c.jobName()) })
	r.add("POST", one+":run", returningJob(func(c call) (broker.JobInfo, error) { return a.Broker.RunJob(c.Context(), c.jobName()) }))
	r.add("POST", one+":{verb:pause|resume}", returningJob(func(c call) (broker.JobInfo, error) {
		return a.Broker.UpdateJob(c.Context(), c.jobName(), func(j *spec.Job) error {
			j.Paused = c.variable("verb") == "pause"
			return nil
		})
	}))
	r.refuse(jobs, "cloudscheduler")
}

func (c call) jobName() spec.Name {
	return spec.JobName(c.variable("project"), c.variable("location"), c.variable("job"))
}

func returningJob(handle func(call) (broker.JobInfo, error)) handler {
	return func(c call) (any, error) {
		info, err := handle(c)
		if err != nil {
			return nil, err
		}
		return jobJSON(info), nil
	}
}

func jobJSON(info broker.JobInfo) object { return objectOf(showJob(info)) }

func objectOf(job *schedulerpb.Job) (fields object) {
	// The job's texts came from JSON, so they are UTF-8.
	text, _ := protojson.Marshal(job)
	_ = json.Unmarshal(text, &fields)
	return fields
}

func decodeJob(fields object) (*schedulerpb.Job, error) {
	job := new(schedulerpb.Job)
	text, _ := json.Marshal(fields) // They came from JSON.
	if err := protojson.Unmarshal(text, job); err != nil {
		return nil, spec.Errorf(spec.InvalidArgument, "the job cannot be read: %.300v", err)
	}
	return job, nil
}

func (a *API) createJob(c call) (broker.JobInfo, error) {
	given, err := decodeJob(c.body)
	if err != nil {
		return broker.JobInfo{}, err
	}
	parent := c.jobName().Path(spec.KindJob)
	id, isInParent := strings.CutPrefix(cmp.Or(given.GetName(), parent+strings.ToLower(rand.Text())), parent)
	if !isInParent {
		return broker.JobInfo{}, spec.Invalid("name", "is %.300q; it must look like %sNAME", given.GetName(), parent)
	}
	settings := spec.Job{Metadata: spec.Metadata{Name: spec.JobName(c.variable("project"), c.variable("location"), id)}}
	if err := readJob(given, &settings); err != nil {
		return broker.JobInfo{}, err
	}
	return a.Broker.CreateJob(c.Context(), settings)
}

// updateJob replaces every setting if there is no mask, except that the schedule may be left out.
func (a *API) updateJob(c call) (broker.JobInfo, error) {
	given, err := decodeJob(c.body)
	if err != nil {
		return broker.JobInfo{}, err
	}
	mask := cmp.Or(c.query("updateMask"), strings.Join(jobSettings, ","))
	return a.Broker.UpdateJob(c.Context(), c.jobName(), func(j *spec.Job) error {
		fields := jobJSON(broker.JobInfo{Job: *j})
		if err := applyMask(fields, objectOf(given), mask, jobSettings...); err != nil {
			return err
		}
		fields["schedule"] = cmp.Or(cloud.Text(fields, "schedule"), j.Schedule)
		merged, err := decodeJob(fields)
		if err != nil {
			return err
		}
		return readJob(merged, j)
	})
}

func (a *API) listJobs(c call) (any, error) {
	size, err := c.count("pageSize")
	if err = cmp.Or(err, spec.CheckRange("pageSize", size, 0, maxJobsPerPage)); err != nil {
		return nil, err
	}
	jobs, next, err := a.Broker.Jobs(broker.Query{
		Project: c.variable("project"), Prefix: c.jobName().ID, Token: c.query("pageToken"), Limit: cmp.Or(size, maxJobsPerPage),
	})
	reply := object{"jobs": slice.Map(jobs, jobJSON)}
	if next != "" {
		reply["nextPageToken"] = next
	}
	return reply, err
}
