package cron

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	library "github.com/netresearch/go-cron"
)

const day = 24 * time.Hour

// The forms are compiled at their first use, which keeps them out of the start-up.
var (
	// every 5 minutes from 10:00 to 14:00
	intervalForm = lazy(`^every (\d+) (minutes|mins|hours)(?: (synchronized)| from (\d+:\d\d) to (\d+:\d\d))?$`)
	// 1st,third mon,wed of march,sep 17:00
	calendarForm = lazy(`^(every|[a-z\d,]+)(?: ([a-z,]+))??(?: of ([a-z,]+))?(?: (\d+:\d\d))?$`)
)

func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// parseEnglish takes text in lower case, with single spaces.
func parseEnglish(text string) (rule library.Schedule, isEnglish bool, err error) {
	text = strings.ReplaceAll(text, ", ", ",")
	if parts := intervalForm().FindStringSubmatch(text); parts != nil {
		rule, err = parseInterval(parts[1], parts[2], parts[3] != "", parts[4], parts[5])
		return rule, true, err
	}
	if parts := calendarForm().FindStringSubmatch(text); parts != nil {
		rule, err = parseCalendar(parts[1], parts[2], parts[3], parts[4])
		return rule, true, err
	}
	return nil, false, nil
}

// interval counts from the run before.
type interval time.Duration

func (i interval) Next(after time.Time) time.Time {
	return after.Truncate(time.Minute).Add(time.Duration(i))
}

// window repeats between two times of each day. The second may be on the next day.
type window struct{ from, to, every time.Duration }

func (w window) Next(after time.Time) time.Time {
	year, month, today := after.Date()
	for date := today - 1; ; date++ {
		start := time.Date(year, month, date, 0, int(w.from.Minutes()), 0, 0, after.Location())
		end := time.Date(year, month, date, 0, int(w.to.Minutes()), 0, 0, after.Location())
		if start.After(after) {
			return start
		}
		if next := start.Add(after.Sub(start).Truncate(w.every) + w.every); !next.After(end) {
			return next
		}
	}
}

func parseInterval(number, unit string, synchronized bool, from, to string) (library.Schedule, error) {
	count, err := strconv.ParseUint(number, 10, 16)
	if err != nil || count == 0 {
		return nil, errors.New("the interval must be between 1 and 65535")
	}
	every := time.Duration(count) * time.Minute
	if unit == "hours" {
		every = time.Duration(count) * time.Hour
	}
	switch {
	case synchronized && day%every != 0:
		return nil, errors.New("a synchronized interval must divide 24 hours")
	case synchronized:
		return window{0, day - time.Minute, every}, nil
	case from == "":
		return interval(every), nil
	}
	start, startErr := parseTimeOfDay(from)
	end, endErr := parseTimeOfDay(to)
	if end < start {
		end += day
	}
	return window{start, end, every}, cmp.Or(startErr, endErr)
}

func parseTimeOfDay(text string) (time.Duration, error) {
	parsed, err := time.Parse("15:04", text)
	if err != nil {
		return 0, fmt.Errorf("%s is not a time of day", text)
	}
	return time.Duration(parsed.Hour())*time.Hour + time.Duration(parsed.Minute())*time.Minute, nil
}

// parseCalendar translates to five fields. which is "every", or ordinals of the weekdays, or else days of the month.
func parseCalendar(which, weekdays, months, at string) (library.Schedule, error) {
	timeOfDay, timeErr := parseTimeOfDay(cmp.Or(at, "00:00"))
	monthField, monthErr := nameField(cmp.Or(months, "month"), "month",
		"january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november", "december")
	dayField, weekdayField, dayErr := dayFields(which, weekdays)
	if err := cmp.Or(dayErr, monthErr, timeErr); err != nil {
		return nil, err
	}
	fields := fmt.Sprintf("%d %d %s %s %s", timeOfDay%time.Hour/time.Minute, timeOfDay/time.Hour, dayField, monthField, weekdayField)
	return library.MustNewParser(fiveFields | library.DowNth).Parse(fields)
}

func dayFields(which, weekdays string) (dayField, weekdayField string, err error) {
	if weekdays == "" {
		numbers, err := parseOrdinals(which)
		return strings.Join(numbers, ","), "*", err
	}
	weekdayField, err = nameField(weekdays, "day", "sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
	if which == "every" || err != nil {
		return "*", weekdayField, err
	}
	numbers, err := parseOrdinals(which)
	if weekdayField == "*" {
		return strings.Join(numbers, ","), "*", err
	}
	var nths []string
	for weekday := range strings.SplitSeq(weekdayField, ",") {
		for _, number := range numbers {
			nths = append(nths, weekday+"#"+number)
		}
	}
	return "*", strings.Join(nths, ","), err
}

// nameField turns a list of names, whole or of three letters, into a field. The word all stands for every name.
func nameField(list, all string, names ...string) (string, error) {
	if list == all {
		return "*", nil
	}
	var short []string
	for given := range strings.SplitSeq(list, ",") {
		if !slices.ContainsFunc(names, func(name string) bool { return given == name || given == name[:3] }) {
			return "", fmt.Errorf("%q is not the name of a %s", given, all)
		}
		short = append(short, given[:3])
	}
	return strings.Join(short, ","), nil
}

func parseOrdinals(list string) (numbers []string, err error) {
	for given := range strings.SplitSeq(list, ",") {
		number := slices.Index([]string{"first", "second", "third", "fourth", "fifth"}, given) + 1
		if number == 0 {
			number, err = strconv.Atoi(strings.TrimRight(given, "stndrh"))
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a day of the month, or an ordinal such as 2nd", given)
		}
		numbers = append(numbers, strconv.Itoa(number))
	}
	return numbers, nil
}
