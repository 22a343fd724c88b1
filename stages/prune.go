package stages

import (
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/storage"
)

// Pruning says which runs to remove: those named, and all but the best KeepBest of each set of
// test rows. Tagged runs stay, unless Tagged is set.
type Pruning struct {
	Runs     []string
	KeepBest int // zero for no such rule
	Tagged   bool
	DryRun   bool
	Waiting  func() // called if runs in progress make the prune wait
}

// Prune removes runs and all that no other run needs, and shrinks the file.
// It also returns the runs that only their tags saved.
func (p *Project) Prune(ctx context.Context, rules Pruning) (plan *storage.PrunePlan, spared []int, err error) {
	choose := func(records []storage.Run) (removed []int, err error) {
		removed, spared, err = rules.apply(describeAll(records))
		return removed, err
	}
	plan, err = p.Store.Prune(ctx, storage.PruneOptions{Choose: choose, DryRun: rules.DryRun, Waiting: rules.Waiting})
	return plan, spared, err
}

func (rules Pruning) apply(runs Runs) (removed, spared []int, err error) {
	var chosen Runs
	for _, name := range rules.Runs {
		r, err := runs.Find(name)
		if err != nil {
			return nil, nil, err
		}
		chosen = append(chosen, r)
	}
	if rules.KeepBest > 0 {
		for _, group := range runs.Ranked(nil) {
			chosen = append(chosen, group[min(rules.KeepBest, len(group)):]...)
		}
	}
	for _, r := range slices.Backward(runs) {
		switch {
		case !slices.Contains(chosen, r):
		case len(r.Tags) > 0 && !rules.Tagged:
			spared = append(spared, r.Number)
		default:
			removed = append(removed, r.Number)
		}
	}
	return removed, spared, nil
}
