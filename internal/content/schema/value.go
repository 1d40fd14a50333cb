package schema

import (
	"encoding/json"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Map is a map's entries, with their keys as text. A record is a plain map[string]any.
type Map map[string]any

// Annotated is a value that its schema gives a meaning: an enum's symbol, a UUID in 16 bytes,
// or a timestamp that is local or has nanoseconds.
type Annotated struct {
	// Meaning is a string or a time.Time, and Encoded the int64 or the []byte that stands for it.
	Meaning, Encoded any
}

// MarshalJSON writes the meaning.
func (a Annotated) MarshalJSON() ([]byte, error) { return json.Marshal(a.Meaning) }

// Duration is Avro's logical type.
type Duration struct {
	Days         uint32 `json:"days"`
	Milliseconds uint32 `json:"milliseconds"`
	Months       uint32 `json:"months"`
}

// Record validates a payload and returns its fields, typed at every depth. A value is nil, a
// record, a Map, a []any, a json.Number, an Annotated, a Duration, or the Go type of a FieldType.
func (s *Schema) Record(data []byte, encoding spec.Encoding) (map[string]any, error) {
	if err := s.checkEncoding(encoding); err != nil {
		return nil, err
	}
	return s.language.decode(data, encoding)
}
