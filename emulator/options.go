package emulator

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/port"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Options configure an emulator. Start from DefaultOptions. Each is a flag of
// "pubsub-emulator serve".
type Options struct {
	// HostPort is the one address for every protocol. Port 0 picks a free one.
	HostPort string
	// DataDir holds the data file, the keys, the buckets and the tables.
	DataDir string
	// Ephemeral uses a temporary folder instead, without fsync, and removes it at
	// Close.
	Ephemeral bool
	// Restore names an archive that Save wrote. It is unpacked into the data folder, which must be empty.
	Restore string
	// Project is the project of SMQ and RocketMQ, and the default for seeds and the console.
	Project string
	// SubscriptionQuota limits the subscriptions that the native API may create in each
	// project. Zero means no limit.
	SubscriptionQuota int
	// Seeds are Config Connector files, or folders of them, that are applied before the first request.
	Seeds []string
	// S3Endpoint, if set, is the S3-compatible server that holds the buckets.
	S3Endpoint string
	// Credential, as "ID:SECRET", is required on every route except health and the public keys.
	Credential string
	// Lenient makes Google's API accept what Google's emulator accepts but production refuses.
	Lenient bool
	// EnforceIAM makes what Google's API created fail, as in production, while a grant is missing.
	EnforceIAM bool
	// Map sends what is bound for a Cloud Run service, a function or a URL prefix to another URL, in every project.
	Map map[string]string
	// PublicURL is where push receivers reach the emulator, if not at HostPort.
	PublicURL string
	// AllowHosts are further names that an HTTP request may have as its Host.
	AllowHosts []string
	// PublicEndpointsOnly refuses push endpoints on a private network.
	PublicEndpointsOnly bool
	// Chaos, if set, is the seed of a light mix of faults in every project: duplicates,
	// reordering, lost acks, lost publish replies and stream resets.
	Chaos *int64
	// OnPublish, if set, sees each message once it is stored and before it can be delivered.
	// It sees a topic's messages in order, and those of different topics concurrently. The
	// publish waits for it. It must not call the emulator or keep the message's data. It has no flag.
	OnPublish func(Message)
	// Log receives refused calls, failing deliveries and lost messages, with repeats folded, and
	// every call at debug level. Nil discards them.
	Log *slog.Logger
}

// DefaultOptions returns the options of an emulator that is given no flags.
func DefaultOptions() Options {
	return Options{HostPort: "127.0.0.1:8085", DataDir: ".pubsub-emulator", Project: "local", SubscriptionQuota: spec.DefaultSubscriptionQuota}
}

func (o Options) validate() error {
	switch {
	case o.HostPort == "":
		return spec.Invalid("--host-port", "is empty; it must look like 127.0.0.1:8085")
	case o.DataDir == "" && !o.Ephemeral:
		return spec.Invalid("--data-dir", "is empty; name a folder, or pass --ephemeral")
	case o.SubscriptionQuota < 0:
		return spec.Invalid("--subscription-quota", "is %d; it must be positive, or 0 for no quota", o.SubscriptionQuota)
	}
	return cmp.Or(spec.CheckProject("--project", o.Project), checkURL("--public-url", o.PublicURL), checkURL("--s3-endpoint", o.S3Endpoint),
		port.CheckAllowedHosts(o.AllowHosts))
}

func (o Options) mappings() (mappings []cloud.Mapping) {
	for _, from := range slices.Sorted(maps.Keys(o.Map)) {
		mappings = append(mappings, cloud.Mapping{From: from, To: o.Map[from]})
	}
	return mappings
}

// checkURL leaves the URL out of its error, because it may contain a password.
func checkURL(flag, text string) error {
	parsed, err := url.Parse(text)
	if text != "" && (err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.Host == "" || parsed.User != nil) {
		return fmt.Errorf("%s must be an http:// or https:// URL with a host and no password", flag)
	}
	return nil
}
