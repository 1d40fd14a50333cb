package schema

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/avro/atype"
	"golang.org/x/text/encoding/charmap"
)

// avroWriter rewrites Avro's JSON encoding as its binary one. Only the range of
// an int is left for the binary check.
type avroWriter struct {
	out    []byte
	values valueCount
	// given has a place for each field of the records that are being written.
	given []jsonValue
	// inDefault is set while writing a field's default, whose unions have no tags.
	inDefault bool
}

var avroWriters = sync.Pool{New: func() any { return new(avroWriter) }}

// payload replaces what was written before.
func (w *avroWriter) payload(root *avroType, data []byte) error {
	w.out, w.values = w.out[:0], 0
	return withJSON(data, MaxValues, func(value jsonValue) error { return w.value(root, value, 0) })
}

func (w *avroWriter) value(t *avroType, value jsonValue, depth int) error {
	if err := w.values.add(depth); err != nil {
		return err
	}
	if len(w.out) > MaxExpandedBytes {
		return errTooExpanded
	}
	switch kind := value[0].kind; {
	case t.Type == avroUnion && w.inDefault:
		return w.firstBranch(t, value, depth)
	case t.Type == avroUnion:
		return w.taggedBranch(t, value, depth)
	case t.Type == atype.Record && kind == '{':
		return w.record(t, value, depth)
	case t.Type == atype.Map && kind == '{':
		return w.entries(t.element, value, depth)
	case t.Type == atype.Array && kind == '[':
		return w.items(t.element, value, depth)
	case w.scalar(t, &value[0]):
		return nil
	}
	wanted := t.tag
	switch t.Type {
	case atype.Enum:
		wanted = fmt.Sprintf("one of %.150s", strings.Join(t.Symbols, ", "))
	case atype.Fixed:
		wanted = fmt.Sprintf("a string of %d bytes", t.Size)
	case atype.Bytes:
		wanted = `bytes, as a string of \u0000 to \u00ff`
	}
	return fmt.Errorf("expected %s, found %s", wanted, value.describe())
}

// scalar reports whether a value fits t, and writes it if so.
func (w *avroWriter) scalar(t *avroType, node *jsonNode) bool {
	switch node.kind {
	case 'n':
		return t.Type == atype.Null
	case 'f':
		w.out = append(w.out, 0)
		return t.Type == atype.Boolean
	case 't':
		w.out = append(w.out, 1)
		return t.Type == atype.Boolean
	case '0':
		if w.inDefault {
			return w.number(t, byItsValue(string(node.text)))
		}
		return w.number(t, string(node.text))
	case '"':
		return w.text(t, node.text)
	}
	return false
}

// byItsValue rewrites a default's number as the library reads it: 1.0 is 1, and 1e999 is infinite.
func byItsValue(numeral string) string {
	if integer, whole := integerOf(json.Number(numeral)); whole && integer != 0 { // Zero keeps its sign.
		return strconv.FormatInt(integer, 10)
	}
	float, _ := strconv.ParseFloat(numeral, 64) // Out of range is infinite.
	return fmt.Sprint(float)
}

func (w *avroWriter) number(t *avroType, numeral string) bool {
	switch t.Type {
	case atype.Int, atype.Long:
		integer, err := strconv.ParseInt(numeral, 10, 64)
		w.integer(integer)
		return err == nil
	case atype.Float:
		float, err := strconv.ParseFloat(numeral, 32)
		w.out = binary.LittleEndian.AppendUint32(w.out, math.Float32bits(float32(float)))
		return err == nil
	case atype.Double:
		float, err := strconv.ParseFloat(numeral, 64)
		w.out = binary.LittleEndian.AppendUint64(w.out, math.Float64bits(float))
		return err == nil
	}
	return false
}

func (w *avroWriter) text(t *avroType, text []byte) bool {
	switch t.Type {
	case atype.String:
		w.sized(text)
		return true
	case atype.Enum:
		at, known := t.symbols[string(text)]
		w.integer(at)
		return known
	case atype.Float, atype.Double:
		// Java admits a default such as "0.5", so schemas in use have them.
		numeral := string(text)
		return (w.inDefault || numeral == "NaN" || numeral == "Infinity" || numeral == "-Infinity") && w.number(t, numeral)
	}
	raw, err := charmap.ISO8859_1.NewEncoder().Bytes(text)
	return err == nil && w.bytes(t, raw)
}

