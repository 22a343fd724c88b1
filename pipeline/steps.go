package pipeline

import (
	"github.com/vmihailenco/msgpack/v5"

	"github.com/cofipipe/cofipipe/storage"
)

// Steps are the results that a run or a chain has come by, in order.
type Steps []storage.Step

// Find returns the step of a stage, or nil.
func (steps Steps) Find(stage string) *storage.Step {
	for j := range steps {
		if steps[j].Stage == stage {
			return &steps[j]
		}
	}
	return nil
}

// Hash returns the content hash of an artifact, as the last step to write it left it, or "".
func (steps Steps) Hash(artifact Named) (hash storage.Hash) {
	for _, step := range steps {
		if output, ok := step.Outputs[artifact.Name()]; ok {
			hash = output
		}
	}
	return hash
}

// Facts returns what a stage kept with its outputs, or nil if it is not among the steps.
func Facts[T any](steps Steps, stage string) *T {
	step := steps.Find(stage)
	facts := new(T)
	if step == nil || msgpack.Unmarshal(step.Facts, facts) != nil {
		return nil
	}
	return facts
}
