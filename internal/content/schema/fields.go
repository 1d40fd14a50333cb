package schema

import (
	"bytes"
	"encoding/json"
	"math"
	"strconv"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// FieldType is the coarse type of a field, as a table's column would have it.
type FieldType string

// The field types, each with the Go type that Decode gives it.
const (
	// String is a string. Enums, decimals, UUIDs, dates and times of day are too.
	String FieldType = "string"
	// Bytes is a []byte.
	Bytes FieldType = "bytes"
	// Integer is an int64, or a decimal string for a value that does not fit one.
	Integer FieldType = "integer"
	// Float is a float64.
	Float FieldType = "float"
	// Boolean is a bool.
	Boolean FieldType = "boolean"
	// Timestamp is a time.Time in UTC.
	Timestamp FieldType = "timestamp"
	// JSON is a json.RawMessage: a record, an array, a map or a mix of types.
	JSON FieldType = "json"
)

// Field is one top-level field of a schema.
type Field struct {
	Name string
	Type FieldType
	// Unsigned marks an Integer that may be as large as 2^64-1.
	Unsigned bool
}

// Fields returns the top-level fields in the order of the definition, or by name
// for a JSON Schema. A schema that describes no record has none. The caller must
// not change them.
func (s *Schema) Fields() []Field { return s.fields }

// Decode is Record with one flat value for each of Fields: nil, or the Go type that goes
// with its FieldType, which may be in an Annotated. Properties that a JSON Schema admits
// without naming them come too, as JSON.
func (s *Schema) Decode(data []byte, encoding spec.Encoding) (map[string]any, error) {
	record, err := s.Record(data, encoding)
	if err != nil {
		return nil, err
	}
	row := make(map[string]any, len(record))
	types := map[string]FieldType{}
	for _, field := range s.Fields() {
		types[field.Name] = field.Type
		row[field.Name] = nil
	}
	for name, value := range record {
		if row[name], err = columnValue(types[name], value); err != nil {
			return nil, inField(name, err)
		}
	}
	return row, nil
}

func columnValue(fieldType FieldType, value any) (any, error) {
	if value != nil && (fieldType == JSON || fieldType == "") {
		var text bytes.Buffer
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false) // A query for "<" must find it.
		err := encoder.Encode(spellNonFinite(value))
		return json.RawMessage(bytes.TrimSpace(text.Bytes())), err
	}
	number, ok := value.(json.Number)
	if !ok {
		return value, nil
	}
	if fieldType == Float {
		return number.Float64()
	}
	if integer, fits := integerOf(number); fits {
		return integer, nil
	}
	return string(number), nil
}

// spellNonFinite replaces, in place, the floats that JSON lacks by strings.
func spellNonFinite(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, entry := range value {
			value[key] = spellNonFinite(entry)
		}
	case Map:
		spellNonFinite(map[string]any(value))
	case []any:
		for i, item := range value {
			value[i] = spellNonFinite(item)
		}
	case float64:
		switch {
		case math.IsNaN(value):
			return "NaN"
		case math.IsInf(value, 1):
			return "Infinity"
		case math.IsInf(value, -1):
			return "-Infinity"
		}
	}
	return value
}

// widen keeps a float's shortest decimal form, so that 0.1 stays 0.1.
func widen(single float32) float64 {
	double, _ := strconv.ParseFloat(strconv.FormatFloat(float64(single), 'g', -1, 32), 64)
	return double
}
