package schema

import (
	"github.com/twmb/avro/atype"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// Shape is a type at any depth of a schema. That of a recursive schema is a cycle.
type Shape struct {
	// Kind is one of the constants below, or a scalar type as its language names it: long, sint32, timestamp-millis.
	Kind    string
	Members []Member // of a record
	Key     *Shape   // of a map
	Element Member   // of an array or a map
}

// The kinds that are not scalars.
const (
	KindRecord = "record"
	KindArray  = "array"
	KindMap    = "map"
	// KindAny is a property of a JSON Schema, whose type only a value shows.
	KindAny = "any"
)

// Member is a record's field, or what an array or a map holds.
type Member struct {
	Name string
	// Optional is true for a union with null, and for every protobuf field that is not labelled required.
	Optional bool
	*Shape
}

// Members returns the top-level fields with their whole types. The caller must not change them.
func (s *Schema) Members() []Member { return s.members() }

func (a *avroSchema) members() []Member { return avroShapes{}.member("", a.root).Members }

// avroShapes holds the shapes that are made or being made.
type avroShapes map[*avroType]*Shape

func (shapes avroShapes) member(name string, t *avroType) Member {
	only := t.withoutNull()
	return Member{Name: name, Optional: only != t || t.Type == atype.Null, Shape: shapes.of(only)}
}

func (shapes avroShapes) of(t *avroType) *Shape {
	if shapes[t] != nil {
		return shapes[t]
	}
	shape := &Shape{Kind: avroKind(t)}
	shapes[t] = shape
	for _, field := range t.fields {
		shape.Members = append(shape.Members, shapes.member(field.Name, field.of))
	}
	if t.element != nil {
		shape.Element = shapes.member("", t.element)
	}
	if t.Type == atype.Map {
		shape.Key = &Shape{Kind: atype.String}
	}
	return shape
}

// avroKind names the logical types that Pub/Sub knows. Any other counts as the type that carries it.
func avroKind(t *avroType) string {
	switch t.Type + " " + t.LogicalType {
	case "int date", "int time-millis", "long time-micros", "long timestamp-millis", "long timestamp-micros":
		return t.LogicalType
	case "bytes decimal", "fixed decimal", "bytes big-decimal":
		return atype.Decimal
	}
	if t.isDuration() {
		return atype.Duration
	}
	return t.Type
}

func (t *avroType) isDuration() bool {
	return t.Type == atype.Fixed && t.LogicalType == atype.Duration && t.Size == 12
}

func (p *protobufSchema) members() []Member { return protobufShapes{}.message(p.root).Members }

// protobufShapes holds the shapes that are made or being made.
type protobufShapes map[protoreflect.MessageDescriptor]*Shape

func (shapes protobufShapes) message(message protoreflect.MessageDescriptor) *Shape {
	if shapes[message] != nil {
		return shapes[message]
	}
	shape := &Shape{Kind: KindRecord}
	shapes[message] = shape
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		optional := field.Cardinality() != protoreflect.Required
		shape.Members = append(shape.Members, Member{Name: string(field.Name()), Optional: optional, Shape: shapes.field(field)})
	}
	return shape
}

func (shapes protobufShapes) field(field protoreflect.FieldDescriptor) *Shape {
	switch oneof := field.ContainingOneof(); {
	case oneof != nil && !oneof.IsSynthetic():
		return &Shape{Kind: "oneof"}
	case field.IsMap():
		return &Shape{Kind: KindMap, Key: shapes.value(field.MapKey()), Element: Member{Shape: shapes.value(field.MapValue())}}
	case field.IsList():
		return &Shape{Kind: KindArray, Element: Member{Shape: shapes.value(field)}}
	}
	return shapes.value(field)
}

func (shapes protobufShapes) value(field protoreflect.FieldDescriptor) *Shape {
	if field.Message() != nil {
		return shapes.message(field.Message())
	}
	return &Shape{Kind: field.Kind().String()}
}

func (j *jsonSchema) members() (members []Member) {
	for _, field := range j.fields() {
		members = append(members, Member{Name: field.Name, Shape: &Shape{Kind: KindAny}})
	}
	return members
}
