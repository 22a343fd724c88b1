package storage

import (
	"cmp"
	"maps"
	"slices"
)

// inventory is every record of a store. In the maps, nil stands for a corrupt record.
type inventory struct {
	runs        []*runRecord
	sweeps      []*sweepRecord
	results     map[Key]*Result
	checkpoints map[Key]*Checkpoint
	artifacts   map[Hash]*contents
}

func (s *snapshot) inventory() (*inventory, error) {
	var all inventory
	var errs [5]error
	all.runs, errs[0] = s.runs()
	all.sweeps, errs[1] = s.sweeps()
	all.results, errs[2] = getAll[Key, Result](s, resultsBucket)
	all.checkpoints, errs[3] = getAll[Key, Checkpoint](s, checkpointsBucket)
	all.artifacts, errs[4] = getAll[Hash, contents](s, artifactsBucket)
	return &all, cmp.Or(errs[:]...)
}

// artifactsInUse are those that a run, result or checkpoint names.
func (all *inventory) artifactsInUse() map[Hash]bool {
	inUse := map[Hash]bool{}
	add := func(result *Result) {
		for _, hash := range result.Outputs {
			inUse[hash] = true
		}
	}
	for _, r := range all.runs {
		for _, step := range r.Run.Steps {
			add(&step.Result)
		}
	}
	for _, result := range all.results {
		if result != nil {
			add(result)
		}
	}
	for _, checkpoint := range all.checkpoints {
		if checkpoint != nil {
			inUse[checkpoint.State] = true
		}
	}
	return inUse
}

func (all *inventory) piecesOf(artifacts map[Hash]bool) map[Hash]bool {
	pieces := map[Hash]bool{}
	for hash := range artifacts {
		if c := all.artifacts[hash]; c != nil {
			for _, piece := range c.Pieces {
				pieces[piece] = true
			}
		}
	}
	return pieces
}

// keeping returns what a prune keeps when it removes the runs with these numbers.
func (all *inventory) keeping(removed []int) *inventory {
	kept := &inventory{results: map[Key]*Result{}, checkpoints: map[Key]*Checkpoint{}, artifacts: map[Hash]*contents{}}
	claimed := map[Key]bool{}
	for _, r := range all.runs {
		claimed[r.Run.Checkpoint] = true
		if slices.Contains(removed, r.Run.Number) {
			continue
		}
		kept.runs = append(kept.runs, r)
		for _, step := range r.Run.Steps {
			keep(kept.results, all.results, step.Key)
		}
		if r.Run.Status != StatusDone {
			keep(kept.checkpoints, all.checkpoints, r.Run.Checkpoint)
		}
	}
	unfinishedSweep := false
	for _, r := range all.sweeps {
		if winner := r.Sweep.Winner; winner == "" {
			unfinishedSweep = true
		} else if runWith(kept.runs, winner) == nil {
			continue
		}
		kept.sweeps = append(kept.sweeps, r)
		for _, cell := range r.Sweep.Cells {
			keep(kept.results, all.results, cell)
		}
	}
	for key := range all.checkpoints {
		if unfinishedSweep && !claimed[key] { // it may be a cell's
			keep(kept.checkpoints, all.checkpoints, key)
		}
	}
	for hash := range kept.artifactsInUse() {
		keep(kept.artifacts, all.artifacts, hash)
	}
	return kept
}

func keep[K comparable, T any](kept, all map[K]*T, key K) {
	if record := all[key]; record != nil {
		kept[key] = record
	}
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

// surplus lists the stored pieces that kept does not need, and the bytes that they take.
func (s *snapshot) surplus(kept *inventory) (pieces []Hash, bytes int64, err error) {
	needed := kept.piecesOf(kept.artifactsInUse())
	stored, err := s.entries(piecesBucket)
	for _, e := range stored {
		if hash := Hash(e.key); !needed[hash] {
			found, err := s.locatePiece(hash)
			if err != nil {
				return nil, 0, err
			}
			pieces, bytes = append(pieces, hash), bytes+found.value.size
		}
	}
	return pieces, bytes, err
}
