//go:build clients

package google

import (
	"bytes"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	"google.golang.org/api/storage/v1"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/emulator/emulatortest"
)

func newStorage(t *testing.T, server *emulatortest.Server) *storage.Service {
	service, err := storage.NewService(t.Context(), option.WithEndpoint(server.URL()+"/storage/v1/"), option.WithoutAuthentication())
	check(t, err)
	return service
}

func TestGoUploads(t *testing.T) {
	t.Parallel()
	service := newStorage(t, emulatortest.Start(t))
	_, err := service.Buckets.Insert("shop", &storage.Bucket{Name: "files", StorageClass: "NEARLINE"}).Do()
	check(t, err)
	const chunk = googleapi.MinUploadChunkSize
	for _, size := range []int{0, 9, chunk, 2 * chunk, 2*chunk + 1} {
		content := make([]byte, size)
		rand.Read(content)
		insert := service.Objects.Insert("files", &storage.Object{Name: "in/a+b"})
		object, err := insert.Media(bytes.NewReader(content), googleapi.ChunkSize(chunk), googleapi.EnableAutoChecksum()).Do()
		check(t, err)
		same(t, []any{object.Size, object.StorageClass}, []any{uint64(size), "NEARLINE"})
		reply, err := service.Objects.Get("files", object.Name).Generation(object.Generation).Download()
		check(t, err)
		got, err := io.ReadAll(reply.Body)
		check(t, err)
		check(t, reply.Body.Close())
		same(t, bytes.Equal(got, content), true)
	}
}

func TestNodeUploads(t *testing.T) {
	t.Parallel()
	output := runNodeTests(t, "uploads.js", "STORAGE_EMULATOR_HOST="+emulatortest.Start(t).URL())
	holds(t, output, "# pass 5\n")
}

func TestGcloudUploads(t *testing.T) {
	t.Parallel()
	sh := newShell(t, "CLOUDSDK_CONFIG="+t.TempDir(), "CLOUDSDK_CORE_PROJECT=shop", "CLOUDSDK_CORE_DISABLE_PROMPTS=1",
		"CLOUDSDK_API_ENDPOINT_OVERRIDES_STORAGE="+emulatortest.Start(t).URL()+"/storage/v1/")
	gcloud := func(arguments string) string { return sh.run("gcloud", strings.Fields("storage "+arguments)...) }
	// gcloud sends the small file as multipart, and the large one as resumable.
	large := strings.Repeat(rand.Text(), 400_000)
	sh.write("large", large)
	sh.write("small", "hello\r\n")
	gcloud("buckets create gs://files")
	gcloud("cp small large gs://files/in/")
	same(t, gcloud("cat gs://files/in/small"), "hello\r\n")
	same(t, gcloud("ls gs://files/in/"), "gs://files/in/large\ngs://files/in/small\n")
	gcloud("cp gs://files/in/large copy")
	copied, err := os.ReadFile(filepath.Join(sh.dir, "copy"))
	check(t, err)
	same(t, string(copied) == large, true)

	// It sends a still larger file in parts, and composes them.
	sh.env = append(sh.env, "CLOUDSDK_STORAGE_PARALLEL_COMPOSITE_UPLOAD_THRESHOLD=1M",
		"CLOUDSDK_STORAGE_PARALLEL_COMPOSITE_UPLOAD_COMPONENT_SIZE=4M")
	gcloud("cp large gs://files/composed")
	same(t, gcloud("cat gs://files/composed") == large, true)
	holds(t, gcloud("rm --recursive gs://files"), "Removing gs://files/...")
}

func TestTerraformManagesObjects(t *testing.T) {
	t.Parallel()
	configuration, err := os.ReadFile("testdata/objects/main.tf")
	check(t, err)
	p := newProduction(t, string(configuration))
	holds(t, p.terraform("apply", "-auto-approve"), "10 added", `\"first\",\"iwTV43ddKY54RV78XKQE1Q==`)
	holds(t, p.terraform("plan", "-detailed-exitcode"), "No changes")
	holds(t, p.terraform("apply", "-auto-approve", "-var=text=second"), `\"second\",\"qfDmGhN9hqqdtTRl4IAWEg==`)
	holds(t, p.terraform("plan", "-detailed-exitcode", "-var=text=second"), "No changes")

	// Only force_destroy removes what Terraform did not upload.
	service := newStorage(t, p.server)
	for _, name := range []string{"extra/", "extra/file"} {
		_, err = service.Objects.Insert("shop-binding", &storage.Object{Name: name}).Media(strings.NewReader("x")).Do()
		check(t, err)
	}
	holds(t, p.terraform("destroy", "-auto-approve", "-var=text=second"), "10 destroyed")
	buckets, err := service.Buckets.List("shop").Do()
	check(t, err)
	same(t, len(buckets.Items), 0)
}
