package proxy

import (
	"regexp"
	"slices"
)

// kind says how the proxy treats a provider.
type kind struct {
	// configured providers run for real, in the confined environment. Any other is never
	// configured, gets no environment, and has a stand-in for every type.
	configured bool
	// google providers have a project, and connections with equal settings share a process.
	google bool
	// served, if set, matches the only types that run for real. unserved matches some that do not.
	served, unserved *regexp.Regexp
	// absence, if set, matches the error of a data source or a grant that gets a stand-in after all.
	absence *regexp.Regexp
}

// servedAtGoogle matches the types whose APIs the emulator serves, and the data sources that call none.
var servedAtGoogle = regexp.MustCompile(`^google_(` +
	`(pubsub_(topic|subscription|schema)|storage_bucket|bigquery_(dataset|table)|kms_(key_ring|crypto_key)|service_account)` +
	`(_iam_(member|binding|policy))?|` +
	`storage_bucket_(object|objects|object_content)|storage_notification|storage_project_service_account|cloud_scheduler_job|` +
	`bigquery_dataset_access|kms_crypto_key_version|` +
	`project_(service|service_identity|iam_(member|binding|policy|audit_config))|` +
	`iam_(policy|role)|client_config|netblock_ip_ranges)$`)

// refusedByEmulator matches the error of a call for which the emulator has no API.
var refusedByEmulator = regexp.MustCompile(`emulator does not serve|has a service agent for`)

// absentAtGoogle matches the error for something that the configuration uses, and did not create.
var absentAtGoogle = regexp.MustCompile(`(?i)Error 404|not found|does not exist|` + refusedByEmulator.String())

// mayBeAbsent matches the resources that refer to something which may be absent: grants, service agents and notifications.
var mayBeAbsent = regexp.MustCompile(`_iam_(member|binding|policy)$|_dataset_access$|_service_identity$|_storage_notification$`)

// kindOf returns false for a provider that Terraform may start itself: one that calls nothing,
// or one that the user has allowed.
func kindOf(name string, allowed []string) (k kind, proxied bool) {
	switch name {
	case "hashicorp/google", "hashicorp/google-beta":
		return kind{configured: true, google: true, served: servedAtGoogle, absence: absentAtGoogle}, true
	case "terraformproviderpubsub/pubsub", "hashicorp/archive":
		return kind{configured: true}, true
	case "hashicorp/local":
		return kind{configured: true, unserved: regexp.MustCompile(`^local_command$`)}, true
	case "hashicorp/http":
		return kind{configured: true, absence: refusedByEmulator}, true
	case "hashicorp/cloudinit", "hashicorp/null", "hashicorp/random", "hashicorp/template", "hashicorp/time":
		return kind{}, false
	case "hashicorp/tls":
		return kind{configured: true, unserved: regexp.MustCompile(`^tls_certificate$`)}, !slices.Contains(allowed, name)
	default:
		return kind{}, !slices.Contains(allowed, name)
	}
}

// serves reports whether the real provider reads and applies a type.
func (p *provider) serves(typeName string) bool {
	switch {
	case !p.kind.configured:
		return false
	case p.kind.served != nil:
		return p.kind.served.MatchString(typeName)
	case p.kind.unserved != nil && p.kind.unserved.MatchString(typeName):
		return slices.Contains(p.proxy.options.Allowed, typeName)
	default:
		return true
	}
}

// servesData is serves for a data source. Every project can be read, though none can be created.
func (p *provider) servesData(typeName string) bool {
	return p.serves(typeName) || (p.kind.google && typeName == "google_project")
}

// isAbsence reports whether a reply has failed for want of something that a stand-in can replace.
func (p *provider) isAbsence(reply message) bool {
	return p.kind.absence != nil && p.kind.absence.MatchString(reply.failure())
}
