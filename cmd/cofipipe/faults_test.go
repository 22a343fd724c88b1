//go:build unix

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cofipipe/cofipipe/stages"
)

var (
	kills     = flag.Int("kills", 14, "how many times to kill a command, and to flip a bit")
	killInput = flag.String("kill-input", "", "ratings for the killed commands, in place of the sample")
)

// outcome is all that a user has got: each run's artifacts, the comparison's figures, and the exported files.
func (f folder) outcome() map[string]string {
	var runs []stages.Run
	if err := json.Unmarshal(f.must("runs --json"), &runs); err != nil {
		f.Fatal(err)
	}
	all := map[string]string{}
	for _, r := range runs {
		for _, step := range r.Stages {
			all[fmt.Sprint(r.Number, r.Status, step.Name)] = step.Artifact
		}
	}
	_ = filepath.WalkDir(f.path("cofipipe-export"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			all[strings.TrimPrefix(path, f.dir)] = string(content)
		}
		return nil
	})
	all["sweep"], _, _ = strings.Cut(string(f.must("compare")), "Test RMSE") // the rest has times
	return all
}

func TestKillsAtRandomMoments(t *testing.T) {
	skipIfShort(t)
	data := " --dataset sample"
	if *killInput != "" {
		data = " --input " + *killInput
	}
	three := []string{"run all --lambda 5" + data, "run all --lambda 10", "run all --lambda 20"}
	other := []string{"run all --lambda 5" + data, "run all --db other.db --solver sgd" + data, "run all --db other.db --lambda 9"}
	scenarios := []struct {
		before []string
		killed string
	}{
		{nil, "run all --tolerance 0 --iterations 20" + data},
		{nil, "run all --solver lbfgs --iterations 30 --format mat" + data},
		{nil, "run all --solver sgd --format npy" + data},
		{nil, "run all --solver gibbs --use-time --features 8 --iterations 20" + data},
		{nil, "sweep --lambda 5,10 --features 4,8 --folds 2" + data},
		{three, "prune --keep-best 1"},
		{other, "merge other.db"},
	}
	for s, scenario := range scenarios {
		t.Run(strings.Fields(scenario.killed)[0], func(t *testing.T) {
			prepared := newFolder(t)
			for _, line := range scenario.before {
				prepared.must(line)
			}
			fresh := func() folder {
				f := newFolder(t)
				if err := os.CopyFS(f.dir, os.DirFS(prepared.dir)); err != nil {
					t.Fatal(err)
				}
				return f
			}
			unbroken, began := fresh(), time.Now()
			unbroken.must(scenario.killed)
			span, want, rng := time.Since(began), unbroken.outcome(), rand.New(rand.NewPCG(1, uint64(s)))
			landed, resumed := 0, 0
			for round := s; round < *kills; round += len(scenarios) {
				f, delay := fresh(), time.Duration(rng.Float64()*float64(span))
				p := f.cofipipe(scenario.killed)
				if err := p.Start(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(delay)
				if _ = p.Process.Kill(); p.Wait() != nil {
					landed++
				}
				if _, err := os.Stat(f.path("cofipipe.db")); err == nil {
					f.must("check")
				}
				if again := f.must(scenario.killed + " --json"); strings.Contains(string(again), "resumed_from") && !strings.Contains(string(again), `"resumed_from": 0`) {
					resumed++
				}
				if f.must("check"); !maps.Equal(f.outcome(), want) {
					t.Fatalf("killed after %v, the repeat gives %q, not as unbroken", delay, slices.Sorted(maps.Keys(f.outcome())))
				}
				os.RemoveAll(f.dir)
			}
			t.Logf("%s takes %v: %d kills landed, and %d repeats continued from a checkpoint", scenario.killed, span, landed, resumed)
		})
	}
}

// startEndless starts a fit that would take hours, and waits until its run is as wanted.
func (f folder) startEndless(wanted func(stages.Run) bool) *process {
	p := f.cofipipe("run all --features 4 --lambda 5 --tolerance 0 --iterations 1000000")
	if err := p.Start(); err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = p.Process.Kill() })
	for r := (stages.Run{}); r.Status != "running" || r.Fit == nil || !wanted(r); time.Sleep(20 * time.Millisecond) {
		show := f.cofipipe("show --json")
		if show.Run() == nil {
			_ = json.Unmarshal(show.stdout.Bytes(), &r)
		}
	}
	return p
}

