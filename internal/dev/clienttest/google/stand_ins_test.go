//go:build clients

package google

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// failing returns the output and the exit code of a command that need not succeed, on one line.
func (p production) failing(arguments ...string) string {
	output := p.run("sh", append([]string{"-c", `"$0" "$@" 2>&1; echo "exit $?"`, p.binary}, arguments...)...)
	return strings.Join(strings.Fields(output), " ")
}

func TestAWholeApplicationApplies(t *testing.T) {
	t.Parallel()
	files, err := os.ReadFile("testdata/application.txtar")
	check(t, err)
	for _, each := range []struct{ cli, version string }{{"terraform", "5.42.0"}, {"terraform", "7.33.0"}, {"tofu", "7.33.0"}} {
		t.Run(each.cli+" "+each.version, func(t *testing.T) {
			t.Parallel()
			p := newProductionOf(t, each.cli, strings.ReplaceAll(string(files), "GOOGLE_VERSION", each.version))
			p.terraform("validate")
			plan := p.terraform("plan", "-out=tfplan")
			holds(t, plan, "Plan: 1 to import, 17 to add")
			same(t, strings.Contains(plan, "Stand-in data source"), false) // The project is read for real.
			holds(t, p.failing("terraform", "apply", "tfplan"), "exit 0", `gateway = "10.0.0.1"`, "/secrets/payment-key",
				"does not declare projects/bank/topics/payments", "only in the state (7): 1 google_artifact_registry_repository, ")
			holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
			holds(t, p.run(p.binary, "list", "subscriptions"), "handler", "payments", "nothing is sent")
			holds(t, p.run(p.binary, "list", "topics", "--project=audit"), "log")
			holds(t, p.run(p.binary, "list", "stand-ins"), "google_cloud_run_v2_service.orders", "kubernetes_namespace.shop")
			holds(t, p.run(p.binary, "list", "stand-ins", "--project=warehouse"), "google_cloudfunctions2_function.resize")
			holds(t, p.failing("check"), "pubsub-emulator map orders", "found 1 problem")
			uploaded, err := filepath.Glob(filepath.Join(p.server.DataDir(), "buckets", "shop-code", "resize-*.zip"))
			check(t, err)
			same(t, len(uploaded), 1)

			holds(t, p.terraform("apply", "-auto-approve", "-var=image=orders:2"), "0 added, 1 changed, 0 destroyed")
			holds(t, p.failing("terraform", "apply", "-auto-approve", "-replace=google_bigquery_table.orders"), "deletion_protection", "exit 1")
			holds(t, p.terraform("destroy", "-auto-approve"), "18 destroyed")
			same(t, strings.Contains(p.failing("list", "stand-ins", "--project=warehouse"), "resize"), false)
		})
	}
}

func TestCheckReportsHalfAStack(t *testing.T) {
	t.Parallel()
	p := newProduction(t, `
variable "definition" { default = "not Avro" }
resource "google_compute_network" "main" { name = "main" }
resource "google_pubsub_topic" "orders" { name = "orders" }
resource "google_pubsub_subscription" "billing" {
  name  = "billing"
  topic = google_pubsub_topic.orders.id
}
resource "google_pubsub_schema" "order" {
  name       = "order"
  type       = "AVRO"
  definition = var.definition
}
`)
	holds(t, p.failing("terraform", "apply", "-auto-approve"), "1 google_compute_network", "exit 1")
	p.terraform("apply", "-auto-approve", "-refresh-only")
	holds(t, p.failing("check"), "did not finish", "exit 1")
	p.terraform("apply", "-auto-approve", `-var=definition={"fields":[],"name":"Order","type":"record"}`)
	holds(t, p.failing("check"), "No problems", "1 stand-in was not checked", "exit 0")
}

func TestASubscriptionThatComesBeforeItsTopicFails(t *testing.T) {
	t.Parallel()
	p := newProduction(t, `
resource "google_pubsub_subscription" "billing" {
  name  = "billing"
  topic = "orders"
}
resource "google_pubsub_topic" "orders" {
  name       = "orders"
  depends_on = [google_pubsub_subscription.billing]
}
`)
	holds(t, p.failing("terraform", "apply", "-auto-approve"), "topics/orders does not exist", "exit 1")
}

func TestProvidersWriteAndRunNothingOutsideTheCopy(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	check(t, os.Symlink(filepath.Join(outside, "missing"), filepath.Join(outside, "dangling")))
	p := newProduction(t, `
variable "outside" {}
resource "local_file" "each" {
  for_each = toset(["${var.outside}/absolute", "${var.outside}/dangling", "../${basename(var.outside)}/relative", "inside"])
  filename = each.key
  content  = "written"
}
data "local_file" "again" { filename = local_file.each["${var.outside}/absolute"].filename }
data "archive_file" "code" {
  type        = "zip"
  source_file = "main.tf"
  output_path = "${var.outside}/code.zip"
}
data "external" "program" { program = ["sh", "-c", "touch ${var.outside}/external; echo {}"] }
data "local_command" "program" {
  command   = "touch"
  arguments = ["${var.outside}/command"]
}
output "read" { value = data.local_file.again.content }
`)
	names := func() (found string) {
		entries, err := os.ReadDir(outside)
		check(t, err)
		for _, entry := range entries {
			found += entry.Name() + " "
		}
		return found
	}
	p.env = append(p.env, "TF_VAR_outside="+outside)
	holds(t, p.terraform("apply", "-auto-approve"), `read = "written"`, "Stand-in data source")
	holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
	holds(t, p.terraform("destroy", "-auto-approve"), "4 destroyed")
	same(t, names(), "dangling ")

	p.env = append(p.env, "PUBSUB_EMULATOR_TERRAFORM_ALLOW=hashicorp/external,local_command,archive_file")
	p.terraform("plan")
	same(t, names(), "code.zip command dangling external ")
}

func TestTerraformTestRunsAgainstTheEmulator(t *testing.T) {
	t.Parallel()
	p := newProductionOf(t, "terraform", `
-- main.tf --
resource "google_pubsub_topic" "orders" { name = "orders" }
resource "google_compute_network" "main" { name = "main" }
-- tests/main.tftest.hcl --
provider "google" {
  project                = "trial"
  credentials            = "a real key"
  pubsub_custom_endpoint = "https://pubsub.invalid/v1/"
}
run "applies" {
  assert {
    condition     = google_pubsub_topic.orders.id == "projects/trial/topics/orders"
    error_message = "The topic is elsewhere."
  }
  assert {
    condition     = google_compute_network.main.id == "projects/trial/global/networks/main"
    error_message = "The network has another id."
  }
}
`)
	report := filepath.Join(t.TempDir(), "report.xml")
	holds(t, p.terraform("test", "-junit-xml", report), "1 passed, 0 failed")
	text, err := os.ReadFile(report)
	check(t, err)
	holds(t, string(text), `name="applies"`)
}
