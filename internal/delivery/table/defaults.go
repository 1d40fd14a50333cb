package table

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// expression gives a column's default at some time.
type expression func(now time.Time) (any, error)

const sqlString = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	// A literal's prefix is b for bytes, or the name of a type.
	sqlLiteral = regexp.MustCompile(`^(?i)(B|DATE|TIME|DATETIME|TIMESTAMP|JSON|(?:BIG)?(?:NUMERIC|DECIMAL))?\s*(` + sqlString + `)$`)
	sqlCall    = regexp.MustCompile(`^(\w+)\s*(?:\(\s*(` + sqlString + `)?\s*\))?$`)
	sqlArray   = regexp.MustCompile(`^(?is)(?:ARRAY\s*(?:<\w+>)?\s*)?\[(.*)\]$`)
	sqlItem    = regexp.MustCompile(`(?:` + sqlString + `|[^,])+`)
)

// parseDefault reads a defaultValueExpression: a scalar, or an array of them. One that it
// cannot read fails only the rows that need it.
func parseDefault(text string) expression {
	array := sqlArray.FindStringSubmatch(strings.TrimSpace(text))
	if array == nil {
		return parseScalar(text)
	}
	var items []expression
	for _, item := range sqlItem.FindAllString(strings.TrimSpace(array[1]), -1) {
		items = append(items, parseScalar(item))
	}
	return func(now time.Time) (_ any, err error) {
		values := make([]any, len(items))
		for i, item := range items {
			if values[i], err = item(now); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

func parseScalar(text string) expression {
	text = strings.TrimSpace(text)
	if decimal.MatchString(text) {
		return constant(json.Number(text))
	}
	if literal := sqlLiteral.FindStringSubmatch(text); literal != nil {
		if value, ok := unquoteSQL(literal[2]); ok {
			return constant(value)
		}
	}
	if call := sqlCall.FindStringSubmatch(text); call != nil {
		if known := function(strings.ToUpper(call[1]), strings.Trim(call[2], `'"`)); known != nil {
			return known
		}
	}
	return func(time.Time) (any, error) {
		return nil, fmt.Errorf("the emulator cannot compute the default %.100s; give the field a value", text)
	}
}

func constant(value any) expression {
	return func(time.Time) (any, error) { return value, nil }
}

// function returns nil for a name or a zone that it does not know.
func function(name, zoneName string) expression {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return nil
	}
	clock := func(layout string) expression {
		return func(now time.Time) (any, error) { return now.In(zone).Format(layout), nil }
	}
	return map[string]expression{
		"NULL":              constant(nil),
		"TRUE":              constant(true),
		"FALSE":             constant(false),
		"CURRENT_TIMESTAMP": clock("2006-01-02T15:04:05.000000Z07:00"),
		"CURRENT_DATETIME":  clock("2006-01-02T15:04:05.000000"),
		"CURRENT_DATE":      clock(time.DateOnly),
		"CURRENT_TIME":      clock("15:04:05.000000"),
		"GENERATE_UUID":     func(time.Time) (any, error) { return uuid.NewString(), nil },
		"RAND":              func(time.Time) (any, error) { return rand.Float64(), nil },
	}[name]
}

// unquoteSQL reads GoogleSQL's escapes, which are Go's and a few more.
func unquoteSQL(literal string) (string, bool) {
	var value []byte
	rest := literal[1 : len(literal)-1]
	for rest != "" {
		if rest[0] == '\\' && strings.Contains("'\"`?", rest[1:2]) {
			rest = rest[1:]
		}
		char, multibyte, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			return "", false
		}
		if multibyte {
			value = append(value, string(char)...)
		} else {
			value = append(value, byte(char))
		}
		rest = tail
	}
	return string(value), true
}
