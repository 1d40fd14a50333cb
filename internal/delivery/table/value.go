package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

// A field's value is one of the types that Schema.Record and Schema.Decode return, or one of these.
type (
	// payload is a whole message's data, which may be text.
	payload []byte
	// jsonString came from JSON, where it may stand for bytes in base64.
	jsonString string
)

type conversion = func(value any) (any, error)

// scalar returns a conversion that first unwraps a JSON value.
func scalar(convert conversion) conversion {
	return func(value any) (any, error) {
		if text, isJSON := value.(json.RawMessage); isJSON {
			value = unwrap(text)
			if value == nil {
				return nil, nil
			}
		}
		return convert(value)
	}
}

// spell returns a value as text, which need not be UTF-8.
func spell(value any) string {
	switch value := value.(type) {
	case string:
		return value
	case payload:
		return string(value)
	case jsonString:
		return string(value)
	case json.Number:
		return string(value)
	case []byte:
		return string(value)
	case json.RawMessage:
		return string(value)
	case schema.Annotated:
		return spell(value.Meaning)
	case time.Time:
		return value.UTC().Format(timestampLayout)
	}
	return fmt.Sprint(value)
}

func isString(value any) bool {
	switch value.(type) {
	case string, jsonString:
		return true
	}
	return false
}

func isNot(value any, wanted string) error {
	return fmt.Errorf("%.60q is not %s", spell(value), wanted)
}

func toText(value any) (any, error) {
	if text := spell(value); utf8.ValidString(text) {
		return text, nil
	}
	return nil, isNot(value, "UTF-8")
}

// toJSON reads a string as the text of a JSON value, as BigQuery does.
func toJSON(value any) (any, error) {
	if text := spell(value); utf8.ValidString(text) && json.Valid([]byte(text)) {
		return text, nil
	}
	return nil, isNot(value, "JSON")
}

func toBytes(value any) (any, error) {
	switch value := value.(type) {
	case payload:
		return toBytes([]byte(value))
	case []byte:
		if value == nil {
			return []byte{}, nil // SQLite would store NULL.
		}
		return value, nil
	case string, schema.Annotated:
		return []byte(spell(value)), nil
	case jsonString:
		// The JSON of Protocol Buffers allows either alphabet, with or without padding.
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.RawStdEncoding, base64.URLEncoding, base64.RawURLEncoding} {
			if data, err := encoding.DecodeString(string(value)); err == nil {
				return data, nil
			}
		}
	}
	return nil, isNot(value, "bytes in base64")
}

func toBoolean(value any) (any, error) {
	if text := strings.ToLower(spell(value)); text == "true" || text == "false" {
		return text == "true", nil
	}
	return nil, isNot(value, "true or false")
}

// toNatural converts for a column with no type, or with one that is unknown.
func toNatural(value any) (any, error) {
	switch value := value.(type) {
	case payload:
		if !utf8.Valid(value) || bytes.ContainsRune(value, 0) {
			return []byte(value), nil
		}
	case []byte:
		return toBytes(value)
	case float64:
		return toFloat(value)
	case json.Number:
		if number, err := toNumeric(value); err == nil {
			return number, nil
		}
	case int64, bool:
		return value, nil
	}
	return spell(value), nil
}
