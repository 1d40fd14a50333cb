//go:build unix

package crashtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

type stored struct {
	PublishTime time.Time
	Attributes  map[string]string
}

// pullAll acks and returns what a subscription has.
func (p *process) pullAll(t *testing.T, subscription string) (messages []stored) {
	t.Helper()
	for {
		text, err := p.call(http.MethodPost, "/v1/projects/local/subscriptions/"+subscription+":pull", `{"maxMessages":1000,"returnImmediately":true}`)
		check(t, err)
		var reply struct {
			ReceivedMessages []struct {
				AckID   string
				Message stored
			}
		}
		check(t, json.Unmarshal([]byte(text), &reply))
		if len(reply.ReceivedMessages) == 0 {
			return messages
		}
		var ids []string
		for _, each := range reply.ReceivedMessages {
			messages = append(messages, each.Message)
			ids = append(ids, each.AckID)
		}
		_, err = p.call(http.MethodPost, "/v1/projects/local/subscriptions/"+subscription+":acknowledge", `{"ackIds":["`+strings.Join(ids, `","`)+`"]}`)
		check(t, err)
	}
}

// The runs of a topic that is only pulled are committed together, and those of one with a push one by one.
func TestAKillNeitherLosesNorRepeatsARun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		advance string
		pushed  bool
	}{{`{"by":"6d"}`, false}, {`{"by":"6d","project":"local"}`, false}, {`{"by":"2d"}`, true}, {`{"by":"2d","project":"local"}`, true}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			dataDir := t.TempDir()
			p := launch(t, dataDir)
			p.create(t, "topics/ticks", "")
			p.create(t, "subscriptions/worker", `{"subscription":{"topic":"ticks"}}`)
			if c.pushed {
				receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
				defer receiver.Close()
				p.create(t, "subscriptions/hook", `{"subscription":{"topic":"ticks","pushConfig":{"pushEndpoint":"`+receiver.URL+`"}}}`)
			}
			_, err := p.call(http.MethodPost, "/v1/projects/local/locations/here/jobs",
				`{"schedule":"* * * * *","pubsubTarget":{"topicName":"projects/local/topics/ticks","data":"eA=="}}`)
			check(t, err)

			var runs []stored
			random := rand.New(rand.NewPCG(1, 2))
			for range max(1, *rounds/4) {
				var busy sync.WaitGroup
				busy.Go(func() { _, _ = p.call(http.MethodPost, "/emulator/clock/advance", c.advance) })
				// Another project's commits store the clock at any point on the way.
				for n := range 1 + random.IntN(40) {
					_, _ = p.call(http.MethodPut, fmt.Sprintf("/v1/projects/other/topics/t%d-%d", len(runs), n), "")
				}
				p.kill()
				busy.Wait()
				p = launch(t, dataDir)
				_, err := p.call(http.MethodPost, project+"wait", `{"until":"idle","subscriptions":["worker"]}`)
				check(t, err)
				runs = append(runs, p.pullAll(t, "worker")...)
			}
			check(t, p.advance("2m"))
			runs = append(runs, p.pullAll(t, "worker")...)
			if len(runs) < 2 {
				t.Fatalf("got %d runs", len(runs))
			}
			first := runs[0].PublishTime.Truncate(time.Minute)
			for i, run := range runs {
				if want := first.Add(time.Duration(i) * time.Minute); !run.PublishTime.Truncate(time.Minute).Equal(want) {
					t.Fatalf("run %d of %d is at %s, want %s", i, len(runs), run.PublishTime, want)
				}
			}
			t.Logf("%d runs", len(runs))
		})
	}
}
