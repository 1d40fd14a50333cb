package standin

import (
	"path"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"
)

// googleValues has the values that follow no general rule, by type and by the attribute's path.
// Other resources take them apart, or pass them to the emulator.
var googleValues = map[string]map[string]template{
	"google_app_engine_default_service_account": {"email": "{project}@appspot.gserviceaccount.com"},
	"google_artifact_registry_repository": {
		"name": "{name}", "registry_uri": "{region}-docker.pkg.dev/{project}/{name}",
	},
	"google_bigquery_dataset":                 {"id": "projects/{project}/datasets/{dataset_id}"},
	"google_bigquery_default_service_account": {"email": "bq-{project_number}@bigquery-encryption.iam.gserviceaccount.com"},
	"google_bigquery_table":                   {"id": "projects/{project}/datasets/{dataset_id}/tables/{table_id}"},
	"google_cloud_run_service": {
		"id": "locations/{region}/namespaces/{project}/services/{name}", "status.url": cloudRunURL,
	},
	"google_cloud_run_v2_service": {"uri": cloudRunURL, "urls": cloudRunURL},
	"google_cloudfunctions2_function": {
		"url": functionURL, "service_config.uri": cloudRunURL, "service_config.service": "{service}",
		"event_trigger.pubsub_topic": "projects/{project}/topics/" + functionTrigger,
	},
	"google_cloudfunctions_function":         {"https_trigger_url": functionURL},
	"google_compute_default_service_account": {"email": "{project_number}-compute@developer.gserviceaccount.com"},
	"google_eventarc_trigger": {
		"transport.pubsub.topic":        "projects/{project}/topics/" + eventarcTrigger,
		"transport.pubsub.subscription": "projects/{project}/subscriptions/" + eventarcTrigger,
	},
	"google_firestore_database": {"id": "projects/{project}/databases/{name}"},
	"google_folder":             {"id": "folders/{name}", "folder_id": "{name}"},
	"google_iam_workload_identity_pool": {
		"id":   "projects/{project}/locations/global/workloadIdentityPools/{workload_identity_pool_id}",
		"name": "projects/{project_number}/locations/global/workloadIdentityPools/{workload_identity_pool_id}",
	},
	"google_iam_workload_identity_pool_provider": {
		"id":   "projects/{project}/locations/global/workloadIdentityPools/" + poolProvider,
		"name": "projects/{project_number}/locations/global/workloadIdentityPools/" + poolProvider,
	},
	"google_kms_crypto_key":                  {"id": "{key_ring}/cryptoKeys/{name}"},
	"google_kms_key_ring":                    {"id": "projects/{project}/locations/{region}/keyRings/{name}"},
	"google_monitoring_alert_policy":         {"id": "projects/{project}/alertPolicies/{name}"},
	"google_monitoring_notification_channel": {"id": "projects/{project}/notificationChannels/{name}"},
	"google_organization_iam_custom_role":    {"id": "organizations/{org_id}/roles/{role_id}"},
	"google_project":                         {"id": "projects/{project}"},
	"google_project_iam_custom_role":         {"id": "projects/{project}/roles/{role_id}"},
	"google_pubsub_subscription":             {"id": "projects/{project}/subscriptions/{name}"},
	"google_pubsub_topic":                    {"id": "projects/{project}/topics/{name}"},
	"google_secret_manager_secret":           {"id": "projects/{project}/secrets/{name}"},
	"google_secret_manager_secret_version":   {"id": "projects/{project}/secrets/{secret_name}/versions/1"},
	"google_service_account": {
		"id": "projects/{project}/serviceAccounts/{account_email}", "email": "{account_email}",
	},
	"google_sql_database_instance": {"id": "projects/{project}/instances/{name}", "connection_name": "{project}:{region}:{name}"},
	"google_storage_bucket":        {"id": "{name}", "url": "gs://{name}"},
}

const (
	cloudRunURL  = "{run_url}"
	functionURL  = "https://{region}-{project}.cloudfunctions.net/{name}"
	poolProvider = "{workload_identity_pool_id}/providers/{workload_identity_pool_provider_id}"
)

// googleTemplate returns the value of an attribute of one of Google's types, if that has a form of its own.
func (r Resource) googleTemplate(at string) (value template, found bool) {
	if !r.isGoogle() {
		return "", false
	}
	own := googleValues[r.Type]
	if value, found := own[at]; found {
		return r.withDerived(value), true
	}
	switch at {
	case "id", "name":
		// A name that Google chooses is the whole path.
		return "{id}", true
	case "self_link":
		return "https://www.googleapis.com/" + strings.Split(r.Type, "_")[1] + "/v1/{id}", true
	case "member":
		email := own["email"]
		return "serviceAccount:" + r.withDerived(email), email != ""
	default:
		return "", false
	}
}

// withDerived fills in the parts of a template that no attribute has as they are.
func (r Resource) withDerived(value template) template {
	email := path.Base(r.text("account_id"))
	if !strings.Contains(email, "@") {
		email += "@{project}.iam.gserviceaccount.com"
	}
	return strings.NewReplacer(
		"{account_email}", email,
		"{secret_name}", path.Base(r.text("secret")),
		"{service}", "projects/{project}/locations/{region}/services/{name}",
	).Replace(value)
}

// id returns the path of one of Google's resources.
func (r Resource) id() string {
	if value, found := googleValues[r.Type]["id"]; found {
		return r.expand(r.withDerived(value), nil)
	}
	if compute, isCompute := strings.CutPrefix(r.Type, "google_compute_"); isCompute {
		return r.expand("projects/{project}/"+r.computeScope()+"/"+computeCollection(compute)+"/{name}", nil)
	}
	return r.expand("projects/{project}/locations/{region}/"+english.PluralWord(2, r.kind(), "")+"/{name}", nil)
}

func (r Resource) computeScope() template {
	if _, zonal := r.Schema["zone"]; zonal {
		return "zones/{zone}"
	}
	if _, regional := r.Schema["region"]; regional {
		return "regions/{region}"
	}
	return "global"
}

var (
	scopeWord = regexp.MustCompile(`^(global|region)_`)
	nextWord  = regexp.MustCompile(`_[a-z]`)
)

// computeCollection turns region_backend_service into backendServices.
func computeCollection(kind string) string {
	kind = scopeWord.ReplaceAllString(kind, "")
	kind = nextWord.ReplaceAllStringFunc(kind, func(start string) string { return strings.ToUpper(start[1:]) })
	return english.PluralWord(2, kind, "")
}
