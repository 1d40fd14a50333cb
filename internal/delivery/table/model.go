package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

// record turns named values into those of its columns. A table's row is one, and so is
// a RECORD at any depth, whichever encoding the values came in.
type record struct {
	columns []*column
	// positions is keyed by the columns' folded names.
	positions   map[string]int
	dropUnknown bool
}

// column is one field of a record.
type column struct {
	name string
	// kind is the type as it was declared.
	kind               string
	required, repeated bool
	// nullItems lets an array hold NULL, which BigQuery does not.
	nullItems bool
	// A RECORD has members, and any other type has convert.
	members *record
	convert conversion
	// byDefault, if set, gives the value when the message has no such field.
	byDefault func() (any, error)
}

// leftOut is a value for which SQLite applies its own default.
type leftOut struct{}

func newRecord(dropUnknown bool, columns ...*column) *record {
	r := &record{positions: map[string]int{}, dropUnknown: dropUnknown}
	for _, c := range columns {
		r.add(c)
	}
	return r
}

func (r *record) add(c *column) {
	r.positions[fold(c.name)] = len(r.columns)
	r.columns = append(r.columns, c)
}

func (r *record) has(name string) bool {
	_, present := r.positions[fold(name)]
	return present
}

// fit returns a value for each column: nil, a scalar as SQLite stores it, or a []any for
// an array or a record.
func (r *record) fit(given map[string]any) (values []any, err error) {
	values = make([]any, len(r.columns))
	taken := make([]bool, len(r.columns))
	var unknown []string
	for name, value := range given {
		at, known := r.positions[fold(name)]
		switch {
		case known && taken[at]:
			return nil, twoValues(r.columns[at].name)
		case known:
			values[at] = value
			taken[at] = true
		case !r.dropUnknown:
			unknown = append(unknown, name)
		}
	}
	if unknown != nil {
		return nil, noColumn(slices.Min(unknown))
	}
	for at, c := range r.columns {
		if !taken[at] && c.byDefault != nil {
			values[at], err = c.byDefault()
		} else {
			values[at], err = c.fit(values[at])
		}
		if err != nil {
			return nil, fmt.Errorf("column %.100q is %s: %w", c.name, c.kind, err)
		}
	}
	return values, nil
}

func twoValues(column string) error {
	return fmt.Errorf("the message has two values for the column %.100q", column)
}

func noColumn(field string) error {
	return fmt.Errorf("the table has no column for the field %.100q; add one, or set drop_unknown_fields", field)
}

func (c *column) fit(value any) (any, error) {
	switch {
	case c.repeated:
		return c.fitArray(value)
	case !isNull(value):
		return c.fitOne(value)
	case c.required:
		return nil, errors.New("a value is required")
	}
	return nil, nil
}

func (c *column) fitArray(value any) (any, error) {
	items, err := itemsOf(value)
	if err != nil {
		return nil, err
	}
	fitted := make([]any, len(items))
	for i, item := range items {
		if !isNull(item) {
			fitted[i], err = c.fitOne(item)
		} else if !c.nullItems {
			err = errors.New("an array cannot hold null")
		}
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	return fitted, nil
}

func (c *column) fitOne(value any) (any, error) {
	if c.members == nil {
		return c.convert(value)
	}
	members, err := membersOf(value)
	if err != nil {
		return nil, err
	}
	return c.members.fit(members)
}

func isNull(value any) bool {
	text, isJSON := value.(json.RawMessage)
	return value == nil || isJSON && text[0] == 'n'
}

// itemsOf reads null as no items, and a map as records of a key and a value, in the order of the keys.
func itemsOf(value any) (items []any, _ error) {
	switch value := value.(type) {
	case nil:
		return nil, nil
	case []any:
		return value, nil
	case schema.Map:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, map[string]any{"key": key, "value": value[key]})
		}
		return items, nil
	case json.RawMessage:
		if items, isArray := splitArray(value); isArray {
			return items, nil
		}
	}
	return nil, isNot(value, "an array")
}

func membersOf(value any) (map[string]any, error) {
	switch value := value.(type) {
	case map[string]any:
		return value, nil
	case json.RawMessage:
		if members, err := splitObject(value); err == nil {
			return members, nil
		}
	}
	return nil, isNot(value, "an object")
}
