// Package schema checks payloads against Avro, Protocol Buffers and JSON Schema
// definitions, compares revisions, and reads payloads for the exporters. It
// never touches the network or the disk.
package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/bom"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Schema is a compiled definition, safe for concurrent use.
type Schema struct {
	schemaType spec.SchemaType
	definition string
	language   language
	fields     []Field
	members    func() []Member
}

// language is what differs between the schema types. Its callers have validated the encoding.
type language interface {
	validate(data []byte, encoding spec.Encoding) error
	fields() []Field
	members() []Member
	// decode returns what Record does.
	decode(data []byte, encoding spec.Encoding) (map[string]any, error)
	// follows checks compatibility with an older revision, which has the receiver's own type.
	follows(older language) error
}

// Compile parses a definition. Its error is a *spec.Error whose field is "type" or "definition".
func Compile(schemaType spec.SchemaType, definition string) (*Schema, error) {
	if err := spec.CheckSchemaType(schemaType); err != nil {
		return nil, err
	}
	if err := spec.CheckSchemaSize(definition); err != nil {
		return nil, err
	}
	s := &Schema{schemaType: schemaType, definition: bom.Decode(definition)}
	var err error
	switch schemaType {
	case spec.SchemaAvro:
		s.language, err = compileAvro(s.definition)
	case spec.SchemaProtobuf:
		s.language, err = compileProtobuf(s.definition)
	case spec.SchemaJSON:
		s.language, err = compileJSONSchema(s.definition)
	}
	if edition, unread := errors.AsType[editionError](err); unread {
		return nil, spec.Errorf(spec.Unimplemented,
			"is written in protobuf edition %.20s, which this emulator does not read; use edition 2023, proto3 or proto2",
			string(edition)).WithField("definition")
	} else if err != nil {
		return nil, spec.Invalid("definition", "is not a valid %s definition: %.1000v", schemaType, err)
	}
	s.fields = s.language.fields()
	s.members = sync.OnceValue(s.language.members)
	return s, nil
}

// Type returns the schema's language.
func (s *Schema) Type() spec.SchemaType { return s.schemaType }

// Definition returns the definition for the header of an Avro file: without a byte order
// mark, or invalid decimals that some readers refuse.
func (s *Schema) Definition() string {
	if a, ok := s.language.(*avroSchema); ok {
		return a.definition
	}
	return s.definition
}

// Validate says why a payload does not fit, naming the field, in a plain error.
func (s *Schema) Validate(data []byte, encoding spec.Encoding) error {
	if err := s.checkEncoding(encoding); err != nil {
		return err
	}
	return s.language.validate(data, encoding)
}

func (s *Schema) checkEncoding(encoding spec.Encoding) error {
	if s.schemaType == spec.SchemaJSON && encoding == spec.EncodingBinary {
		return errors.New("a JSON Schema has no binary encoding; use json")
	}
	return spec.CheckEncoding(encoding)
}

// Compatible says why newer may not follow older as a revision, in a plain error.
// Avro revisions must each read what the other writes. The other languages may
// only add and remove optional fields.
func Compatible(older, newer *Schema) error {
	if older.schemaType != newer.schemaType {
		return fmt.Errorf("the type changes from %s to %s", older.schemaType, newer.schemaType)
	}
	return newer.language.follows(older.language)
}

// fieldError is an error at some path within a payload or a definition.
type fieldError struct {
	// path runs from the innermost step outwards, as the walk unwinds.
	path  []string
	cause error
}

func (e *fieldError) Error() string {
	steps := slices.Clone(e.path)
	slices.Reverse(steps)
	return fmt.Sprintf("field %.200q: %.300v", strings.TrimPrefix(strings.Join(steps, ""), "."), e.cause)
}

// inField adds a field's name to the path of err, if it is not nil.
func inField(name string, err error) error {
	if err == nil {
		return nil
	}
	return within("."+name, err)
}

// inItem adds an array index to the path of err, if it is not nil.
func inItem(index int, err error) error {
	if err == nil {
		return nil
	}
	return within(fmt.Sprintf("[%d]", index), err)
}

func within(step string, err error) error {
	placed, ok := errors.AsType[*fieldError](err)
	if !ok {
		placed = &fieldError{cause: err}
	}
	placed.path = append(placed.path, step)
	return placed
}
