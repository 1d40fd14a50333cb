package main

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// A pair's ratio varies by about 11%, so these many pairs place a ratio within 8%, 5% and 3%.
const fewPairs, somePairs, manyPairs = 10, 20, 60

type measurement struct {
	name string
	run  func() float64
}

// inTurns runs each measurement once, back to back, so that a slow spell of the machine
// falls on all alike. Every other time it starts from the last.
func (s *session) inTurns(unit string, all ...measurement) {
	order := slices.All(all)
	if len(s.samples(all[0].name))%2 == 1 {
		order = slices.Backward(all)
	}
	for _, m := range order {
		s.record(m.name, m.run(), unit)
	}
}

// estimate is a value with its 95% confidence interval.
type estimate struct{ value, low, high float64 }

// ratioOfPairs returns the geometric mean of the pairs' ratios. One pair bounds nothing.
func ratioOfPairs(subjects, baselines []float64) estimate {
	logs := make([]float64, len(subjects))
	for i := range logs {
		logs[i] = math.Log(subjects[i] / baselines[i])
	}
	mean, deviation := stat.MeanStdDev(logs, nil)
	margin := math.Inf(1)
	if n := float64(len(logs)); n > 1 {
		margin = distuv.StudentsT{Sigma: stat.StdErr(deviation, n), Nu: n - 1}.Quantile(0.975)
	}
	return estimate{value: math.Exp(mean), low: math.Exp(mean - margin), high: math.Exp(mean + margin)}
}
