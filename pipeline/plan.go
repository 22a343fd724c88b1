package pipeline

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/storage"
)

// Why a stage runs, unless its manifest differs from an earlier one.
const (
	notStored  = "not stored yet"
	forced     = "forced"
	damaged    = "its stored result is damaged"
	copyAbsent = "its files are not there"
)

// Plan is what a chain will do about a stage.
type Plan struct {
	Reason string // why the stage runs; empty if its stored result is reused

	stage  Stage
	result storage.Result // the stored one, or the one to fill in
}

// Key names the computation.
func (p Plan) Key() storage.Key { return p.result.Key }

// manifest describes all that decides a stage's outputs at this point of the chain.
func (c *Chain) manifest(s Stage) settings.Values {
	manifest := s.Settings.With(settings.Values{stageEntry: s.Name, versionEntry: strconv.Itoa(s.Version)})
	for _, artifact := range s.Reads {
		if held := c.artifacts[artifact.Name()]; held != nil {
			manifest[readsPrefix+artifact.Name()] = string(held.hash)
		}
	}
	if s.Copy != nil { // a copy lists the run's settings
		manifest[readsPrefix+"settings"] = string(c.hooks.origin().Identity)
	}
	return manifest
}

// CheckpointKey names the stage's unfinished work, whatever its budget.
func (c *Chain) CheckpointKey(s Stage) storage.Key { return KeyOf(c.manifest(s).Without(s.Budget)) }

// planToRun plans to compute a stage, whatever is stored.
func (c *Chain) planToRun(s Stage, reason string) Plan {
	manifest := formatManifest(c.manifest(s))
	result := storage.Result{Stage: s.Name, Key: storage.KeyOf(manifest), Manifest: manifest}
	return Plan{Reason: reason, stage: s, result: result}
}

// Plan looks for the stage's result. It trusts one only if its artifacts are whole.
func (c *Chain) Plan(ctx context.Context, s Stage) (Plan, error) {
	manifest := c.manifest(s)
	stored, err := c.lookUp(ctx, s, manifest)
	if err != nil {
		return Plan{}, err
	}
	if stored == nil {
		return c.planToRun(s, c.whyMissing(manifest)), nil
	}
	for _, hash := range stored.Outputs {
		whole, err := c.store.Whole(ctx, hash)
		if err != nil || !whole {
			return c.planToRun(s, damaged), err
		}
	}
	if s.Copy != nil && !s.Copy.Present(c.hooks.origin()) {
		return c.planToRun(s, copyAbsent), nil
	}
	return Plan{stage: s, result: *stored}, nil
}

// lookUp returns the result that serves for a manifest, or nil.
func (c *Chain) lookUp(ctx context.Context, s Stage, manifest settings.Values) (*storage.Result, error) {
	if c.store == nil {
		return nil, nil
	}
	if step := c.keptStep(s, manifest); step != nil {
		return &step.Result, nil
	}
	key := KeyOf(manifest)
	for _, step := range c.earlier {
		if step.Key == key {
			return &step.Result, nil
		}
	}
	return c.store.Result(ctx, key)
}

// keptStep returns the stage's kept step if its settings and inputs are as they were, or nil. A later
// version of the stage may read more of the same run.
func (c *Chain) keptStep(s Stage, manifest settings.Values) *storage.Step {
	step := c.kept.Find(s.Name)
	if step == nil {
		return nil
	}
	then := parseManifest(step.Manifest)
	if then[versionEntry] != manifest[versionEntry] {
		then[versionEntry] = manifest[versionEntry]
		for _, artifact := range s.Reads {
			if hash := c.kept.Hash(artifact); hash != "" {
				then[readsPrefix+artifact.Name()] = string(hash)
			}
		}
	}
	if !maps.Equal(then, manifest) {
		return nil
	}
	return step
}

func (c *Chain) whyMissing(manifest settings.Values) string {
	step := c.earlier.Find(manifest[stageEntry])
	if step == nil {
		return notStored
	}
	return cmp.Or(difference(parseManifest(step.Manifest), manifest), notStored)
}
