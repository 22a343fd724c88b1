package storage

import (
	"os"
	"testing"
)

func TestRunNumbersAndRecency(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	original := putRun(s, "a")
	second := putRun(s, "b")
	repeated := putRun(s, "a")
	equal(t, "created", repeated.Created.Equal(original.Created), true)
	ok(s.UpdateRun(ctx, second))
	equal(t, "order", numbers(s), []int{1, 2})

	must(s.Prune(ctx, choose(2)))
	equal(t, "number after a prune", putRun(s, "c").Number, 3)
	wantError(t, s.UpdateRun(ctx, second), "run 2 is not stored")
}

func TestOnlyOneRunContinuesAPartialOne(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	ok(s.StartRun(ctx, &Run{Identity: "partial", Status: StatusPartial, Tags: []string{"mine"}}))

	continued := &Run{Number: 1, Identity: "continued", Status: StatusDone}
	ok(s.StartRun(ctx, continued))
	equal(t, "number", continued.Number, 1)
	equal(t, "tags", continued.Tags, []string{"mine"})
	ok(s.StartRun(ctx, &Run{Number: 1, Identity: "rival"}))
	equal(t, "order", numbers(s), []int{2, 1})
}

func TestTagsMove(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	a := &Run{Identity: "a", Tags: []string{"x", "y"}}
	ok(s.StartRun(ctx, a))
	ok(s.StartRun(ctx, &Run{Identity: "b", Tags: []string{"z"}}))
	ok(s.StartRun(ctx, &Run{Identity: "b", Tags: []string{"x", "z"}}))
	ok(s.UpdateRun(ctx, a))
	ok(s.StartRun(ctx, &Run{Identity: "b"}))
	equal(t, "tags", tagsByRun(s), map[int][]string{1: {"y"}, 2: {"z", "x"}})
}

func TestRunWithoutItsHolderIsInterrupted(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	status := func() string { return must(At(s.Path()).Runs(ctx))[0].Status }
	release := must(s.Hold(ctx))
	ok(s.StartRun(ctx, &Run{Identity: "a", Status: StatusRunning}))
	releaseOverlapping := must(s.Hold(ctx))
	releaseOverlapping()
	equal(t, "held", status(), StatusRunning)

	holdFile := s.holdFile.path()
	release()
	equal(t, "released", status(), StatusInterrupted)

	for _, leftByAKill := range []string{holdFile, s.Path() + lockSuffix} {
		ok(os.WriteFile(leftByAKill, nil, 0o666))
	}
	releaseAnother := must(s.Hold(ctx))
	defer releaseAnother()
	equal(t, "killed", status(), StatusInterrupted)
}

func TestSweepsByRecency(t *testing.T) {
	s := newStore(t)
	a := Sweep{Identity: "a", Cells: []Key{"x"}, Winner: "w", Body: []byte("body"), Request: []byte("grid")}
	b := Sweep{Identity: "b"}
	for _, sweep := range []Sweep{{Identity: "a"}, b, a} {
		ok(s.PutSweep(t.Context(), sweep))
	}
	equal(t, "sweeps", must(s.Sweeps(t.Context())), []Sweep{a, b})
}
