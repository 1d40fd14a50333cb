//go:build clients

package google

import (
	"encoding/json"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"
	"google.golang.org/api/bigquery/v2"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

// production is a folder that manages production, with an emulator to run it against.
type production struct {
	*shell
	server *emulatortest.Server
	binary string
}

// newProduction fails the test if any request reaches the user's own proxy.
func newProduction(t *testing.T, configuration string, initFlags ...string) production {
	return newProductionOf(t, os.Getenv("TF_ACC_TERRAFORM_PATH"), "-- main.tf --\n"+configuration, initFlags...)
}

// newProductionOf takes the program to run, and the folder's files as a txtar archive.
func newProductionOf(t *testing.T, cli, files string, initFlags ...string) production {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("a request for %s tried to leave", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	own := t.TempDir()
	p := production{server: emulatortest.Start(t, func(o *emulator.Options) { o.EnforceIAM = true }), binary: buildEmulator(t, own)}
	p.shell = &shell{t: t, dir: t.TempDir(), env: []string{
		"PUBSUB_EMULATOR_HOST=" + p.server.HostPort(), "PUBSUB_PROJECT_ID=shop", "PUBSUB_EMULATOR_TERRAFORM_DIR=" + own,
		"PUBSUB_EMULATOR_TERRAFORM=" + cli, "TF_CLI_CONFIG_FILE=" + os.DevNull, "TF_CLI_ARGS=-no-color",
		"http_proxy=" + proxy.URL, "https_proxy=" + proxy.URL, "HTTP_PROXY=" + proxy.URL, "HTTPS_PROXY=" + proxy.URL, "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1",
	}}
	for _, file := range txtar.Parse([]byte(files)).Files {
		check(t, os.MkdirAll(filepath.Join(p.dir, filepath.Dir(file.Name)), 0o700))
		p.write(file.Name, string(file.Data))
	}
	p.write("terraform.tfstate", `{"version":4,"serial":7,"lineage":"production","resources":[]}`)
	check(t, os.Mkdir(filepath.Join(p.dir, ".terraform"), 0o700))
	p.write(".terraform/terraform.tfstate", `{"version":3,"backend":{"type":"gcs","config":{"bucket":"shop-state"}}}`)
	before := p.contents()
	t.Cleanup(func() { same(t, p.contents(), before) })
	p.terraform(append([]string{"init", "-plugin-dir=" + os.Getenv("GOOGLE_PROVIDER_PLUGIN_DIR"), "-backend-config=prefix=production"}, initFlags...)...)
	return p
}

// buildEmulator returns the path of the program, which it builds in a folder.
func buildEmulator(t *testing.T, folder string) string {
	binary := filepath.Join(folder, "pubsub-emulator")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../../../emulator/cmd/pubsub-emulator").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	return binary
}

func (p production) terraform(arguments ...string) string {
	p.t.Helper()
	return p.run(p.binary, append([]string{"terraform"}, arguments...)...)
}

func (p production) contents() map[string]string {
	contents := map[string]string{}
	check(p.t, filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(path) // A folder has none.
		contents[path] = string(data)
		return err
	}))
	return contents
}

func TestAProductionConfigurationRunsUnchanged(t *testing.T) {
	t.Parallel()
	configuration, err := os.ReadFile("testdata/production/main.tf")
	check(t, err)
	p := newProduction(t, string(configuration))
	p.terraform("plan", "-out=tfplan")
	holds(t, p.terraform("apply", "tfplan"), "20 added")
	holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
	holds(t, p.run(p.binary, "list"), "unmapped: nothing is sent")
	holds(t, p.failing("check"), "found 1 problem")

	const order = `{"id":7,"at":"2030-01-02T03:04:05Z","lines":[{"sku":"007"}]}`
	p.run(p.binary, "publish", "orders", order)
	p.server.Advance(10 * time.Minute)
	holds(t, p.terraform("apply", "-auto-approve", "-var", "changed=true"), "0 added, 4 changed, 0 destroyed")
	holds(t, p.terraform("plan", "-detailed-exitcode", "-var=changed=true"), "No changes")

	var variables map[string]string
	check(t, json.Unmarshal([]byte(p.run(p.binary, "env", "--json")), &variables))
	for name, value := range variables {
		p.env = append(p.env, name+"="+value)
	}
	script, err := filepath.Abs("exports.js")
	check(t, err)
	holds(t, p.run("node", script),
		`{"files":1,"size":61,"whole":61,"part":"id","rows":[{"id":7,"at":{"value":"2030-01-02T03:04:05.000Z"},"lines":[{"sku":"007"}],"note":null}]}`)
	file, row := readWithGo(t, p.server.URL())
	same(t, file, order+"\n")
	same(t, row, `{"f":[{"v":"7"},{"v":"1893553445.000000"},{"v":[{"v":{"f":[{"v":"007"}]}}]},{}]}`)

	holds(t, p.terraform("destroy", "-auto-approve", "-var=changed=true"), "20 destroyed")
	buckets, err := os.ReadDir(filepath.Join(p.server.DataDir(), "buckets"))
	check(t, err)
	same(t, len(buckets), 0)
}

// readWithGo returns the first exported file and row.
func readWithGo(t *testing.T, url string) (file, row string) {
	files, err := storage.NewService(t.Context(), option.WithEndpoint(url+"/storage/v1/"), option.WithoutAuthentication())
	check(t, err)
	listed, err := files.Objects.List("shop-archive").Prefix("orders/").Do()
	check(t, err)
	response, err := files.Objects.Get("shop-archive", listed.Items[0].Name).Download()
	check(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	check(t, err)

	tables, err := bigquery.NewService(t.Context(), option.WithEndpoint(url+"/bigquery/v2/"), option.WithoutAuthentication())
	check(t, err)
	table, err := tables.Tables.Get("shop", "sales", "orders").Do()
	check(t, err)
	same(t, table.NumRows, uint64(1))
	rows, err := tables.Tabledata.List("shop", "sales", "orders").Do()
	check(t, err)
	first, err := json.Marshal(rows.Rows[0])
	check(t, err)
	return string(data), string(first)
}

const pushesOfOurProvider = `
terraform {
  required_providers {
    pubsub = { source = "registry.terraform.io/terraformproviderpubsub/pubsub" }
  }
}
provider "pubsub" { project = "shop" }
provider "pubsub" {
  alias   = "google"
  backend = "google"
  project = "shop"
}
variable "path" { default = "first" }
locals {
  push = { endpoint = "https://orders@orders.invalid/${var.path}", password = "secret", format = "google" }
}
resource "pubsub_topic" "orders" { name = "orders" }
resource "pubsub_subscription" "native" {
  name  = "native"
  topic = pubsub_topic.orders.id
  push  = local.push
}
resource "pubsub_subscription" "google" {
  provider = pubsub.google
  name     = "ported"
  topic    = pubsub_topic.orders.id
  push     = local.push
}
`

func TestOurProvidersPushesToProductionAreHeldOnBothBackends(t *testing.T) {
	t.Parallel()
	p := newProduction(t, pushesOfOurProvider, "-plugin-dir="+buildProvider(t))
	for _, path := range []string{"first", "changed"} {
		p.terraform("apply", "-auto-approve", "-var=path="+path)
		p.server.Advance(time.Second)
		// Nothing is published, so even without the hold nothing would leave.
		same(t, strings.Count(p.run(p.binary, "list", "subscriptions"), "nothing is sent"), 2)
	}
}
