package cloudapi_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
)

const worker = "/serviceAccounts/worker@shop.iam.gserviceaccount.com"

func TestResourcesOutliveARestartAndGoWithAReset(t *testing.T) {
	s := start(t)
	s.ok("GET "+shop, "", `"projectNumber":"362489073725"`, `"lifecycleState":"ACTIVE"`)
	s.ok("GET "+shop+"/billingInfo", "", `"billingEnabled":true`)
	s.grant(shop, "pubsub.publisher")
	s.ok("POST "+shop+"/services:batchEnable", `{"serviceIds":["pubsub.googleapis.com","iam.googleapis.com"]}`, `"done":true`)
	s.ok("POST "+shop+"/services/iam.googleapis.com:disable", "")
	s.ok("POST "+shop+"/serviceAccounts", `{"accountId":"worker","serviceAccount":{"displayName":"One"}}`)
	s.ok("PATCH "+shop+worker, `{"serviceAccount":{"description":"Two"},"updateMask":"description"}`)
	s.ok("POST /v1/projects/other/serviceAccounts", `{"accountId":"keeper"}`)

	s.Restart()
	s.ok("POST /v1/projects/362489073725:getIamPolicy", "", "service-362489073725@gcp-sa-pubsub.iam.gserviceaccount.com")
	s.ok("GET /v1/projects/-"+worker, "", `"displayName":"One"`, `"description":"Two"`)
	if enabled := s.ok("GET "+shop+"/services?filter=state:ENABLED", "", "pubsub.googleapis.com"); strings.Contains(enabled, "iam.") {
		t.Errorf("a disabled service is listed: %s", enabled)
	}

	s.Reset("shop")
	s.Restart()
	s.ok("POST "+shop+":getIamPolicy", "", `{"etag":"ACAB"}`)
	s.want(404, "GET "+shop+worker, "")
	s.ok("GET /v1/projects/other/serviceAccounts", "", "keeper@")
	s.ok("POST /reset", "")
	s.ok("GET /v1/projects/other/serviceAccounts", "", `"accounts":[]`)
}

func TestBuckets(t *testing.T) {
	s := start(t)
	const bucket = "/storage/v1/b/archive"
	s.ok("POST /storage/v1/b?project=shop", `{"name":"archive","location":"eu","labels":{"a":"1","b":"2"},"versioning":{"enabled":true}}`)
	s.want(409, "POST /storage/v1/b?project=shop", `{"name":"archive"}`)
	s.ok("GET /v1/domains/d/projects/shop/buckets/archive", "")
	s.ok("PATCH "+bucket, `{"labels":{"a":null},"location":"us"}`, `"labels":{"b":"2"}`, `"location":"EU"`, `"versioning":{"enabled":true}`, `"metageneration":"2"`)
	s.ok("PUT "+bucket+"/iam", agentHas("storage.admin"))
	s.want(409, "PUT "+bucket+"/iam", `{"kind":"storage#policy","etag":"ACAB"}`, "stale")
	s.ok("GET "+bucket+"/iam", "", "roles/storage.admin")
	s.ok("GET /storage/v1/b?project=other", "", `"items":[]`)

	file := filepath.Join(s.DataDir(), "buckets", "archive", "file")
	s.must(os.WriteFile(file, nil, 0o600))
	s.want(409, "DELETE "+bucket, "", "holds files")
	s.must(os.Remove(file))
	s.want(204, "DELETE "+bucket, "")
	s.want(404, "GET "+bucket, "")
	s.ok("PUT /v1/domains/d/projects/shop/buckets/archive", "")
	s.ok("GET "+bucket+"/iam", "", `{"etag":"ACAB"}`)
}

func TestOtherCallsAndBadInputAreRefusedByName(t *testing.T) {
	s := start(t)
	for _, each := range [][3]string{
		{"POST /storage/v1/b/archive/o/a/restore", "", "POST /storage/v1/b/archive/o/a/restore of storage.googleapis.com"},
		{"POST " + shop + worker + "/keys", "", "of iam.googleapis.com"},
		{"POST /v1/projects", "", "of cloudresourcemanager.googleapis.com"},
		{"POST " + shop + "/serviceAccounts", `{"accountId":"a/b"}`, "accountId is"},
		{"POST " + shop + "/serviceAccounts", `[]`, "must be a JSON object"},
		{"POST /storage/v1/b?project=shop", `{"name":"../up"}`, "name is"},
		{"GET /v1/projects/a%2Fb", "", "project is"},
		{"GET " + shop + "/services?pageSize=-1", "", "pageSize is"},
	} {
		s.want(400, each[0], each[1], each[2])
	}
}

func TestTheCredentialIsRequired(t *testing.T) {
	s := start(t, func(o *emulator.Options) { o.Credential = "id:secret" })
	for _, path := range []string{shop, "/storage/v1/b", "/bigquery/v2/projects/shop/datasets", "/archive/file"} {
		s.want(403, "GET "+path, "", "requires its credential")
	}
	s.want(403, "POST /reset", "", "requires its credential")
	s.want(403, "POST /shutdown", "", "requires its credential")
}

func TestOneRequestEnablesAtMostTwentyServices(t *testing.T) {
	s := start(t)
	listing := func(count int) string { return `{"serviceIds":["iam"` + strings.Repeat(`,"pubsub"`, count-1) + `]}` }
	s.want(400, "POST "+shop+"/services:batchEnable", listing(21), "holds 21 services", "at most 20")
	s.ok("GET "+shop+"/services", "", `"services":[]`)
	s.ok("POST "+shop+"/services:batchEnable", listing(20), `"done":true`)
}

func TestAKnownRoleIsRefusedInAnotherCase(t *testing.T) {
	s := start(t)
	for role, right := range map[string]string{"iam.ServiceAccountTokenCreator": "iam.serviceAccountTokenCreator", "PubSub.admin": "pubsub.admin", "Owner": "owner"} {
		s.want(400, "POST "+shop+":setIamPolicy", `{"policy":`+agentHas(role)+`}`, "write roles/"+right)
	}
	s.grant(shop, "iam.serviceAccountTokenCreator", "spanner.DatabaseUser")
	s.want(400, "POST "+datasets, `{"datasetReference":{"datasetId":"sales"},"access":[{"role":"roles/bigquery.DataEditor"}]}`, "access[0].role")
}
