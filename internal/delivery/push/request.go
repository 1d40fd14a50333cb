package push

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/descriptors"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const (
	// excerptBytes of a reply go into the trace. Up to drainBytes more are read,
	// for at most drainTimeout, so that the connection can be used again.
	excerptBytes = 200
	drainBytes   = 64 << 10
	drainTimeout = time.Second
)

// request is one request, with its timeout and the statuses that ack it.
type request struct {
	// method is empty for a POST.
	method string
	url    *url.URL
	header http.Header
	body   []byte
	// omitted lists the attributes that could not be sent as headers.
	omitted []string

	timeout time.Duration
	acks    func(status int) bool
}

// answer is the result of a request.
type answer struct {
	acked bool
	// code is the reply's status, or zero if there was none. timedOut says that none came in time.
	code     int
	timedOut bool
	// status is a line such as "503 Service Unavailable", or why there was none.
	status string
	// detail is the start of the reply's body, and any omitted headers. It may quote the message.
	detail string
	// internalErr is set if a failure inside the emulator prevented the request.
	internalErr error
}

// send calls release once the body is out of memory. It calls report exactly once before it returns. An informational status that
// acks is reported at once; the receiver may then take until the timeout to
// finish, so that its work is not cancelled by a closed connection.
func (r *request) send(ctx context.Context, transport http.RoundTripper, release func(), report func(answer)) {
	content := newBody(r.body, release)
	defer content.close()
	r.body = nil
	var once sync.Once
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{Got1xxResponse: func(status int, _ textproto.MIMEHeader) error {
		if r.acks(status) {
			once.Do(func() { report(r.answerOf(status, nil)) })
		}
		return nil
	}})
	reply, err := transport.RoundTrip(r.build(ctx, content))
	if err != nil {
		got := answer{status: printable(r.masked(err.Error())), timedOut: errors.Is(ctx.Err(), context.DeadlineExceeded)}
		if got.timedOut {
			got.status = "no reply within " + spec.FormatDuration(r.timeout)
		}
		if descriptors.RanOut(err) {
			got.internalErr = errors.New(got.status)
		}
		once.Do(func() { report(got) })
		return
	}
	var excerpt []byte
	// The body of a 101 is the bare connection, which no context interrupts.
	if reply.ContentLength != 0 && reply.StatusCode != http.StatusSwitchingProtocols {
		defer time.AfterFunc(drainTimeout, cancel).Stop()
		// The status alone decides, so a body that breaks off changes nothing.
		// A secret that starts within the excerpt is read whole, so that it is masked.
		excerpt, _ = io.ReadAll(io.LimitReader(reply.Body, excerptBytes+2*spec.MaxEndpointBytes))
		_, _ = io.CopyN(io.Discard, reply.Body, drainBytes)
	}
	_ = reply.Body.Close()
	once.Do(func() { report(r.answerOf(reply.StatusCode, excerpt)) })
}

func (r *request) build(ctx context.Context, content *body) *http.Request {
	built := http.Request{Method: cmp.Or(r.method, http.MethodPost), URL: r.url, Header: r.header, ContentLength: content.size}
	if content.size > 0 {
		// GetBody lets the transport move on from a pooled connection that was dead.
		built.GetBody = content.open
		built.Body, _ = built.GetBody()
	}
	return built.WithContext(ctx)
}

func (r *request) answerOf(status int, excerpt []byte) answer {
	a := answer{acked: r.acks(status), code: status, status: strings.TrimSpace(strconv.Itoa(status) + " " + http.StatusText(status))}
	text := r.masked(string(excerpt))
	text = printable(text[:min(len(text), excerptBytes)])
	if text != "" {
		a.detail = ": " + text
	}
	return a
}

// masked hides the endpoint's secrets in a reply or an error.
func (r *request) masked(text string) string {
	if text == "" || (r.url.User == nil && r.url.RawQuery == "") {
		return text
	}
	return spec.MaskEchoes(text, r.url.String())
}

// printable turns a reply into one line of UTF-8 that is safe on a terminal.
func printable(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	}), " ")
}
