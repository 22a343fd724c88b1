package main

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// command is a program and its arguments, after any NAME=value settings of its environment.
type command []string

// sample is one measurement. An RMSE of zero is none.
type sample struct {
	seconds, peakMB, rmse float64
}

// run runs commands in turn, and leaves the last one's output in the file "output".
func run(commands ...command) (s sample) {
	for _, c := range commands {
		program := slices.IndexFunc(c, func(word string) bool { return !strings.Contains(word, "=") })
		process, output, errors := exec.Command(c[program], c[program+1:]...), must(os.Create(path("output"))), &bytes.Buffer{}
		process.Env, process.Stdout, process.Stderr = append(os.Environ(), c[:program]...), output, errors
		began := time.Now()
		if err := process.Run(); err != nil {
			log.Fatalf("%v: %v\n%s", c, err, errors)
		}
		s.seconds, s.peakMB = s.seconds+time.Since(began).Seconds(), max(s.peakMB, peakMB(process.ProcessState))
		check(output.Close())
	}
	return s
}

// ours is a cofipipe command on the benchmark's store.
func ours(args ...string) command {
	return append(command{path("cofipipe"), "--db", path("store/cofipipe.db"), "--quiet"}, args...)
}

// afresh runs commands in a new store.
func afresh(commands ...command) sample {
	check(os.RemoveAll(path("store")))
	check(os.Mkdir(path("store"), 0o755))
	return run(commands...)
}

type runJSON struct {
	Params  struct{ Lambda any }
	Stages  []struct{ Seconds float64 }
	Metrics struct{ RMSE float64 }
}

// Places in runJSON.Stages.
const ingest, optimize = 0, 4

func latestRun() (r runJSON) {
	run(ours("show", "--json"))
	check(json.Unmarshal(must(os.ReadFile(path("output"))), &r))
	return r
}

// column reads one field of each line that has a number there.
func column(file, separator string, field int) (numbers []float64) {
	opened := must(os.Open(file))
	defer opened.Close()
	for lines := bufio.NewScanner(opened); lines.Scan(); {
		if number, err := strconv.ParseFloat(strings.Split(lines.Text(), separator)[field], 64); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// scored is the one scorer: it adds the RMSE of predictions, clipped to the range of a test file.
func (s sample) scored(predictions []float64, test string) sample {
	truth := column(test, "\t", 2)
	if len(truth) != len(predictions) {
		log.Fatalf("%d predictions for the %d rows of %s", len(predictions), len(truth), test)
	}
	low, high, squares := slices.Min(truth), slices.Max(truth), 0.0
	for j, p := range predictions {
		squares += math.Pow(min(max(p, low), high)-truth[j], 2)
	}
	s.rmse = math.Sqrt(squares / float64(len(truth)))
	return s
}

// scoredAsOurs scores the latest run.
func (s sample) scoredAsOurs(test string) sample {
	run(ours("predict", "--pairs", test))
	return s.scored(column(path("output"), ",", 2), test)
}

// scoredAsPeer scores the file "predictions".
func (s sample) scoredAsPeer(test string) sample {
	return s.scored(column(path("predictions"), " ", 0), test)
}

// asPrinted takes the seconds that a peer's script printed last, which leave out its start-up.
func (s sample) asPrinted() sample {
	printed := column(path("output"), "\n", 0)
	s.seconds = printed[len(printed)-1]
	return s
}

// slope is the time of one iteration, from a short and a long run.
func slope(short, long int, measure func(iterations string) sample) sample {
	a, b := measure(strconv.Itoa(short)), measure(strconv.Itoa(long))
	return sample{seconds: (b.seconds - a.seconds) / float64(long-short), peakMB: b.peakMB}
}

// entry is one side of a contest. It takes part only if what it needs was given.
type entry struct {
	name    string
	needs   *string
	measure func() sample
}

// contest measures the entries in turn, round after round, and prints their medians. A ratio is
// the median over the rounds of the first entry's time over this one's.
func contest(title string, rounds int, entries ...entry) {
	entries = slices.DeleteFunc(entries, func(e entry) bool { return e.needs != nil && *e.needs == "" })
	samples := make([][]sample, len(entries))
	for range rounds {
		for j, e := range entries {
			samples[j] = append(samples[j], e.measure())
		}
	}
	fmt.Printf("\n| %s | seconds | ratio | peak MB | RMSE |\n| --- | --- | --- | --- | --- |\n", title)
	for j, e := range entries {
		of := func(get func(round int) float64) float64 { return median(rounds, get) }
		rmse := fmt.Sprintf("%.4f", of(func(r int) float64 { return samples[j][r].rmse }))
		fmt.Printf("| %s | %.3g | %.3g | %.0f | %s |\n", e.name, of(func(r int) float64 { return samples[j][r].seconds }),
			of(func(r int) float64 { return samples[0][r].seconds / samples[j][r].seconds }),
			of(func(r int) float64 { return samples[j][r].peakMB }), strings.TrimPrefix(rmse, "0.0000"))
	}
}

func median(n int, get func(int) float64) float64 {
	values := make([]float64, n)
	for j := range values {
		values[j] = get(j)
	}
	slices.SortFunc(values, cmp.Compare)
	return (values[(n-1)/2] + values[n/2]) / 2
}

// relaid writes a tab-separated file again, line by line, unless that has been done.
func relaid(from, name, header string, line func(fields []string) string) string {
	if _, err := os.Stat(path(name)); err == nil {
		return path(name)
	}
	in, out := must(os.Open(from)), must(os.Create(path("partial")))
	defer in.Close()
	writer := bufio.NewWriter(out)
	writer.WriteString(header)
	for lines := bufio.NewScanner(in); lines.Scan(); {
		writer.WriteString(line(strings.Split(lines.Text(), "\t")) + "\n")
	}
	check(cmp.Or(writer.Flush(), out.Close(), os.Rename(path("partial"), path(name))))
	return path(name)
}
