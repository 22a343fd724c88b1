package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// MergeReport is what a merge added, or replaced by something more advanced.
type MergeReport struct {
	Counts
	Runs int `json:"runs"`
	// Numbers gives, for each run of the other store, its number in this one.
	Numbers map[int]int `json:"numbers"`
	// Conflicts counts the results that have other outputs here, which were kept.
	Conflicts int `json:"conflicts"`
	// Problems is the damage in the other store. All else was copied.
	Problems []string `json:"problems,omitempty"`
	// AffectedRuns are the runs, by their numbers here, of which the other store had lost an artifact.
	AffectedRuns []int `json:"affected_runs,omitempty"`
}

// Merge adds what other has and s lacks, and only reads other. It copies what is whole of a damaged
// store, and reports the rest. The records appear in one commit, after all the pieces.
func (s *Store) Merge(ctx context.Context, other *Store) (*MergeReport, error) {
	here, _ := os.Stat(s.path)
	there, _ := os.Stat(other.path)
	if os.SameFile(here, there) {
		return nil, s.explain(errors.New("a store cannot be merged into itself"))
	}
	report := &MergeReport{Numbers: map[int]int{}}
	var flaws flawLog
	err := other.inspect(ctx, &flaws, func(from *snapshot) error {
		theirs, err := from.inventory()
		if err != nil {
			return err
		}
		return s.write(ctx, func(w *writer) error {
			ours, err := w.inventory()
			if err != nil {
				return err
			}
			m := merger{writer: w, from: from, ours: ours, theirs: theirs, report: report}
			return m.merge()
		})
	})
	if err != nil {
		return nil, err
	}
	report.Problems = flaws.followedBy(report.Problems)
	return report, nil
}

// merger merges their store into ours.
type merger struct {
	*writer
	from         *snapshot
	ours, theirs *inventory
	damaged      map[Hash]bool // their artifacts that could not be copied
	report       *MergeReport
}

func (m *merger) merge() error {
	m.passOverOlderCheckpoints()
	if err := m.mergeArtifacts(); err != nil {
		return err
	}
	m.mergeCheckpoints()
	m.mergeResults()
	m.mergeSweeps()
	if err := m.mergeRuns(); err != nil {
		return err
	}
	m.report.Problems = m.theirs.describeLosses(m.damaged)
	for _, number := range m.theirs.runsUsing(m.damaged) {
		m.report.AffectedRuns = append(m.report.AffectedRuns, m.report.Numbers[number])
	}
	return nil
}

// passOverOlderCheckpoints forgets those of theirs that are no further than ours, so that their pieces are
// not copied.
func (m *merger) passOverOlderCheckpoints() {
	maps.DeleteFunc(m.theirs.checkpoints, func(key Key, theirs *Checkpoint) bool {
		ours := m.ours.checkpoints[key]
		return theirs != nil && ours != nil && ours.Iteration >= theirs.Iteration
	})
}

// mergeArtifacts copies their pieces, which also shows which artifacts are damaged.
func (m *merger) mergeArtifacts() error {
	damaged, err := m.theirs.damagedArtifacts(m.ctx, func(hash Hash) error { return m.copyPiece(m.from, hash) })
	if err != nil {
		return err
	}
	m.damaged = damaged
	for hash := range m.theirs.artifactsInUse() {
		if !damaged[hash] && m.ours.artifacts[hash] == nil {
			m.put(artifactsBucket, string(hash), m.theirs.artifacts[hash])
			m.report.Artifacts++
		}
	}
	return nil
}

func (m *merger) mergeCheckpoints() {
	for key, theirs := range m.theirs.checkpoints {
		if theirs != nil && !m.damaged[theirs.State] {
			m.put(checkpointsBucket, string(key), theirs)
			m.report.Checkpoints++
		}
	}
}

func (m *merger) mergeResults() {
	for key, theirs := range m.theirs.results {
		if theirs == nil || theirs.usesAny(m.damaged) {
			continue
		}
		ours := m.ours.results[key]
		switch {
		case ours == nil:
			m.put(resultsBucket, string(key), theirs)
			m.report.Results++
		case !maps.Equal(ours.Outputs, theirs.Outputs):
			m.report.Conflicts++
		}
	}
}

