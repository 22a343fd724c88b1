package main

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	kills     = flag.Int("kills", 14, "how many times to kill a command, and to flip a bit")
	killInput = flag.String("kill-input", "", "the absolute path of ratings for the killed commands")
)

// killScenario is a command to kill, and the commands that prepare its folder.
type killScenario struct {
	name   string
	before []string
	killed string
}

func killScenarios(input string) []killScenario {
	run := "run all --features 8 --input '" + input + "' "
	return []killScenario{
		{name: "als", killed: run + "--tolerance 0 --iterations 20"},
		{name: "lbfgs", killed: run + "--solver lbfgs --iterations 30 --format mat"},
		{name: "sgd", killed: run + "--solver sgd --format npy"},
		{name: "gibbs", killed: run + "--solver gibbs --use-time --iterations 20"},
		{name: "sweep", killed: "sweep --lambda 5,10 --features 4,8 --folds 2 --input '" + input + "'"},
		{
			name:   "prune",
			before: []string{run + "--lambda 5", run + "--lambda 10", run + "--lambda 20"},
			killed: "prune --keep-best 1",
		},
		{
			name:   "merge",
			before: []string{run + "--lambda 5", run + "--db other.db --solver sgd", run + "--db other.db --lambda 9"},
			killed: "merge other.db",
		},
	}
}

func TestKillsAtRandomMoments(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	input := *killInput
	if input == "" {
		f := newFolder(t)
		f.write("all.csv", ratingsCSV(makeRatings(150, 60)))
		input = f.path("all.csv")
	}
	scenarios := killScenarios(input)
	for at, scenario := range scenarios {
		t.Run(scenario.name, func(t *testing.T) {
			t.Parallel()
			rng := rand.New(rand.NewPCG(1, uint64(at)))
			scenario.survive(t, max(1, *kills/len(scenarios)), rng)
		})
	}
}

// survive kills the command until enough kills have landed: after it made its store, and before it ended.
// After each kill, the same command must end as an unbroken one does.
func (s killScenario) survive(t *testing.T, wanted int, rng *rand.Rand) {
	const triesPerKill = 20
	prepared := newFolder(t)
	for _, line := range s.before {
		prepared.must(line)
	}
	unbroken := prepared.clone()
	began := time.Now()
	unbroken.must(s.killed)
	span := time.Since(began)
	want := unbroken.outcome()

	landed := 0
	for try := 0; landed < wanted; try++ {
		if try == triesPerKill*wanted {
			t.Fatalf("only %d of %d kills landed", landed, try)
		}
		f := prepared.clone()
		delay := time.Duration(rng.Int64N(int64(span)))
		switch {
		case !f.killAfter(delay, s.killed): // the machine has become less busy
			span = span * 3 / 4
		case !f.has("cofipipe.db"): // or more
			span = span * 5 / 4
		default:
			landed++
			f.must("check")
			f.resumeAnySweep()
		}
		f.must(s.killed)
		f.must("check")
		if got := f.outcome(); !maps.Equal(got, want) {
			t.Fatalf("killed after %v, the repeat differs in %q", delay, differences(got, want))
		}
		_ = os.RemoveAll(f.dir) // a large input would fill the disk
	}
	t.Logf("%d kills landed", landed)
}

func (f folder) resumeAnySweep() {
	if strings.Contains(f.must("runs"), "Sweep 1: interrupted") {
		f.expectMatch(f.must("resume"), `(?s)Validation RMSE.*Run 1: done`)
	}
}

// killAfter says whether the command was still running.
func (f folder) killAfter(delay time.Duration, line string) bool {
	p := f.start(line)
	time.Sleep(delay)
	_ = p.Process.Kill()
	err := p.Wait()
	if strings.Contains(p.stderr.String(), "cofipipe:") {
		f.Fatalf("%s failed by itself:\n%s", line, &p.stderr)
	}
	return err != nil
}

