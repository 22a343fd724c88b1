package storage

import (
	"bytes"
	"context"
	"encoding/hex"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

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

// contents lists the parts of an artifact: a msgpack header, then each array. Its hash is the artifact's.
type contents struct {
	Sizes  []int  // of each part, in bytes
	Pieces []Hash // of all parts in turn
}

// Encode hashes a struct, or a pointer to one. Its exported slices of numbers tagged `msgpack:"-"`,
// also those inside structs, pointers and slices, are stored as raw arrays, and equal arrays only once.
// They are not copied, so they must not change until the artifact is stored. The rest is stored as
// msgpack, where the only maps with a steady hash are map[string]string, map[string]bool and map[string]any.
func Encode(v any) (*Artifact, error) {
	header, err := marshal(v)
	if err != nil {
		return nil, fmt.Errorf("encoding %T: %w", v, err)
	}
	parts := [][]byte{header}
	for _, array := range appendArrays(nil, reflect.ValueOf(v)) {
		parts = append(parts, bytesOf(array))
	}
	a := &Artifact{pieces: cut(parts)}
	for _, part := range parts {
		a.contents.Sizes = append(a.contents.Sizes, len(part))
	}
	a.contents.Pieces = make([]Hash, len(a.pieces))
	_ = inParallel(context.Background(), len(a.pieces), func(i int) error {
		a.contents.Pieces[i] = hashOf(a.pieces[i])
		return nil
	})
	list, err := marshal(a.contents)
	a.Hash = hashOf(list)
	return a, err
}

func marshal(v any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(&buffer)
	err := encoder.SetSortMapKeys(true).Encode(v)
	return buffer.Bytes(), err
}

func cut(parts [][]byte) (pieces [][]byte) {
	for _, part := range parts {
		pieces = slices.AppendSeq(pieces, slices.Chunk(part, pieceSize))
	}
	return pieces
}

// appendArrays appends the fields of v that are stored raw.
func appendArrays(arrays []reflect.Value, v reflect.Value) []reflect.Value {
	switch v.Kind() {
	case reflect.Pointer:
		return appendArrays(arrays, v.Elem())
	case reflect.Slice, reflect.Array:
		if element := v.Type().Elem(); element.Kind() != reflect.String && !isNumber(element) {
			for i := range v.Len() {
				arrays = appendArrays(arrays, v.Index(i))
			}
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			switch {
			case !field.IsExported() && !field.Anonymous:
			case field.Tag.Get("msgpack") != "-":
				arrays = appendArrays(arrays, value)
			case value.Kind() == reflect.Slice && isNumber(field.Type.Elem()):
				arrays = append(arrays, value)
			}
		}
	}
	return arrays
}

func isNumber(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Float64 }

// bytesOf is the memory of a slice of numbers. Every supported CPU is little-endian.
func bytesOf(array reflect.Value) []byte {
	return unsafe.Slice((*byte)(array.UnsafePointer()), array.Len()*int(array.Type().Elem().Size()))
}
