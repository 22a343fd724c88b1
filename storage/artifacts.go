package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

// Load decodes an artifact into a pointer to a struct. Arrays are matched by name: one that is empty, or
// that the artifact lacks, comes back nil, and one that the struct lacks is skipped.
// An artifact that is missing or corrupt is ErrDamaged.
func (s *Store) Load(ctx context.Context, hash Hash, into any) error {
	return s.read(ctx, func(snap *snapshot) error {
		err := snap.loadArtifact(ctx, hash, into)
		if errors.Is(err, errBadPiece) {
			return lost(fmt.Sprintf("artifact %s is missing or corrupt", hash))
		}
		return err
	})
}

// Whole tells whether Load would find all of an artifact. It reads and verifies every byte.
func (s *Store) Whole(ctx context.Context, hash Hash) (bool, error) {
	whole := false
	err := s.readIfExists(ctx, func(snap *snapshot) error {
		err := snap.verifyArtifact(ctx, hash)
		if errors.Is(err, errBadPiece) {
			return nil
		}
		whole = err == nil
		return err
	})
	return whole, err
}

// contents returns errBadPiece if the artifact's record is absent or corrupt.
func (s *snapshot) contents(hash Hash) (*contents, error) {
	c, err := get[contents](s, artifactsBucket, string(hash))
	if err != nil {
		return nil, err
	}
	if c == nil {
		return nil, errBadPiece
	}
	return c, nil
}

func (s *snapshot) verifyArtifact(ctx context.Context, hash Hash) error {
	c, err := s.contents(hash)
	if err != nil {
		return err
	}
	return inParallel(ctx, len(c.Pieces), func(i int) error { return s.verifyPiece(c.Pieces[i]) })
}

// loadArtifact decodes the header first, because it says which nested structs, and so which arrays, there are.
func (s *snapshot) loadArtifact(ctx context.Context, hash Hash, into any) error {
	c, err := s.contents(hash)
	if err != nil {
		return err
	}
	parts := make([][]byte, len(c.Sizes))
	header := make([]byte, c.Sizes[0])
	if err := s.loadParts(ctx, c, [][]byte{header}); err != nil {
		return err
	}
	if err := msgpack.Unmarshal(header, into); err != nil {
		return fmt.Errorf("the artifact is not a %T: %w", into, err)
	}
	if err := c.allocateArrays(into, parts[1:]); err != nil {
		return fmt.Errorf("the artifact is not a %T: %w", into, err)
	}
	return s.loadParts(ctx, c, parts)
}

// allocateArrays makes the arrays of into. It sets memory[i] to the bytes that stored array i is to fill.
func (c *contents) allocateArrays(into any, memory [][]byte) error {
	arrays, err := arraysOf(into)
	if err != nil {
		return err
	}
	names, sizes := c.Names, c.Sizes[1:]
	if len(names) != len(sizes) {
		names, err = format1Names(arrays, len(sizes))
		if err != nil {
			return err
		}
	}
	for _, a := range arrays {
		position := slices.Index(names, a.name)
		if position < 0 {
			a.value.SetZero()
			continue
		}
		if err := a.allocate(sizes[position]); err != nil {
			return err
		}
		memory[position] = a.bytes()
	}
	return nil
}

// loadParts fills the memory given for each part of an artifact. It skips a part that has none.
func (s *snapshot) loadParts(ctx context.Context, c *contents, parts [][]byte) error {
	var hashes []Hash
	var targets [][]byte
	start := 0 // the part's first piece
	for i, part := range parts {
		pieces := slices.Collect(slices.Chunk(part, pieceSize))
		hashes = append(hashes, c.Pieces[start:start+len(pieces)]...)
		targets = append(targets, pieces...)
		start += (c.Sizes[i] + pieceSize - 1) / pieceSize
	}
	return inParallel(ctx, len(hashes), func(i int) error { return s.loadPiece(hashes[i], targets[i]) })
}

// addArtifact stores what is missing or damaged of an artifact.
func (w *writer) addArtifact(a *Artifact) error {
	stored, err := get[contents](w.snapshot, artifactsBucket, string(a.Hash))
	if err != nil {
		return err
	}
	if stored != nil && stored.namesDataOtherwise(&a.contents) {
		return fmt.Errorf("artifact %s is stored with the arrays %q, not %q", a.Hash, stored.Names, a.contents.Names)
	}
	for i, hash := range a.contents.Pieces {
		pack := func() (piece, error) { return w.pack(hash, a.pieces[i]), nil }
		if err := w.addPiece(hash, pack); err != nil {
			return err
		}
	}
	w.put(artifactsBucket, string(a.Hash), a.contents)
	return nil
}

// namesDataOtherwise tells whether two artifacts with one hash give some array's data different names.
// Storing the second would then change what the first loads as.
func (c *contents) namesDataOtherwise(other *contents) bool {
	for i, name := range c.Names {
		if c.Sizes[1+i] > 0 && name != other.Names[i] {
			return true
		}
	}
	return false
}
