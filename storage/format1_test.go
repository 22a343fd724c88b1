package storage

import (
	"os"
	"testing"
)

// format1Store is a copy of a store that the first release wrote.
func format1Store(t *testing.T) *Store {
	return storeOf(t, must(os.ReadFile("../testdata/format-1.db")))
}

func TestUnnamedArraysFillTheOldFieldsInOrder(t *testing.T) {
	s := newStore(t)
	artifact := must(Encode(pair{Left: []int32{1}, Right: []int32{2, 3}}))
	artifact.contents.Names = nil
	ok(s.PutResult(t.Context(), Result{Key: "old"}, artifact))

	got := loadAs(s, artifact.Hash, grownPair{Extra: []int32{9}, More: []pair{{Left: []int32{9}}}})
	equal(t, "value", got, grownPair{Left: []int32{1}, More: []pair{{}}, Right: []int32{2, 3}})
	wantError(t, s.Load(t.Context(), artifact.Hash, new(part)), "it has 2 arrays, not 3")
}

func TestNamesChangeNoHash(t *testing.T) {
	ok(format1Store(t).read(t.Context(), func(snap *snapshot) error {
		artifacts := must(snap.inventory()).artifacts
		equal(t, "has artifacts", len(artifacts) > 0, true)
		for hash, c := range artifacts {
			c.Names = []string{"any"}
			equal(t, "hash", must(c.hash()), hash)
		}
		return nil
	}))
}

func TestOnlyAWriteRaisesTheFormat(t *testing.T) {
	ctx := t.Context()
	old := format1Store(t)
	before := bytesOf(old)
	merged := newStore(t)
	equal(t, "runs merged", must(merged.Merge(ctx, old)).Runs, 3)
	equal(t, "format of a new store", must(merged.Check(ctx)).Format, 2)
	equal(t, "format after reading", must(old.Check(ctx)).Format, 1)
	equal(t, "file after reading", bytesOf(old), before)

	hash := output(putRun(merged, "new", newSample(1, 10)), 0)
	must(old.Merge(ctx, merged))
	equal(t, "format after writing", must(old.Check(ctx)).Format, 2)
	equal(t, "named artifact", load(old, hash), newSample(1, 10))
}

func TestNotesLeaveTheSettingsOfAnOldRun(t *testing.T) {
	run := Run{Settings: map[string]string{
		"input": "a file", "input file": "1f", "my-ratings file": "2e", "resumed from": "12", "exported to": "out",
	}}
	want := Run{
		Settings:    map[string]string{"input": "a file"},
		Files:       map[string]string{"input": "1f", "my-ratings": "2e"},
		ResumedFrom: 12,
		Folder:      "out",
	}
	for range 2 { // the second time it is a run of today's format
		upgradeRun(&run)
		equal(t, "run", run, want)
	}
}
