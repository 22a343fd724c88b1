package storage

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Report is what Check found.
type Report struct {
	Counts
	Runs   int   `json:"runs"`
	Format int   `json:"format"`
	Bytes  int64 `json:"bytes"` // the size of the file
	// WasteBytes is about what a prune of no runs would give back. It is not damage.
	WasteBytes   int64    `json:"waste_bytes"`
	Problems     []string `json:"problems,omitempty"`      // damage; empty if the store is whole
	AffectedRuns []int    `json:"affected_runs,omitempty"` // the runs that have lost an artifact
	Remedy       string   `json:"remedy,omitempty"`        // the way out of the problems
}

const recomputeRemedy = "repeat the commands of the runs affected, which computes what they lost; " +
	"`cofipipe prune` removes damage that no run uses"

// Check reads and verifies the whole store. Damage goes in the report; the error is ErrDamaged only
// for a file of which nothing can be read.
func (s *Store) Check(ctx context.Context) (*Report, error) {
	var report *Report
	var flaws flawLog
	err := s.inspect(ctx, &flaws, func(snap *snapshot) (err error) {
		report, err = snap.check(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	switch {
	case !flaws.isEmpty():
		report.Remedy = salvageRemedy
	case len(report.Problems) > 0:
		report.Remedy = recomputeRemedy
	}
	report.Problems = flaws.followedBy(report.Problems)
	return report, nil
}

// followedBy lists the flaws and then other problems. A flaw that was met twice is listed once.
func (log *flawLog) followedBy(problems []string) []string {
	return union(nil, slices.Concat(log.problems, problems))
}

// check reads everything. The flaws that it meets go to the snapshot's log.
func (s *snapshot) check(ctx context.Context) (*Report, error) {
	unpruned, err := newPruning(s, PruneOptions{})
	if err != nil {
		return nil, err
	}
	if _, err := s.nextRun(); err != nil {
		return nil, err
	}
	all := unpruned.all
	damaged, err := all.damagedArtifacts(ctx, s.verifyPiece)
	if err != nil {
		return nil, err
	}
	return &Report{
		Counts:       all.counts(),
		Runs:         len(all.runs),
		Format:       s.format,
		Bytes:        s.pages.Size,
		WasteBytes:   s.pages.End() - unpruned.bytesAfter,
		Problems:     all.describeLosses(damaged),
		AffectedRuns: all.runsUsing(damaged),
	}, nil
}

// damagedArtifacts finds the artifacts in use that have no record, or a piece for which visit returns
// errBadPiece. It visits each piece in use once.
func (inv *inventory) damagedArtifacts(ctx context.Context, visit func(Hash) error) (map[Hash]bool, error) {
	badPieces := map[Hash]bool{}
	for _, hash := range sortedKeys(inv.piecesInUse()) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		err := visit(hash)
		if err != nil && !errors.Is(err, errBadPiece) {
			return nil, err
		}
		badPieces[hash] = err != nil
	}
	isBad := func(piece Hash) bool { return badPieces[piece] }
	damaged := map[Hash]bool{}
	for hash := range inv.artifactsInUse() {
		if c := inv.artifacts[hash]; c == nil || slices.ContainsFunc(c.Pieces, isBad) {
			damaged[hash] = true
		}
	}
	return damaged, nil
}

// runsUsing lists the numbers of the runs that use any of the artifacts.
func (inv *inventory) runsUsing(artifacts map[Hash]bool) []int {
	var numbers []int
	for _, r := range inv.runs {
		if slices.ContainsFunc(r.Run.Steps, func(step Step) bool { return step.usesAny(artifacts) }) {
			numbers = append(numbers, r.Run.Number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// describeLosses describes the corrupt records and the damaged artifacts.
func (inv *inventory) describeLosses(damaged map[Hash]bool) []string {
	problems := slices.Concat(describeCorrupt("checkpoint", inv.checkpoints), describeCorrupt("result", inv.results))
	if len(damaged) == 0 {
		return problems
	}
	roles := inv.roles()
	for _, hash := range sortedKeys(damaged) {
		problems = append(problems, fmt.Sprintf("artifact %s, %s, is missing or corrupt", hash, roles[hash]))
	}
	return problems
}

func describeCorrupt[T any](kind string, records map[Key]*T) []string {
	var problems []string
	for _, key := range sortedKeys(records) {
		if records[key] == nil {
			problems = append(problems, fmt.Sprintf("the record of %s %q is corrupt", kind, key))
		}
	}
	return problems
}

// roles says what each artifact in use is for.
func (inv *inventory) roles() map[Hash]string {
	roles := map[Hash]string{}
	addOutputs := func(result *Result) {
		for _, name := range sortedKeys(result.Outputs) {
			roles[result.Outputs[name]] = fmt.Sprintf("output %q of stage %s", name, result.Stage)
		}
	}
	for _, checkpoint := range inv.checkpoints {
		if checkpoint != nil {
			roles[checkpoint.State] = "a checkpoint"
		}
	}
	for _, key := range sortedKeys(inv.results) {
		if result := inv.results[key]; result != nil {
			addOutputs(result)
		}
	}
	for _, r := range inv.runs {
		for _, step := range r.Run.Steps {
			addOutputs(&step.Result)
		}
	}
	return roles
}
