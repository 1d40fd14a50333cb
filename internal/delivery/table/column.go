package table

import (
	"slices"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

// declaredJSON contains the word TEXT so that SQLite leaves the text as it is.
const declaredJSON = "JSON TEXT"

// declare returns the type of the column that is created for a field.
func declare(field schema.Field) string {
	if field.Unsigned {
		return "" // In an INTEGER column, SQLite would round what exceeds 2^63-1.
	}
	switch field.Type {
	case schema.String:
		return "TEXT"
	case schema.Bytes:
		return "BLOB"
	case schema.Integer:
		return "INTEGER"
	case schema.Float:
		return "REAL"
	case schema.Boolean:
		return "BOOLEAN"
	case schema.Timestamp:
		return "TIMESTAMP"
	default:
		return declaredJSON
	}
}

func mentions(declared string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToUpper(declared), word) })
}

// typeOf returns BigQuery's type for a declared one, and its conversion. It knows BigQuery's
// names for types, and otherwise looks for the same words in them as SQLite does.
func typeOf(declared string) (string, conversion) {
	switch upper := strings.ToUpper(declared); {
	case mentions(upper, "JSON", "STRUCT", "RECORD", "ARRAY"):
		return "JSON", toJSON
	case mentions(upper, "INT") && upper != "INTERVAL":
		return "INTEGER", scalar(toInteger)
	case mentions(upper, "CHAR", "CLOB", "TEXT", "STRING"):
		return "STRING", scalar(toText)
	case mentions(upper, "REAL", "FLOAT", "DOUBLE"):
		return "FLOAT", scalar(toFloat)
	case mentions(upper, "BIGNUMERIC", "BIGDECIMAL"):
		return "BIGNUMERIC", scalar(unpacking(decimalTypes["BIGNUMERIC"]))
	case mentions(upper, "NUMERIC", "DECIMAL"):
		return "NUMERIC", scalar(unpacking(decimalTypes["NUMERIC"]))
	case mentions(upper, "BLOB", "BYTES"):
		return "BYTES", scalar(toBytes)
	case mentions(upper, "BOOL"):
		return "BOOLEAN", scalar(toBoolean)
	case mentions(upper, "TIMESTAMP"):
		return "TIMESTAMP", scalar(toTimestamp)
	case mentions(upper, "DATETIME"):
		return "DATETIME", scalar(toDateTime)
	case upper == "DATE":
		return "DATE", scalar(toDate)
	case upper == "TIME":
		return "TIME", scalar(toTime)
	}
	return "STRING", scalar(toNatural)
}

// newColumn enforces the type of a column that only SQLite knows, which SQLite would not.
func newColumn(name, declared string) *column {
	c := &column{name: name, kind: declared, byDefault: func() (any, error) { return leftOut{}, nil }}
	_, c.convert = typeOf(declared)
	if declared != "" && !mentions(declared, "CHAR", "CLOB", "TEXT", "BLOB") {
		c.convert = keepingSpelling(c.convert)
	}
	return c
}
