package main

import (
	"fmt"
	"slices"
	"strconv"
)

// sample is one measurement.
type sample struct {
	seconds float64
	peakMB  float64
	rmse    float64 // 0 if it was not scored
}

// entry is one side of a contest.
type entry struct {
	name    string
	needs   *string // a peer's flag; the entry takes part only if that was given
	measure func() sample
}

// contest measures the entries in turn, round after round, and prints their medians. A ratio is
// the median over the rounds of the first entry's time over this one's.
func contest(title string, rounds int, entries []entry) {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.needs != nil && *e.needs == "" })
	samples := make([][]sample, len(entries))
	for range rounds {
		for j, e := range entries {
			samples[j] = append(samples[j], e.measure())
		}
	}
	fmt.Printf("\n| %s | seconds | ratio | peak MB | RMSE |\n| --- | --- | --- | --- | --- |\n", title)
	for j, e := range entries {
		printRow(e.name, samples[j], samples[0])
	}
}

func printRow(name string, samples, firstEntry []sample) {
	var seconds, ratios, peaks, rmses []float64
	for round, s := range samples {
		seconds = append(seconds, s.seconds)
		ratios = append(ratios, firstEntry[round].seconds/s.seconds)
		peaks = append(peaks, s.peakMB)
		rmses = append(rmses, s.rmse)
	}
	rmse := ""
	if median(rmses) > 0 {
		rmse = fmt.Sprintf("%.4f", median(rmses))
	}
	fmt.Printf("| %s | %.3g | %.3g | %.0f | %s |\n", name, median(seconds), median(ratios), median(peaks), rmse)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// perIteration is the time of one iteration, from the difference between a short and a long run.
func perIteration(short, long int, measure func(iterations string) sample) sample {
	shortRun := measure(strconv.Itoa(short))
	longRun := measure(strconv.Itoa(long))
	return sample{seconds: (longRun.seconds - shortRun.seconds) / float64(long-short), peakMB: longRun.peakMB}
}
