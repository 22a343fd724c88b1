// Package pipeline runs stages against a cache. It knows nothing of what they compute.
//
// A stage's key is the hash of a readable manifest: its name, its version, its settings and the
// content hash of each artifact it reads. Resuming, rerunning one stage and sweeping are all just
// running stages whose keys may already have results.
package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/vmihailenco/msgpack/v5"
	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/storage"
)

// Stage is one step of a pipeline, with its settings resolved.
type Stage struct {
	Name     string
	Version  int    // raised whenever the same manifest would give other bytes
	Settings Values // all that decides the outputs, apart from what it reads
	Reads    []string
	Budget   string // the setting, if any, that only says how far to go; checkpoints ignore it

	// Do writes the outputs through w, and returns a few facts to keep with them.
	Do func(ctx context.Context, w *Work) (facts any, err error)
	// Stale, if set, gives a reason to run although the result is stored.
	Stale func() string
}

// Chain is the stages done so far, and their artifacts. It belongs to one goroutine; see Fork.
type Chain struct {
	Steps []storage.Step

	store     *storage.Store // nil to keep everything in memory
	earlier   []storage.Step
	artifacts map[string]*artifact
	unsaved   []func(context.Context) error
}

// NewChain starts a chain. It prefers the steps of the earlier runs to other results with their
// keys, and explains a miss by its difference from the first of them.
func NewChain(store *storage.Store, earlier ...[]storage.Step) *Chain {
	return &Chain{store: store, earlier: slices.Concat(earlier...), artifacts: map[string]*artifact{}}
}

// Fork returns a chain that goes on from here by itself, sharing what is in memory.
func (c *Chain) Fork() *Chain {
	return &Chain{Steps: slices.Clone(c.Steps), store: c.store, earlier: c.earlier, artifacts: maps.Clone(c.artifacts)}
}

// Hash returns the content hash of an artifact, or "" if no stage has made it yet.
func (c *Chain) Hash(name string) storage.Hash {
	if a := c.artifacts[name]; a != nil {
		return a.hash
	}
	return ""
}

// Manifest describes all that decides a stage's outputs at this point of the chain.
func (c *Chain) Manifest(s Stage) Values {
	values := s.Settings.With(Values{"stage": s.Name, "version": strconv.Itoa(s.Version)})
	for _, name := range s.Reads {
		values[ReadsPrefix+name] = string(c.Hash(name))
	}
	return values
}

// CheckpointKey names the stage's unfinished work, whatever its budget.
func (c *Chain) CheckpointKey(s Stage) storage.Key {
	values := c.Manifest(s)
	delete(values, s.Budget)
	return storage.KeyOf(values.Manifest())
}

// Plan is what a chain will do about a stage.
type Plan struct {
	Reason string // why the stage runs; empty if its stored result is reused
	stage  Stage
	forced bool
	result storage.Result
}

// Key names the computation.
func (p Plan) Key() storage.Key { return p.result.Key }

// Plan looks for the stage's result. It trusts one only if its artifacts are whole.
func (c *Chain) Plan(ctx context.Context, s Stage, force bool) (Plan, error) {
	manifest := c.Manifest(s).Manifest()
	p := Plan{"not stored yet", s, force, storage.Result{Stage: s.Name, Key: storage.KeyOf(manifest), Manifest: manifest}}
	if force {
		p.Reason = "forced"
	}
	if force || c.store == nil {
		return p, nil
	}
	var found []storage.Result
	for _, step := range slices.Backward(c.earlier) {
		if step.Key == p.result.Key {
			found = append(found, step.Result)
		} else if step.Stage == s.Name {
			p.Reason = cmp.Or(difference(step.Manifest, manifest), p.Reason)
		}
	}
	if stored, err := c.store.Result(ctx, p.result.Key); err != nil {
		return p, err
	} else if stored != nil && len(found) == 0 {
		found = append(found, *stored)
	}
	if len(found) == 0 {
		return p, nil
	}
	for _, hash := range found[0].Outputs {
		if whole, err := c.store.Whole(ctx, hash); err != nil || !whole {
			p.Reason = "its stored result is damaged"
			return p, err
		}
	}
	if p.Reason, p.result = "", found[0]; s.Stale != nil {
		p.Reason = s.Stale()
	}
	return p, nil
}

// Follow carries out a plan and adds its step. New results stay in memory until Save.
func (c *Chain) Follow(ctx context.Context, p Plan) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if p.Reason == "" {
		for name, hash := range p.result.Outputs {
			c.artifacts[name] = &artifact{hash: hash}
		}
		c.Steps = append(c.Steps, storage.Step{Result: p.result, Cached: true})
		return nil
	}
	began, w := time.Now(), &Work{ctx: ctx, chain: c, plan: p, outputs: map[string]any{}, checkpoint: c.CheckpointKey(p.stage)}
	facts, err := p.stage.Do(ctx, w)
	if err != nil {
		return err
	}
	result, artifacts := p.result, []*storage.Artifact{}
	result.Outputs = map[string]storage.Hash{}
	for name, value := range w.outputs {
		encoded, err := storage.Encode(value)
		if err != nil {
			return err
		}
		c.artifacts[name] = &artifact{hash: encoded.Hash, value: value}
		result.Outputs[name], artifacts = encoded.Hash, append(artifacts, encoded)
	}
	result.Facts, err = msgpack.Marshal(facts)
	result.Seconds = time.Since(began).Seconds()
	c.Steps = append(c.Steps, storage.Step{Result: result})
	c.unsaved = append(c.unsaved, func(ctx context.Context) error { return w.save(ctx, result, artifacts) })
	return err
}

// Advance brings stages up to date, in turn.
func (c *Chain) Advance(ctx context.Context, stages ...Stage) error {
	for _, s := range stages {
		p, err := c.Plan(ctx, s, false)
		if err == nil {
			err = c.Follow(ctx, p)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Save stores the results made since the last Save. Finished work is stored even if ctx has ended.
func (c *Chain) Save(ctx context.Context) error { return c.SaveMeanwhile(ctx)() }

// SaveMeanwhile is Save in the background, so that later stages need not wait for the disk.
// It returns a function that waits for it.
func (c *Chain) SaveMeanwhile(ctx context.Context) (wait func() error) {
	var group errgroup.Group
	unsaved := c.unsaved
	c.unsaved = nil
	group.Go(func() (err error) {
		for at := 0; at < len(unsaved) && err == nil && c.store != nil; at++ {
			err = unsaved[at](context.WithoutCancel(ctx))
		}
		return err
	})
	return group.Wait
}

// Release frees the memory of artifacts that no later stage reads, or that are stored.
func (c *Chain) Release(names ...string) {
	for _, name := range names {
		if hash := c.Hash(name); hash != "" {
			c.artifacts[name] = &artifact{hash: hash}
		}
	}
}

// Facts returns what a stage among the steps kept with its outputs, or nil if it has not run.
func Facts[T any](steps []storage.Step, stage string) *T {
	for _, step := range steps {
		if facts := new(T); step.Stage == stage && msgpack.Unmarshal(step.Facts, facts) == nil {
			return facts
		}
	}
	return nil
}
