package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
)

// Report is what Check found.
type Report struct {
	Counts
	Runs         int      `json:"runs"`
	Format       int      `json:"format"`
	Bytes        int64    `json:"bytes"`                   // the size of the file
	WasteBytes   int64    `json:"waste_bytes"`             // about what a prune of no runs would give back; not damage
	Problems     []string `json:"problems,omitempty"`      // damage; empty if the store is whole
	AffectedRuns []int    `json:"affected_runs,omitempty"` // the runs that have lost an artifact
	Remedy       string   `json:"remedy,omitempty"`        // the way out of the problems
}

// Check reads and verifies the whole store. Damage goes in the report; the error is ErrDamaged only
// for a file of which nothing can be read.
func (s *Store) Check(ctx context.Context) (*Report, error) {
	report := &Report{}
	var flaws []string
	err := s.inspect(ctx, &flaws, func(snap *snapshot) error {
		// Flaws are listed, so these return no error.
		free, _ := snap.audit()
		_, _ = snap.nextRun()
		all, _ := snap.inventory()
		_, surplus, _ := snap.surplus(all.keeping(nil))

		report.Runs, report.Sweeps, report.Results = len(all.runs), len(all.sweeps), len(all.results)
		report.Artifacts, report.Checkpoints = len(all.artifacts), len(all.checkpoints)
		report.Format = snap.format
		report.Bytes, report.WasteBytes = snap.size, free*pageSize+surplus
		bad, err := all.damagedArtifacts(ctx, func(hash Hash) error { return snap.loadPiece(hash, nil) })
		report.Problems, report.AffectedRuns = all.losses(bad)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(flaws) > 0 {
		report.Remedy = salvageRemedy
	} else if len(report.Problems) > 0 {
		report.Remedy = "repeat the commands of the runs affected, which computes what they lost; " +
			"`cofipipe prune` removes damage that no run uses"
	}
	report.Problems = union(nil, append(flaws, report.Problems...))
	return report, nil
}

// damagedArtifacts finds the artifacts in use that have no record, or a piece that verify calls bad.
func (all *inventory) damagedArtifacts(ctx context.Context, verify func(Hash) error) (map[Hash]bool, error) {
	inUse := all.artifactsInUse()
	badPieces := map[Hash]bool{}
	for _, hash := range sortedKeys(all.piecesOf(inUse)) {
		if err := cmp.Or(ctx.Err(), verify(hash)); err == errBadPiece {
			badPieces[hash] = true
		} else if err != nil {
			return nil, err
		}
	}
	bad := map[Hash]bool{}
	for hash := range inUse {
		if c := all.artifacts[hash]; c == nil || slices.ContainsFunc(c.Pieces, func(h Hash) bool { return badPieces[h] }) {
			bad[hash] = true
		}
	}
	return bad, nil
}

// losses describes the bad artifacts and the corrupt records, and lists the runs that miss an artifact.
func (all *inventory) losses(bad map[Hash]bool) (problems []string, runs []int) {
	roles := map[Hash]string{}
	nameOutputs := func(result *Result) (damaged bool) {
		for _, name := range sortedKeys(result.Outputs) {
			if hash := result.Outputs[name]; bad[hash] {
				roles[hash], damaged = fmt.Sprintf("output %q of stage %s", name, result.Stage), true
			}
		}
		return damaged
	}
	for _, key := range sortedKeys(all.checkpoints) {
		if checkpoint := all.checkpoints[key]; checkpoint == nil {
			problems = append(problems, fmt.Sprintf("the record of checkpoint %q is corrupt", key))
		} else {
			roles[checkpoint.State] = "a checkpoint"
		}
	}
	for _, key := range sortedKeys(all.results) {
		if result := all.results[key]; result == nil {
			problems = append(problems, fmt.Sprintf("the record of result %q is corrupt", key))
		} else {
			nameOutputs(result)
		}
	}
	for _, r := range all.runs {
		for _, step := range r.Run.Steps {
			if nameOutputs(&step.Result) {
				runs = append(runs, r.Run.Number)
			}
		}
	}
	for _, hash := range sortedKeys(bad) {
		problems = append(problems, fmt.Sprintf("artifact %s, %s, is missing or corrupt", hash, roles[hash]))
	}
	slices.Sort(runs)
	return problems, slices.Compact(runs)
}
