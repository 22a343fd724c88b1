package main

import (
	"flag"
	"maps"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// These tests are about runs that take their settings and stages from earlier ones.

var histories = flag.Int("histories", 8, "how many random sequences of commands to try")

// A random command is one of these beginnings, with up to three of these flags.
var (
	beginnings = []string{
		"run all",
		"run all --from latest",
		"run all --from 1",
		"run evaluate",
		"run evaluate --from 1",
		"run optimize",
		"run split",
		"sweep --features 1,2",
	}
	changes = []string{
		"--input all.csv",
		"--input train.csv",
		"--input train.csv --test test.csv",
		"--test test.csv",
		"--test-fraction 0",
		"--test-fraction 0.2",
		"--test-fraction 0.3",
		"--split time",
		"--split per-user",
		"--split-seed 2",
		"--titles titles.csv",
		"--my-ratings mine.csv",
		"--missing 1",
		"--normalize none",
		"--normalize baseline",
		"--damping 9",
		"--features 2",
		"--features 30",
		"--features 60",
		"--init random",
		"--init genres",
		"--seed 3",
		"--solver als",
		"--solver sgd",
		"--solver gibbs --iterations 2",
		"--use-time",
		"--use-time=false",
		"--lambda 3",
		"--lambda auto",
		"--iterations 100",
		"--freeze items",
		"--preset ex8",
	}
)

func randomCommand(rng *rand.Rand) string {
	line := beginnings[rng.IntN(len(beginnings))]
	for range rng.IntN(4) {
		line += " " + changes[rng.IntN(len(changes))]
	}
	return line
}

var makeItAgain = regexp.MustCompile(`To make it again: cofipipe (.*)`)

// expectReproducible checks that the command in a run's details gives that run, in its own store and in a new one.
func (f folder) expectReproducible(r run) {
	f.Helper()
	number := strconv.Itoa(r.Number)
	line := makeItAgain.FindStringSubmatch(f.must("show " + number))[1]
	anew := f.run(line + " --db anew-" + number + ".db")
	if !maps.Equal(anew.artifacts(), r.artifacts()) || anew.Metrics != r.Metrics {
		f.Errorf("run %s is %+v\nbut %s\ngives %+v", number, r, line, anew)
	}
	if again := f.run(line); again.Number != r.Number {
		f.Errorf("in the store of run %s, %s\ngives run %d", number, line, again.Number)
	}
}

func TestEveryRunCanBeMadeAgain(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const commandsPerHistory = 8
	for seed := range uint64(*histories) {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			t.Parallel()
			f, _ := newDataFolder(t)
			f.write("titles.csv", "item,title,genres\ni1,One,Drama\ni2,Two,Action\ni3,Three,Action|Drama\n")
			f.write("mine.csv", "i1,5\ni2,1\n")
			f.must("run all --features 2" + trainAndTest)
			rng := rand.New(rand.NewPCG(seed, 0))
			for range commandsPerHistory {
				line := randomCommand(rng)
				p := f.cofipipe(line)
				code := exitCode(p.Run())
				t.Logf("%s: exit code %d", line, code)
				refused := (code == 2 || code == 3) && strings.Contains(p.stderr.String(), "cofipipe: ")
				if code != 0 && !refused {
					t.Fatal(&p.stderr)
				}
			}
			for _, r := range ask[[]run](f, "runs") {
				if r.Status == "done" {
					f.expectReproducible(r)
				}
			}
		})
	}
}

func TestARunThatPoolsItsTestFileCanBeMadeAgain(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.must("run all --features 2 --lambda 2" + trainAndTest)
	for _, fraction := range []string{"0.2", "0.3", "0"} {
		r := f.run("run all --from 1 --test-fraction " + fraction)
		f.expectNear("rows in the split", float64(r.Data.Train+r.Data.Test), float64(len(data.train)+len(data.test)), 0)
		f.expectReproducible(r)
	}
	pooled := f.run("run all --features 2 --lambda 2 --pool-test --test-fraction 0.3" + trainAndTest)
	f.expectNear("the run with --pool-test", float64(pooled.Number), 3, 0)
}
