package storage

import (
	"os"
	"testing"
)

func TestMergeJoinsRunsByIdentity(t *testing.T) {
	s, other, ctx := newStore(t), newStore(t), t.Context()
	putRun(s, "ours", newSample(1, 100))
	ok(s.StartRun(ctx, &Run{Identity: KeyOf("both"), Status: StatusFailed, Tags: []string{"taken"}}))
	putRun(other, "both", newSample(2, 100))
	theirs := putRun(other, "theirs", newSample(3, 100))
	theirs.Tags = []string{"taken", "free"}
	ok(other.StartRun(ctx, theirs))
	before := must(os.ReadFile(other.Path()))

	renumbered := map[int]int{1: 2, 2: 3}
	equal(t, "report", must(s.Merge(ctx, other)), &MergeReport{Runs: 2, Counts: Counts{Results: 2, Artifacts: 2}, Numbers: renumbered})
	runs := must(s.Runs(ctx))
	equal(t, "order", numbers(s), []int{2, 3, 1})
	equal(t, "tags", [][]string{runs[0].Tags, runs[1].Tags}, [][]string{{"taken"}, {"taken-3", "free"}})
	equal(t, "status", runs[0].Status, StatusDone)
	equal(t, "artifact", load(s, runs[1].Steps[0].Outputs["out"]), newSample(3, 100))

	merged := must(os.ReadFile(s.Path()))
	equal(t, "second report", must(s.Merge(ctx, other)), &MergeReport{Numbers: renumbered})
	equal(t, "store after a second merge", must(os.ReadFile(s.Path())), merged)
	equal(t, "other store", must(os.ReadFile(other.Path())), before)
	equal(t, "next number", putRun(s, "later").Number, 4)
	_, err := s.Merge(ctx, At(s.Path()))
	wantError(t, err, "into itself")
}

func TestMergeKeepsEachChainWhereOutputsDiffer(t *testing.T) {
	s, other, ctx := newStore(t), newStore(t), t.Context()
	here, there := newSample(1, 100), newSample(2, 100)
	there.Name = here.Name // the same key
	ours, theirs := putRun(s, "ours", here).Steps[0], putRun(other, "theirs", there).Steps[0]
	equal(t, "conflicts", must(s.Merge(ctx, other)).Conflicts, 1)
	must(s.Prune(ctx, PruneOptions{}))
	equal(t, "record", must(s.Result(ctx, ours.Key)), &ours.Result)
	equal(t, "their artifact", load(s, theirs.Outputs["out"]), there)
}

func TestMergeOfShards(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	var cells []Key
	for i, iteration := range []int{3, 7, 5} {
		shard, value := newStore(t), newSample(i, 100)
		cells = append(cells, putResult(shard, value.Name, value).Key)
		ok(shard.PutSweep(ctx, Sweep{Identity: "sweep", Cells: cells[i:]}))
		ok(shard.PutCheckpoint(ctx, "fit", iteration, must(Encode(newSample(10+i, 100)))))
		must(s.Merge(ctx, shard))
	}
	equal(t, "results pruned", must(s.Prune(ctx, PruneOptions{})).Results, 0)
	equal(t, "sweeps", must(s.Sweeps(ctx)), []Sweep{{Identity: "sweep", Cells: cells}})
	equal(t, "furthest checkpoint", load(s, must(s.Checkpoint(ctx, "fit")).State), newSample(11, 100))

	finished, winner := newStore(t), Sweep{Identity: "sweep", Cells: cells, Winner: "run"}
	ok(finished.PutSweep(ctx, winner))
	must(finished.Merge(ctx, s))
	must(s.Merge(ctx, finished))
	equal(t, "finished sweeps", [][]Sweep{must(s.Sweeps(ctx)), must(finished.Sweeps(ctx))}, [][]Sweep{{winner}, {winner}})
}
