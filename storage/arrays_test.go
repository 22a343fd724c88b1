package storage

import "testing"

type pair struct {
	Left  []int32 `msgpack:"-" array:"Left"`
	Right []int32 `msgpack:"-" array:"Right"`
}

// grownPair is pair in a later release.
type grownPair struct {
	Extra []int32 `msgpack:"-" array:"Extra" since:"2"`
	Left  []int32 `msgpack:"-" array:"Left"`
	More  []pair  `msgpack:",omitempty" since:"2"`
	Right []int32 `msgpack:"-" array:"Right"`
	Last  []int32 `msgpack:"-" array:"Last" since:"2"`
	Cache []int32 `msgpack:"-"`
}

func putValue(s *Store, value any) Hash {
	artifact := must(Encode(value))
	ok(s.PutResult(background, Result{Key: Key(artifact.Hash)}, artifact))
	return artifact.Hash
}

func loadAs[T any](s *Store, hash Hash, into T) T {
	ok(s.Load(background, hash, &into))
	return into
}

func TestArraysAreNamedByPath(t *testing.T) {
	value := struct {
		pair
		Renamed *pair `msgpack:"Old"`
		List    []pair
		Skipped pair `msgpack:"-"`
	}{Renamed: &pair{}, List: make([]pair, 2)}
	want := []string{
		"Left", "Right", "Old.Left", "Old.Right", "List.0.Left", "List.0.Right", "List.1.Left", "List.1.Right",
	}
	equal(t, "names", must(Encode(value)).contents.Names, want)
}

func TestArraysAreMatchedByName(t *testing.T) {
	type swapped struct {
		Second []int32 `msgpack:"-" array:"Right"`
		Absent []int32 `msgpack:"-" array:"Absent"`
		First  []int32 `msgpack:"-" array:"Left"`
	}
	s := newStore(t)
	severalPieces := make([]int32, pieceSize/2+1)
	grown := grownPair{Extra: severalPieces, Left: []int32{1}, More: []pair{{Right: []int32{3}}}, Right: []int32{2}}
	hash := putValue(s, grown)
	equal(t, "same type", loadAs(s, hash, grownPair{}), grown)
	equal(t, "other type", loadAs(s, hash, swapped{Absent: []int32{9}}), swapped{First: []int32{1}, Second: []int32{2}})

	var wider struct {
		Left []float64 `msgpack:"-" array:"Left"`
	}
	wantError(t, s.Load(t.Context(), hash, &wider), "Left is not a []float64")
}

func TestEmptyNewArraysChangeNoHash(t *testing.T) {
	old := must(Encode(pair{Left: []int32{1}}))
	equal(t, "hash", must(Encode(grownPair{Left: []int32{1}, Cache: []int32{5}})).Hash, old.Hash)
	equal(t, "same once used", must(Encode(grownPair{Left: []int32{1}, Last: []int32{5}})).Hash == old.Hash, false)
}

func TestEqualDataUnderAnotherNameIsRefused(t *testing.T) {
	s := newStore(t)
	first := grownPair{Extra: []int32{7}, Left: []int32{7}, Right: []int32{7}}
	hash := putValue(s, first)
	second := must(Encode(grownPair{Left: []int32{7}, Right: []int32{7}, Last: []int32{7}}))
	wantError(t, s.PutResult(t.Context(), Result{Key: "second"}, second), "is stored with the arrays")
	equal(t, "first", loadAs(s, hash, grownPair{}), first)
}

func TestWrongTagsAreRefused(t *testing.T) {
	type alsoInHeader struct {
		A []int32 `array:"A"`
	}
	type notNumbers struct {
		A []string `msgpack:"-" array:"A"`
	}
	type sameName struct {
		A []int32 `msgpack:"-" array:"A"`
		B []int32 `msgpack:"-" array:"A"`
	}
	for _, value := range []any{alsoInHeader{}, notNumbers{}, sameName{}} {
		_, err := Encode(value)
		wantError(t, err, " A")
	}
}