func (w *avroWriter) bytes(t *avroType, raw []byte) bool {
	if t.Type == atype.Fixed {
		w.out = append(w.out, raw...)
		return len(raw) == t.Size
	}
	w.sized(raw)
	return t.Type == atype.Bytes
}

func (w *avroWriter) integer(integer int64) { w.out = binary.AppendVarint(w.out, integer) }

func (w *avroWriter) sized(raw []byte) {
	w.integer(int64(len(raw)))
	w.out = append(w.out, raw...)
}

func (w *avroWriter) taggedBranch(t *avroType, value jsonValue, depth int) error {
	tag, inner := "", value.onlyMember()
	if inner != nil {
		tag = string(inner[0].name)
	} else if value[0].kind == 'n' {
		tag, inner = atype.Null, value
	}
	if at, known := t.index[tag]; known {
		w.integer(int64(at))
		return w.value(t.branches[at], inner, depth)
	}
	var forms []string
	for _, branch := range t.branches {
		if branch.Type == atype.Null {
			forms = append(forms, "null")
		} else {
			forms = append(forms, fmt.Sprintf("{%q: …}", branch.tag))
		}
	}
	found := value.describe()
	if tag != "" && value[0].kind != 'n' {
		found = fmt.Sprintf("{%.40q: …}", tag)
	}
	return fmt.Errorf("expected %.200s, found %s; Avro's JSON encoding names the branch of a union", strings.Join(forms, " or "), found)
}

func (w *avroWriter) firstBranch(t *avroType, value jsonValue, depth int) error {
	start := len(w.out)
	err := errors.New("the union has no branch")
	for at, branch := range t.branches {
		w.out = w.out[:start]
		w.integer(int64(at))
		if err = w.value(branch, value, depth); err == nil {
			break
		}
	}
	return err
}

func (w *avroWriter) record(t *avroType, object jsonValue, depth int) error {
	base := len(w.given)
	w.given = append(w.given, make([]jsonValue, len(t.fields))...)
	defer func() { w.given = slices.Delete(w.given, base, len(w.given)) }()
	var unknown [][]byte
	for member := range object.parts() {
		if at, known := t.index[string(member[0].name)]; known {
			w.given[base+at] = member
		} else {
			unknown = append(unknown, member[0].name)
		}
	}
	for at := range t.fields {
		if err := w.field(&t.fields[at], w.given[base+at], depth+1); err != nil {
			return inField(t.fields[at].Name, err)
		}
	}
	if len(unknown) > 0 && !w.inDefault {
		return inField(string(slices.MinFunc(unknown, bytes.Compare)), fmt.Errorf("the record %s has no such field", t.tag))
	}
	w.values += valueCount(len(unknown)) // A default may be read any number of times.
	return nil
}

// field writes the default if there is no value.
func (w *avroWriter) field(field *avroField, value jsonValue, depth int) error {
	if value != nil {
		return w.value(field.of, value, depth)
	}
	if field.byDefault == nil {
		return errors.New("it is missing and has no default")
	}
	defer func(outer bool) { w.inDefault = outer }(w.inDefault)
	w.inDefault = true
	return w.value(field.of, field.byDefault, depth)
}

func (w *avroWriter) items(of *avroType, array jsonValue, depth int) error {
	if count := array[0].count; count > 0 {
		w.integer(int64(count))
	}
	i := 0
	for item := range array.parts() {
		if err := w.value(of, item, depth+1); err != nil {
			return inItem(i, err)
		}
		i++
	}
	w.integer(0)
	return nil
}

func (w *avroWriter) entries(of *avroType, object jsonValue, depth int) error {
	entries := make(map[string]jsonValue, object[0].count)
	for entry := range object.parts() {
		entries[string(entry[0].name)] = entry
	}
	if len(entries) > 0 {
		w.integer(int64(len(entries)))
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		w.sized([]byte(key))
		if err := w.value(of, entries[key], depth+1); err != nil {
			return inField(key, err)
		}
	}
	w.integer(0)
	return nil
}
