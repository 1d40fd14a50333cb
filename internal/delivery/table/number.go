package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

func toInteger(value any) (any, error) {
	if annotated, ok := value.(schema.Annotated); ok {
		value = annotated.Encoded
	}
	if integer, ok := value.(int64); ok {
		return integer, nil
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

// isExact reports whether text is a decimal that survives conversion to a float and back.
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

// unpacking is toNumeric, but reads a field of bytes as BigQuery does.
func unpacking(of decimalType) conversion {
	return func(value any) (_ any, err error) {
		if _, isBytes := value.([]byte); isBytes {
			if value, err = of.unpack(value); err != nil {
				return nil, err
			}
		}
		return toNumeric(value)
	}
}

// keepingDigits is for a column of SQLite's own type NUMERIC, which would round a long
// number that is text. It leaves a blob alone.
func keepingDigits(convert conversion) conversion {
	return func(value any) (any, error) {
		converted, err := convert(value)
		if digits, isText := converted.(string); isText {
			return []byte(digits), err
		}
		return converted, err
	}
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
