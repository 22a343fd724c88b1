package storage

import (
	"context"
	"slices"
)

// Result is what one computation made.
type Result struct {
	Stage    string
	Key      Key
	Manifest string
	Outputs  map[string]Hash
	Facts    []byte // small, and opaque to the store
	Seconds  float64
}

// Result returns the result of a computation, or nil if it is absent or corrupt.
// Its outputs may still be damaged: see Whole.
func (s *Store) Result(ctx context.Context, key Key) (*Result, error) {
	return lookUp[Result](ctx, s, resultsBucket, key)
}

// PutResult stores the artifacts and then the result, in place of any with the same key.
func (s *Store) PutResult(ctx context.Context, result Result, artifacts ...*Artifact) error {
	return s.write(ctx, func(w *writer) error {
		for _, artifact := range artifacts {
			if err := w.addArtifact(artifact); err != nil {
				return err
			}
		}
		w.put(resultsBucket, string(result.Key), result)
		return nil
	})
}

// Checkpoint is the state of an unfinished computation.
type Checkpoint struct {
	Iteration int
	State     Hash
}

// Checkpoint returns the checkpoint under key, or nil if it is absent or corrupt. Another process
// at the same computation may replace it at any time; loading its state then gives ErrDamaged.
func (s *Store) Checkpoint(ctx context.Context, key Key) (*Checkpoint, error) {
	return lookUp[Checkpoint](ctx, s, checkpointsBucket, key)
}

// PutCheckpoint replaces the checkpoint under key, and frees the old one's space in the same commit.
func (s *Store) PutCheckpoint(ctx context.Context, key Key, iteration int, state *Artifact) error {
	return s.write(ctx, func(w *writer) error {
		if err := w.addArtifact(state); err != nil {
			return err
		}
		w.put(checkpointsBucket, string(key), Checkpoint{iteration, state.Hash})
		return w.freeCheckpoint(key, state)
	})
}

// DropCheckpoint removes the checkpoint under key, if there is one.
func (s *Store) DropCheckpoint(ctx context.Context, key Key) error {
	found := false
	err := s.readIfExists(ctx, func(snap *snapshot) (err error) {
		_, found, err = snap.find(checkpointsBucket, string(key))
		return err
	})
	if !found {
		return err
	}
	return s.write(ctx, func(w *writer) error {
		w.remove(checkpointsBucket, string(key))
		return w.freeCheckpoint(key, new(Artifact))
	})
}

// freeCheckpoint removes what only the stored checkpoint under key uses, and its successor does not.
func (w *writer) freeCheckpoint(key Key, successor *Artifact) error {
	old, err := get[Checkpoint](w.snapshot, checkpointsBucket, string(key))
	if old == nil || old.State == successor.Hash {
		return err
	}
	all, err := w.inventory()
	if err != nil {
		return err
	}
	delete(all.checkpoints, key)
	state, inUse := all.artifacts[old.State], all.artifactsInUse()
	if state == nil || inUse[old.State] {
		return nil
	}
	w.remove(artifactsBucket, string(old.State))
	shared := all.piecesOf(inUse)
	for _, hash := range state.Pieces {
		if !shared[hash] && !slices.Contains(successor.contents.Pieces, hash) {
			w.remove(piecesBucket, string(hash))
		}
	}
	return nil
}

func lookUp[T any](ctx context.Context, s *Store, bucket string, key Key) (record *T, err error) {
	err = s.readIfExists(ctx, func(snap *snapshot) (err error) {
		record, err = get[T](snap, bucket, string(key))
		return err
	})
	return record, err
}
