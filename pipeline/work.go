package pipeline

import (
	"context"
	"errors"

	"github.com/cofipipe/cofipipe/storage"
)

// Work is a running stage's only way to its inputs, outputs and checkpoints.
type Work struct {
	ctx     context.Context
	chain   *Chain
	stage   Stage
	forced  bool
	outputs map[string]any
	err     error

	checkpoint    storage.Key
	hasCheckpoint bool
	leave         func() error
}

// Err returns the first failure of Artifact.Read.
func (w *Work) Err() error { return w.err }

// Open returns the file that one of the stage's settings names, or the zero T if it names none.
func Open[T any](w *Work, setting string) (opened T, err error) {
	file, ok := w.stage.files[setting]
	if !ok {
		return opened, nil
	}
	value, err := file.Open(w.ctx)
	if err != nil {
		return opened, err
	}
	return value.(T), nil
}

// SameFile says whether two of the stage's settings name the same bytes.
func (w *Work) SameFile(a, b string) bool { return w.stage.files[a].Hash == w.stage.files[b].Hash }

// Origin returns the run that the stage copies. Only a Copy has one.
func (w *Work) Origin() Origin {
	if w.stage.Copy == nil {
		return Origin{}
	}
	return w.chain.hooks.origin()
}

// Report tells the user how far the stage has come.
func (w *Work) Report(progress Progress) {
	if report := w.chain.hooks.report; report != nil {
		report(Event{Kind: Advanced, Stage: w.stage.Name, Progress: progress})
	}
}

// Resume loads the stage's checkpoint, if it has a whole one within the budget.
func (w *Work) Resume(budget int, into any) (found bool, err error) {
	store := w.chain.store
	if store == nil || w.forced {
		return false, nil
	}
	saved, err := store.Checkpoint(w.ctx, w.checkpoint)
	if err != nil || saved == nil || saved.Iteration > budget {
		return false, unlessDamaged(err)
	}
	if err := store.Load(w.ctx, saved.State, into); err != nil {
		return false, unlessDamaged(err)
	}
	w.hasCheckpoint = true
	if resumed := w.chain.hooks.resumed; resumed != nil {
		return true, resumed(w.ctx, saved.Iteration)
	}
	return true, nil
}

// unlessDamaged forgives a damaged checkpoint, since starting again gives the same result.
func unlessDamaged(err error) error {
	if errors.Is(err, storage.ErrDamaged) {
		return nil
	}
	return err
}

// Checkpoint stores the stage's state now, even if it has been cancelled.
func (w *Work) Checkpoint(iteration int, state any) error {
	if w.chain.store == nil {
		return nil
	}
	encoded, err := storage.Encode(state)
	if err != nil {
		return err
	}
	w.hasCheckpoint = true
	return w.chain.store.PutCheckpoint(context.WithoutCancel(w.ctx), w.checkpoint, iteration, encoded)
}

// Leave keeps a state beside the stage's result, for a larger budget to continue from.
// Otherwise the checkpoint goes once the result is stored.
func (w *Work) Leave(iteration int, state any) {
	w.leave = func() error { return w.Checkpoint(iteration, state) }
}

// save stores the result, and only then lets go of the checkpoint.
func (w *Work) save(ctx context.Context, result storage.Result, artifacts []*storage.Artifact) error {
	if err := w.chain.store.PutResult(ctx, result, artifacts...); err != nil {
		return err
	}
	switch {
	case w.leave != nil:
		return w.leave()
	case w.hasCheckpoint:
		return w.chain.store.DropCheckpoint(ctx, w.checkpoint)
	}
	return nil
}
