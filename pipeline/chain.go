package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/storage"
)

// Chain is the stages done so far, and their artifacts. It belongs to one goroutine; see Fork.
type Chain struct {
	Steps Steps

	store     *storage.Store // nil to keep everything in memory
	artifacts map[string]*heldArtifact
	unsaved   []func(context.Context) error

	earlier Steps // preferred to other results with their keys; a miss is explained by its difference from them
	kept    Steps // these stand even if their stage's version has been raised since
	hooks   hooks
}

// hooks connect running stages to the Job whose chain it is. Any may be nil.
type hooks struct {
	report  func(Event)
	resumed func(ctx context.Context, iteration int) error
	origin  func() Origin
}

// NewChain starts a chain after the given steps, which are in the store.
func NewChain(store *storage.Store, steps Steps) *Chain {
	c := &Chain{store: store, artifacts: map[string]*heldArtifact{}}
	for _, step := range steps {
		c.reuse(step.Result)
	}
	return c
}

// Fork returns a chain that goes on from here by itself, sharing what is in memory.
func (c *Chain) Fork() *Chain {
	return &Chain{Steps: slices.Clone(c.Steps), store: c.store, artifacts: maps.Clone(c.artifacts)}
}

// Advance brings stages up to date, in turn.
func (c *Chain) Advance(ctx context.Context, stages ...Stage) error {
	for _, s := range stages {
		plan, err := c.Plan(ctx, s)
		if err != nil {
			return err
		}
		if err := c.Follow(ctx, plan); err != nil {
			return err
		}
	}
	return nil
}

// Follow carries out a plan and adds its step. New results stay in memory until Save.
func (c *Chain) Follow(ctx context.Context, plan Plan) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if plan.Reason == "" {
		c.reuse(plan.result)
		return nil
	}
	return c.compute(ctx, plan)
}

func (c *Chain) reuse(result storage.Result) {
	for name, hash := range result.Outputs {
		c.artifacts[name] = &heldArtifact{hash: hash}
	}
	c.Steps = append(c.Steps, storage.Step{Result: result, Cached: true})
}

func (c *Chain) compute(ctx context.Context, plan Plan) error {
	began := time.Now()
	w := &Work{
		ctx:        ctx,
		chain:      c,
		stage:      plan.stage,
		forced:     plan.Reason == forced,
		outputs:    map[string]any{},
		checkpoint: c.CheckpointKey(plan.stage),
	}
	facts, err := plan.stage.Do(ctx, w)
	if err != nil {
		return err
	}
	if w.err != nil {
		return w.err
	}

	result := plan.result
	result.Facts, err = msgpack.Marshal(facts)
	if err != nil {
		return err
	}
	result.Outputs = map[string]storage.Hash{}
	var artifacts []*storage.Artifact
	for name, value := range w.outputs {
		encoded, err := storage.Encode(value)
		if err != nil {
			return err
		}
		c.artifacts[name] = &heldArtifact{hash: encoded.Hash, value: value}
		result.Outputs[name] = encoded.Hash
		artifacts = append(artifacts, encoded)
	}
	result.Seconds = time.Since(began).Seconds()
	c.Steps = append(c.Steps, storage.Step{Result: result})
	if c.store != nil {
		c.unsaved = append(c.unsaved, func(ctx context.Context) error { return w.save(ctx, result, artifacts) })
	}
	return nil
}

// Save stores the results made since the last Save. Finished work is stored even if ctx has ended.
func (c *Chain) Save(ctx context.Context) error { return c.saveMeanwhile(ctx)() }

// saveMeanwhile is Save in the background, so that later stages need not wait for the disk.
// It returns a function that waits for it.
func (c *Chain) saveMeanwhile(ctx context.Context) (wait func() error) {
	unsaved := c.unsaved
	c.unsaved = nil
	var group errgroup.Group
	group.Go(func() error {
		for _, save := range unsaved {
			if err := save(context.WithoutCancel(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
	return group.Wait
}

// retain frees the memory of all artifacts but the wanted ones.
func (c *Chain) retain(wanted []Named) {
	for name, held := range c.artifacts {
		if !slices.ContainsFunc(wanted, func(a Named) bool { return a.Name() == name }) {
			c.artifacts[name] = &heldArtifact{hash: held.hash}
		}
	}
}
