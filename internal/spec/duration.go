package spec

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Day is 24 hours.
const Day = 24 * time.Hour

var durationPattern = regexp.MustCompile(`^(?:(\d+(?:\.\d+)?)d)?((?:\d+(?:\.\d+)?(?:ms|h|m|s))*)$`)

// ParseDuration reads a duration such as "600s", "0.1s", "10m" or "1d12h".
func ParseDuration(field, text string) (time.Duration, error) {
	malformed := Invalid(field, "is %.100q; it must be a duration in s, m, h or d, such as \"600s\", \"10m\" or \"1d12h\"", text)
	parts := durationPattern.FindStringSubmatch(text)
	if text == "" || parts == nil {
		return 0, malformed
	}
	// The standard parser has no days, so they are read as hours and scaled.
	days, daysErr := time.ParseDuration("0" + parts[1] + "h")
	rest, restErr := time.ParseDuration("0s" + parts[2])
	if daysErr != nil || restErr != nil || days > (math.MaxInt64-rest)/24 {
		return 0, Invalid(field, "is %.100q, which is too long; a duration must be under 290 years", text)
	}
	return days*24 + rest, nil
}

// FormatDuration writes d as people do: "7d", "1d12h", "10m", "0.1s".
func FormatDuration(d time.Duration) string {
	if d <= 0 {
		return FormatSeconds(d)
	}
	var text strings.Builder
	for _, unit := range []struct {
		size   time.Duration
		suffix string
	}{{Day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if d >= unit.size {
			text.WriteString(strconv.FormatInt(int64(d/unit.size), 10) + unit.suffix)
			d %= unit.size
		}
	}
	if d > 0 {
		text.WriteString(FormatSeconds(d))
	}
	return text.String()
}

// FormatSeconds writes d as the APIs do: "600s".
func FormatSeconds(d time.Duration) string {
	exact := big.NewRat(int64(d), int64(time.Second)).FloatString(9)
	return strings.TrimSuffix(strings.TrimRight(exact, "0"), ".") + "s"
}

// CheckDuration refuses a duration outside least to most, both included.
func CheckDuration(field string, d, least, most time.Duration) error {
	if d < least || d > most {
		return Invalid(field, "is %s; it must be between %s and %s", FormatDuration(d), FormatDuration(least), FormatDuration(most))
	}
	return nil
}
