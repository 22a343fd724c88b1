package storage

import "testing"

func TestCheckpointsReuseTheirSpace(t *testing.T) {
	ctx := t.Context()
	s := newStore(t)
	const n = 100_000
	const stateBytes = 2*n + 4*n
	for i := range 40 {
		putCheckpoint(s, "fit", i, newSample(i, n))
	}
	if size := sizeOf(s); size > 4*stateBytes {
		t.Errorf("40 checkpoints of %d bytes take %d", stateBytes, size)
	}
	last := must(s.Checkpoint(ctx, "fit"))
	equal(t, "iteration", last.Iteration, 39)
	equal(t, "state", load(s, last.State), newSample(39, n))

	ok(s.DropCheckpoint(ctx, "fit"))
	equal(t, "dropped", must(s.Checkpoint(ctx, "fit")), nil)
	equal(t, "state kept", must(s.Whole(ctx, last.State)), false)
}

func TestCheckpointsFreeNothingShared(t *testing.T) {
	s := newStore(t)
	model := newSample(1, 1000)
	result := putResult(s, "model", model)
	twin := newSample(2, 1000)
	putCheckpoint(s, "other", 1, twin)
	frozen := newSample(3, 1000)
	for i, state := range []*sample{model, {Inner: model}, twin, frozen, frozen, {Inner: frozen}} {
		putCheckpoint(s, "fit", i, state)
		equal(t, "state", loadCheckpoint(s, "fit"), state)
	}
	ok(s.DropCheckpoint(t.Context(), "fit"))
	equal(t, "result", load(s, result.Outputs["out"]), model)
	equal(t, "other checkpoint", loadCheckpoint(s, "other"), twin)
}
