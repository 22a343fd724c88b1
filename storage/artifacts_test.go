package storage

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"pgregory.net/rapid"
)

func TestValuesComeBack(t *testing.T) {
	s := newStore(t)
	large := newSample(1, 3_000_001) // more than one batch
	large.Inner = newSample(2, 5)
	large.Parts = []part{{Times: []uint32{1 << 31, 7}}, {Sums: []float64{0.1, -2}, Raw: []byte("odd")}}
	for i, value := range []*sample{large, {}, {Name: "stars", Values: []float32{0.5, 4.5, 3, 1, -10}}} {
		result := putResult(s, fmt.Sprint(i), value)
		equal(t, "result", must(s.Result(t.Context(), result.Key)), &result)
		equal(t, "whole", must(s.Whole(t.Context(), result.Outputs["out"])), true)
		equal(t, "value", load(s, result.Outputs["out"]), value)
	}
	wantError(t, s.Load(t.Context(), must(Encode(large)).Hash, new([]int)), "not a *[]int")
	if err := s.Load(t.Context(), "absent", new(sample)); !errors.Is(err, ErrDamaged) {
		t.Errorf("loading what is absent: %v", err)
	}
}

func TestNarrowingLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mask := rapid.SampledFrom([]uint32{0xFFFF, 0xFFFF0000, 0x1FFFF, 0}).Draw(t, "mask")
		var raw []byte
		for _, word := range rapid.SliceOf(rapid.Uint32()).Draw(t, "words") {
			raw = littleEndian.AppendUint32(raw, word&mask)
		}
		p := packingOf(raw)
		if p == plain {
			if mask != 0x1FFFF {
				t.Fatal("not narrowed")
			}
			return
		}
		packed, back := make([]byte, len(raw)/2), make([]byte, len(raw))
		narrow(packed, raw, p)
		if widen(back, packed, p); string(back) != string(raw) {
			t.Fatalf("%x came back as %x", raw, back)
		}
	})
}

func TestHashFollowsContent(t *testing.T) {
	hash := func(v any) Hash { return must(Encode(v)).Hash }
	changed := newSample(1, 100)
	equal(t, "value and pointer", hash(*changed), hash(newSample(1, 100)))
	changed.Values[99]++
	equal(t, "same after a change", hash(changed) == hash(newSample(1, 100)), false)
	equal(t, "same in another field", hash(part{Times: []uint32{0}}) == hash(part{Raw: make([]byte, 4)}), false)
	equal(t, "xxh3-128 of nothing", KeyOf(""), "99aa06d3014798d86001c324468d497f")
}

func TestEqualArraysAreStoredOnce(t *testing.T) {
	s := newStore(t)
	value := newSample(1, 200_000)
	putResult(s, "first", value)
	before := sizeOf(s)
	putResult(s, "second", &sample{Inner: value})
	if grown := sizeOf(s) - before; grown > before/10 {
		t.Errorf("grew by %d from %d bytes", grown, before)
	}
}

func TestOnlyWritesCreateTheStore(t *testing.T) {
	folder, ctx := t.TempDir(), t.Context()
	s := At(filepath.Join(folder, "none.db"))
	must(s.Hold(ctx))()
	equal(t, "result", must(s.Result(ctx, "k")), nil)
	equal(t, "checkpoint", must(s.Checkpoint(ctx, "k")), nil)
	equal(t, "whole", must(s.Whole(ctx, "h")), false)
	equal(t, "sweeps", must(s.Sweeps(ctx)), nil)
	ok(s.DropCheckpoint(ctx, "k"))
	_, runs := s.Runs(ctx)
	_, check := s.Check(ctx)
	_, prune := s.Prune(ctx, PruneOptions{})
	_, merge := At(filepath.Join(folder, "new.db")).Merge(ctx, s)
	for _, err := range []error{runs, check, prune, merge, s.Load(ctx, "h", new(sample))} {
		equal(t, "is ErrNoStore", errors.Is(err, ErrNoStore), true)
		wantError(t, err, "none.db")
	}
	equal(t, "files", filesIn(folder), nil)
	wantError(t, At(filepath.Join(folder, "no", "x.db")).PutSweep(ctx, Sweep{Identity: "s"}), "folder does not exist")
	wantError(t, At(folder).Load(ctx, "h", new(sample)), "not a file")
}

func TestCheckpointsReuseTheirSpace(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	const n = 100_000
	for i := range 40 {
		ok(s.PutCheckpoint(ctx, "fit", i, must(Encode(newSample(i, n)))))
	}
	if size := sizeOf(s); size > 4*6*n {
		t.Errorf("40 checkpoints of %d bytes take %d", 6*n, size)
	}
	last := must(s.Checkpoint(ctx, "fit"))
	equal(t, "iteration", last.Iteration, 39)
	equal(t, "state", load(s, last.State), newSample(39, n))
	ok(s.DropCheckpoint(ctx, "fit"))
	equal(t, "dropped", must(s.Checkpoint(ctx, "fit")), nil)
	equal(t, "state kept", must(s.Whole(ctx, last.State)), false)
}

func TestCheckpointsFreeNothingShared(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	model, twin, frozen := newSample(1, 1000), newSample(2, 1000), newSample(3, 1000)
	result := putResult(s, "model", model)
	ok(s.PutCheckpoint(ctx, "other", 1, must(Encode(twin))))
	for i, state := range []*sample{model, {Inner: model}, twin, frozen, frozen, {Inner: frozen}} {
		ok(s.PutCheckpoint(ctx, "fit", i, must(Encode(state))))
		equal(t, "state", load(s, must(s.Checkpoint(ctx, "fit")).State), state)
	}
	ok(s.DropCheckpoint(ctx, "fit"))
	equal(t, "result", load(s, result.Outputs["out"]), model)
	equal(t, "other checkpoint", load(s, must(s.Checkpoint(ctx, "other")).State), twin)
}
