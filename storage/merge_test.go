package storage

import (
	"path/filepath"
	"testing"
)

func TestMergeJoinsRunsByIdentity(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	putRun(s, "ours", newSample(1, 100))
	ok(s.StartRun(ctx, &Run{Identity: KeyOf("both"), Status: StatusFailed, Tags: []string{"taken"}}))
	other := newStore(t)
	putRun(other, "both", newSample(2, 100))
	theirs := putRun(other, "theirs", newSample(3, 100))
	theirs.Tags = []string{"taken", "free"}
	ok(other.StartRun(ctx, theirs))
	otherBefore := bytesOf(other)

	renumbered := map[int]int{1: 2, 2: 3}
	want := &MergeReport{Runs: 2, Counts: Counts{Results: 2, Artifacts: 2}, Numbers: renumbered}
	equal(t, "report", must(s.Merge(ctx, other)), want)
	runs := must(s.Runs(ctx))
	equal(t, "order", numbers(s), []int{2, 3, 1})
	equal(t, "tags", tagsByRun(s), map[int][]string{2: {"taken"}, 3: {"taken-3", "free"}})
	equal(t, "status", runs[0].Status, StatusDone)
	equal(t, "artifact", load(s, output(&runs[1], 0)), newSample(3, 100))

	merged := bytesOf(s)
	equal(t, "second report", must(s.Merge(ctx, other)), &MergeReport{Numbers: renumbered})
	equal(t, "store after a second merge", bytesOf(s), merged)
	equal(t, "other store", bytesOf(other), otherBefore)
	equal(t, "next number", putRun(s, "later").Number, 4)
}

func TestMergeIntoItselfIsRefused(t *testing.T) {
	s := newStore(t)
	putRun(s, "a")
	_, err := s.Merge(t.Context(), At(s.Path()))
	wantError(t, err, "into itself")
}

func TestMergeKeepsEachChainWhereOutputsDiffer(t *testing.T) {
	ctx := t.Context()
	here := newSample(1, 100)
	there := newSample(2, 100)
	there.Name = here.Name // the same key
	s := newStore(t)
	ours := putRun(s, "ours", here).Steps[0].Result
	other := newStore(t)
	theirs := putRun(other, "theirs", there)

	equal(t, "conflicts", must(s.Merge(ctx, other)).Conflicts, 1)
	must(s.Prune(ctx, PruneOptions{}))
	equal(t, "record", must(s.Result(ctx, ours.Key)), &ours)
	equal(t, "their artifact", load(s, output(theirs, 0)), there)
}

func TestMergeOfShards(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	request := []byte("grid")
	ok(s.PutSweep(ctx, Sweep{Identity: "sweep"})) // as in format 1, without a request
	var cells []Key
	for i, iteration := range []int{3, 7, 5} {
		shard := newStore(t)
		value := newSample(i, 100)
		cell := putResult(shard, value.Name, value).Key
		cells = append(cells, cell)
		ok(shard.PutSweep(ctx, Sweep{Identity: "sweep", Cells: []Key{cell}, Request: request}))
		putCheckpoint(shard, "fit", iteration, newSample(iteration, 100))
		must(s.Merge(ctx, shard))
	}
	equal(t, "results pruned", must(s.Prune(ctx, PruneOptions{})).Results, 0)
	equal(t, "sweeps", must(s.Sweeps(ctx)), []Sweep{{Identity: "sweep", Cells: cells, Request: request}})
	equal(t, "furthest checkpoint", loadCheckpoint(s, "fit"), newSample(7, 100))
}

func TestMergePrefersAFinishedSweep(t *testing.T) {
	ctx := t.Context()
	unfinished := newStore(t)
	ok(unfinished.PutSweep(ctx, Sweep{Identity: "sweep", Cells: []Key{"a", "b"}}))
	finished := newStore(t)
	won := Sweep{Identity: "sweep", Cells: []Key{"a"}, Winner: "run"}
	ok(finished.PutSweep(ctx, won))

	must(finished.Merge(ctx, unfinished))
	equal(t, "sweeps where it was finished", must(finished.Sweeps(ctx)), []Sweep{won})
	must(unfinished.Merge(ctx, finished))
	equal(t, "sweeps where it was not", must(unfinished.Sweeps(ctx)), []Sweep{won})
}

func TestMergeLeavesOutWhatIsDamaged(t *testing.T) {
	ctx := t.Context()
	other := At(filepath.Join(t.TempDir(), "other.db"))
	whole := putRun(other, "whole", newSample(1, 5000))
	lostValue := newSample(2, 5000)
	hurt := putRun(other, "hurt", lostValue)
	lostState := newSample(3, 5000)
	putCheckpoint(other, "fit", 1, lostState)
	corrupt(other, lostValue)
	corrupt(other, lostState)

	s := newStore(t)
	putRun(s, "ours")
	report := must(s.Merge(ctx, other))
	equal(t, "copied", report.Counts, Counts{Results: 1, Artifacts: 1})
	equal(t, "problems", len(report.Problems), 2)
	equal(t, "affected, by its number here", report.AffectedRuns, []int{3})
	equal(t, "whole artifact", load(s, output(whole, 0)), newSample(1, 5000))
	equal(t, "damaged result", must(s.Result(ctx, hurt.Steps[0].Key)), nil)
	putRun(s, "hurt", lostValue) // repeating the run heals the store
}

func TestSalvagedStoreNeverReusesARunNumber(t *testing.T) {
	ctx := t.Context()
	old := newStore(t)
	for _, name := range []string{"a", "b", "c"} {
		putRun(old, name)
	}
	must(old.Prune(ctx, choose(1, 3)))
	s := newStore(t)
	must(s.Merge(ctx, old))
	putRun(s, "d")
	equal(t, "runs", numbers(s), []int{4, 2})
}
