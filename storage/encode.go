package storage

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/zeebo/xxh3"
)

// Hash names the bytes of an artifact: xxh3-128, in hex.
type Hash string

// Key names a computation.
type Key string

// KeyOf is the key of the computation that manifest describes.
func KeyOf(manifest string) Key { return Key(hashOf([]byte(manifest))) }

func hashOf(data []byte) Hash {
	sum := xxh3.Hash128(data).Bytes()
	return Hash(hex.EncodeToString(sum[:]))
}

// Artifact is a value made ready for storing.
type Artifact struct {
	Hash Hash

	contents contents
	pieces   [][]byte // in the order of contents.Pieces; they share the value's memory
}

// contents lists the parts of an artifact: a msgpack header, then each array.
type contents struct {
	Sizes  []int    // of each part, in bytes
	Pieces []Hash   // of all parts in turn
	Names  []string `msgpack:",omitempty"` // of each array; format 1 has none
}

// hash is the artifact's hash. It leaves out the names, so a value has the same hash in every format.
func (c contents) hash() (Hash, error) {
	c.Names = nil
	encoded, err := marshal(c)
	return hashOf(encoded), err
}

// Encode hashes a struct, or a pointer to one.
//
// A slice of numbers tagged `msgpack:"-" array:"Name"` is stored raw, and equal arrays only once. It may
// lie inside structs, pointers and slices. It is stored under its path, such as "Visits.0.Name", in which
// a field has the name that it has in msgpack. Arrays are not copied, so they must not change until the
// artifact is stored.
//
// The rest is stored as a msgpack header, where the only maps with a steady hash are map[string]string,
// map[string]bool and map[string]any. Any other field tagged `msgpack:"-"` is not stored at all.
//
// In a type that format 1 stored, a new array, or a new field that holds arrays, needs the tag `since:"2"`.
// Such an array is left out while it is empty, so it changes no hash until it is used.
func Encode(v any) (*Artifact, error) {
	parts, names, err := partsOf(v)
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", v, err)
	}
	a := &Artifact{contents: contents{Names: names}}
	for _, part := range parts {
		a.contents.Sizes = append(a.contents.Sizes, len(part))
		a.pieces = slices.AppendSeq(a.pieces, slices.Chunk(part, pieceSize))
	}
	a.contents.Pieces = make([]Hash, len(a.pieces))
	err = inParallel(context.Background(), len(a.pieces), func(i int) error {
		a.contents.Pieces[i] = hashOf(a.pieces[i])
		return nil
	})
	if err != nil {
		return nil, err
	}
	a.Hash, err = a.contents.hash()
	return a, err
}

// partsOf returns the header of v followed by its arrays, and the names of the arrays.
func partsOf(v any) (parts [][]byte, names []string, err error) {
	arrays, err := arraysOf(v)
	if err != nil {
		return nil, nil, err
	}
	header, err := marshal(v)
	if err != nil {
		return nil, nil, err
	}
	parts = [][]byte{header}
	for _, a := range arrays {
		if a.sinceFormat2 && a.value.Len() == 0 {
			continue
		}
		parts = append(parts, a.bytes())
		names = append(names, a.name)
	}
	return parts, names, nil
}

func marshal(v any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&buffer)
	err := encoder.SetSortMapKeys(true).Encode(v)
	return buffer.Bytes(), err
}
