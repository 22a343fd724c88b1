package storage

import (
	"context"
	"slices"
)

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
		w.put(checkpointsBucket, string(key), Checkpoint{Iteration: iteration, State: state.Hash})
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
	if err != nil || !found {
		return err
	}
	return s.write(ctx, func(w *writer) error {
		w.remove(checkpointsBucket, string(key))
		return w.freeCheckpoint(key, &Artifact{})
	})
}

// freeCheckpoint removes what only the stored checkpoint under key uses, and its successor does not.
func (w *writer) freeCheckpoint(key Key, successor *Artifact) error {
	old, err := get[Checkpoint](w.snapshot, checkpointsBucket, string(key))
	if err != nil {
		return err
	}
	if old == nil || old.State == successor.Hash {
		return nil
	}
	others, err := w.inventory()
	if err != nil {
		return err
	}
	delete(others.checkpoints, key)
	state := others.artifacts[old.State]
	if state == nil || others.artifactsInUse()[old.State] {
		return nil
	}
	w.remove(artifactsBucket, string(old.State))
	shared := others.piecesInUse()
	for _, hash := range state.Pieces {
		if !shared[hash] && !slices.Contains(successor.contents.Pieces, hash) {
			w.remove(piecesBucket, string(hash))
		}
	}
	return nil
}
