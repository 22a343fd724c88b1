package sweep

import (
	"cmp"
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// Comparison ranks stored runs on their test rows.
type Comparison struct {
	Groups   []Verdict   `json:"groups"`             // runs that share their test rows, the best first
	Unscored stages.Runs `json:"unscored,omitempty"` // runs without the metric
	Sweep    *Result     `json:"sweep,omitempty"`    // the latest, if no runs were named
}

// Contest says which runs to compare, and how.
type Contest struct {
	Runs []string       // by default all, with the latest sweep
	By   *metric.Metric // by default each run's headline; it must be a mean
}

// Compare ranks runs. Those with different test rows are never ranked together.
func Compare(ctx context.Context, project *stages.Project, contest Contest) (*Comparison, error) {
	if contest.By != nil && !contest.By.IsMean() {
		return nil, settings.Usagef("%s has no interval, so runs cannot be ranked by it", contest.By.Name)
	}
	runs, err := project.Runs(ctx)
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Groups: []Verdict{}}
	if len(contest.Runs) > 0 {
		runs, err = named(runs, contest.Runs)
	} else {
		comparison.Sweep, err = Latest(ctx, project, runs)
	}
	if err != nil {
		return nil, err
	}
	ranked := map[*stages.Run]bool{}
	for _, group := range runs.Ranked(contest.By) {
		by := cmp.Or(contest.By, group[0].Headline())
		cells, err := storedCells(ctx, project, by, group)
		if err != nil {
			return nil, err
		}
		for _, cell := range cells {
			ranked[cell.Run] = true
		}
		if len(cells) > 0 {
			comparison.Groups = append(comparison.Groups, judge(by, cells))
		}
	}
	comparison.Unscored = slices.DeleteFunc(slices.Clone(runs), func(r *stages.Run) bool { return ranked[r] })
	return comparison, nil
}

func named(all stages.Runs, names []string) (runs stages.Runs, err error) {
	for _, name := range names {
		r, err := all.Find(name)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(runs, r) {
			runs = append(runs, r)
		}
	}
	return runs, nil
}

// storedCells returns a cell for each run that has kept the metric's sums. Store format 1 kept only those of RMSE.
func storedCells(ctx context.Context, project *stages.Project, by *metric.Metric, runs stages.Runs) (cells []*Cell, err error) {
	for _, r := range runs {
		breakdown, err := stages.Load(ctx, project, r, evaluate.Details)
		if err != nil {
			return nil, err
		}
		if sums, ok := breakdown.Sums(by); ok {
			cell := &Cell{Params: r.Params, Value: new(sums.Value(by)), Converged: !r.StoppedEarly(), Run: r, sums: sums}
			cell.addFigures(by, r.Metrics)
			cells = append(cells, cell)
		}
	}
	return cells, nil
}
