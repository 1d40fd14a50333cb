package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// parseJSON reads exactly one value, within the limits. Numbers keep their text.
func parseJSON(text []byte, maxValues int) (any, error) {
	if err := checkJSONLimits(text, maxValues); err != nil {
		return nil, err
	}
	decoder := jsonReaders.Get().(*jsonReader)
	defer decoder.recycle()
	decoder.Reset(bytes.NewBuffer(text), permissive)
	decoder.text = string(text)
	value, err := readJSON(decoder)
	if err != nil {
		return nil, explainSyntax(text)
	}
	end := int(decoder.InputOffset())
	if len(bytes.TrimLeft(text[end:], " \t\r\n")) > 0 {
		return nil, fmt.Errorf("it is not JSON: %s: more text follows the value", place(text, end))
	}
	return value, nil
}

// permissive accepts a repeated name, of which the last counts, and an escaped lone surrogate.
var permissive = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// jsonReader cuts all the strings and numbers of a text from one copy of it.
type jsonReader struct {
	jsontext.Decoder
	text string
}

var jsonReaders = sync.Pool{New: func() any { return new(jsonReader) }}

func (r *jsonReader) recycle() {
	r.Reset(strings.NewReader(""))
	r.text = ""
	jsonReaders.Put(r)
}

// readText returns the next value as it is written.
func (r *jsonReader) readText() (string, error) {
	value, err := r.ReadValue()
	end := int(r.InputOffset())
	return r.text[end-len(value) : end], err
}

// readJSON builds the values that encoding/json would, in a third of the time.
func readJSON(decoder *jsonReader) (any, error) {
	switch decoder.PeekKind() {
	case '"':
		return readString(decoder)
	case '0':
		numeral, err := decoder.readText()
		return json.Number(numeral), err
	}
	token, err := decoder.ReadToken()
	switch token.Kind() {
	case 't', 'f':
		return token.Bool(), nil
	case '[':
		items := []any{}
		for decoder.PeekKind() != ']' {
			item, err := readJSON(decoder)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		_, err = decoder.ReadToken()
		return items, err
	case '{':
		members := map[string]any{}
		for decoder.PeekKind() != '}' {
			name, err := readString(decoder)
			if err == nil {
				members[name], err = readJSON(decoder)
			}
			if err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return members, err
	}
	return nil, err
}

func readString(decoder *jsonReader) (string, error) {
	quoted, err := decoder.readText()
	if err != nil {
		return "", err
	}
	if !strings.Contains(quoted, `\`) {
		return quoted[1 : len(quoted)-1], nil
	}
	text, _ := jsontext.AppendUnquote(nil, []byte(quoted)) // It fails only on a lone surrogate, which it replaces.
	return string(text), nil
}

// explainSyntax says what is wrong with the first value of text.
func explainSyntax(text []byte) error {
	err := json.NewDecoder(bytes.NewReader(text)).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("it is not JSON: %s: %w", place(text, int(syntax.Offset)-1), err)
	}
	return errors.New("it is not JSON: the text ends too early")
}

func place(text []byte, offset int) string {
	before := text[:max(offset, 0)]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, column)
}

// checkJSONLimits measures text before any parser allocates for it. It leaves
// syntax to the parser.
func checkJSONLimits(text []byte, maxValues int) error {
	if !utf8.Valid(text) {
		return errors.New("it is not UTF-8 text")
	}
	if bytes.HasPrefix(text, []byte("\ufeff")) {
		return errors.New("it starts with a byte order mark, which subscribers' JSON parsers would refuse")
	}
	depth, values := 0, 1
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			at = closingQuote(text, at)
		case c == '{' || c == '[':
			depth++
			values++
		case c == '}' || c == ']':
			depth--
		case c == ',':
			values++
		case '0' <= c && c <= '9':
			length, ok := measureNumber(text[at:])
			if !ok {
				return fmt.Errorf("%s: a number may have at most %d characters, and %d digits in its exponent",
					place(text, at), MaxNumberLength, MaxExponentDigits)
			}
			at += length - 1
		}
		if depth > MaxDepth {
			return errTooDeep
		}
		if values > maxValues {
			return fmt.Errorf("it holds more than %d values", maxValues)
		}
	}
	return nil
}

// closingQuote returns where the string that opens at an index ends, or the length of text.
func closingQuote(text []byte, at int) int {
	for {
		length := bytes.IndexByte(text[at+1:], '"')
		if length < 0 {
			return len(text)
		}
		at += 1 + length
		if backslashes := at - len(bytes.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return at
		}
	}
}

// measureNumber refuses numbers that exact arithmetic would take too long on.
func measureNumber(text []byte) (length int, ok bool) {
	var exponent []byte
	start := 0 // of the exponent
	for ; length < len(text) && strings.IndexByte("0123456789.eE+-", text[length]) >= 0; length++ {
		if start == 0 && (text[length] == 'e' || text[length] == 'E') {
			start = length + 1
		}
	}
	if start > 0 {
		exponent = bytes.TrimLeft(text[start:length], "+-0")
	}
	return length, length <= MaxNumberLength && len(exponent) <= MaxExponentDigits
}

// describeJSON names a parsed value in an error.
func describeJSON(value any) string {
	switch value := value.(type) {
	case nil:
		return "null"
	case map[string]any:
		return "an object"
	case []any:
		return "an array"
	case string:
		return fmt.Sprintf("the string %.40q", value)
	}
	return fmt.Sprintf("%.40s", fmt.Sprint(value))
}

// integerOf reads a number that is whole, however it is written.
func integerOf(number json.Number) (int64, bool) {
	if integer, err := strconv.ParseInt(string(number), 10, 64); err == nil {
		return integer, true
	}
	exact, ok := new(big.Rat).SetString(string(number))
	if !ok || !exact.IsInt() || !exact.Num().IsInt64() {
		return 0, false
	}
	return exact.Num().Int64(), true
}
