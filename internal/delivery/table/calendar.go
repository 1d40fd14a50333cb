package table

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/content/schema"
)

// These conversions are for declared tables, and refuse what BigQuery would.

// toMicrosecond refuses text with a finer fraction of a second.
func toMicrosecond(convert conversion) conversion {
	return func(value any) (any, error) {
		text := spell(value)
		_, rest, _ := strings.Cut(text, ".")
		if digits := len(rest) - len(strings.TrimLeft(rest, "0123456789")); digits > 6 || strings.Contains(text, ",") {
			return nil, isNot(value, "a time with at most 6 digits after a decimal point")
		}
		return convert(value)
	}
}

// withinCalendar keeps to the years 1 to 9999.
func withinCalendar(convert conversion) conversion {
	return toMicrosecond(func(value any) (any, error) {
		converted, err := convert(value)
		if text, _ := converted.(string); err == nil && (strings.IndexByte(text, '-') != 4 || strings.HasPrefix(text, "0000")) {
			return nil, isNot(value, "within the years 1 to 9999")
		}
		return converted, err
	})
}

var namedZone = regexp.MustCompile(`^(.+) ([A-Za-z]+/[\w/+-]+)$`)

// toZonedTimestamp also reads a zone's name, such as Asia/Seoul. Only JSON may have a number in quotes.
func toZonedTimestamp(value any) (any, error) {
	if text, isText := value.(string); isText && strings.Trim(text, "0123456789") == "" {
		return nil, isNot(value, "a time in RFC 3339")
	}
	converted, err := toTimestamp(value)
	if err == nil {
		return converted, nil
	}
	parts := namedZone.FindStringSubmatch(spell(value))
	if parts == nil {
		return nil, err
	}
	zone, zoneErr := time.LoadLocation(parts[2])
	if zoneErr != nil {
		return nil, isNot(parts[2], "a known time zone")
	}
	if instant, ok := parseCivil(parts[1], zone); ok {
		return spell(instant), nil
	}
	return nil, err
}

// parseCivil reads a date, with or without a time of day, that names no zone.
func parseCivil(text string, zone *time.Location) (time.Time, bool) {
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{looseDate + "T" + looseTime, looseDate} {
		if instant, err := time.ParseInLocation(layout, text, zone); err == nil {
			return instant, true
		}
	}
	return time.Time{}, false
}

// toCivilDateTime reads a number only in BigQuery's packed form.
func toCivilDateTime(value any) (any, error) {
	text := spell(value)
	if packed, ok := unquotedInteger(value); ok {
		text = unpackDateTime(packed)
	}
	if instant, ok := parseCivil(text, time.UTC); ok {
		return spell(instant), nil
	}
	return nil, isNot(value, "a date and a time with no zone, such as 2030-01-31T23:59:00, or a number from CivilTimeEncoder")
}

var intervalText = regexp.MustCompile(`^-?(\d{1,5})-(?:\d|1[01]) -?(\d{1,7}) -?(\d{1,8}):[0-5]?\d:[0-5]?\d(?:\.\d{1,6})?$`)

// toInterval returns BigQuery's canonical text: years-months days hours:minutes:seconds.
func toInterval(value any) (any, error) {
	const maxYears, maxDays, maxHours = 10_000, 3_660_000, 87_840_000
	text := spell(value)
	if d, isDuration := value.(schema.Duration); isDuration {
		seconds := d.Milliseconds / 1000
		text = fmt.Sprintf("%d-%d %d %d:%d:%d", d.Months/12, d.Months%12, d.Days, seconds/3600, seconds/60%60, seconds%60)
		text += strings.TrimRight(fmt.Sprintf(".%03d", d.Milliseconds%1000), ".0")
	}
	parts := intervalText.FindStringSubmatch(text)
	if parts == nil {
		return nil, isNot(text, "an interval such as 1-2 3 4:5:6.7")
	}
	for i, most := range []int{maxYears, maxDays, maxHours} {
		if count, _ := strconv.Atoi(parts[i+1]); count > most {
			return nil, isNot(text, "an interval within 10,000 years")
		}
	}
	return text, nil
}
