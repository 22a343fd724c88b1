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
	saved, err := store.Checkpoint(w.ctx, w.chain.CheckpointKey(w.plan.stage))
	if err == nil && saved != nil && saved.Iteration <= budget {
		if err = store.Load(w.ctx, saved.State, into); err == nil {
			return true, nil
		}
	}
	if errors.Is(err, storage.ErrDamaged) { // starting again gives the same result
		err = nil
	}
	return false, err
}

// Checkpoint stores the stage's state, even if it has been cancelled.
func (w *Work) Checkpoint(iteration int, state any) error {
	if w.chain.store == nil {
		return nil
	}
	encoded, err := storage.Encode(state)
	if err != nil {
		return err
	}
	return w.chain.store.PutCheckpoint(context.WithoutCancel(w.ctx), w.chain.CheckpointKey(w.plan.stage), iteration, encoded)
}
