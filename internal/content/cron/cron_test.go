package cron

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestRuns(t *testing.T) {
	// 2027-01-01 is a Friday. New York's clocks go forward on 14 March, and back on 7 November.
	for _, c := range []struct{ schedule, zone, from, want string }{
		{"* * * * *", "", "01-01 00:00", "01-01 00:01|01-01 00:02"},
		{" 0  2 * * * ", "utc", "01-01 02:00", "01-02 02:00|01-03 02:00"},
		{"0 2 * * *", "Asia/Seoul", "01-01 00:00", "01-01 17:00|01-02 17:00"},
		{"*/60 * * * *", "Etc/UTC", "01-01 00:00", "01-01 01:00|01-01 02:00"},
		{"0 0 * * 7", "", "01-01 00:00", "01-03 00:00|01-10 00:00"},
		{"0 0 * feb MON-tue", "", "01-01 00:00", "02-01 00:00|02-02 00:00|02-08 00:00"},
		{"0 0 5 * SAT", "", "01-01 00:00", "01-02 00:00|01-05 00:00|01-09 00:00"},
		{"30 2 * * *", "America/New_York", "03-13 00:00", "03-13 07:30|03-14 07:30|03-15 06:30"},
		{"30 1 * * *", "America/New_York", "11-06 00:00", "11-06 05:30|11-07 05:30|11-07 06:30|11-08 06:30"},
		{"0 * * * *", "America/New_York", "11-07 04:30", "11-07 05:00|11-07 06:00|11-07 07:00"},
		{"every day 02:00", "Asia/Seoul", "01-01 00:00", "01-01 17:00|01-02 17:00"},
		{"Every Monday, fri 9:30", "", "01-01 00:00", "01-01 09:30|01-04 09:30|01-08 09:30"},
		{"every 90 mins", "", "01-01 00:07", "01-01 01:37|01-01 03:07"},
		{"every 8 hours synchronized", "", "01-01 09:00", "01-01 16:00|01-02 00:00"},
		{"every 45 minutes from 10:00 to 11:30", "", "01-01 10:00", "01-01 10:45|01-01 11:30|01-02 10:00"},
		{"every 2 hours from 23:00 to 02:00", "", "01-01 00:00", "01-01 01:00|01-01 23:00|01-02 01:00"},
		{"2nd,third mon,wed of march 17:00", "", "01-01 00:00", "03-08 17:00|03-10 17:00|03-15 17:00|03-17 17:00"},
		{"1st,3rd tuesday", "", "01-01 00:00", "01-05 00:00|01-19 00:00|02-02 00:00"},
		{"1,15 of jan,july 06:00", "", "01-01 07:00", "01-15 06:00|07-01 06:00"},
		{"31st of month 00:00", "", "01-01 00:00", "01-31 00:00|03-31 00:00"},
	} {
		schedule, err := Parse(c.schedule, c.zone)
		if err != nil {
			t.Errorf("%q: %v", c.schedule, err)
			continue
		}
		at, _ := time.Parse("2006 01-02 15:04", "2027 "+c.from)
		want := strings.Split(c.want, "|")
		var got []string
		for range want {
			at = schedule.After(at)
			got = append(got, at.Format("01-02 15:04"))
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%q in %q (-want +got):\n%s", c.schedule, c.zone, diff)
		}
	}
}

func TestADayThatNeverComes(t *testing.T) {
	schedule, err := Parse("0 0 30 2 *", "")
	if err != nil || !schedule.After(time.Now()).IsZero() {
		t.Fatalf("got %v, want a schedule with no run", err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ schedule, zone, want string }{
		{"", "", "five fields"},
		{"* * * * * *", "", "five fields"},
		{"60 * * * *", "", "60"},
		{"0 0 L * *", "", "five fields"},
		{"@daily", "", "five fields"},
		{"TZ=Asia/Seoul 0 0 * * *", "", "a setting of its own"},
		{"every 0 minutes", "", "between 1 and"},
		{"every 5 hours synchronized", "", "divide 24 hours"},
		{"every day 24:00", "", "not a time of day"},
		{"every munday 09:00", "", `"munday" is not the name of a day`},
		{"every 09:00", "", "not a day of the month"},
		{"6th monday", "", "five fields"},
		{strings.Repeat("1,", 300) + "1 * * * *", "", "at most 500"},
		{"* * * * *", "Seoul", "time_zone is"},
		{"* * * * *", "Local", "time_zone is"},
	} {
		if _, err := Parse(c.schedule, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.40q in %q: got %v, want an error with %q", c.schedule, c.zone, err, c.want)
		}
	}
}
