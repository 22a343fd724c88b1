package storage

import (
	"context"
	"fmt"
	"reflect"

	"github.com/vmihailenco/msgpack/v5"
)

// Load decodes an artifact into a pointer to the type that was encoded. Empty arrays come back nil.
// An artifact that is missing or corrupt is ErrDamaged.
func (s *Store) Load(ctx context.Context, hash Hash, into any) error {
	return s.read(ctx, func(snap *snapshot) error {
		c, err := snap.contents(hash)
		if err == nil {
			err = snap.decode(ctx, c, into)
		}
		if err == errBadPiece {
			return lost("artifact %s is missing or corrupt", hash)
		}
		return err
	})
}

// Whole tells whether Load would find all of an artifact. It reads and verifies every byte.
func (s *Store) Whole(ctx context.Context, hash Hash) (whole bool, err error) {
	err = s.lookUp(ctx, func(snap *snapshot) error {
		c, err := snap.contents(hash)
		if err == nil {
			err = inParallel(ctx, len(c.Pieces), func(i int) error { return snap.loadPiece(c.Pieces[i], nil) })
		}
		if whole = err == nil; err == errBadPiece {
			return nil
		}
		return err
	})
	return whole, err
}

func (s *snapshot) contents(hash Hash) (*contents, error) {
	c, err := get[contents](s, artifactsBucket, string(hash))
	if c == nil && err == nil {
		return nil, errBadPiece
	}
	return c, err
}

func (s *snapshot) decode(ctx context.Context, c *contents, into any) error {
	hashes := c.Pieces
	load := func(parts ...[]byte) error {
		pieces := cut(parts)
		defer func() { hashes = hashes[len(pieces):] }()
		return inParallel(ctx, len(pieces), func(i int) error { return s.loadPiece(hashes[i], pieces[i]) })
	}
	header := make([]byte, c.Sizes[0])
	if err := load(header); err != nil {
		return err
	}
	if err := msgpack.Unmarshal(header, into); err != nil {
		return fmt.Errorf("the artifact is not a %T: %w", into, err)
	}
	arrays, sizes := appendArrays(nil, reflect.ValueOf(into)), c.Sizes[1:]
	if len(arrays) != len(sizes) {
		return fmt.Errorf("the artifact is not a %T: it has %d arrays, not %d", into, len(sizes), len(arrays))
	}
	parts := make([][]byte, len(arrays))
	for i, array := range arrays {
		array.SetZero()
		if n := sizes[i] / int(array.Type().Elem().Size()); n > 0 {
			array.Set(reflect.MakeSlice(array.Type(), n, n))
		}
		if parts[i] = bytesOf(array); len(parts[i]) != sizes[i] {
			return fmt.Errorf("the artifact is not a %T: one of its arrays is not a %s", into, array.Type())
		}
	}
	return load(parts...)
}

// addArtifacts stores what is missing or damaged of the artifacts.
func (w *writer) addArtifacts(artifacts ...*Artifact) error {
	for _, a := range artifacts {
		for i, hash := range a.contents.Pieces {
			if err := w.addPiece(hash, func() (piece, error) { return w.pack(hash, a.pieces[i]), nil }); err != nil {
				return err
			}
		}
		w.put(artifactsBucket, string(a.Hash), a.contents)
	}
	return nil
}
