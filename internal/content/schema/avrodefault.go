package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// avroDefault is a field's default as the definition gives it, and as a payload gets it.
type avroDefault struct {
	given  jsonValue
	binary []byte
}

// parseDefault leaves binary to encodeDefaults.
func parseDefault(text string) (d *avroDefault, err error) {
	d = &avroDefault{}
	err = withJSON([]byte(text), MaxValues, func(value jsonValue) error {
		d.given = slices.Clone(value)
		return nil
	})
	for i, node := range d.given {
		if node.kind == '0' {
			d.given[i].text = []byte(byItsValue(string(node.text)))
		}
	}
	return d, err
}

// byItsValue rewrites a default's number as the library reads it: 1.0 is 1, and 1e999 is infinite.
func byItsValue(numeral string) string {
	if integer, whole := integerOf(json.Number(numeral)); whole && integer != 0 { // Zero keeps its sign.
		return strconv.FormatInt(integer, 10)
	}
	float, _ := strconv.ParseFloat(numeral, 64) // Out of range is infinite.
	return fmt.Sprint(float)
}

// encodeDefaults applies the limits of one payload to all the defaults together.
func (names avroNames) encodeDefaults() error {
	w := avroWriter{inDefault: true}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		for _, field := range names[name].fields {
			if field.byDefault == nil {
				continue
			}
			start := len(w.out)
			if err := w.value(field.of, field.byDefault.given, 1); err != nil {
				return fmt.Errorf("the default of %s.%s does not fit: %w", name, field.Name, err)
			}
			field.byDefault.binary = slices.Clone(w.out[start:])
		}
	}
	return nil
}
