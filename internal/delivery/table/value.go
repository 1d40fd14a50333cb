package table

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// A cell's value is one of the types of schema.Decode, a json.Number, or one of
// these.
type (
	// payload is a whole message's data, which may be text.
	payload []byte
	// jsonString came from JSON, where it may stand for bytes in base64.
	jsonString string
	// symbol is an enum's value: its number in a column of integers, else its name.
	symbol struct {
		name   string
		number int64
	}
)

type conversion = func(value any) (any, error)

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
		var value jsonString
		_ = json.Unmarshal(text, &value) // It was parsed before.
		return value
	}
	return json.Number(text)
}

// scalar lets a conversion see through JSON.
func scalar(convert conversion) conversion {
	return func(value any) (any, error) {
		if text, isJSON := value.(json.RawMessage); isJSON {
			if value = unwrap(text); value == nil {
				return nil, nil
			}
		}
		return convert(value)
	}
}

// spell returns a value as text, which need not be UTF-8.
func spell(value any) string {
	switch value := value.(type) {
	case payload, []byte, json.RawMessage:
		return fmt.Sprintf("%s", value)
	case symbol:
		return value.name
	case time.Time:
		return value.UTC().Format(timestampLayout)
	}
	return fmt.Sprint(value)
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

// toJSON takes a string for the text of a JSON value, as BigQuery does.
func toJSON(value any) (any, error) {
	if text := spell(value); utf8.ValidString(text) && json.Valid([]byte(text)) {
		return text, nil
	}
	return nil, isNot(value, "JSON")
}

func toBytes(value any) (any, error) {
	switch value := value.(type) {
	case payload, []byte, string:
		return []byte(spell(value)), nil
	case jsonString:
		if data, err := base64.StdEncoding.DecodeString(string(value)); err == nil {
			return data, nil
		}
	}
	return nil, isNot(value, "bytes in base64")
}

func toInteger(value any) (any, error) {
	if enum, ok := value.(symbol); ok {
		return enum.number, nil
	}
	text := spell(value)
	if whole, fraction, _ := strings.Cut(text, "."); strings.Trim(fraction, "0") == "" {
		if integer, err := strconv.ParseInt(whole, 10, 64); err == nil {
			return integer, nil
		}
	}
	// Such as 1e3.
	if float, err := strconv.ParseFloat(text, 64); err == nil && isExact(text) && float == math.Trunc(float) && math.Abs(float) < 1e15 {
		return int64(float), nil
	}
	return nil, isNot(value, "a 64-bit integer")
}

func toFloat(value any) (any, error) {
	float, err := strconv.ParseFloat(spell(value), 64)
	switch {
	case err != nil:
		return nil, isNot(value, "a number")
	case math.IsNaN(float):
		return "NaN", nil // SQLite would store NULL.
	}
	return float, nil
}

var decimal = regexp.MustCompile(`^\s*[+-]?(\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\s*$`)

// significant returns a decimal's digits, without the zeros at either end.
func significant(text string) (digits string, isDecimal bool) {
	parts := decimal.FindStringSubmatch(text)
	if parts == nil {
		return "", false
	}
	return strings.Trim(strings.Replace(parts[1], ".", "", 1), "0"), true
}

// isExact reports whether text is a decimal that a float gives back digit for digit.
func isExact(text string) bool {
	given, isDecimal := significant(text)
	float, err := strconv.ParseFloat(text, 64)
	kept, _ := significant(spell(float))
	return isDecimal && err == nil && kept == given
}

func toNumeric(value any) (any, error) {
	if integer, err := toInteger(value); err == nil {
		return integer, nil
	}
	if !isExact(spell(value)) {
		return nil, isNot(value, "a number of at most 15 digits; a TEXT column keeps more")
	}
	return toFloat(value)
}

func toBoolean(value any) (any, error) {
	if text := strings.ToLower(spell(value)); text == "true" || text == "false" {
		return text == "true", nil
	}
	return nil, isNot(value, "true or false")
}

// toNatural serves a column with no type, or with one that is unknown.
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

// keepingSpelling guards a type such as STRING, in which SQLite turns text that
// looks like a number into one: "007" would come back as 7.
func keepingSpelling(convert conversion) conversion {
	return func(value any) (any, error) {
		converted, err := convert(value)
		text, isText := converted.(string)
		if !isText || !decimal.MatchString(text) {
			return converted, err
		}
		// SQLite's own conversions between text and floats keep only so many digits.
		const keptDigits = 15
		digits, _ := significant(text)
		number, err := toNumeric(text)
		if _, isFloat := number.(float64); err != nil || spell(number) != text || isFloat && len(digits) > keptDigits {
			return nil, fmt.Errorf("SQLite would store %.60q as a number and change it; declare the column as TEXT", text)
		}
		return text, nil
	}
}