// outcome is all that a user has got: each run's artifacts, the latest sweep's figures, and the exported files.
func (f folder) outcome() map[string]string {
	parts := map[string]string{}
	for _, r := range ask[[]run](f, "runs") {
		parts[fmt.Sprint("run ", r.Number)] = fmt.Sprint(r.Status, r.Stages[len(r.Stages)-1].Name, r.artifacts())
	}
	parts["sweep"] = fmt.Sprint(ask[comparison](f, "compare").Sweep.Cells)
	exported, err := fs.Glob(os.DirFS(f.dir), "cofipipe-export/*/*")
	if err != nil {
		f.Fatal(err)
	}
	for _, name := range exported {
		parts[name] = f.read(name)
	}
	return parts
}

func differences(got, want map[string]string) []string {
	names := slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return got[name] == want[name] })
}

func TestEightProcessesShareAStore(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	f.must("run all --input all.csv --features 4 --tag kept")
	f.must("run all --features 5")
	var processes []*process
	for _, line := range []string{
		"run all --features 6",
		"run all --features 6",
		"run all --features 7 --solver sgd",
		"sweep --lambda 4,8 --features 2,3",
		"recommend --all --run kept",
		"similar i1 --run kept",
		"prune 2",
		"check",
	} {
		processes = append(processes, f.start(line))
	}
	for _, p := range processes {
		if err := p.Wait(); err != nil {
			t.Errorf("%v: %v\n%s", p.Args, err, &p.stderr)
		}
	}
	f.must("check")
	var statuses []string
	for _, r := range ask[[]run](f, "runs") {
		statuses = append(statuses, r.Status)
	}
	if !slices.Equal(statuses, []string{"done", "done", "done", "done"}) {
		t.Errorf("the runs are %q, want four finished ones", statuses)
	}
}

func TestAClosedPipeHarmsNoRunAndIsNoError(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()

	fit := f.cofipipe("run all --input all.csv --features 2")
	fit.Stderr = writer
	if err := fit.Run(); err != nil {
		t.Errorf("with nobody reading its progress, a run gives %v", err)
	}
	for _, line := range []string{"recommend --all --quiet", "predict --pairs all.csv --quiet", "runs"} {
		query := f.cofipipe(line)
		query.Stdout = writer
		if code := exitCode(query.Run()); code != 141 || query.stderr.Len() > 0 {
			t.Errorf("%s: exit code %d\n%s", line, code, &query.stderr)
		}
	}
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const (
		fit     = "run all --input all.csv --features 16"
		query   = "recommend --user u1 --json"
		damaged = 5 // the exit code
	)
	f, _ := newDataFolder(t)
	f.must(fit)
	want := f.must(query)
	whole := f.read("cofipipe.db")
	rng := rand.New(rand.NewPCG(1, 0))
	for range *kills {
		store, at := flipABit(whole, rng)
		f.write("cofipipe.db", store)
		try := func(line string) (output string, refused bool) {
			p := f.cofipipe(line)
			code := exitCode(p.Run())
			if code != 0 && code != damaged {
				t.Fatalf("byte %d: %s: exit code %d\n%s", at, line, code, &p.stderr)
			}
			return p.stdout.String(), code == damaged
		}
		answer, queryRefused := try(query)
		if !queryRefused && answer != want {
			t.Fatalf("byte %d: the answer has changed", at)
		}
		if _, checkRefused := try("check"); queryRefused && !checkRefused {
			t.Fatalf("byte %d: check misses the damage", at)
		}
		if _, fitRefused := try(fit); !fitRefused && f.must(query) != want {
			t.Fatalf("byte %d: the answer has changed after a repeated fit", at)
		}
	}
}

// flipABit aims half of its flips at the head of a page, where bbolt keeps its own books.
func flipABit(store string, rng *rand.Rand) (flipped string, at int) {
	const (
		pageSize = 4096
		headSize = 48
	)
	at = rng.IntN(len(store))
	if rng.IntN(2) == 0 {
		at = at/pageSize*pageSize + rng.IntN(headSize)
	}
	bytes := []byte(store)
	bytes[at] ^= 1 << rng.IntN(8)
	return string(bytes), at
}
