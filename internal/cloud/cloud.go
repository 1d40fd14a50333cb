// Package cloud holds what surrounds a topic at Google: projects, accounts, buckets, tables,
// keys and their IAM policies, notifications, triggers and mappings. It is the broker's policy, and finds what production would
// break on. The APIs and the console only translate to it.
//
// A resource is stored in the broker as the JSON that its caller sent, plus its output
// fields, so a setting with no local meaning comes back unchanged.
package cloud

import (
	"log/slog"
	"sync"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/catalog"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/bucket"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Options are what a Cloud is made of.
type Options struct {
	Buckets bucket.Store
	// RemoteBuckets says that they are on an S3 server, and so are neither saved nor reset.
	RemoteBuckets bool
	Tables        *table.Sink
	// Project holds the settings of a bucket that Cloud Storage's API did not create.
	Project string
	// EnforceIAM makes what Google's API created fail, as in production, while a grant is missing.
	EnforceIAM bool
	// SharedMappings apply in every project.
	SharedMappings []Mapping
	// URL is the emulator's, for the links in a notification.
	URL string
	// Log gets the notifications that are lost.
	Log *slog.Logger
}

// Cloud is the cloud as one caller uses it. It is safe for concurrent use.
type Cloud struct {
	Options
	broker *broker.Client
	*shared
}

// shared is what every caller's Cloud has in common.
type shared struct {
	changing sync.Mutex
	receipts bucketReceipts
	// providing keeps a call that fails from deleting the bucket that another has begun to use.
	providing catalog.Locks[string]

	// A change to a file holds savingFiles for reading, and then the file's own lock.
	savingFiles sync.RWMutex
	files       catalog.Locks[FileName]
	sessions    sessions
}

// New returns the cloud around a broker, and registers its state there. The broker has not started.
func New(b *broker.Broker, options Options) *Cloud {
	c := &Cloud{Options: options, broker: b.As(broker.Caller{}), shared: &shared{}}
	b.Register(c.bucketsPart(), c.objectsPart(), c.tablesPart(), c.copiesPart())
	return c
}

// As returns the cloud as another caller uses it.
func (c *Cloud) As(caller broker.Caller) *Cloud {
	other := *c
	other.broker = c.broker.As(caller)
	return &other
}

// Exclusively makes the reads and writes of a change to resources one step.
func (c *Cloud) Exclusively(change func()) {
	c.changing.Lock()
	defer c.changing.Unlock()
	change()
}

// TimeLayout has milliseconds, as Cloud Storage does: gcloud warns about nanoseconds.
const TimeLayout = "2006-01-02T15:04:05.000Z"

func (c *Cloud) now() string { return c.broker.Now().UTC().Format(TimeLayout) }

// nowAt returns the time on the clock of a bucket's project.
func (c *Cloud) nowAt(bucket string) string {
	return c.broker.NowIn(c.broker.Document(spec.BucketPath(bucket)).Project).UTC().Format(TimeLayout)
}
