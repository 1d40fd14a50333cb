package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"time"

	"github.com/twmb/avro"
	"github.com/twmb/avro/atype"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// avroSchema leaves parsing, decoding and compatibility to the library. Payloads are
// checked here first, because the library accepts more than the specification allows,
// and a few bytes can make it build any number of values.
type avroSchema struct {
	root *avroType
	// whole is the parsed definition, and layout is the same without defaults.
	whole, layout *avro.Schema
	// definition is as written, unless it had invalid decimals to drop.
	definition string
}

// AvroBinary validates a payload of an Avro schema and returns it in the binary encoding.
func (s *Schema) AvroBinary(data []byte, encoding spec.Encoding) ([]byte, error) {
	a, ok := s.language.(*avroSchema)
	if !ok {
		return nil, fmt.Errorf("the schema's type is %s, not %s", s.schemaType, spec.SchemaAvro)
	}
	if err := s.checkEncoding(encoding); err != nil {
		return nil, err
	}
	return a.binary(data, encoding)
}

func (a *avroSchema) binary(data []byte, encoding spec.Encoding) (encoded []byte, err error) {
	err = a.withBinary(data, encoding, func(lent []byte) { encoded = bytes.Clone(lent) })
	return encoded, err
}

func (a *avroSchema) validate(data []byte, encoding spec.Encoding) error {
	return a.withBinary(data, encoding, func([]byte) {})
}

// withBinary lends a valid payload to use, in the binary encoding.
func (a *avroSchema) withBinary(data []byte, encoding spec.Encoding, use func([]byte)) error {
	if encoding == spec.EncodingJSON {
		w := avroWriters.Get().(*avroWriter)
		defer w.recycle()
		if err := w.payload(a.root, data); err != nil {
			return err
		}
		data = w.out
	}
	err := checkAvroBinary(a.root, data)
	if err == nil {
		use(data)
	}
	return err
}

func (a *avroSchema) follows(older language) error {
	previous := older.(*avroSchema)
	if err := avro.CheckCompatibility(previous.whole, a.whole); err != nil {
		return fmt.Errorf("the new revision cannot read the old one's messages: %w", explainMismatch(err))
	}
	if err := avro.CheckCompatibility(a.whole, previous.whole); err != nil {
		return fmt.Errorf("the old revision cannot read the new one's messages: %w", explainMismatch(err))
	}
	return nil
}

func explainMismatch(err error) error {
	mismatch, ok := errors.AsType[*avro.CompatibilityError](err)
	if !ok {
		return err
	}
	cause := errors.New("only a field with a default may be added or removed")
	if mismatch.WriterType != "" {
		cause = fmt.Errorf("it is written as %.100s and read as %.100s: %s", mismatch.WriterType, mismatch.ReaderType, mismatch.Detail)
	}
	if mismatch.Path == "(root)" {
		return cause
	}
	return inField(mismatch.Path, cause)
}

func (a *avroSchema) fields() []Field {
	var fields []Field
	for _, field := range a.root.fields {
		fields = append(fields, Field{Name: field.Name, Type: avroFieldType(field.of.withoutNull())})
	}
	return fields
}

// avroFieldType ignores a logical type on a type that cannot carry it, as the
// specification requires.
func avroFieldType(t *avroType) FieldType {
	switch t.Type + " " + t.LogicalType {
	case "long timestamp-millis", "long timestamp-micros", "long timestamp-nanos",
		"long local-timestamp-millis", "long local-timestamp-micros", "long local-timestamp-nanos":
		return Timestamp
	case "int date", "int time-millis", "long time-micros", "bytes decimal", "fixed decimal", "bytes big-decimal":
		return String
	}
	switch {
	case t.Type == atype.Fixed && t.LogicalType == atype.UUID && t.Size == 16:
		return String
	case t.isDuration():
		return JSON
	}
	switch t.Type {
	case atype.String, atype.Enum:
		return String
	case atype.Bytes, atype.Fixed:
		return Bytes
	case atype.Int, atype.Long:
		return Integer
	case atype.Float, atype.Double:
		return Float
	case atype.Boolean:
		return Boolean
	}
	return JSON
}

func (a *avroSchema) decode(data []byte, encoding spec.Encoding) (map[string]any, error) {
	if a.root.Type != atype.Record {
		return nil, errors.New("the schema is not a record, so its payloads have no fields")
	}
	data, err := a.binary(data, encoding)
	if err != nil {
		return nil, err
	}
	var record map[string]any
	if _, err := a.layout.Decode(data, &record, avro.TaggedUnions()); err != nil {
		return nil, err
	}
	plainAvro(a.root, record)
	return record, nil
}

// plainAvro turns what the library decoded into the types of Record. It changes
// containers in place.
func plainAvro(t *avroType, value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			switch t.Type {
			case avroUnion:
				return plainAvro(t.branches[t.index[key]], entry)
			case atype.Map:
				value[key] = plainAvro(t.element, entry)
			default:
				value[key] = plainAvro(t.fields[t.index[key]].of, entry)
			}
		}
		if t.Type == atype.Map {
			return Map(value)
		}
	case string:
		if t.Type == atype.Enum {
			return Annotated{value, t.symbols[value]}
		}
	case []any:
		for i, item := range value {
			value[i] = plainAvro(t.element, item)
		}
	case int32:
		return int64(value)
	case float32:
		return widen(value)
	case time.Time:
		return plainAvroTime(t, value)
	case time.Duration:
		return time.Time{}.Add(value).Format("15:04:05.999999")
	case *big.Rat:
		digits, _ := value.FloatPrec()
		return value.FloatString(max(digits, t.Scale))
	case [16]byte:
		return Annotated{fmt.Sprintf("%x-%x-%x-%x-%x", value[:4], value[4:6], value[6:8], value[8:10], value[10:]), value[:]}
	case avro.Duration:
		return Duration{Months: value.Months, Days: value.Days, Milliseconds: value.Milliseconds}
	}
	return value
}

func plainAvroTime(t *avroType, value time.Time) any {
	switch t.LogicalType {
	case atype.Date:
		return value.Format(time.DateOnly)
	case atype.LocalTimestampMillis:
		return Annotated{value, value.UnixMilli()}
	case atype.LocalTimestampMicros:
		return Annotated{value, value.UnixMicro()}
	case atype.TimestampNanos, atype.LocalTimestampNanos:
		return Annotated{value, value.UnixNano()}
	}
	return value
}
