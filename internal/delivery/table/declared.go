package table

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// writing makes the columns of declared fields, which follow BigQuery's rules.
type writing struct {
	*spec.BigQuery
	now func() time.Time
}

func (w writing) column(f Field) *column {
	c := &column{name: f.Name, kind: f.Type, required: f.Mode == Required, repeated: f.Mode == Repeated}
	if f.Type == Record {
		c.members = newRecord(w.DropUnknownFields)
		for _, member := range f.Fields {
			c.members.add(w.column(member))
		}
	} else {
		c.convert = scalar(encoded(w.conversion(f)))
	}
	if f.Default != "" {
		evaluate := parseDefault(f.Default)
		c.byDefault = func() (any, error) {
			value, err := evaluate(w.now())
			if err != nil {
				return nil, err
			}
			return c.fit(value)
		}
	}
	return c
}

func (w writing) conversion(f Field) conversion {
	switch f.Type {
	case "STRING", "GEOGRAPHY":
		return w.quoted(bounded(f.MaxLength, toText))
	case "BYTES":
		return bounded(f.MaxLength, toBytes)
	case "JSON":
		return w.quoted(toJSON)
	case "NUMERIC", "BIGNUMERIC":
		return newDecimalColumn(f).convert
	case "TIMESTAMP":
		return withinCalendar(toZonedTimestamp)
	case "DATETIME":
		return withinCalendar(toCivilDateTime)
	case "DATE":
		return withinCalendar(toDate)
	case "TIME":
		return toMicrosecond(toTime)
	case "INTERVAL":
		return toInterval
	}
	_, convert := typeOf(columnType(f.Type))
	return convert
}

// encoded drops a meaning that BigQuery does not know: an enum is its number.
func encoded(convert conversion) conversion {
	return func(value any) (any, error) {
		if annotated, ok := value.(schema.Annotated); ok {
			value = annotated.Encoded
		}
		return convert(value)
	}
}

// quoted takes only strings from a JSON payload. A topic's schema has had its types checked.
func (w writing) quoted(convert conversion) conversion {
	if !w.UseTableSchema {
		return convert
	}
	return func(value any) (any, error) {
		switch value.(type) {
		case json.RawMessage, json.Number, bool:
			return nil, fmt.Errorf("%.60s is not a string; put it in quotes, and escape any that it holds", spell(value))
		}
		return convert(value)
	}
}

// bounded applies a maxLength, which counts a string's characters.
func bounded(maxLength Number, convert conversion) conversion {
	limit, _ := maxLength.value()
	if limit < 1 {
		return convert
	}
	return func(value any) (any, error) {
		converted, err := convert(value)
		length := 0
		switch converted := converted.(type) {
		case string:
			length = utf8.RuneCountInString(converted)
		case []byte:
			length = len(converted)
		}
		if length > limit {
			return nil, fmt.Errorf("the value has a length of %d, and the column's maxLength is %d", length, limit)
		}
		return converted, err
	}
}

// Decoder returns a function that turns a stored value into a []any for a repeated field, a
// []any with a value for each field of a record, or else leaves it as Read returns it.
func (f Field) Decoder() func(stored any) (any, error) {
	if !f.nested() {
		return func(stored any) (any, error) { return stored, nil }
	}
	c := readingColumn(f)
	return func(stored any) (any, error) {
		if stored == nil {
			return c.fit(nil)
		}
		text := json.RawMessage(strings.TrimSpace(spell(stored)))
		if !json.Valid(text) {
			return nil, isNot(stored, "JSON")
		}
		return c.fit(text)
	}
}

// readingColumn enforces only the nesting, so that a row outlasts the rules that admitted it.
func readingColumn(f Field) *column {
	c := &column{name: f.Name, kind: f.Type, repeated: f.Mode == Repeated, nullItems: true}
	if f.Type == Record {
		c.members = newRecord(true)
		for _, member := range f.Fields {
			c.members.add(readingColumn(member))
		}
		return c
	}
	_, convert := typeOf(columnType(f.Type))
	c.convert = func(value any) (any, error) {
		if converted, err := convert(value); err == nil {
			return converted, nil
		}
		return scalar(toText)(value)
	}
	return c
}
