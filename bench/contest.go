package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// sample is one measurement.
type sample struct {
	seconds float64
	peakMB  float64
	metric  string // the name of the score; empty if there is none
	score   float64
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
	entries = takingPart(entries)
	samples := make([][]sample, len(entries))
	for range rounds {
		for j, e := range entries {
			samples[j] = append(samples[j], e.measure())
		}
	}
	fmt.Printf("\n| %s | seconds | ratio | peak MB | accuracy |\n| --- | --- | --- | --- | --- |\n", title)
	for j, e := range entries {
		printRow(e.name, samples[j], samples[0])
	}
}

func takingPart(entries []entry) []entry {
	wanted := must(regexp.Compile(*rows))
	var chosen []entry
	for j, e := range entries {
		hasItsPeer := e.needs == nil || *e.needs != ""
		if hasItsPeer && (j == 0 || wanted.MatchString(e.name)) {
			chosen = append(chosen, e)
		}
	}
	return chosen
}

func printRow(name string, samples, firstEntry []sample) {
	var seconds, ratios, peaks, scores []float64
	for round, s := range samples {
		seconds = append(seconds, s.seconds)
		ratios = append(ratios, firstEntry[round].seconds/s.seconds)
		peaks = append(peaks, s.peakMB)
		scores = append(scores, s.score)
	}
	accuracy := ""
	if samples[0].metric != "" {
		accuracy = fmt.Sprintf("%s %.4f", samples[0].metric, median(scores))
	}
	fmt.Printf("| %s | %.3g | %.3g | %.0f | %s |\n", name, median(seconds), median(ratios), median(peaks), accuracy)
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// perIteration is the time of one iteration, from the difference between a short and a long run.
// The peak and the score are those of the long one.
func perIteration(short, long int, measure func(iterations string) sample) sample {
	shortRun := measure(strconv.Itoa(short))
	longRun := measure(strconv.Itoa(long))
	longRun.seconds = (longRun.seconds - shortRun.seconds) / float64(long-short)
	return longRun
}
