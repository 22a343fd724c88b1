package storage

import "slices"

// removal is what a prune is asked to remove. Whatever the rest does not need goes with it.
type removal struct {
	runs []int // by number
	// sweepsBefore is a time, in Unix nanoseconds. Unfinished sweeps that are older are given up.
	sweepsBefore int64
}

// survivors returns the records that a prune keeps.
func (inv *inventory) survivors(removed removal) *inventory {
	kept := &inventory{
		results:     map[Key]*Result{},
		checkpoints: map[Key]*Checkpoint{},
		artifacts:   map[Hash]*contents{},
	}
	for _, r := range inv.runs {
		if !slices.Contains(removed.runs, r.Run.Number) {
			kept.addRun(r, inv)
		}
	}
	for _, r := range inv.sweeps {
		winnerStays := r.isFinished() && runWithIdentity(kept.runs, r.Sweep.Winner) != nil
		mayGoOn := !r.isFinished() && r.Asked >= removed.sweepsBefore
		if winnerStays || mayGoOn {
			kept.addSweep(r, inv)
		}
	}
	if slices.ContainsFunc(kept.sweeps, func(r *sweepRecord) bool { return !r.isFinished() }) {
		for _, key := range inv.checkpointsOfNoRun() { // they may be its cells'
			copyRecord(kept.checkpoints, inv.checkpoints, key)
		}
	}
	for hash := range kept.artifactsInUse() {
		copyRecord(kept.artifacts, inv.artifacts, hash)
	}
	return kept
}

// addRun adds a run with its results and, if it is unfinished, its checkpoint.
func (inv *inventory) addRun(r *runRecord, from *inventory) {
	inv.runs = append(inv.runs, r)
	for _, step := range r.Run.Steps {
		copyRecord(inv.results, from.results, step.Key)
	}
	if r.Run.Status != StatusDone {
		copyRecord(inv.checkpoints, from.checkpoints, r.Run.Checkpoint)
	}
}

// addSweep adds a sweep with the results of its cells.
func (inv *inventory) addSweep(r *sweepRecord, from *inventory) {
	inv.sweeps = append(inv.sweeps, r)
	for _, cell := range r.Sweep.Cells {
		copyRecord(inv.results, from.results, cell)
	}
}

func (inv *inventory) checkpointsOfNoRun() []Key {
	ofRuns := map[Key]bool{}
	for _, r := range inv.runs {
		for _, key := range r.checkpoints() {
			ofRuns[key] = true
		}
	}
	return slices.DeleteFunc(sortedKeys(inv.checkpoints), func(key Key) bool { return ofRuns[key] })
}

// copyRecord copies a record, unless it is absent or corrupt.
func copyRecord[K comparable, T any](to, from map[K]*T, key K) {
	if record := from[key]; record != nil {
		to[key] = record
	}
}

// surplusPieces lists the stored pieces that kept does not need, and the bytes that they take.
func (s *snapshot) surplusPieces(kept *inventory) (pieces []Hash, bytes int64, err error) {
	stored, err := s.entries(piecesBucket)
	if err != nil {
		return nil, 0, err
	}
	needed := kept.piecesInUse()
	for _, entry := range stored {
		hash := Hash(entry.Key)
		if needed[hash] {
			continue
		}
		piece, err := s.locatePiece(hash)
		if err != nil {
			return nil, 0, err
		}
		pieces = append(pieces, hash)
		bytes += piece.Value.Size
	}
	return pieces, bytes, nil
}
