package sweep

import (
	"context"
	"slices"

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

// Compare ranks the named runs, or all. Runs with different test rows are never ranked together.
func Compare(ctx context.Context, project *stages.Project, names ...string) (*Comparison, error) {
	runs, err := project.Runs(ctx)
	if err != nil {
		return nil, err
	}
	comparison := &Comparison{Groups: []Verdict{}}
	if len(names) > 0 {
		runs, err = named(runs, names)
	} else {
		comparison.Sweep, err = latest(ctx, project.Store, runs)
	}
	if err != nil {
		return nil, err
	}
	for _, group := range runs.Ranked(metric.RMSE) {
		verdict, err := judgeRuns(ctx, project, metric.RMSE, group)
		if err != nil {
			return nil, err
		}
		comparison.Groups = append(comparison.Groups, verdict)
	}
	comparison.Unscored = slices.DeleteFunc(slices.Clone(runs), (*stages.Run).Scored)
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

func judgeRuns(ctx context.Context, project *stages.Project, by *metric.Metric, runs stages.Runs) (Verdict, error) {
	var cells []*Cell
	for _, r := range runs {
		breakdown, err := stages.Load(ctx, project, r, evaluate.Details)
		if err != nil {
			return Verdict{}, err
		}
		cell := &Cell{Params: r.Params, Converged: !r.StoppedEarly(), Run: r}
		cell.sums, _ = breakdown.Sums(by)
		cells = append(cells, cell)
	}
	return judge(by, cells), nil
}
