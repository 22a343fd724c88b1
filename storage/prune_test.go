package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestPruneKeepsWhatSurvivorsShare(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	shared := newSample(0, 50_000)
	var last *Run
	for i := 1; i <= 6; i++ {
		own := newSample(i, 50_000)
		last = putRun(s, own.Name, shared, own)
	}
	equal(t, "runs removed by default", must(s.Prune(ctx, PruneOptions{})).Runs, nil)

	before := bytesOf(s)
	options := choose(5, 4, 3, 2, 1)
	options.DryRun = true
	planned := must(s.Prune(ctx, options))
	equal(t, "file after a dry run", bytesOf(s), before)

	options.DryRun = false
	done := must(s.Prune(ctx, options))
	equal(t, "plan", done, &PrunePlan{
		Counts:      Counts{Results: 5, Artifacts: 5},
		Runs:        []int{1, 2, 3, 4, 5},
		BytesBefore: int64(len(before)),
		BytesAfter:  sizeOf(s),
	})
	misestimate := planned.BytesAfter - done.BytesAfter
	if done.BytesAfter > done.BytesBefore/3 || max(misestimate, -misestimate) > 50_000 {
		t.Errorf("%d bytes became %d, and %d were planned", done.BytesBefore, done.BytesAfter, planned.BytesAfter)
	}
	planned.BytesAfter = done.BytesAfter
	equal(t, "dry run's plan", planned, done)
	equal(t, "shared", load(s, output(last, 0)), shared)
	equal(t, "result", must(s.Result(ctx, last.Steps[1].Key)), &last.Steps[1].Result)
}

func TestPrunePassesOnARefusalToChoose(t *testing.T) {
	s := newStore(t)
	putRun(s, "a")
	refusal := errors.New("no such run")
	_, err := s.Prune(t.Context(), PruneOptions{Choose: func([]Run) ([]int, error) { return []int{1}, refusal }})
	wantKind(t, err, refusal)
	equal(t, "message", err.Error(), "no such run")
	equal(t, "runs", numbers(s), []int{1})
}

func TestPruneOfSweepsAndCheckpoints(t *testing.T) {
	const ofStoppedRun, ofDoneRun, ofCell = "of a stopped run", "of a done run", "of a cell"
	ctx := t.Context()
	s := newStore(t)
	checkpoints := []Key{ofStoppedRun, ofDoneRun, ofCell}
	for i, key := range checkpoints {
		putCheckpoint(s, key, 1, newSample(i, 10))
	}
	ok(s.StartRun(ctx, &Run{Identity: "stopped", Status: StatusInterrupted, Checkpoint: ofStoppedRun}))
	ok(s.StartRun(ctx, &Run{Identity: "winner", Status: StatusDone, Checkpoint: ofDoneRun}))
	cell := putResult(s, "cell", newSample(9, 10)).Key
	sweep := Sweep{Identity: "sweep", Cells: []Key{cell}}

	leftAfter := func(options PruneOptions) (left []Key) {
		ok(s.PutSweep(ctx, sweep))
		must(s.Prune(ctx, options))
		for _, key := range checkpoints {
			if must(s.Checkpoint(ctx, key)) != nil {
				left = append(left, key)
			}
		}
		if must(s.Result(ctx, cell)) != nil {
			left = append(left, cell)
		}
		return left
	}
	equal(t, "beside an unfinished sweep", leftAfter(choose()), []Key{ofStoppedRun, ofCell, cell})
	sweep.Winner = "winner"
	equal(t, "beside a finished sweep", leftAfter(choose()), []Key{ofStoppedRun, cell})
	equal(t, "without runs", leftAfter(choose(1, 2)), nil)
	equal(t, "sweeps", must(s.Sweeps(ctx)), nil)
}

func TestPruneGivesUpOldSweepsOnlyIfAsked(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	putRun(s, "a")
	putRun(s, "b")
	putRun(s, "c")
	old := &sweepRecord{Sweep: Sweep{Identity: "old"}, Asked: 1}
	recent := &sweepRecord{Sweep: Sweep{Identity: "recent"}}
	ok(s.write(ctx, func(w *writer) error {
		recent.Asked = must(w.runs())[0].Asked
		w.putSweep(old)
		w.putSweep(recent)
		return nil
	}))
	equal(t, "removed with no run", must(s.Prune(ctx, PruneOptions{OldSweeps: true})).Sweeps, 0)
	equal(t, "removed unasked", must(s.Prune(ctx, choose(1))).Sweeps, 0)
	options := choose(2)
	options.OldSweeps = true
	must(s.Prune(ctx, options))
	equal(t, "sweeps", must(s.Sweeps(ctx)), []Sweep{recent.Sweep})
}

