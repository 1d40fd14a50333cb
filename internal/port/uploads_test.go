package port

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/broker/budget"
)

// sendSlowly posts twenty bytes with a pause after each, in the fake time of a bubble, and returns the reply's status.
func sendSlowly(t *testing.T, path string, pause time.Duration) (status int) {
	synctest.Test(t, func(t *testing.T) {
		server := newPiped(budget.New(0))
		server.Serve(server.listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if _, err := io.Copy(io.Discard, r.Body); err != nil {
				w.WriteHeader(http.StatusRequestTimeout)
			}
		}))
		defer server.Close()
		client, _ := server.dial(t.Context(), "")
		defer client.Close()
		go func() {
			_, err := fmt.Fprintf(client, "POST %s HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 20\r\n\r\n", path)
			for sent := 0; sent < 20 && err == nil; sent++ {
				select {
				case <-time.After(pause):
				case <-t.Context().Done():
				}
				_, err = io.WriteString(client, "x")
			}
		}()
		reply, err := http.ReadResponse(bufio.NewReader(client), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer reply.Body.Close()
		status = reply.StatusCode
	})
	return status
}

func TestOnlyAStallEndsAnUpload(t *testing.T) {
	const upload = "/upload/storage/v1/b/files/o"
	for _, c := range []struct {
		path  string
		pause time.Duration
		want  int
	}{
		{upload, bodyTimeout - time.Second, http.StatusOK},
		{upload, bodyTimeout + time.Second, http.StatusRequestTimeout},
		{"/storage/v1/b", bodyTimeout - time.Second, http.StatusRequestTimeout},
	} {
		if got := sendSlowly(t, c.path, c.pause); got != c.want {
			t.Errorf("%s with pauses of %v: got %d, want %d", c.path, c.pause, got, c.want)
		}
	}
}
