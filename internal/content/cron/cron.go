// Package cron reads a job's schedule: five fields, or Cloud Scheduler's English form.
package cron

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // Windows and the image have no zones of their own.

	library "github.com/netresearch/go-cron"

	"github.com/terraformproviderpubsub/terraform-provider-pubsub/internal/spec"
)

const maxScheduleBytes = 500

// fiveFields follows Cloud Scheduler: a day matches if either of its two fields does.
const fiveFields = library.Minute | library.Hour | library.Dom | library.Month | library.Dow | library.DowOrDom | library.LenientSteps

// Schedule says when a job runs.
type Schedule struct {
	rule library.Schedule
	zone *time.Location
}

// Parse reads a schedule in a time zone, which is UTC if it is empty.
func Parse(text, timeZone string) (Schedule, error) {
	zone, err := loadZone(timeZone)
	if err != nil {
		return Schedule{}, err
	}
	if len(text) > maxScheduleBytes {
		return Schedule{}, spec.Invalid("schedule", "is %d bytes; it must be at most %d", len(text), maxScheduleBytes)
	}
	rule, err := parseRule(strings.Join(strings.Fields(text), " "))
	if err != nil {
		return Schedule{}, spec.Invalid("schedule",
			`is %q; it must be five fields such as "0 2 * * *", or words such as "every day 02:00": %v`, text, err)
	}
	return Schedule{rule, zone}, nil
}

func parseRule(text string) (library.Schedule, error) {
	if rule, isEnglish, err := parseEnglish(strings.ToLower(text)); isEnglish {
		return rule, err
	}
	if strings.Contains(text, "=") {
		return nil, errors.New("the time zone is a setting of its own")
	}
	return library.MustNewParser(fiveFields).Parse(text)
}

func loadZone(name string) (*time.Location, error) {
	if strings.EqualFold(name, "utc") {
		return time.UTC, nil
	}
	zone, err := time.LoadLocation(name)
	if err != nil || zone == time.Local {
		return nil, spec.Invalid("time_zone", "is %.100q; it must be a name from the tz database, such as Asia/Seoul", name)
	}
	return zone, nil
}

// After returns the first run after an instant, or the zero time if there is none, as on 30 February.
func (s Schedule) After(instant time.Time) time.Time { return s.rule.Next(instant.In(s.zone)).UTC() }
