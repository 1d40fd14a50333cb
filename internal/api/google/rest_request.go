package google

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"cloud.google.com/go/pubsub/v2/apiv1/pubsubpb"
	"github.com/gorilla/mux"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/google/mapping"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/api/jsonbytes"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/bom"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// maxBodyBytes bounds a REST body, both as it is sent and once decompressed.
const maxBodyBytes = 10 << 20

// bindRequest fills a request from the body, the query and the path. The path overrides
// the body, and the body overrides the query.
func bindRequest(w http.ResponseWriter, r *http.Request, bodyField string, request proto.Message) error {
	message := request.ProtoReflect()
	if bodyField != "" {
		body, err := readBody(w, r)
		if err != nil {
			return err
		}
		if err := bindBody(message, bodyField, body); err != nil {
			return err
		}
	}
	for key, values := range r.URL.Query() {
		if isSystemParameter(key) {
			continue
		}
		if err := bindText(message, key, strings.Join(values, ","), false); err != nil {
			return err
		}
	}
	for key, escaped := range mux.Vars(r) {
		value, _ := url.PathUnescape(escaped) // The server has parsed it once.
		if err := bindText(message, key, value, true); err != nil {
			return err
		}
	}
	return nil
}

// isSystemParameter reports whether key is one that Google's clients add to any call.
// None of them changes what the call does.
func isSystemParameter(key string) bool {
	return strings.HasPrefix(key, "$") || slices.Contains([]string{
		"access_token", "alt", "callback", "fields", "key", "oauth_token",
		"prettyPrint", "quotaUser", "uploadType", "upload_protocol", "userProject",
	}, key)
}

func readBody(w http.ResponseWriter, r *http.Request) (body []byte, err error) {
	reader := http.MaxBytesReader(w, r.Body, maxBodyBytes)
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "", "identity":
	case "gzip":
		reader, err = gzip.NewReader(reader)
		reader = http.MaxBytesReader(w, reader, maxBodyBytes)
	default:
		return nil, spec.Invalid("Content-Encoding", "is %.100q; it must be gzip, or absent", encoding)
	}
	if err == nil {
		body, err = jsonbytes.Read(reader, min(r.ContentLength, maxBodyBytes))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, spec.Errorf(spec.InvalidArgument, "the request payload size exceeds the limit of %d bytes", maxBodyBytes)
	} else if err != nil {
		return nil, spec.Errorf(spec.InvalidArgument, "the request's body cannot be read: %v", err)
	}
	return bytes.TrimSpace(bom.Decode(body)), nil
}

func bindBody(request protoreflect.Message, field string, body []byte) error {
	if field != "*" {
		request = request.Mutable(request.Descriptor().Fields().ByName(protoreflect.Name(field))).Message()
	}
	if len(body) == 0 {
		return nil
	}
	if err := jsonbytes.Check(body); err != nil {
		return err
	}
	if publish, isPublish := request.Interface().(*pubsubpb.PublishRequest); isPublish && bindUsualPublish(publish, body) {
		return nil
	}
	err := bindJSON(request, body)
	if err == nil {
		return nil
	}
	if standard, relaxed := standardJSON(request.Descriptor(), body); relaxed {
		return bindJSON(request, standard)
	}
	return err
}

func bindJSON(request protoreflect.Message, body []byte) error {
	mask := ""
	if request.Descriptor().Fields().ByName("update_mask") != nil {
		body, mask = cutMask(body)
	}
	if err := protojson.Unmarshal(body, request.Interface()); err != nil {
		return spec.Errorf(spec.InvalidArgument, "the body is not a valid %s in JSON: %.500s", request.Descriptor().Name(), err)
	}
	if mask == "" {
		return nil
	}
	return bindText(request, "update_mask", mask, true)
}

// cutMask takes the update mask out of a body, because protojson refuses the
// snake_case paths that production accepts. It leaves a malformed body as it is.
func cutMask(body []byte) (rest []byte, mask string) {
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil {
		return body, ""
	}
	for _, key := range []string{"updateMask", "update_mask"} {
		if json.Unmarshal(members[key], &mask) == nil {
			delete(members, key)
			if rest, err := json.Marshal(members); err == nil {
				return rest, mask
			}
		}
	}
	return body, ""
}

// bindText sets the field at a dotted path from a piece of the URL.
func bindText(message protoreflect.Message, path, text string, overwrite bool) error {
	steps := mapping.ResolvePath(message.Descriptor(), path)
	if steps == nil {
		return spec.Errorf(spec.InvalidArgument, "the query parameter %.100q is not a field of %s", path, message.Descriptor().Name())
	}
	field := steps[len(steps)-1]
	for _, step := range steps[:len(steps)-1] {
		message = message.Mutable(step).Message()
	}
	if message.Has(field) && !overwrite {
		return nil
	}
	value, valid := parseText(field, text)
	if !valid {
		return spec.Errorf(spec.InvalidArgument, "the URL gives %.100q for %s, which is not a valid value for that field in a URL", text, path)
	}
	message.Set(field, value)
	return nil
}

// parseText handles the types that Pub/Sub's routes put in a URL.
func parseText(field protoreflect.FieldDescriptor, text string) (value protoreflect.Value, valid bool) {
	number, notNumber := strconv.ParseInt(text, 10, 32)
	switch kind := field.Kind(); {
	case field.Cardinality() == protoreflect.Repeated:
		return value, false
	case kind == protoreflect.StringKind:
		return protoreflect.ValueOfString(text), true
	case kind == protoreflect.Int32Kind:
		return protoreflect.ValueOfInt32(int32(number)), notNumber == nil
	case kind == protoreflect.EnumKind:
		if named := field.Enum().Values().ByName(protoreflect.Name(strings.ToUpper(text))); named != nil {
			return protoreflect.ValueOfEnum(named.Number()), true
		}
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(number)), notNumber == nil
	case kind == protoreflect.MessageKind && field.Message().FullName() == "google.protobuf.FieldMask":
		paths := strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
		return protoreflect.ValueOfMessage((&fieldmaskpb.FieldMask{Paths: paths}).ProtoReflect()), true
	}
	return value, false
}
