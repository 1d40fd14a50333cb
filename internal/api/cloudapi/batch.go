package cloudapi

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"regexp"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const batchPath = "/batch/storage/v1"

// Cloud Storage's limits on one batch.
const maxBatchCalls, maxBatchBytes = 100, 10 << 20

// batchedCall is one part of a batch.
type batchedCall struct {
	contentID string
	request   *http.Request
}

// serveBatch gives each call of a batch to router, in order. If one cannot be read, it runs none.
func serveBatch(router http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		calls, err := readBatch(w, r)
		if err != nil {
			WriteError(w, spec.Errorf(spec.InvalidArgument, "the batch cannot be read: %.300v", err))
			return
		}
		parts := multipart.NewWriter(w)
		w.Header().Set("Content-Type", "multipart/mixed; boundary="+parts.Boundary())
		for _, each := range calls {
			reply := &batchedReply{header: http.Header{}, status: http.StatusOK}
			router.ServeHTTP(reply, each.request)
			header := textproto.MIMEHeader{"Content-Type": {"application/http"}}
			if each.contentID != "" {
				header["Content-ID"] = []string{"<response-" + strings.Trim(each.contentID, "<>") + ">"}
			}
			part, err := parts.CreatePart(header)
			if err != nil || reply.send(part) != nil {
				return // The caller has gone.
			}
		}
		_ = parts.Close() // The same.
	}
}

// batchedReply is an http.ResponseWriter that holds one call's reply.
type batchedReply struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *batchedReply) Header() http.Header    { return r.header }
func (r *batchedReply) WriteHeader(status int) { r.status = status }

func (r *batchedReply) send(to io.Writer) error {
	response := http.Response{
		ProtoMajor: 1, ProtoMinor: 1, StatusCode: r.status, Header: r.header, Body: io.NopCloser(r), ContentLength: int64(r.Len()),
	}
	return response.Write(to)
}

func readBatch(w http.ResponseWriter, r *http.Request) (calls []batchedCall, _ error) {
	kind, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if kind != "multipart/mixed" {
		return nil, errors.New("its Content-Type must be multipart/mixed, with a boundary")
	}
	body, err := decompressed(r)
	if err != nil {
		return nil, err
	}
	parts := multipart.NewReader(http.MaxBytesReader(w, io.NopCloser(body), maxBatchBytes), parameters["boundary"])
	for {
		part, err := parts.NextPart()
		switch {
		case err == io.EOF && len(calls) > 0: //nolint:errorlint // A body that is cut short gives a wrapped one.
			return calls, nil
		case err != nil:
			return nil, err
		case len(calls) == maxBatchCalls:
			return nil, fmt.Errorf("it holds more than %d calls", maxBatchCalls)
		}
		request, err := readBatchedRequest(r, part)
		if err != nil {
			return nil, fmt.Errorf("call %d: %w", len(calls)+1, err)
		}
		calls = append(calls, batchedCall{part.Header.Get("Content-ID"), request})
	}
}

var batchablePath = regexp.MustCompile(`^(/storage/v1)?/b(/|$)`)

func readBatchedRequest(batch *http.Request, part io.Reader) (*http.Request, error) {
	text, err := io.ReadAll(part)
	if err != nil {
		return nil, err
	}
	// A part may leave out the blank line after its headers, and the length of its body.
	rest := bufio.NewReader(bytes.NewReader(append(text, "\r\n\r\n"...)))
	request, err := http.ReadRequest(rest)
	if err != nil {
		return nil, err
	}
	if !batchablePath.MatchString(request.URL.Path) || request.URL.Query().Get("alt") == "media" {
		return nil, fmt.Errorf("%.200s is not a call on Cloud Storage's metadata; a batch takes no upload or download", request.URL)
	}
	if request.Body == http.NoBody {
		request.Body = io.NopCloser(rest)
	}
	request.Host = batch.Host
	request.TLS = batch.TLS
	return request.WithContext(batch.Context()), nil
}
