package google

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strconv"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/go-json-experiment/json/jsontext"
	rpccode "google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// writeReply fails only if it has written nothing.
func writeReply(w http.ResponseWriter, reply proto.Message) error {
	pulled, _ := reply.(*pubsubpb.PullResponse)
	payloads := takePayloads(pulled)
	text, err := protojson.Marshal(reply)
	if err == nil {
		// protojson varies its spacing from build to build. Compacted, a script
		// that matches the text keeps working.
		err = (*jsontext.Value)(&text).Compact()
	}
	if err == nil {
		writeText(w, http.StatusOK, withPayloads(append(text, '\n'), payloads))
	}
	return err
}

// WriteError answers a REST call with a gRPC status, in Google's JSON form.
func WriteError(w http.ResponseWriter, err error) {
	failure := status.Convert(err)
	body := struct {
		Code    int               `json:"code"`
		Message string            `json:"message"`
		Status  string            `json:"status"`
		Details []json.RawMessage `json:"details,omitempty"`
	}{Code: spec.Code(failure.Code()).HTTPStatus(), Message: failure.Message(), Status: rpccode.Code(failure.Code()).String()}
	for _, detail := range failure.Proto().GetDetails() {
		if text, err := protojson.Marshal(detail); err == nil {
			body.Details = append(body.Details, text)
		}
	}
	writeJSON(w, body.Code, map[string]any{"error": body})
}

func writeJSON(w http.ResponseWriter, httpStatus int, body any) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // Every body is made of JSON's own types.
	writeText(w, httpStatus, text.Bytes())
}

// writeText has sent the whole reply when it returns.
func writeText(w http.ResponseWriter, httpStatus int, text []byte) {
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(text)))
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(httpStatus)
	if _, err := w.Write(text); err == nil {
		_ = http.NewResponseController(w).Flush() // It fails only if the caller has disconnected.
	}
}
