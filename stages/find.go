package stages

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

var errNoRuns = errors.New("the store has no runs; make one with: cofipipe run all")

// Runs are a project's runs, the most recently asked for first.
type Runs []*Run

// Runs lists the runs.
func (p *Project) Runs(ctx context.Context) (Runs, error) {
	records, err := p.Store.Runs(ctx)
	if err != nil {
		return nil, err
	}
	runs := describeAll(records)
	for _, r := range runs {
		if err := p.describeUnfinishedFit(ctx, r); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

func describeAll(records []storage.Run) Runs {
	runs := Runs{}
	for _, record := range records {
		runs = append(runs, describe(record))
	}
	return runs
}

func (p *Project) describeUnfinishedFit(ctx context.Context, r *Run) error {
	if r.record.Checkpoint == "" || !slices.Contains(r.Remaining(), optimize.Name) {
		return nil
	}
	r.Fit = &optimize.Facts{ResumedFrom: r.record.ResumedFrom}
	saved, err := p.Store.Checkpoint(ctx, r.record.Checkpoint)
	if saved != nil {
		r.Fit.Iterations = saved.Iteration
	}
	return err
}

// Find returns the run that a number, a tag, "latest" or "best" names. No name means the latest.
func (p *Project) Find(ctx context.Context, name string) (*Run, error) {
	runs, err := p.Runs(ctx)
	if err != nil {
		return nil, err
	}
	return runs.Find(name)
}

// FindFitted is Find for a query: no name means the latest run that has a model.
func (p *Project) FindFitted(ctx context.Context, name string) (*Run, error) {
	runs, err := p.Runs(ctx)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(runs, (*Run).canAnswer); at >= 0 && cmp.Or(name, "latest") == "latest" {
		return runs[at], nil
	}
	return runs.Find(name)
}

// Find is Project.Find among runs already listed.
func (runs Runs) Find(name string) (*Run, error) {
	if len(runs) == 0 {
		return nil, errNoRuns
	}
	switch name {
	case "", "latest":
		return runs[0], nil
	case "best":
		groups := runs.Ranked(metric.RMSE)
		if len(groups) == 0 {
			return nil, errors.New("no run has a test RMSE, so none is the best")
		}
		return groups[0][0], nil
	}
	for _, r := range runs {
		if strconv.Itoa(r.Number) == name || slices.Contains(r.Tags, name) {
			return r, nil
		}
	}
	return nil, settings.Usagef("no run has the number or tag %q; list them with: cofipipe runs", name)
}

// Ranked groups the runs that have a metric by their test rows, in the order given, and sorts each
// group from best to worst. Of tied runs, the newest comes first.
func (runs Runs) Ranked(by *metric.Metric) (groups []Runs) {
	places := map[storage.Hash]int{}
	for _, r := range runs {
		if !r.Has(by) {
			continue
		}
		rows := r.hash(split.Test)
		if _, ok := places[rows]; !ok {
			places[rows] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[rows]] = append(groups[places[rows]], r)
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *Run) int {
			valueA, _ := a.Metrics.Value(by)
			valueB, _ := b.Metrics.Value(by)
			return cmp.Or(by.Compare(valueA, valueB), cmp.Compare(b.Number, a.Number))
		})
	}
	return groups
}
