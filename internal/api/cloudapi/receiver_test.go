package cloudapi_test

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/go-cmp/cmp"
)

const nativeShop = "/v1/domains/d/projects/shop"

// receiver is a handler that keeps its requests.
type receiver struct {
	*httptest.Server
	status atomic.Int32
	mu     sync.Mutex
	got    []received
}

type received struct {
	// line is the method, the path and the query.
	line, body string
	header     http.Header
}

func (s setup) newReceiver() *receiver {
	r := &receiver{}
	r.status.Store(http.StatusNoContent)
	r.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.got = append(r.got, received{request.Method + " " + request.RequestURI, string(body), request.Header})
		w.WriteHeader(int(r.status.Load()))
	}))
	s.t.Cleanup(r.Close)
	return r
}

// take waits until the project "shop" is idle, and returns the requests since the last call, which must be that many.
func (s setup) take(r *receiver, count int) []received {
	s.t.Helper()
	s.ok("POST "+nativeShop+"/wait", `{"until":"idle"}`)
	r.mu.Lock()
	defer r.mu.Unlock()
	got := r.got
	r.got = nil
	if len(got) != count {
		s.t.Fatalf("got %d requests, want %d: %v", len(got), count, got)
	}
	return got
}

func (s setup) mapTo(from, to string) {
	s.t.Helper()
	s.ok("POST "+nativeShop+"/mappings", `{"from":"`+from+`","to":"`+to+`"}`)
}

func (s setup) equal(got, want any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Errorf("(-want +got):\n%s", diff)
	}
}

func (s setup) holds(text string, parts ...string) {
	s.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.t.Errorf("%s is not in %s", part, text)
		}
	}
}

// claims returns the text of a request's token, unverified.
func (s setup) claims(r received) string {
	s.t.Helper()
	claims, err := base64.RawURLEncoding.DecodeString(strings.Split(r.header.Get("Authorization")+"..", ".")[1])
	s.must(err)
	return string(claims)
}
