package cloud

import (
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// knownRoles lists, by service, the predefined roles that configurations around a topic grant.
var knownRoles = map[string]string{
	"":               "owner editor viewer browser",
	"bigquery":       "admin dataEditor dataOwner dataViewer jobUser metadataViewer readSessionUser user",
	"cloudfunctions": "admin developer invoker viewer",
	"cloudkms":       "admin cryptoKeyDecrypter cryptoKeyEncrypter cryptoKeyEncrypterDecrypter cryptoOperator viewer",
	"cloudscheduler": "admin jobRunner viewer",
	"eventarc":       "admin developer eventReceiver serviceAgent viewer",
	"iam": "serviceAccountAdmin serviceAccountOpenIdTokenCreator serviceAccountTokenCreator " +
		"serviceAccountUser workloadIdentityUser",
	"logging":       "logWriter viewer",
	"monitoring":    "metricWriter viewer",
	"pubsub":        "admin editor publisher serviceAgent subscriber viewer",
	"run":           "admin developer invoker viewer",
	"secretmanager": "admin secretAccessor viewer",
	"storage": "admin bucketViewer legacyBucketOwner legacyBucketReader legacyBucketWriter legacyObjectOwner legacyObjectReader " +
		"objectAdmin objectCreator objectUser objectViewer",
}

// checkRoleCase refuses a role that differs from a known one only by case. Any other may exist.
func checkRoleCase(field, role string) error {
	prefix := "roles/"
	service, _, hasService := strings.Cut(strings.TrimPrefix(strings.ToLower(role), prefix), ".")
	if hasService {
		prefix += service + "."
	} else {
		service = ""
	}
	for name := range strings.FieldsSeq(knownRoles[service]) {
		if known := prefix + name; known != role && strings.EqualFold(known, role) {
			return spec.Invalid(field, "is %q, which does not exist; a role's name is case-sensitive, so write %s", role, known)
		}
	}
	return nil
}
