package cloudapi

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/base/slice"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/cloud"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/delivery/table"
	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

func (a *API) listRows(c call, t cloud.Resource) (any, error) {
	if kind := cloud.Text(t.Fields, "type"); kind != "TABLE" {
		return nil, spec.Errorf(spec.InvalidArgument,
			"%s has the type %s, whose rows need a SQL query, and the emulator runs none", cloud.TableName(t), kind)
	}
	token, size, err := c.paging()
	offset, offsetErr := c.count("startIndex")
	asIntegers, flagErr := c.flag("formatOptions.useInt64Timestamp")
	if err = cmp.Or(err, offsetErr, flagErr); err != nil {
		return nil, err
	}
	if token != "" {
		offset, err = strconv.Atoi(token)
		if err != nil || offset < 0 {
			return nil, spec.Invalid("pageToken", "must be the token that came with the previous page")
		}
	}
	// The rows come first: a column that is added in between is left out, not misread.
	read, err := a.Cloud.Rows(c.Context(), cloud.TableName(t), table.Range{Offset: offset, Limit: size})
	fields, fieldsErr := a.Cloud.Tables.Fields(c.Context(), cloud.TableName(t))
	err = cmp.Or(err, fieldsErr)
	if err != nil && !spec.HasCode(err, spec.NotFound) {
		return nil, err
	}
	if fields, err = selected(fields, c.query("selectedFields")); err != nil {
		return nil, err
	}
	format := cellFormat{timestamps: c.query("formatOptions.timestampOutputFormat")}
	if asIntegers {
		format.timestamps = "INT64"
	}
	decoders := slice.Map(fields, table.Field.Decoder)
	rows := make([]object, len(read.Rows))
	for i, stored := range read.Rows {
		values := make([]any, len(fields))
		for j, field := range fields {
			var value any
			if at := slices.IndexFunc(read.Columns, func(c table.Column) bool { return strings.EqualFold(c.Name, field.Name) }); at >= 0 {
				value = stored[at]
			}
			if values[j], err = decoders[j](value); err != nil {
				return nil, spec.Errorf(spec.FailedPrecondition,
					"row %d of %s does not fit the field %q: %v", offset+i, cloud.TableName(t), field.Name, err)
			}
		}
		rows[i] = format.record(fields, values)
	}
	reply := object{"kind": "bigquery#tableDataList", "totalRows": strconv.Itoa(read.Total), "rows": rows}
	if next := offset + len(rows); next < read.Total {
		reply["pageToken"] = pageToken(strconv.Itoa(next))
	}
	return reply, nil
}

// selected keeps the schema's order, as BigQuery does.
func selected(fields []table.Field, list string) ([]table.Field, error) {
	if list == "" {
		return fields, nil
	}
	names := strings.Split(strings.ToLower(list), ",")
	for _, name := range names {
		if !slices.ContainsFunc(fields, func(f table.Field) bool { return strings.ToLower(f.Name) == name }) {
			return nil, spec.Invalid("selectedFields", "holds %.300q; the emulator selects whole columns of the table only", name)
		}
	}
	return slices.DeleteFunc(fields, func(f table.Field) bool { return !slices.Contains(names, strings.ToLower(f.Name)) }), nil
}

// cellFormat writes values as BigQuery's API has them: every scalar as a string.
type cellFormat struct{ timestamps string }

func (f cellFormat) record(fields []table.Field, values []any) object {
	cells := make([]object, len(fields))
	for i, field := range fields {
		cells[i] = object{"v": f.value(field, values[i])}
	}
	return object{"f": cells}
}

func (f cellFormat) value(field table.Field, value any) any {
	values, _ := value.([]any)
	switch {
	case field.Mode == table.Repeated:
		field.Mode = table.Required
		return f.record(slices.Repeat([]table.Field{field}, len(values)), values)["f"]
	case value == nil:
		return nil
	case field.Type == table.Record:
		return f.record(field.Fields, values)
	}
	return f.scalar(field.Type, value)
}

func (f cellFormat) scalar(kind string, value any) string {
	text := fmt.Sprint(value)
	switch value := value.(type) {
	case []byte:
		text = string(value)
	case float64:
		text = strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(strconv.FormatFloat(value, 'f', -1, 64))
	}
	switch kind {
	case "BYTES":
		return base64.StdEncoding.EncodeToString([]byte(text))
	case "BOOLEAN":
		return strconv.FormatBool(text == "1" || text == "true")
	case "TIME":
		// Python's client takes six digits of a fraction, or none.
		if clock, err := time.Parse(time.TimeOnly, text); err == nil && clock.Nanosecond() > 0 {
			return clock.Format("15:04:05.000000")
		}
	case "DATETIME":
		return strings.TrimSuffix(text, "Z")
	case "TIMESTAMP":
		instant, err := time.Parse(time.RFC3339Nano, text)
		if err != nil || f.timestamps == "ISO8601_STRING" {
			return text
		}
		if f.timestamps == "INT64" {
			return strconv.FormatInt(instant.UnixMicro(), 10)
		}
		return big.NewRat(instant.UnixMicro(), 1e6).FloatString(6)
	}
	return text
}
