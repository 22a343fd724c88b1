package storage

import (
	"fmt"
	"path/filepath"
	"testing"
)

func TestValuesComeBack(t *testing.T) {
	s := newStore(t)
	large := newSample(1, 3_000_001) // more than one batch
	large.Inner = newSample(2, 5)
	large.Parts = []part{{Times: []uint32{1 << 31, 7}}, {Sums: []float64{0.1, -2}, Raw: []byte("odd")}}
	stars := &sample{Name: "stars", Values: []float32{0.5, 4.5, 3, 1, -10}}
	for i, value := range []*sample{large, {}, stars} {
		result := putResult(s, fmt.Sprint(i), value)
		equal(t, "result", must(s.Result(t.Context(), result.Key)), &result)
		equal(t, "whole", must(s.Whole(t.Context(), result.Outputs["out"])), true)
		equal(t, "value", load(s, result.Outputs["out"]), value)
	}
	wantError(t, s.Load(t.Context(), must(Encode(stars)).Hash, new([]int)), "not a *[]int")
	wantKind(t, s.Load(t.Context(), "absent", new(sample)), ErrDamaged)
}

func TestHashFollowsContent(t *testing.T) {
	hash := func(v any) Hash { return must(Encode(v)).Hash }
	original := hash(newSample(1, 100))
	value := newSample(1, 100)
	equal(t, "hash of a value, not a pointer", hash(*value), original)
	value.Values[99]++
	equal(t, "same after a change", hash(value) == original, false)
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

func TestFileIsNoLongerThanItsPages(t *testing.T) {
	s := newStore(t)
	const n = 200_000
	const packedBytes = 2*n + 4*n // just over a power of two, to which bbolt rounds its mapping
	putResult(s, "value", newSample(1, n))
	if size := sizeOf(s); size > packedBytes*11/10 {
		t.Errorf("%d bytes take %d", packedBytes, size)
	}
}

func TestOnlyWritesCreateTheStore(t *testing.T) {
	ctx := t.Context()
	folder := t.TempDir()
	s := At(filepath.Join(folder, "none.db"))
	release := must(s.Hold(ctx))
	release()
	equal(t, "result", must(s.Result(ctx, "k")), nil)
	equal(t, "checkpoint", must(s.Checkpoint(ctx, "k")), nil)
	equal(t, "whole", must(s.Whole(ctx, "h")), false)
	equal(t, "sweeps", must(s.Sweeps(ctx)), nil)
	ok(s.DropCheckpoint(ctx, "k"))

	_, runsErr := s.Runs(ctx)
	_, checkErr := s.Check(ctx)
	_, pruneErr := s.Prune(ctx, PruneOptions{})
	_, mergeErr := At(filepath.Join(folder, "new.db")).Merge(ctx, s)
	loadErr := s.Load(ctx, "h", new(sample))
	for _, err := range []error{runsErr, checkErr, pruneErr, mergeErr, loadErr} {
		wantKind(t, err, ErrNoStore)
		wantError(t, err, "none.db")
	}
	equal(t, "files", filesIn(folder), nil)
}

func TestPathsThatCannotBeAStore(t *testing.T) {
	folder := t.TempDir()
	inMissingFolder := At(filepath.Join(folder, "no", "x.db"))
	wantError(t, inMissingFolder.PutSweep(t.Context(), Sweep{Identity: "s"}), "folder does not exist")
	wantError(t, At(folder).Load(t.Context(), "h", new(sample)), "not a file")
}
