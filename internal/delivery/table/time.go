package table

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// timestampLayout has a fixed width, so that the text sorts as the times do.
const timestampLayout = "2006-01-02T15:04:05.000000Z"

// BigQuery's literals may leave out leading zeros.
const looseDate, looseTime = "2006-1-2", "15:4:5"

// toTimestamp reads a number as microseconds since 1970, and a time with no zone
// as UTC.
func toTimestamp(value any) (any, error) {
	text := spell(value)
	// Only a year of four digits keeps to the layout's width.
	if _, isTime := value.(time.Time); isTime && len(text) == len(timestampLayout) {
		return text, nil
	}
	if micros, err := strconv.ParseInt(text, 10, 64); err == nil {
		text = spell(time.UnixMicro(micros))
	}
	text = strings.TrimSuffix(strings.ToUpper(text), " UTC")
	if date, clock, spaced := strings.Cut(text, " "); spaced && !strings.Contains(date, "T") {
		text = date + "T" + clock
	}
	const both = looseDate + "T" + looseTime
	for _, layout := range []string{both + "Z07:00", both + "Z07", both, both + " Z07:00", looseDate} {
		if instant, err := time.Parse(layout, text); err == nil {
			return spell(instant), nil
		}
	}
	return nil, isNot(value, "a time in RFC 3339 or in microseconds since 1970")
}

// toDateTime also reads BigQuery's packed form, from the year 1000 on. As
// microseconds, such a number would lie beyond the year 4000.
func toDateTime(value any) (any, error) {
	packed, err := strconv.ParseInt(spell(value), 10, 64)
	if year := packed >> 46; err == nil && year >= 1000 {
		value = unpackDateTime(packed)
	}
	return toTimestamp(value)
}

func unpackDateTime(packed int64) string {
	return fmt.Sprintf("%04d-%d-%d %s", packed>>46, packed>>42&15, packed>>37&31, unpackTime(packed&(1<<37-1)))
}

// unpackTime formats the bit fields in which BigQuery takes a time of day. If
// one is out of range, the text does not parse.
func unpackTime(packed int64) string {
	micros := packed & (1<<20 - 1)
	if micros >= 1e6 {
		return ""
	}
	return fmt.Sprintf("%d:%d:%d.%06d", packed>>32, packed>>26&63, packed>>20&63, micros)
}

// unquotedInteger ignores strings, in which 2030 is more likely a broken date
// than a count.
func unquotedInteger(value any) (integer int64, ok bool) {
	if number, isNumber := value.(json.Number); isNumber {
		integer, err := number.Int64()
		return integer, err == nil
	}
	integer, ok = value.(int64)
	return integer, ok
}

func toDate(value any) (any, error) {
	text := spell(value)
	if days, ok := unquotedInteger(value); ok && days == int64(int32(days)) {
		text = time.Unix(days*24*60*60, 0).UTC().Format(time.DateOnly)
	}
	date, err := time.Parse(looseDate, text)
	if err != nil {
		return nil, isNot(value, "a date such as 2030-01-31, or a number of days since 1970")
	}
	return date.Format(time.DateOnly), nil
}

func toTime(value any) (any, error) {
	text := spell(value)
	if packed, ok := unquotedInteger(value); ok {
		text = unpackTime(packed)
	}
	clock, err := time.Parse(looseTime, text)
	if err != nil {
		return nil, isNot(value, "a time such as 23:59:00")
	}
	return clock.Format("15:04:05.999999"), nil
}
