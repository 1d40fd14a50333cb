package jsonbytes_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/jsonbytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/wire"
)

type request struct {
	wire.Publish
	wire.Pull
	Mask wire.Mask `json:"updateMask"`
}

func FuzzDecodeAgreesWithTheStandardLibrary(f *testing.F) {
	for _, body := range []string{
		`{"messages":[{"data":"aGk=","attributes":{"a":"\ud800","b":null}},null]}`, `{"MESSAGES":[{"Data":[104,105]}]}`,
		`{"messages":[{"data":"aG\nk="}]}`, `{"messages":[{"data":"aGk"}]}`, `{"messages":[{"ordering_key":"k"}]}`,
		`{"messages":[{"tag":"a"}],"messages":[{"data":""}]}`, `{"messages":[{"deliverAt":"2030-01-02T3:04:05,5Z"}]}`,
		`{"maxMessages":1.0}`, `{"maxMessages":"1"}`, `{"maxMessages":null}`, `{"updateMask":["a","b"]}`, `{"updateMask":null}`, `null`, `{} {}`, `[]`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var want, got request
		wantErr, err := json.Unmarshal(body, &want), jsonbytes.Decode(body, &got)
		if (err == nil) != (wantErr == nil) || err == nil && !cmp.Equal(want, got) {
			t.Fatalf("%s: error %v, want %v\n%s", body, err, wantErr, cmp.Diff(want, got))
		}
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		if fits := wantErr == nil && decoder.Decode(&want) == nil; fits != (jsonbytes.DecodeStrict(body, &got) == nil) {
			t.Errorf("%s: DecodeStrict should accept it: %v", body, fits)
		}
	})
}

func TestReadDoesNotTrustTheDeclaredLength(t *testing.T) {
	want := strings.Repeat("x", 5000)
	for _, length := range []int64{-1, 0, 1, 5000, 6000, 1 << 60} {
		if got, err := jsonbytes.Read(strings.NewReader(want), length); string(got) != want || err != nil {
			t.Errorf("declared %d: got %d bytes, %v", length, len(got), err)
		}
	}
}

func TestReplyAgreesWithTheStandardLibrary(t *testing.T) {
	for _, size := range []int{1, 100_000, 3 << 20} {
		value := map[string]any{
			"messages": []wire.Message{{}, {Data: bytes.Repeat([]byte{0xff}, size), Decoded: json.RawMessage(`{ "a": 1, "a": 2 }`)}},
			"text":     "<é\u2028\x00>", "number": 1e21, "none": []string(nil),
		}
		var want bytes.Buffer
		standard := json.NewEncoder(&want)
		standard.SetEscapeHTML(false)
		got := httptest.NewRecorder()
		err := errors.Join(standard.Encode(value), jsonbytes.Reply(got, http.StatusConflict, value))
		if err != nil || got.Code != http.StatusConflict || got.Body.String() != want.String() {
			t.Errorf("with %d bytes, the error is %v, the status %d, and the body %.300s", size, err, got.Code, got.Body)
		}
	}
}

func TestReadTakesTheWholeBodyWhateverItsDeclaredLength(t *testing.T) {
	for _, size := range []int{0, 1, 64 << 10, 64<<10 + 1, 1 << 20} {
		body := bytes.Repeat([]byte("x"), size)
		for _, declared := range []int{-1, size / 2, size, 2 * size} {
			if got, err := jsonbytes.Read(bytes.NewReader(body), int64(declared)); err != nil || !bytes.Equal(got, body) {
				t.Errorf("of %d bytes, declared as %d, %d were read, with the error %v", size, declared, len(got), err)
			}
		}
	}
}