func TestAStoppedFitGoesOnFromItsCheckpoint(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			f := newFolder(t)
			f.must("run all --features 2")
			p := f.startEndless(func(r stages.Run) bool { return r.Fit.Iterations > 0 })
			if answer := f.must("recommend --user 1"); len(answer) == 0 {
				t.Error("a query during the fit got no answer")
			}
			_ = p.Process.Signal(signal)
			if code := exitCode(p.Wait()); signal == syscall.SIGINT && (code != 130 || !strings.Contains(p.stderr.String(), "cofipipe resume 2")) {
				t.Errorf("exit code %d after Ctrl-C:\n%s", code, &p.stderr)
			}
			stopped := f.run("show")
			line := fmt.Sprint("run all --features 4 --lambda 5 --tolerance 0 --iterations ", stopped.Fit.Iterations+3)
			got, want := f.run(line), newFolder(t).run(line)
			if stopped.Status != "interrupted" || got.Fit.ResumedFrom != stopped.Fit.Iterations || got.Stages[4].Artifact != want.Stages[4].Artifact {
				t.Errorf("stopped as %s %+v, and went on to %+v; want %+v", stopped.Status, stopped.Fit, got.Fit, want.Fit)
			}
		})
	}
}

func TestEightProcessesShareAStore(t *testing.T) {
	f := newFolder(t)
	f.must("run all --features 4 --tag kept")
	f.must("run all --features 5")
	var all []*process
	for _, line := range []string{"run all --features 6", "run all --features 6", "run all --features 7 --solver sgd",
		"sweep --lambda 4,8 --features 2,3", "recommend --all --run kept", "similar 1 --run kept", "prune 2", "check"} {
		all = append(all, f.cofipipe(line))
		if err := all[len(all)-1].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for _, p := range all {
		if err := p.Wait(); err != nil {
			t.Errorf("%v: %v\n%s", p.Args, err, &p.stderr)
		}
	}
	f.must("check")
	if runs := string(f.must("runs")); strings.Count(runs, "done") != 4 || strings.Count(runs, "\n") != 5 {
		t.Errorf("want four finished runs:\n%s", runs)
	}
}

func TestAFullDiskLosesNothing(t *testing.T) {
	skipIfShort(t)
	f := newFolder(t)
	f.must("run all --features 2")
	const line = "run all --features 900 --lambda 9 --iterations 2"
	full := f.command("sh", "-c", "ulimit -f 4096; exec cofipipe "+line)
	if code := exitCode(full.Run()); code != 1 || !strings.Contains(full.stderr.String(), "room") {
		t.Errorf("exit code %d:\n%s", code, &full.stderr)
	}
	f.must("check")
	f.must("recommend --user 1 --run 1")
	if got, want := f.run(line), newFolder(t).run(line); got.Stages[4].Artifact != want.Stages[4].Artifact {
		t.Error("the repeat differs from an unbroken run")
	}
}

func TestAClosedPipeHarmsNoRun(t *testing.T) {
	f := newFolder(t)
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	unheard, unread := f.cofipipe("run all --features 2"), f.cofipipe("recommend --all --quiet")
	unheard.Stderr, unread.Stdout = writer, writer
	if err := unheard.Run(); err != nil {
		t.Errorf("with nobody reading its progress, a run gives %v", err)
	}
	if code := exitCode(unread.Run()); code != 141 || unread.stderr.Len() > 0 {
		t.Errorf("exit code %d:\n%s", code, &unread.stderr)
	}
}

func TestAFlippedBitIsRefusedOrHarmless(t *testing.T) {
	skipIfShort(t)
	f, rng := newFolder(t), rand.New(rand.NewPCG(1, 0))
	const line, query = "run all --features 16", "recommend --user 1 --json"
	f.must(line)
	want := string(f.must(query))
	whole, _ := os.ReadFile(f.path("cofipipe.db"))
	for range *kills {
		damaged, at := slices.Clone(whole), rng.IntN(len(whole))
		if rng.IntN(2) == 0 { // where bbolt keeps its own books
			at = at&^4095 + rng.IntN(48)
		}
		damaged[at] ^= 1 << rng.IntN(8)
		if err := os.WriteFile(f.path("cofipipe.db"), damaged, 0o644); err != nil {
			t.Fatal(err)
		}
		asked, checked, again := f.cofipipe(query), f.cofipipe("check"), f.cofipipe(line)
		codes := []int{exitCode(asked.Run()), exitCode(checked.Run()), exitCode(again.Run())}
		if slices.ContainsFunc(codes, func(code int) bool { return code != 0 && code != 5 }) || codes[0] > codes[1] ||
			codes[0] == 0 && asked.stdout.String() != want || codes[2] == 0 && string(f.must(query)) != want {
			t.Fatalf("byte %d: exit codes %v\n%s%s%s", at, codes, &asked.stderr, &checked.stderr, &again.stderr)
		}
	}
}
