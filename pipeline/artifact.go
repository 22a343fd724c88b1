package pipeline

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/storage"
)

// Artifact names an output of type T, a struct that storage.Encode takes.
type Artifact[T any] string

// Named is an Artifact of any type.
type Named interface {
	Name() string
	load(context.Context, *Chain) error
}

// Name is the artifact's name in manifests and results.
func (a Artifact[T]) Name() string { return string(a) }

// Read returns an artifact that the stage declares, or nil if no stage has made it. So a stage's key
// covers all that it can see. Check w.Err before using what was read.
func (a Artifact[T]) Read(w *Work) (value *T) {
	if w.err == nil && !slices.Contains(w.stage.Reads, Named(a)) {
		w.err = fmt.Errorf("stage %s does not declare that it reads %s", w.stage.Name, a)
	}
	if w.err == nil {
		value, w.err = a.Get(w.ctx, w.chain)
	}
	return value
}

// Write makes value one of the stage's outputs. It must not change afterwards.
func (a Artifact[T]) Write(w *Work, value *T) { w.outputs[a.Name()] = value }

// Get returns an artifact of the chain, from memory or else from the store, or nil if no stage has made it.
func (a Artifact[T]) Get(ctx context.Context, c *Chain) (*T, error) {
	held := c.artifacts[a.Name()]
	if held == nil {
		return nil, nil
	}
	held.mutex.Lock()
	defer held.mutex.Unlock()
	if held.value == nil {
		value := new(T)
		if err := c.store.Load(ctx, held.hash, value); err != nil {
			return nil, err
		}
		held.value = value
	}
	return held.value.(*T), nil
}

// Load brings artifacts into memory, side by side.
func (c *Chain) Load(ctx context.Context, artifacts ...Named) error {
	var group errgroup.Group
	for _, artifact := range artifacts {
		group.Go(func() error { return artifact.load(ctx, c) })
	}
	return group.Wait()
}

func (a Artifact[T]) load(ctx context.Context, c *Chain) error {
	_, err := a.Get(ctx, c)
	return err
}

// Loaded is Get after Chain.Load, when it can no longer fail.
func (a Artifact[T]) Loaded(c *Chain) *T {
	value, _ := a.Get(context.Background(), c)
	return value
}

// heldArtifact is loaded at most once, however many forks of a chain read it.
type heldArtifact struct {
	hash  storage.Hash
	mutex sync.Mutex
	value any
}
