package stages

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/storage"
)

// Pruning says which runs to remove: those named and, if there is a rule of what to keep, those that
// no such rule keeps. Tagged runs stay, unless Tagged is set.
type Pruning struct {
	Runs []string
	// KeepBest keeps the best of each set of test rows, and alone it removes no run without a score.
	// KeepLast keeps the runs that were asked for last. Zero is no such rule.
	KeepBest, KeepLast int

	Tagged  bool
	Exports bool // also remove those runs' default export folders, if they are unchanged
	DryRun  bool
	Waiting func() // called if runs in progress make the prune wait
}

// Pruned is what a prune removed, or would.
type Pruned struct {
	storage.PrunePlan
	Spared      []int    `json:"spared,omitempty"`       // runs that only their tags saved
	Exports     []string `json:"exports,omitempty"`      // folders removed
	KeptExports []string `json:"kept_exports,omitempty"` // folders that stay, because they have been changed
}

// Prune removes runs and all that no other run needs, and shrinks the file.
func (p *Project) Prune(ctx context.Context, rules Pruning) (*Pruned, error) {
	pruned := &Pruned{}
	var removed Runs
	choose := func(records []storage.Run) (numbers []int, err error) {
		removed, pruned.Spared, err = rules.apply(describeAll(records))
		for _, r := range removed {
			numbers = append(numbers, r.Number)
		}
		return numbers, err
	}
	options := storage.PruneOptions{
		Choose:    choose,
		OldSweeps: rules.KeepLast > 0,
		DryRun:    rules.DryRun,
		Waiting:   rules.Waiting,
	}
	plan, err := p.Store.Prune(ctx, options)
	if err != nil {
		return nil, err
	}
	pruned.PrunePlan = *plan
	if rules.Exports {
		err = p.pruneExports(pruned, removed, rules.DryRun)
	}
	return pruned, err
}

func (rules Pruning) apply(runs Runs) (removed Runs, spared []int, err error) {
	chosen := rules.unkept(runs)
	for _, name := range rules.Runs {
		r, err := runs.Find(name)
		if err != nil {
			return nil, nil, err
		}
		chosen = append(chosen, r)
	}
	for _, r := range slices.Backward(runs) {
		switch {
		case !slices.Contains(chosen, r):
		case len(r.Tags) > 0 && !rules.Tagged:
			spared = append(spared, r.Number)
		default:
			removed = append(removed, r)
		}
	}
	return removed, spared, nil
}

// unkept returns the runs that the rules of what to keep let go.
func (rules Pruning) unkept(runs Runs) Runs {
	var best, worse Runs
	if rules.KeepBest > 0 {
		for _, group := range runs.Ranked(nil) {
			kept := min(rules.KeepBest, len(group))
			best = append(best, group[:kept]...)
			worse = append(worse, group[kept:]...)
		}
	}
	if rules.KeepLast == 0 {
		return worse
	}
	older := slices.Clone(runs[min(rules.KeepLast, len(runs)):])
	return slices.DeleteFunc(older, func(r *Run) bool { return slices.Contains(best, r) })
}

func (p *Project) pruneExports(pruned *Pruned, removed Runs, dryRun bool) (err error) {
	for _, r := range removed {
		folder := export.DefaultFolder(p.Store.Path(), r.Number)
		if _, statErr := os.Lstat(folder); statErr != nil {
			continue
		}
		if !export.IsUnchanged(folder, r.Identity()) {
			pruned.KeptExports = append(pruned.KeptExports, folder)
			continue
		}
		pruned.Exports = append(pruned.Exports, folder)
		if !dryRun {
			err = errors.Join(err, export.Remove(folder))
		}
	}
	return err
}
