package stages

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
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

// FindFitted is Find for a query: no name means the latest run that has a model, so that queries go on
// while another fit is under way. The name "latest" means what it always does.
func (p *Project) FindFitted(ctx context.Context, name string) (*Run, error) {
	runs, err := p.Runs(ctx)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(runs, (*Run).HasModel); at >= 0 && name == "" {
		return runs[at], nil
	}
	return runs.Find(name)
}

// NearestFirst orders the runs for whatever must stand in for the latest, if that has no held-out figure:
// those on its data come before the others. So "best", comparisons and reports are about the same rows.
func (runs Runs) NearestFirst() Runs {
	var same, others Runs
	for _, r := range runs {
		if r.SharesData(runs[0]) {
			same = append(same, r)
		} else {
			others = append(others, r)
		}
	}
	return append(same, others...)
}

// SharesData says whether two runs read the same ratings.
func (r *Run) SharesData(other *Run) bool {
	return r.hash(ingest.Ratings) == other.hash(ingest.Ratings)
}

// SharesTestRows says whether two runs hold out the same rows.
func (r *Run) SharesTestRows(other *Run) bool { return r.hash(split.Test) == other.hash(split.Test) }

// Find is Project.Find among runs already listed.
func (runs Runs) Find(name string) (*Run, error) {
	if len(runs) == 0 {
		return nil, errNoRuns
	}
	switch name {
	case "", "latest":
		return runs[0], nil
	case "best":
		groups := runs.NearestFirst().Ranked(nil)
		if len(groups) == 0 {
			return nil, errors.New("no run has been scored on test rows, so none is the best")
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

// Ranked groups the runs that can be compared by a metric, in the order given, and sorts each group
// from best to worst. With a nil metric, each run goes by its Headline.
func (runs Runs) Ranked(by *metric.Metric) (groups []Runs) {
	places := map[trial]int{}
	for _, r := range runs {
		m := cmp.Or(by, r.Headline())
		if m == nil || !r.Has(m) || r.Leak != "" {
			continue
		}
		shared := r.trial(m)
		if _, ok := places[shared]; !ok {
			places[shared] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[shared]] = append(groups[places[shared]], r)
	}
	for shared, place := range places {
		slices.SortFunc(groups[place], func(a, b *Run) int {
			// Runs that differ in one model tie on its metrics. Then the other decides, and then the newer.
			return cmp.Or(compare(a, b, shared.by), compare(a, b, metric.NDCG), cmp.Compare(b.Number, a.Number))
		})
	}
	return groups
}

// trial is all that two runs must share for a metric to compare them.
type trial struct {
	by               *metric.Metric
	testRows         storage.Hash
	top, users, hits int
}

func (r *Run) trial(by *metric.Metric) trial {
	t := trial{by: by, testRows: r.hash(split.Test)}
	if by.OfLists() {
		t.top, t.users, t.hits = r.Metrics.Top, r.Metrics.RankedUsers, r.Metrics.Hits
	}
	return t
}

// compare puts the better run first, if the metric can compare them.
func compare(a, b *Run, by *metric.Metric) int {
	valueA, hasA := a.Metrics.Value(by)
	valueB, hasB := b.Metrics.Value(by)
	if !hasA || !hasB || a.trial(by) != b.trial(by) {
		return 0
	}
	return by.Compare(valueA, valueB)
}
