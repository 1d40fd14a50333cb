package schema

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const protobufFile = "schema.proto"

type protobufSchema struct {
	root protoreflect.MessageDescriptor
}

func compileProtobuf(definition string) (*protobufSchema, error) {
	if err := checkProtobufDepth(definition); err != nil {
		return nil, err
	}
	compiler := protocompile.Compiler{Resolver: protocompile.ResolverFunc(func(path string) (protocompile.SearchResult, error) {
		if path != protobufFile {
			return protocompile.SearchResult{}, fmt.Errorf("it imports %q; a schema must stand alone, so copy in the types that it needs", path)
		}
		return protocompile.SearchResult{Source: strings.NewReader(definition)}, nil
	})}
	files, err := compiler.Compile(context.Background(), protobufFile)
	if err != nil {
		return nil, err
	}
	// The runtime refuses a few things that the compiler lets through and that
	// would otherwise fail on the first message.
	file, err := protodesc.NewFile(protodesc.ToFileDescriptorProto(files[0]), nil)
	switch {
	case err != nil:
		return nil, protobufCause(err)
	case file.Messages().Len() != 1:
		return nil, fmt.Errorf("it has %d top-level messages; it must have exactly one, with any others nested inside it", file.Messages().Len())
	case strings.HasPrefix(string(file.Messages().Get(0).FullName())+".", "google.protobuf."), file.Messages().Get(0).FullName() == "google":
		// The JSON codec assumes the fields of the well-known types from their names.
		return nil, errors.New("the name google.protobuf is reserved for the well-known types")
	}
	return &protobufSchema{file.Messages().Get(0)}, nil
}

// protobufBracket also matches comments and strings, to pass over brackets in them.
var protobufBracket = regexp.MustCompile(`//.*|(?s:/\*.*?(?:\*/|$))|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[{}<>\[\]]`)

// checkProtobufDepth spares the compiler, whose time grows with the square of the depth.
func checkProtobufDepth(definition string) error {
	depth := 0
	for _, match := range protobufBracket.FindAllString(definition, -1) {
		switch match {
		case "{", "<", "[":
			depth++
		case "}", ">", "]":
			depth = max(depth-1, 0)
		}
		if depth > MaxDepth {
			return errTooDeep
		}
	}
	return nil
}

// protobufCause drops the library's prefix, whose spacing varies on purpose.
func protobufCause(err error) error {
	return fmt.Errorf("%.300s", strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:")))
}

func (p *protobufSchema) parse(data []byte, encoding spec.Encoding) (protoreflect.Message, error) {
	message := dynamicpb.NewMessage(p.root)
	if encoding == spec.EncodingBinary {
		if err := checkWire(p.root, data, new(valueCount), 1); err != nil {
			return nil, err
		}
		if err := proto.Unmarshal(data, message); err != nil {
			return nil, protobufCause(err)
		}
		return message, nil
	}
	if err := checkJSONLimits(data, MaxValues); err != nil {
		return nil, err
	}
	if err := protojson.Unmarshal(data, message); err != nil {
		return nil, p.blameJSON(data, protobufCause(err))
	}
	return message, nil
}

// blameJSON finds the top-level field that fails on its own, since the library
// names no field when, say, a list is given a number.
func (p *protobufSchema) blameJSON(data []byte, cause error) error {
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil {
		return cause
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		alone, err := json.Marshal(map[string]json.RawMessage{name: object[name]})
		if err != nil {
			break
		}
		if err := (protojson.UnmarshalOptions{AllowPartial: true}).Unmarshal(alone, dynamicpb.NewMessage(p.root)); err != nil {
			// The position is within the excerpt, so it would mislead.
			_, reason, _ := strings.Cut(err.Error(), "): ")
			return inField(name, errors.New(cmp.Or(reason, cause.Error())))
		}
	}
	return cause
}

func (p *protobufSchema) validate(data []byte, encoding spec.Encoding) error {
	_, err := p.parse(data, encoding)
	return err
}
