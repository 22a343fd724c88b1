package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestPruneKeepsWhatSurvivorsShare(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	shared := newSample(0, 50_000)
	var last *Run
	for i := 1; i <= 6; i++ {
		own := newSample(i, 50_000)
		last = putRun(s, own.Name, shared, own)
	}
	equal(t, "runs removed by default", must(s.Prune(ctx, PruneOptions{})).Runs, nil)

	before, options := must(os.ReadFile(s.Path())), choose(5, 4, 3, 2, 1)
	options.DryRun = true
	planned := must(s.Prune(ctx, options))
	equal(t, "file after a dry run", must(os.ReadFile(s.Path())), before)
	options.DryRun = false
	done := must(s.Prune(ctx, options))
	equal(t, "plan", done, &PrunePlan{Counts{0, 5, 5, 0}, []int{1, 2, 3, 4, 5}, int64(len(before)), sizeOf(s)})
	if done.BytesAfter > done.BytesBefore/3 || max(planned.BytesAfter-done.BytesAfter, done.BytesAfter-planned.BytesAfter) > 50_000 {
		t.Errorf("%d bytes became %d, and %d were planned", done.BytesBefore, done.BytesAfter, planned.BytesAfter)
	}
	planned.BytesAfter = done.BytesAfter
	equal(t, "dry run's plan", planned, done)
	equal(t, "shared", load(s, last.Steps[0].Outputs["out"]), shared)
	equal(t, "result", must(s.Result(ctx, last.Steps[1].Key)), &last.Steps[1].Result)

	refusal := errors.New("no such run")
	_, err := s.Prune(ctx, PruneOptions{Choose: func([]Run) ([]int, error) { return []int{6}, refusal }})
	equal(t, "Choose's error", []any{errors.Is(err, refusal), err.Error()}, []any{true, "no such run"})
	equal(t, "runs", numbers(s), []int{6})
}

func TestPruneOfSweepsAndCheckpoints(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	keys := []Key{"of a stopped run", "of a done run", "of a cell"}
	for i, key := range keys {
		ok(s.PutCheckpoint(ctx, key, 1, must(Encode(newSample(i, 10)))))
	}
	ok(s.StartRun(ctx, &Run{Identity: "stopped", Status: StatusInterrupted, Checkpoint: keys[0]}))
	ok(s.StartRun(ctx, &Run{Identity: "winner", Status: StatusDone, Checkpoint: keys[1]}))
	sweep := Sweep{Identity: "sweep", Cells: []Key{putResult(s, "cell", newSample(9, 10)).Key}}
	leftAfter := func(options PruneOptions) (left []Key) {
		ok(s.PutSweep(ctx, sweep))
		must(s.Prune(ctx, options))
		for _, key := range keys {
			if must(s.Checkpoint(ctx, key)) != nil {
				left = append(left, key)
			}
		}
		if must(s.Result(ctx, sweep.Cells[0])) != nil {
			left = append(left, "cell")
		}
		return left
	}
	equal(t, "beside an unfinished sweep", leftAfter(choose()), []Key{keys[0], keys[2], "cell"})
	sweep.Winner = "winner"
	equal(t, "beside a finished sweep", leftAfter(choose()), []Key{keys[0], "cell"})
	equal(t, "without runs", leftAfter(choose(1, 2)), nil)
	equal(t, "sweeps", must(s.Sweeps(ctx)), nil)
}

func TestPruneWaitsForHolders(t *testing.T) {
	s := newStore(t)
	release := must(s.Hold(t.Context()))
	result := putResult(s, "not yet in a run", newSample(1, 10))
	other := At(s.Path())

	ctx, cancel := context.WithCancel(t.Context())
	_, err := other.Prune(ctx, PruneOptions{Waiting: cancel})
	equal(t, "error", err, context.Canceled)

	must(other.Prune(t.Context(), PruneOptions{Waiting: func() {
		ok(s.StartRun(t.Context(), &Run{Identity: "a", Steps: []Step{{Result: result}}}))
		release()
	}}))
	equal(t, "whole", must(s.Whole(t.Context(), result.Outputs["out"])), true)
}

func TestPruneKeepsLinksAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
	s, link := newStore(t), filepath.Join(t.TempDir(), "link.db")
	ok(os.Symlink(must(filepath.Rel(filepath.Dir(link), s.Path())), link))
	putRun(At(link), "a", newSample(1, 100_000))
	ok(os.Chmod(s.Path(), 0o640))
	plan := must(At(link).Prune(t.Context(), choose(1)))
	equal(t, "shrunk", sizeOf(s) < plan.BytesBefore/4, true)
	equal(t, "mode", must(os.Stat(s.Path())).Mode(), 0o640)
	equal(t, "link", must(os.Lstat(link)).Mode().Type(), os.ModeSymlink)
}
