package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
)

// Counts says how many records of each kind are meant.
type Counts struct {
	Sweeps      int `json:"sweeps"`
	Results     int `json:"results"`
	Artifacts   int `json:"artifacts"`
	Checkpoints int `json:"checkpoints"`
}

// MergeReport is what a merge added, or replaced by something more advanced.
type MergeReport struct {
	Counts
	Runs         int         `json:"runs"`
	Numbers      map[int]int `json:"numbers"`                 // for each run of the other store, its number in this one
	Conflicts    int         `json:"conflicts"`               // results with other outputs here, which were kept
	Problems     []string    `json:"problems,omitempty"`      // damage in the other store; all else was copied
	AffectedRuns []int       `json:"affected_runs,omitempty"` // runs, by their numbers here, that the other store had lost an artifact of
}

// Merge adds what other has and s lacks, and only reads other. It copies what is whole of a damaged
// store, and reports the rest. The records appear in one commit, after all the pieces.
func (s *Store) Merge(ctx context.Context, other *Store) (*MergeReport, error) {
	here, _ := os.Stat(s.path)
	if there, _ := os.Stat(other.path); os.SameFile(here, there) {
		return nil, s.explain(errors.New("a store cannot be merged into itself"))
	}
	report := &MergeReport{Numbers: map[int]int{}}
	var flaws []string
	err := other.inspect(ctx, &flaws, func(from *snapshot) error {
		theirs, _ := from.inventory() // flaws are listed, so there is no error
		return s.write(ctx, func(w *writer) error {
			ours, err := w.inventory()
			if err != nil {
				return err
			}
			return merger{w, from, ours, theirs, report}.merge()
		})
	})
	if err != nil {
		return nil, err
	}
	report.Problems = union(nil, append(flaws, report.Problems...))
	return report, nil
}

type merger struct {
	*writer
	from         *snapshot
	ours, theirs *inventory
	report       *MergeReport
}

func (m merger) merge() error {
	// A checkpoint that is not taken would only leave its pieces as waste.
	maps.DeleteFunc(m.theirs.checkpoints, func(key Key, theirs *Checkpoint) bool {
		ours := m.ours.checkpoints[key]
		return theirs != nil && ours != nil && ours.Iteration >= theirs.Iteration
	})
	bad, err := m.theirs.damagedArtifacts(m.ctx, func(hash Hash) error { return m.copyPiece(m.from, hash) })
	if err != nil {
		return err
	}
	for hash := range m.theirs.artifactsInUse() {
		if !bad[hash] && m.ours.artifacts[hash] == nil {
			m.put(artifactsBucket, string(hash), m.theirs.artifacts[hash])
			m.report.Artifacts++
		}
	}
	for key, checkpoint := range m.theirs.checkpoints {
		if checkpoint != nil && !bad[checkpoint.State] {
			m.put(checkpointsBucket, string(key), checkpoint)
			m.report.Checkpoints++
		}
	}
	m.mergeResults(bad)
	m.mergeSweeps()
	problems, affected := m.theirs.losses(bad)
	m.report.Problems = problems
	err = m.mergeRuns()
	for _, number := range affected {
		m.report.AffectedRuns = append(m.report.AffectedRuns, m.report.Numbers[number])
	}
	return err
}

func (m merger) mergeResults(bad map[Hash]bool) {
	isBad := func(hash Hash) bool { return bad[hash] }
	for key, theirs := range m.theirs.results {
		switch ours := m.ours.results[key]; {
		case theirs == nil || slices.ContainsFunc(slices.Collect(maps.Values(theirs.Outputs)), isBad):
		case ours == nil:
			m.put(resultsBucket, string(key), theirs)
			m.report.Results++
		case !maps.Equal(ours.Outputs, theirs.Outputs):
			m.report.Conflicts++
		}
	}
}

// mergeSweeps prefers a finished sweep, and joins the cells of two unfinished ones.
func (m merger) mergeSweeps() {
	ours := map[Key]*sweepRecord{}
	for _, r := range m.ours.sweeps {
		ours[r.Sweep.Identity] = r
	}
	for _, r := range m.theirs.sweeps {
		if our := ours[r.Sweep.Identity]; our != nil {
			cells := union(our.Sweep.Cells, r.Sweep.Cells)
			if our.Sweep.Winner != "" || r.Sweep.Winner == "" && len(cells) == len(our.Sweep.Cells) {
				continue
			}
			if r.Sweep.Winner == "" {
				our.Sweep.Cells = cells
				if len(our.Sweep.Request) == 0 {
					our.Sweep.Request = r.Sweep.Request
				}
				r = our
			}
		}
		m.put(sweepsBucket, string(r.Sweep.Identity), r)
		m.report.Sweeps++
	}
}

// mergeRuns keeps a run's number if this store has never used it, so a salvaged store keeps them all.
func (m merger) mergeRuns() error {
	firstFree, err := m.nextRun()
	if err != nil {
		return err
	}
	next := firstFree
	tagged, newest := map[string]Key{}, int64(math.MaxInt64)
	for j, r := range m.ours.runs { // the most recent first
		if j == 0 {
			newest = r.Asked
		}
		for _, tag := range r.Run.Tags {
			tagged[tag] = r.Run.Identity
		}
	}
	slices.SortFunc(m.theirs.runs, func(a, b *runRecord) int { return cmp.Compare(a.Run.Number, b.Run.Number) })
	for _, theirs := range m.theirs.runs {
		merged := *theirs
		merged.Run.Tags, merged.Asked = nil, min(theirs.Asked, newest-1) // this store's latest run stays the latest
		taken := true
		if ours := runWith(m.ours.runs, theirs.Run.Identity); ours == nil {
			merged.Run.Number = max(next, theirs.Run.Number)
			next = merged.Run.Number + 1
		} else if taken = theirs.Run.Status == StatusDone && ours.Run.Status != StatusDone; taken {
			merged.Run.Number, merged.Run.Created, merged.Run.Tags = ours.Run.Number, ours.Run.Created, ours.Run.Tags
			merged.Asked = ours.Asked
		} else {
			merged = *ours
		}
		if taken {
			m.report.Runs++
		}
		tags := slices.Clone(theirs.Run.Tags)
		for j, tag := range tags {
			if owner, inUse := tagged[tag]; inUse && owner != theirs.Run.Identity { // renamed, so that it still keeps prune off
				tags[j] = fmt.Sprint(tag, "-", merged.Run.Number)
			}
		}
		if taken || len(without(tags, merged.Run.Tags)) > 0 {
			merged.Run.Tags = union(merged.Run.Tags, tags)
			m.putRun(&merged)
		}
		m.report.Numbers[theirs.Run.Number] = merged.Run.Number
	}
	if theirNext, _ := m.from.nextRun(); max(next, theirNext) > firstFree {
		m.put(storeBucket, nextRunKey, max(next, theirNext))
	}
	return nil
}
