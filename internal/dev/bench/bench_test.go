package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEveryProtocolDeliversWhatItPublishes(t *testing.T) {
	s := &session{ctx: t.Context(), scratch: t.TempDir()}
	s.emulator = s.buildEmulator()
	for name, over := range map[string]protocol{"gRPC": overGRPC, "native REST": overNativeREST, "Google REST": overGoogleREST, "RocketMQ": overRocketMQ} {
		got := s.onEmulator(plainOf(10), func(google *googleClient) float64 {
			c := over(google)
			c.publish(0, 3)
			return float64(c.pull(10))
		})
		if got != 3 {
			t.Errorf("%s delivered %v of 3 messages", name, got)
		}
	}
}

func TestARecordIsInTheFileWhenItsCommitReturns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	f := newSyncedFile(path, 8192)
	defer f.file.Close()
	shareCount(8, 200, func(n int) {
		record := fmt.Sprintf("<%d>", n)
		f.commit(func(pending []byte) []byte { return append(pending, record...) })
		if content := must(os.ReadFile(path)); len(content) != 8192 || strings.Count(string(content), record) != 1 {
			t.Errorf("the file has %d bytes and holds %s %d times", len(content), record, strings.Count(string(content), record))
		}
	})
}

func TestOnlyTakesGroupsAndFigures(t *testing.T) {
	var got []string
	for _, f := range must(choose(figures(), "disk,latency")) {
		got = append(got, f.name)
	}
	if want := []string{"latency", "exhausted", "deleted-topic"}; !slices.Equal(got, want) {
		t.Errorf("the figures are %v, want %v", got, want)
	}
	if _, err := choose(figures(), "latency,speed"); err == nil || !strings.Contains(err.Error(), `"speed"`) {
		t.Errorf("an unknown name gives the error %v", err)
	}
}

func TestAVerdictIsOnTheMedianOfAllRounds(t *testing.T) {
	s := &session{figure: "start"}
	for _, sample := range []float64{30, 40, 500} {
		s.recordAtMost("ready", sample, 100, "ms")
	}
	if want := (table{{"start: ready", "40.00 ms\tat most 100 ms\tmet"}}); !slices.Equal(s.report.targets, want) {
		t.Errorf("the targets are %q, want %q", s.report.targets, want)
	}
}

func TestARatiosIntervalIsStudents(t *testing.T) {
	for _, c := range []struct {
		subject []float64 // beside a baseline of 100
		want    estimate
	}{
		{[]float64{99, 101}, estimate{1.000, 0.995, 1.005}},
		{[]float64{89, 91}, estimate{0.900, 0.895, 0.905}},
		{[]float64{80, 125}, estimate{1.000, 0.898, 1.113}},
	} {
		got := ratioOfPairs(slices.Repeat(c.subject, 10), slices.Repeat([]float64{100}, 20))
		if max(math.Abs(got.value-c.want.value), math.Abs(got.low-c.want.low), math.Abs(got.high-c.want.high)) > 0.001 {
			t.Errorf("%v gives %+v, want %+v", c.subject, got, c.want)
		}
	}
}

func TestARatioHasAVerdictOnlyWhenItsIntervalDoes(t *testing.T) {
	const unsure = "UNSURE: take more -rounds"
	for _, c := range []struct {
		subject                 []float64 // beside a baseline of 100
		result, atLeast, atMost string
	}{
		{slices.Repeat([]float64{98, 102}, 10), "1.00× (0.99 to 1.01)", "met", "MISSED"},
		{slices.Repeat([]float64{88, 92}, 10), "0.90× (0.89 to 0.91)", "MISSED", "met"},
		{slices.Repeat([]float64{80, 125}, 10), "1.00× (0.90 to 1.11)", unsure, unsure},
		{[]float64{98, 102}, "1.00× (0.78 to 1.29)", unsure, unsure},
		{[]float64{200}, "2.00× (0.00 to +Inf)", unsure, unsure},
	} {
		s := &session{figure: "batch"}
		for _, sample := range c.subject {
			s.inTurns(rate, measurement{"new", func() float64 { return sample }}, measurement{"old", func() float64 { return 100 }})
		}
		for want, judge := range map[string]func(string, string, float64){
			"at least 0.95×\t" + c.atLeast: s.ratioAtLeast, "at most 0.95×\t" + c.atMost: s.ratioAtMost,
		} {
			judge("new", "old", 0.95)
			if want := (table{{"batch: new ÷ old", c.result + "\t" + want}}); !slices.Equal(s.report.targets, want) {
				t.Errorf("%v is reported as %q, want %q", c.subject, s.report.targets, want)
			}
		}
	}
}

func TestEachSideOfAPairGoesFirstInTurn(t *testing.T) {
	var s session
	var order string
	noting := func(name string) measurement {
		return measurement{name, func() float64 { order += name; return 1 }}
	}
	for range 3 {
		s.inTurns(rate, noting("a"), noting("b"))
	}
	if order != "abbaab" {
		t.Errorf("the order is %s, want abbaab", order)
	}
}