// putNight stores what a nightly job does: a run on new data, whose fit leaves a checkpoint behind.
func putNight(s *Store, night int) {
	const n = 20_000
	run := &Run{Identity: KeyOf(fmt.Sprint(night)), Checkpoint: KeyOf(fmt.Sprint("fit ", night))}
	ok(s.StartRun(background, run))
	putCheckpoint(s, run.Checkpoint, 1, newSample(-night, n))
	value := newSample(night, n)
	run.Steps = []Step{{Result: putResult(s, value.Name, value)}}
	run.Status = StatusDone
	run.Checkpoint = ""
	ok(s.UpdateRun(background, run))
}

func TestNightlyPruneBoundsTheStore(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	ok(s.PutSweep(ctx, Sweep{Identity: "killed long ago"}))
	var firstSize int64
	for night := 1; night <= 10; night++ {
		putNight(s, night)
		ok(os.WriteFile(s.Path()+newSuffix, []byte("left by a killed prune"), 0o666))
		must(s.Prune(ctx, choose(night-1)))
		if night == 1 {
			firstSize = sizeOf(s)
		}
	}
	equal(t, "records", must(s.Check(ctx)).Counts, Counts{Sweeps: 1, Results: 1, Artifacts: 1})
	equal(t, "size", sizeOf(s), firstSize)

	ok(os.WriteFile(s.Path()+newSuffix, nil, 0o666)) // also a prune with nothing to give back removes it
	must(s.Prune(ctx, PruneOptions{}))
}

// pruneWaits tells whether a prune finds a holder.
func pruneWaits(t *testing.T, s *Store) bool {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.Prune(ctx, PruneOptions{Waiting: cancel})
	if errors.Is(err, context.Canceled) {
		return true
	}
	ok(err)
	return false
}

func TestPruneWaitsForHolders(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	release := must(s.Hold(ctx))
	result := putResult(s, "not yet in a run", newSample(1, 10))
	other := At(s.Path())
	equal(t, "waits", pruneWaits(t, other), true)

	recordAndRelease := func() {
		ok(s.StartRun(ctx, &Run{Identity: "a", Steps: []Step{{Result: result}}}))
		release()
	}
	must(other.Prune(ctx, PruneOptions{Waiting: recordAndRelease}))
	equal(t, "whole", must(s.Whole(ctx, result.Outputs["out"])), true)
}

// On macOS and Windows the two names are one store, and on Linux two.
func TestPruneSeesHoldersAsTheFileSystemDoes(t *testing.T) {
	folder := t.TempDir()
	lower := At(filepath.Join(folder, "runs.db"))
	upper := At(filepath.Join(folder, "RUNS.db"))
	putRun(lower, "a")
	putRun(upper, "b")
	areOneStore := len(numbers(lower)) == 2
	release := must(lower.Hold(t.Context()))
	defer release()
	equal(t, "waits under the other name", pruneWaits(t, upper), areOneStore)
	equal(t, "waits under the same name", pruneWaits(t, At(lower.Path())), true)
}

func TestPruneKeepsLinksAndMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs symbolic links and file modes")
	}
	s := newStore(t)
	link := filepath.Join(t.TempDir(), "link.db")
	ok(os.Symlink(must(filepath.Rel(filepath.Dir(link), s.Path())), link))
	putRun(At(link), "a", newSample(1, 100_000))
	ok(os.Chmod(s.Path(), 0o640))
	plan := must(At(link).Prune(t.Context(), choose(1)))
	equal(t, "shrunk", sizeOf(s) < plan.BytesBefore/4, true)
	equal(t, "mode", must(os.Stat(s.Path())).Mode(), 0o640)
	equal(t, "link", must(os.Lstat(link)).Mode().Type(), os.ModeSymlink)
}

func TestWasteIsAboutWhatAPruneGivesBack(t *testing.T) {
	s := newStore(t)
	putRun(s, "kept", newSample(1, 50_000))
	putResult(s, "of no run", newSample(2, 100_000))
	waste := must(s.Check(t.Context())).WasteBytes
	plan := must(s.Prune(t.Context(), PruneOptions{}))
	if freed := plan.BytesBefore - plan.BytesAfter; waste < freed*9/10 || waste > freed*11/10 {
		t.Errorf("the waste was %d bytes, but the prune gave back %d", waste, freed)
	}
}
