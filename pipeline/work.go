package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/storage"
)

// artifact is loaded at most once, however many forks read it.
type artifact struct {
	hash  storage.Hash
	mutex sync.Mutex
	value any
}

// Get returns an artifact of the chain, from memory or else from the store.
func Get[T any](ctx context.Context, c *Chain, name string) (*T, error) {
	a := c.artifacts[name]
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.value == nil {
		value := new(T)
		if err := c.store.Load(ctx, a.hash, value); err != nil {
			return nil, err
		}
		a.value = value
	}
	return a.value.(*T), nil
}

// Work is a running stage's only way to its inputs, outputs and checkpoints.
type Work struct {
	// Err is the first failure of Read. Check it before using what was read.
	Err error

	ctx     context.Context
	chain   *Chain
	plan    Plan
	outputs map[string]any

	checkpoint   storage.Key
	checkpointed bool
	leave        func() error
}

// Read returns an artifact that the stage declares, so that its key covers all it can see.
func Read[T any](w *Work, name string) (value *T) {
	if w.Err == nil && !slices.Contains(w.plan.stage.Reads, name) {
		w.Err = fmt.Errorf("stage %s does not declare that it reads %s", w.plan.stage.Name, name)
	}
	if w.Err == nil {
		value, w.Err = Get[T](w.ctx, w.chain, name)
	}
	return value
}

// Write makes a pointer to a struct one of the stage's outputs.
func (w *Work) Write(name string, value any) { w.outputs[name] = value }

// Resume loads the stage's checkpoint, if it has a whole one within the budget.
func (w *Work) Resume(budget int, into any) (bool, error) {
	store := w.chain.store
	if store == nil || w.plan.forced {
		return false, nil
	}
	saved, err := store.Checkpoint(w.ctx, w.checkpoint)
	if err == nil && saved != nil && saved.Iteration <= budget {
		if err = store.Load(w.ctx, saved.State, into); err == nil {
			w.checkpointed = true
			return true, nil
		}
	}
	if errors.Is(err, storage.ErrDamaged) { // starting again gives the same result
		err = nil
	}
	return false, err
}

// Checkpoint stores the stage's state now, even if it has been cancelled.
func (w *Work) Checkpoint(iteration int, state any) error {
	encoded, err := storage.Encode(state)
	if w.checkpointed = true; err != nil || w.chain.store == nil {
		return err
	}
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
	} else if w.leave != nil {
		return w.leave()
	} else if w.checkpointed {
		return w.chain.store.DropCheckpoint(ctx, w.checkpoint)
	}
	return nil
}
