package storage

import "context"

// Result is what one computation made.
type Result struct {
	Stage    string
	Key      Key
	Manifest string // the description of the computation, of which Key is the hash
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

// usesAny tells whether any of the result's outputs is among the artifacts.
func (r *Result) usesAny(artifacts map[Hash]bool) bool {
	for _, hash := range r.Outputs {
		if artifacts[hash] {
			return true
		}
	}
	return false
}
