//go:build unix

package crashtest

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Each writer overwrites one object with rising numbers, until the kill.
func TestAKillLeavesEachUploadWholeWithItsMetadataAndNotification(t *testing.T) {
	t.Parallel()
	dataDir := t.TempDir()
	p := launch(t, dataDir)
	p.create(t, "buckets/files", "")
	p.create(t, "topics/changes", "")
	p.create(t, "subscriptions/worker", `{"subscription":{"topic":"changes"}}`)
	_, err := p.call(http.MethodPost, "/storage/v1/b/files/notificationConfigs", `{"topic":"projects/local/topics/changes","event_types":["OBJECT_FINALIZE"]}`)
	check(t, err)
	var generations sync.Map
	names := []string{"plain", "nested%2Fplain", "folder%2F"}
	confirmed := make([]int, len(names))
	for round := range 10 {
		var started, writers sync.WaitGroup
		for i, name := range names {
			started.Add(1)
			writers.Go(func() {
				hasStarted := sync.OnceFunc(started.Done)
				defer hasStarted()
				for count := 0; ; count++ {
					next := confirmed[i] + 1
					path := fmt.Sprintf("/upload/storage/v1/b/files/o?name=%s&kmsKeyName=%d", name, next)
					reply, err := p.call(http.MethodPost, path, strings.Repeat(fmt.Sprintln(next), 1000))
					var object struct{ ID string }
					if err != nil || json.Unmarshal([]byte(reply), &object) != nil {
						return
					}
					generations.Store(object.ID, true)
					confirmed[i] = next
					if count == round {
						hasStarted()
					}
				}
			})
		}
		started.Wait()
		p.kill()
		writers.Wait()

		p = launch(t, dataDir)
		if left, _ := os.ReadDir(filepath.Join(dataDir, "staging")); len(left) > 0 {
			t.Errorf("%d unfinished files are left", len(left))
		}
		for i, name := range names {
			checkUpload(t, p, name, confirmed[i])
		}
		for _, m := range p.pullAll(t, "worker") {
			generations.Delete("files/" + m.Attributes["objectId"] + "/" + m.Attributes["objectGeneration"])
		}
		for id := range generations.Range {
			t.Errorf("the upload of %s was confirmed, and has no notification", id)
		}
	}
}

func checkUpload(t *testing.T, p *process, name string, confirmed int) {
	t.Helper()
	reply, err := p.call(http.MethodGet, "/storage/v1/b/files/o/"+name, "")
	check(t, err)
	var object struct {
		KMSKeyName string
		MD5Hash    []byte
	}
	check(t, json.Unmarshal([]byte(reply), &object))
	number, err := strconv.Atoi(object.KMSKeyName)
	check(t, err)
	content, err := p.call(http.MethodGet, "/files/"+name, "")
	check(t, err)
	sum := md5.Sum([]byte(content))
	if number < confirmed || content != strings.Repeat(fmt.Sprintln(number), 1000) || string(sum[:]) != string(object.MD5Hash) {
		t.Errorf("upload %d of %s was confirmed; now it holds %.20q with %s", confirmed, name, content, reply)
	}
}
