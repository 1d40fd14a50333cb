package table

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

// Field is a field of a BigQuery schema, in BigQuery's JSON.
type Field struct {
	Name   string  `json:"name"`
	Type   string  `json:"type"`
	Mode   string  `json:"mode,omitempty"`
	Fields []Field `json:"fields,omitempty"`

	MaxLength    Number `json:"maxLength,omitempty"`
	Precision    Number `json:"precision,omitempty"`
	Scale        Number `json:"scale,omitempty"`
	RoundingMode string `json:"roundingMode,omitempty"`
	Default      string `json:"defaultValueExpression,omitempty"`
}

// Number is a parameter of a type, which clients send with or without quotes.
type Number string

// UnmarshalJSON leaves the checks to Canonical.
func (n *Number) UnmarshalJSON(text []byte) error {
	if string(text) != "null" {
		*n = Number(strings.Trim(string(text), `"`))
	}
	return nil
}

func (n Number) value() (_ int, isSet bool) {
	number, err := strconv.Atoi(string(n))
	return number, err == nil
}

// The modes of a field, and the type that has fields of its own.
const (
	Nullable = "NULLABLE"
	Required = "REQUIRED"
	Repeated = "REPEATED"
	Record   = "RECORD"
)

// columnType returns the SQLite type for a BigQuery type, or "" if there is no such type.
func columnType(bigQuery string) string {
	switch bigQuery {
	case "STRING", "GEOGRAPHY", "INTERVAL", "RANGE":
		return "TEXT"
	case "BYTES":
		return "BLOB"
	case "FLOAT":
		return "REAL"
	case "JSON", Record:
		return declaredJSON
	case "NUMERIC", "BIGNUMERIC":
		return bigQuery + " BLOB" // With that word, SQLite leaves text with many digits as it is.
	case "INTEGER", "BOOLEAN", "TIMESTAMP", "DATE", "TIME", "DATETIME":
		return bigQuery
	}
	return ""
}

// Canonical checks a schema, and returns it with the types and modes spelled as BigQuery
// returns them. path names the fields in errors.
func Canonical(path string, fields []Field) (canonical []Field, err error) {
	aliases := map[string]string{
		"INT64": "INTEGER", "FLOAT64": "FLOAT", "BOOL": "BOOLEAN", "STRUCT": Record,
		"DECIMAL": "NUMERIC", "BIGDECIMAL": "BIGNUMERIC",
	}
	taken := map[string]bool{}
	for i, f := range fields {
		at := fmt.Sprintf("%s[%d]", path, i)
		upper := strings.ToUpper(f.Type)
		f.Type = cmp.Or(aliases[upper], upper)
		f.Mode = cmp.Or(strings.ToUpper(f.Mode), Nullable)
		switch {
		case f.Name == "" || strings.ContainsAny(f.Name, "\x00*/") || taken[fold(f.Name)]:
			return nil, spec.Invalid(at+".name", "is %.300q; each field needs a name of its own, without * or /", f.Name)
		case isChangeField(f.Name):
			return nil, spec.Invalid(at+".name", "is %q, which BigQuery reserves; messages may have that field, but no column stores it", f.Name)
		case columnType(f.Type) == "":
			return nil, spec.Invalid(at+".type", "is %.100q, which is not a type of BigQuery", f.Type)
		case f.Mode != Nullable && f.Mode != Required && f.Mode != Repeated:
			return nil, spec.Invalid(at+".mode", "is %.100q; it must be NULLABLE, REQUIRED or REPEATED", f.Mode)
		case (f.Type == Record) != (len(f.Fields) > 0):
			return nil, spec.Invalid(at+".fields", "must be set for a RECORD, and for no other type")
		}
		if err := cmp.Or(f.checkLength(at), f.checkPrecision(at)); err != nil {
			return nil, err
		}
		if f.Fields, err = Canonical(at+".fields", f.Fields); err != nil {
			return nil, err
		}
		taken[fold(f.Name)] = true
		canonical = append(canonical, f)
	}
	return canonical, nil
}

func (f Field) checkLength(path string) error {
	length, _ := f.MaxLength.value()
	if f.MaxLength != "" && (length < 1 || f.Type != "STRING" && f.Type != "BYTES") {
		return spec.Invalid(path+".maxLength", "is %.100q; it must be a positive number, on a STRING or BYTES field", f.MaxLength)
	}
	return nil
}

func (f Field) checkPrecision(path string) error {
	if f.Precision == "" && f.Scale == "" {
		return nil
	}
	if !f.isDecimal() {
		return spec.Invalid(path, "has a precision or a scale, which only NUMERIC and BIGNUMERIC take")
	}
	of := decimalTypes[f.Type]
	scale, isNumber := cmp.Or(f.Scale, "0").value()
	if !isNumber || scale < 0 || scale > of.scale {
		return spec.Invalid(path+".scale", "is %.100q; it must be from 0 to %d", f.Scale, of.scale)
	}
	// BIGNUMERIC has only part of a 39th digit.
	least, most := max(1, scale), scale+min(of.wholeDigits, 38)
	if precision, _ := f.Precision.value(); precision < least || precision > most {
		return spec.Invalid(path+".precision", "is %.100q; with a scale of %d it must be from %d to %d", f.Precision, scale, least, most)
	}
	return nil
}

func (f Field) isDecimal() bool { return f.Type == "NUMERIC" || f.Type == "BIGNUMERIC" }

func (f Field) nested() bool { return f.Type == Record || f.Mode == Repeated }

func (f Field) declared() string {
	if f.nested() {
		return declaredJSON
	}
	return columnType(f.Type)
}

// SQLite has no type for a nested field, so the table's definition keeps it in a comment.
var fieldComment = regexp.MustCompile(`/\* field ([\w-]+) \*/`)

func (f Field) definition() string {
	text := quote(f.Name) + " "
	if f.nested() {
		encoded, _ := json.Marshal(f) // It has only strings.
		text += "/* field " + base64.RawURLEncoding.EncodeToString(encoded) + " */ "
	}
	text += f.declared()
	if f.Mode == Required {
		text += " NOT NULL"
	}
	return text
}

// nestedFields reads a definition's comments, and keys the fields by their folded names.
func nestedFields(definition string) map[string]Field {
	fields := map[string]Field{}
	for _, match := range fieldComment.FindAllStringSubmatch(definition, -1) {
		var f Field
		if encoded, err := base64.RawURLEncoding.DecodeString(match[1]); err == nil && json.Unmarshal(encoded, &f) == nil {
			fields[fold(f.Name)] = f
		}
	}
	return fields
}
