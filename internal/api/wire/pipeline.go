package wire

import "time"

// Mapping sends requests to another URL than the one that they are bound for.
type Mapping struct {
	// From is the name of a Cloud Run service or a function, or a URL prefix.
	From string `json:"from"`
	To   string `json:"to"`
	// Shared marks one that every project has, from serve --map. It is ignored when it is sent back.
	Shared bool `json:"shared,omitempty"`
}

// Mappings lists a project's own, and then the shared ones.
type Mappings struct {
	Mappings []Mapping `json:"mappings"`
}

// Unmap selects the mapping to remove.
type Unmap struct {
	From string `json:"from"`
}

// Trigger sends the events of a topic or a bucket to a service or a function.
type Trigger struct {
	// EventType is that of a CloudEvent, or of a background event for the first generation of functions.
	EventType string `json:"eventType"`
	// With neither Topic nor Bucket, the trigger gets a topic of its own name.
	Topic               string `json:"topic,omitempty"`
	Bucket              string `json:"bucket,omitempty"`
	URL                 string `json:"url"`
	ServiceAccountEmail string `json:"serviceAccountEmail,omitempty"`
	Retries             bool   `json:"retries,omitempty"`
}

// PutTrigger is the body of a PUT.
type PutTrigger struct {
	Trigger Trigger `json:"trigger"`
}

// The statuses of a job.
const (
	JobActive   = "ACTIVE"
	JobPaused   = "PAUSED"
	JobUnmapped = "UNMAPPED"
	JobFailing  = "FAILING"
)

// Job sums up a job of Cloud Scheduler, whose own API has its settings.
type Job struct {
	Name     string `json:"name"`
	Location string `json:"location"`
	Schedule string `json:"schedule"`
	TimeZone string `json:"timeZone"`
	// One of Topic and URL is set. The URL's secrets are masked.
	Topic string `json:"topic,omitempty"`
	URL   string `json:"url,omitempty"`
	// StatusMessage says why the job is unmapped or failing.
	Status        string    `json:"status"`
	StatusMessage string    `json:"statusMessage,omitempty"`
	NextRunAt     time.Time `json:"nextRunAt,omitzero"`
	LastRunAt     time.Time `json:"lastRunAt,omitzero"`
}

// Jobs is a page of jobs.
type Jobs struct {
	Jobs          []Job  `json:"jobs"`
	NextPageToken string `json:"nextPageToken,omitempty"`
}

// RunJob is the body of a run.
type RunJob struct {
	// Location is needed only if several have a job of that name.
	Location string `json:"location,omitempty"`
}

// Table is one that exports write to.
type Table struct {
	// Name is PROJECT.DATASET.TABLE.
	Name string `json:"name"`
}

// Tables lists those of every project, since an export may write to any.
type Tables struct {
	Tables []Table `json:"tables"`
}
