package sweep

import (
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/stages"
)

// Comparison ranks stored runs by test RMSE.
type Comparison struct {
	Groups   []Verdict     `json:"groups"`             // runs that share their test rows, the best first
	Unscored []*stages.Run `json:"unscored,omitempty"` // runs without a test RMSE
	Sweep    *Result       `json:"sweep,omitempty"`    // the latest, if no runs were named
}

// Compare ranks the named runs, or all. Runs with different test rows are never ranked together.
func Compare(ctx context.Context, project *stages.Project, names ...string) (*Comparison, error) {
	all, err := project.Runs(ctx)
	if err != nil {
		return nil, err
	}
	comparison, runs := &Comparison{Groups: []Verdict{}}, all
	if len(names) > 0 {
		runs = nil
	} else if comparison.Sweep, err = latest(ctx, project, all); err != nil {
		return nil, err
	}
	for _, name := range names {
		r, err := stages.Pick(all, name)
		if err != nil {
			return nil, err
		} else if !slices.Contains(runs, r) {
			runs = append(runs, r)
		}
	}
	for _, group := range stages.Ranked(runs) {
		cells, pools := make([]*Cell, len(group)), make([]stages.Pools, len(group))
		for j, r := range group {
			errors, err := project.Errors(ctx, r)
			if err != nil {
				return nil, err
			}
			cells[j], pools[j] = &Cell{Params: r.Params, Converged: !r.StoppedEarly(), Run: r}, errors.ByUser
		}
		comparison.Groups = append(comparison.Groups, judge(cells, pools))
	}
	comparison.Unscored = slices.DeleteFunc(slices.Clone(runs), (*stages.Run).Scored)
	return comparison, nil
}