func (m *merger) mergeSweeps() {
	for _, theirs := range m.theirs.sweeps {
		ours := first(m.ours.sweeps, func(r *sweepRecord) bool { return r.Sweep.Identity == theirs.Sweep.Identity })
		if merged := mergedSweep(ours, theirs); merged != ours {
			m.putSweep(merged)
			m.report.Sweeps++
		}
	}
}

// mergedSweep prefers a finished sweep, and joins two unfinished ones. It returns ours, which may be nil,
// if theirs adds nothing.
func mergedSweep(ours, theirs *sweepRecord) *sweepRecord {
	switch {
	case ours == nil:
		return theirs
	case ours.isFinished():
		return ours
	case theirs.isFinished():
		return theirs
	}
	joined := *ours
	joined.Sweep.Cells = union(ours.Sweep.Cells, theirs.Sweep.Cells)
	if len(ours.Sweep.Request) == 0 {
		joined.Sweep.Request = theirs.Sweep.Request
	}
	if len(joined.Sweep.Cells) == len(ours.Sweep.Cells) && len(joined.Sweep.Request) == len(ours.Sweep.Request) {
		return ours
	}
	return &joined
}

// mergeRuns keeps a run's number if this store has never used it, so a salvaged store keeps them all.
func (m *merger) mergeRuns() error {
	ourNext, err := m.nextRun()
	if err != nil {
		return err
	}
	theirNext, err := m.from.nextRun()
	if err != nil {
		return err
	}
	next := ourNext
	slices.SortFunc(m.theirs.runs, func(a, b *runRecord) int { return cmp.Compare(a.Run.Number, b.Run.Number) })
	for _, theirs := range m.theirs.runs {
		if ours := runWithIdentity(m.ours.runs, theirs.Run.Identity); ours != nil {
			m.joinRun(ours, theirs)
			continue
		}
		number := max(next, theirs.Run.Number)
		m.addRun(theirs, number)
		next = number + 1
	}
	next = max(next, theirNext)
	if next > ourNext {
		m.put(storeBucket, nextRunKey, next)
	}
	return nil
}

// addRun stores a run that this store lacks.
func (m *merger) addRun(theirs *runRecord, number int) {
	added := *theirs
	added.Run.Number = number
	added.Run.Tags = m.tagsHere(theirs, number)
	if len(m.ours.runs) > 0 {
		added.Asked = min(theirs.Asked, m.ours.runs[0].Asked-1) // this store's latest run stays the latest
	}
	m.putRun(&added)
	m.report.Runs++
	m.report.Numbers[theirs.Run.Number] = number
}

// joinRun merges a run that both stores have. It keeps ours unless only theirs is done, and the tags of both.
func (m *merger) joinRun(ours, theirs *runRecord) {
	joined := *ours
	onlyTheirsIsDone := theirs.Run.Status == StatusDone && ours.Run.Status != StatusDone
	if onlyTheirsIsDone {
		joined = *theirs
		joined.succeed(ours)
		m.report.Runs++
	}
	joined.Run.Tags = union(ours.Run.Tags, m.tagsHere(theirs, ours.Run.Number))
	if onlyTheirsIsDone || len(joined.Run.Tags) > len(ours.Run.Tags) {
		m.putRun(&joined)
	}
	m.report.Numbers[theirs.Run.Number] = ours.Run.Number
}

// tagsHere returns the tags of their run, which has this number here. A tag that one of our other runs has
// gets the number added, so that it still protects the run from a prune.
func (m *merger) tagsHere(theirs *runRecord, number int) []string {
	var tags []string
	for _, tag := range theirs.Run.Tags {
		owner := first(m.ours.runs, func(r *runRecord) bool { return slices.Contains(r.Run.Tags, tag) })
		if owner != nil && owner.Run.Identity != theirs.Run.Identity {
			tag = fmt.Sprintf("%s-%d", tag, number)
		}
		tags = append(tags, tag)
	}
	return tags
}
