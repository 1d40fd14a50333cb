//go:build clients

package google

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func TestThePipelineExample(t *testing.T) {
	t.Parallel()
	own := t.TempDir()
	buildEmulator(t, own)
	output := runNodeTests(t, "../../../../examples/pipeline/pipeline.test.js",
		"PATH="+own+string(filepath.ListSeparator)+os.Getenv("PATH"), "PUBSUB_EMULATOR_TERRAFORM_DIR="+own,
		"TF_CLI_CONFIG_FILE="+os.DevNull, "TF_CLI_ARGS_init=-plugin-dir="+os.Getenv("GOOGLE_PROVIDER_PLUGIN_DIR"))
	holds(t, output, "# pass 1\n")
}

func TestTriggersJobsAndNotificationsApply(t *testing.T) {
	t.Parallel()
	files, err := os.ReadFile("testdata/triggers.txtar")
	check(t, err)
	for _, each := range []struct{ cli, version string }{{"terraform", "5.42.0"}, {"tofu", "7.33.0"}} {
		t.Run(each.cli+" "+each.version, func(t *testing.T) {
			t.Parallel()
			p := newProductionOf(t, each.cli, strings.ReplaceAll(string(files), "GOOGLE_VERSION", each.version))
			script, err := filepath.Abs("../../../../examples/pipeline/node_modules")
			check(t, err)
			p.env = append(p.env, "NODE_PATH="+script, "STORAGE_EMULATOR_HOST="+p.server.URL())
			holds(t, p.failing("terraform", "apply", "-auto-approve"), "exit 0", "This trigger of google.cloud.firestore.document.v1.written is a stand-in")
			holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
			holds(t, p.failing("list", "jobs"), "every day 02:00 (Asia/Seoul) eventarc-eu-own", "pubsub-emulator map first", "paused")
			holds(t, p.failing("check"), "map first", "map second", "map files", "map old-files", "map api", "found 8 problems")

			functions, err := filepath.Abs("functions.js")
			check(t, err)
			holds(t, p.run("node", functions, p.binary),
				"first: google.pubsub.topic.publish projects/shop/topics/orders hello\n",
				"second: google.cloud.pubsub.topic.v1.messagePublished //pubsub.googleapis.com/projects/shop/topics/orders hello\n",
				"files: google.cloud.storage.object.v1.finalized objects/a.txt a.txt\n",
				"old-files: google.storage.object.finalize projects/_/buckets/shop-inbox/objects/a.txt a.txt\n",
				"api: /events //pubsub.googleapis.com/projects/shop/topics/eventarc-eu-own tick\n")
			holds(t, p.run(p.binary, "pull", "changes"), "objectId=a.txt")

			holds(t, p.terraform("apply", "-auto-approve", "-var=changed=true"), "0 added, 3 changed, 0 destroyed")
			holds(t, p.terraform("plan", "-detailed-exitcode", "-var=changed=true"), "No changes")
			holds(t, p.failing("list", "subscriptions"), "gcf-eu-second changes push")
			// A stand-in outlives a reset, but its trigger does not.
			p.server.Reset("shop")
			p.terraform("apply", "-auto-approve")
			same(t, strings.Count(p.run(p.binary, "list", "subscriptions"), " push "), 5)
			p.terraform("destroy", "-auto-approve")
			holds(t, p.failing("list", "topics", "subscriptions", "jobs"), "There are no topics or subscriptions or jobs")
		})
	}
}

func TestAnApplyAfterAResetKeepsFilesAndRows(t *testing.T) {
	t.Parallel()
	p := newProductionOf(t, "terraform", `
-- main.tf --
terraform {
  required_providers { google = { source = "hashicorp/google", version = "7.33.0" } }
}
provider "google" { project = "shop" }
resource "google_storage_bucket" "code" {
  name     = "shop-code"
  location = "EUROPE-WEST1"
}
resource "google_storage_bucket_object" "zip" {
  bucket  = google_storage_bucket.code.name
  name    = "code.zip"
  content = "code"
}
resource "google_bigquery_dataset" "sales" {
  dataset_id = "sales"
  location   = "EU"
}
resource "google_bigquery_table" "orders" {
  dataset_id = google_bigquery_dataset.sales.dataset_id
  table_id   = "orders"
  schema     = jsonencode([{ name = "data", type = "STRING", maxLength = "9" }])
  time_partitioning { type = "DAY" }
}
`)
	p.terraform("apply", "-auto-approve")
	p.server.Reset("shop")
	holds(t, p.terraform("apply", "-auto-approve"), "3 added, 0 changed, 0 destroyed")
	holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
}

func TestGcloudManagesJobsAndNotifications(t *testing.T) {
	t.Parallel()
	server := emulatortest.Start(t, func(o *emulator.Options) { o.EnforceIAM = true })
	sh := newShell(t, "CLOUDSDK_CONFIG="+t.TempDir(), "CLOUDSDK_CORE_PROJECT=shop", "CLOUDSDK_CORE_DISABLE_PROMPTS=1",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_PUBSUB="+server.URL()+"/", "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDSCHEDULER="+server.URL()+"/",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE="+server.URL()+"/storage/v1/")
	gcloud := func(arguments string, parts ...string) {
		t.Helper()
		// A ~ stands for a space within an argument.
		words := strings.Fields(arguments)
		for i := range words {
			words[i] = strings.ReplaceAll(words[i], "~", " ")
		}
		if words[0] == "scheduler" {
			words = append(words, "--location=eu")
		}
		holds(t, sh.run("gcloud", words...), parts...)
	}
	gcloud("storage buckets create gs://inbox")
	gcloud("storage buckets notifications create gs://inbox --topic=changes --event-types=OBJECT_FINALIZE --custom-attributes=team=sales", "id: '1'")
	gcloud("storage buckets notifications list gs://inbox", "OBJECT_FINALIZE", "team: sales")
	gcloud("storage buckets notifications describe projects/_/buckets/inbox/notificationConfigs/1", "projects/shop/topics/changes")
	gcloud("storage buckets notifications delete gs://inbox")

	gcloud("scheduler jobs create pubsub tick --schedule=0~2~*~*~* --topic=changes --message-body=tick --max-retry-attempts=2", "state: ENABLED")
	gcloud("scheduler jobs update pubsub tick --update-attributes=kind=nightly --time-zone=Asia/Seoul", "kind: nightly", "T17:00:00Z", "retryCount: 2")
	gcloud("scheduler jobs create http close --schedule=every~day~03:00 --uri=https://books-a1-uc.a.run.app --oidc-service-account-email=a@shop.test")
	gcloud("scheduler jobs update http close --update-headers=X-Team=sales --attempt-deadline=30s", "X-Team: sales", "30s", "a@shop.test")
	gcloud("scheduler jobs pause close")
	gcloud("scheduler jobs list", "PAUSED", "Pub/Sub", "0 2 * * * (Asia/Seoul)")
	gcloud("scheduler jobs resume close")
	gcloud("scheduler jobs run tick")
	gcloud("scheduler jobs describe tick", "code: 7", "@gcp-sa-cloudscheduler")
	gcloud("scheduler jobs delete tick", "Deleted job")
}
