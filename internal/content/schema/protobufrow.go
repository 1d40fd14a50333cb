package schema

import (
	"encoding/json"
	"fmt"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// fieldBytes is the size that is counted for each decoded field, besides its name and its default.
const fieldBytes = 16

func (p *protobufSchema) fields() []Field {
	fields := make([]Field, p.root.Fields().Len())
	for i := range fields {
		field := p.root.Fields().Get(i)
		unsigned := field.Kind() == protoreflect.Uint64Kind || field.Kind() == protoreflect.Fixed64Kind
		fields[i] = Field{Name: string(field.Name()), Type: protobufFieldType(field), Unsigned: unsigned && !field.IsList()}
	}
	return fields
}

func protobufFieldType(field protoreflect.FieldDescriptor) FieldType {
	if field.Cardinality() == protoreflect.Repeated || field.Message() != nil {
		return JSON
	}
	switch field.Kind() {
	case protoreflect.StringKind, protoreflect.EnumKind:
		return String
	case protoreflect.BytesKind:
		return Bytes
	case protoreflect.BoolKind:
		return Boolean
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return Float
	default:
		return Integer
	}
}

func (p *protobufSchema) decode(data []byte, encoding spec.Encoding) (map[string]any, error) {
	message, err := p.parse(data, encoding)
	if err != nil {
		return nil, err
	}
	var w protobufRow
	record := w.message(message)
	if w.size > MaxExpandedBytes {
		return nil, errTooExpanded
	}
	return record, nil
}

// protobufRow turns a message into the types of Record. It gives up once size is
// past MaxExpandedBytes, since two bytes can stand for any number of defaults.
type protobufRow struct{ size int }

// message holds what a subscriber would read: a field that is not sent has its
// zero value or its default, unless it can be absent.
func (w *protobufRow) message(message protoreflect.Message) map[string]any {
	record := map[string]any{}
	fields := message.Descriptor().Fields()
	for i := 0; i < fields.Len() && w.size <= MaxExpandedBytes; i++ {
		field := fields.Get(i)
		w.size++
		if field.HasDefault() {
			w.size += len(field.Default().String())
		}
		if message.Has(field) || !field.HasPresence() || field.HasDefault() {
			w.size += fieldBytes + len(field.Name())
			record[string(field.Name())] = w.value(field, message.Get(field))
		}
	}
	return record
}

func (w *protobufRow) value(field protoreflect.FieldDescriptor, value protoreflect.Value) any {
	switch value := value.Interface().(type) {
	case protoreflect.Message:
		return w.message(value)
	case protoreflect.List:
		items := make([]any, value.Len())
		for i := range items {
			items[i] = w.value(field, value.Get(i))
		}
		return items
	case protoreflect.Map:
		entries := Map{}
		for key, entry := range value.Range {
			entries[key.String()] = w.value(field.MapValue(), entry)
		}
		return entries
	case protoreflect.EnumNumber:
		if symbol := field.Enum().Values().ByNumber(value); symbol != nil {
			return Annotated{string(symbol.Name()), int64(value)}
		}
		return Annotated{strconv.Itoa(int(value)), int64(value)}
	case int32, uint32, uint64:
		return json.Number(fmt.Sprint(value))
	case float32:
		return widen(value)
	case []byte:
		return append([]byte{}, value...)
	default:
		return value
	}
}
