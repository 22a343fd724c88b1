package storage

import (
	"os"
	"testing"
)

func TestRunNumbersAndRecency(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	first := putRun(s, "a")
	second := putRun(s, "b")
	again := putRun(s, "a")
	equal(t, "created", again.Created.Equal(first.Created), true)
	ok(s.UpdateRun(ctx, second))
	equal(t, "order", numbers(s), []int{1, 2})

	must(s.Prune(ctx, choose(2)))
	partial := &Run{Identity: "partial", Status: StatusPartial, Tags: []string{"mine"}}
	ok(s.StartRun(ctx, partial))
	equal(t, "number after a prune", partial.Number, 3)

	continued := &Run{Number: 3, Identity: "continued", Status: StatusDone}
	ok(s.StartRun(ctx, continued))
	equal(t, "continued", []any{continued.Number, continued.Tags}, []any{3, []string{"mine"}})
	ok(s.StartRun(ctx, &Run{Number: 3, Identity: "rival"}))
	equal(t, "order", numbers(s), []int{4, 3, 1})
}

func TestTagsMove(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	a := &Run{Identity: "a", Tags: []string{"x", "y"}}
	ok(s.StartRun(ctx, a))
	ok(s.StartRun(ctx, &Run{Identity: "b", Tags: []string{"z"}}))
	ok(s.StartRun(ctx, &Run{Identity: "b", Tags: []string{"x", "z"}}))
	ok(s.UpdateRun(ctx, a))
	runs := must(s.Runs(ctx))
	equal(t, "tags", [][]string{runs[0].Tags, runs[1].Tags}, [][]string{{"z", "x"}, {"y"}})
}

func TestRunWithoutItsHolderIsInterrupted(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	status := func() string { return must(At(s.Path()).Runs(ctx))[0].Status }
	release := must(s.Hold(ctx))
	ok(s.StartRun(ctx, &Run{Identity: "a", Status: StatusRunning}))
	must(s.Hold(ctx))()
	equal(t, "held", status(), StatusRunning)

	holdFile := s.holder.Path()
	release()
	equal(t, "released", status(), StatusInterrupted)
	for _, left := range []string{holdFile, s.Path() + lockSuffix} { // as after a kill
		ok(os.WriteFile(left, nil, 0o666))
	}
	defer must(s.Hold(ctx))()
	equal(t, "killed", status(), StatusInterrupted)
}

func TestSweepsByRecency(t *testing.T) {
	s := newStore(t)
	a, b := Sweep{Identity: "a", Cells: []Key{"x"}, Winner: "w", Body: []byte("body"), Request: []byte("grid")}, Sweep{Identity: "b"}
	for _, sweep := range []Sweep{{Identity: "a"}, b, a} {
		ok(s.PutSweep(t.Context(), sweep))
	}
	equal(t, "sweeps", must(s.Sweeps(t.Context())), []Sweep{a, b})
}
