package table

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/bom"
)

// jsonFields returns the members of a payload, unwrapped.
func jsonFields(data []byte) (map[string]any, error) {
	fields, err := splitObject(bom.Decode(data))
	if syntax, broken := errors.AsType[*json.SyntaxError](err); broken {
		return nil, fmt.Errorf("the payload is not JSON: %w", syntax)
	}
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the payload is not a JSON object in UTF-8")
	}
	for name, text := range fields {
		fields[name] = unwrap(text.(json.RawMessage))
	}
	return fields, nil
}

// splitObject returns each member as a json.RawMessage.
func splitObject(text []byte) (map[string]any, error) {
	var object map[string]json.RawMessage
	if err := json.Unmarshal(text, &object); err != nil {
		return nil, err
	}
	if object == nil {
		return nil, errors.New("it is null")
	}
	members := make(map[string]any, len(object))
	for name, value := range object {
		members[name] = value
	}
	return members, nil
}

// splitArray returns each item as a json.RawMessage.
func splitArray(text []byte) (items []any, isArray bool) {
	var array []json.RawMessage
	if json.Unmarshal(text, &array) != nil {
		return nil, false
	}
	for _, item := range array {
		items = append(items, item)
	}
	return items, true
}

// unwrap returns a JSON scalar as a value, and an object or an array as it is.
func unwrap(text json.RawMessage) any {
	switch text[0] {
	case '{', '[':
		return text
	case 'n':
		return nil
	case 't', 'f':
		return text[0] == 't'
	case '"':
		unquoted, _ := jsontext.AppendUnquote(nil, text) // It fails only on a lone surrogate, which it replaces.
		return jsonString(unquoted)
	}
	return json.Number(text)
}

// store returns what SQLite holds for a result of fit. An array or a record is JSON text.
func (c *column) store(value any) any {
	if _, nested := value.([]any); nested {
		return string(c.appendJSON(nil, value, c.repeated))
	}
	return value
}

func (c *column) appendJSON(text []byte, value any, isArray bool) []byte {
	parts, nested := value.([]any)
	if !nested {
		return c.appendScalar(text, value)
	}
	brackets := "{}"
	if isArray {
		brackets = "[]"
	}
	text = append(text, brackets[0])
	for i, part := range parts {
		if i > 0 {
			text = append(text, ',')
		}
		if isArray {
			text = c.appendJSON(text, part, false)
			continue
		}
		member := c.members.columns[i]
		text = append(appendQuoted(text, member.name), ':')
		text = member.appendJSON(text, part, member.repeated)
	}
	return append(text, brackets[1])
}

func (c *column) appendScalar(text []byte, value any) []byte {
	switch value := value.(type) {
	case nil:
		return append(text, "null"...)
	case []byte:
		return appendQuoted(text, base64.StdEncoding.EncodeToString(value))
	case string:
		if c.kind != "JSON" {
			return appendQuoted(text, value)
		}
	case float64:
		if math.IsInf(value, 0) {
			return appendQuoted(text, spell(value))
		}
	}
	return append(text, spell(value)...)
}

func appendQuoted(text []byte, value string) []byte {
	text, _ = jsontext.AppendQuote(text, value) // The value is UTF-8.
	return text
}
