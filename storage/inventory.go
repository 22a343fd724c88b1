package storage

import (
	"cmp"
	"maps"
	"slices"
)

// Counts says how many records of each kind are meant.
type Counts struct {
	Sweeps      int `json:"sweeps"`
	Results     int `json:"results"`
	Artifacts   int `json:"artifacts"`
	Checkpoints int `json:"checkpoints"`
}

// inventory is a set of records, often all those of a store. In the maps, nil stands for a corrupt record.
type inventory struct {
	runs        []*runRecord   // the most recent first
	sweeps      []*sweepRecord // likewise
	results     map[Key]*Result
	checkpoints map[Key]*Checkpoint
	artifacts   map[Hash]*contents
}

func (s *snapshot) inventory() (*inventory, error) {
	runs, err := s.runs()
	if err != nil {
		return nil, err
	}
	sweeps, err := s.sweeps()
	if err != nil {
		return nil, err
	}
	results, err := getAll[Key, Result](s, resultsBucket)
	if err != nil {
		return nil, err
	}
	checkpoints, err := getAll[Key, Checkpoint](s, checkpointsBucket)
	if err != nil {
		return nil, err
	}
	artifacts, err := getAll[Hash, contents](s, artifactsBucket)
	if err != nil {
		return nil, err
	}
	return &inventory{runs: runs, sweeps: sweeps, results: results, checkpoints: checkpoints, artifacts: artifacts}, nil
}

func (inv *inventory) counts() Counts {
	return Counts{
		Sweeps:      len(inv.sweeps),
		Results:     len(inv.results),
		Artifacts:   len(inv.artifacts),
		Checkpoints: len(inv.checkpoints),
	}
}

// artifactsInUse are those that a run, result or checkpoint names.
func (inv *inventory) artifactsInUse() map[Hash]bool {
	inUse := map[Hash]bool{}
	addOutputs := func(result *Result) {
		for _, hash := range result.Outputs {
			inUse[hash] = true
		}
	}
	for _, r := range inv.runs {
		for _, step := range r.Run.Steps {
			addOutputs(&step.Result)
		}
	}
	for _, result := range inv.results {
		if result != nil {
			addOutputs(result)
		}
	}
	for _, checkpoint := range inv.checkpoints {
		if checkpoint != nil {
			inUse[checkpoint.State] = true
		}
	}
	return inUse
}

// piecesInUse are those of the artifacts in use.
func (inv *inventory) piecesInUse() map[Hash]bool {
	pieces := map[Hash]bool{}
	for hash := range inv.artifactsInUse() {
		if c := inv.artifacts[hash]; c != nil {
			for _, piece := range c.Pieces {
				pieces[piece] = true
			}
		}
	}
	return pieces
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
