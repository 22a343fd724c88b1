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

// Comparison ranks stored runs on held-out rows.
type Comparison struct {
	Groups   []*Group    `json:"groups"`             // first that of the latest run, or of the first one named
	Unscored stages.Runs `json:"unscored,omitempty"` // runs without the metric
	Sweep    *Result     `json:"sweep,omitempty"`    // the latest, if no runs and no files were named
	Test     *TestFile   `json:"test,omitempty"`
	Runs     stages.Runs `json:"-"` // all that were asked for: in the order named, or else as Runs.NearestFirst has them
}

// Group is cells that were scored on the same rows, the best first.
type Group struct {
	Verdict
	Rows int `json:"rows"`
	// Run is one whose test rows those are or, beside a test file, whose settings say how lists are scored.
	Run *stages.Run `json:"-"`
}

// Contest says which runs to compare, and how.
type Contest struct {
	Runs []string       // by default all, with the latest sweep
	By   *metric.Metric // by default each run's headline; it must be a mean

	// Test is a file to score the runs on, in place of their own test rows. It is read as the newest
	// run's input was, unless Layout has other settings of ingest, such as "columns".
	Test   string
	Layout stages.Settings
	// Predictions are files of user, item and prediction that other tools have made for the rows of the
	// Test file, or else for the test rows of the first run that has any.
	Predictions []string
}

// Compare ranks runs. Those with different test rows are never ranked together.
func Compare(ctx context.Context, project *stages.Project, contest Contest) (*Comparison, error) {
	if err := contest.check(); err != nil {
		return nil, err
	}
	all, err := project.Runs(ctx)
	if err != nil {
		return nil, err
	}
	runs, err := named(all, contest.Runs)
	if err != nil {
		return nil, err
	}
	c := &Comparison{Groups: []*Group{}, Runs: runs}
	switch {
	case contest.Test != "":
		err = c.scoreOnFile(ctx, project, contest)
	case len(contest.Predictions) > 0:
		err = c.groupWithPredictions(ctx, project, contest)
	default:
		err = c.groupByTestRows(ctx, project, contest.By)
	}
	if err != nil {
		return nil, err
	}
	c.conclude()
	if len(contest.Runs) == 0 && len(contest.Predictions) == 0 && contest.Test == "" {
		c.Sweep, err = Latest(ctx, project, runs)
	}
	return c, err
}

func (contest Contest) check() error {
	switch {
	case contest.By != nil && !contest.By.IsMean():
		return settings.Usagef("%s has no interval, so runs cannot be ranked by it", contest.By.Name)
	case contest.By != nil && contest.By.OfLists() && len(contest.Predictions) > 0:
		return settings.Usagef("--predictions holds ratings and no lists, so it cannot be ranked by %s", contest.By.Name)
	case len(contest.Layout) > 0 && contest.Test == "":
		return settings.Usagef("the flags that say how to read a file need --test")
	}
	return nil
}

func named(all stages.Runs, names []string) (runs stages.Runs, err error) {
	if len(names) == 0 {
		return all.NearestFirst(), nil
	}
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

// groupByTestRows makes a cell of each run that has kept the metric's sums. Store format 1 kept only those of RMSE.
func (c *Comparison) groupByTestRows(ctx context.Context, project *stages.Project, by *metric.Metric) error {
	for _, runs := range c.Runs.Ranked(by) {
		group := newGroup(cmp.Or(by, runs[0].Headline()), runs[0], runs[0].Data.Test)
		for _, r := range runs {
			breakdown, err := stages.Load(ctx, project, r, evaluate.Details)
			if err != nil {
				return err
			}
			group.addRun(r, r.Metrics, breakdown)
		}
		if len(group.Cells) > 0 {
			c.Groups = append(c.Groups, group)
		}
	}
	return nil
}

func newGroup(by *metric.Metric, run *stages.Run, rows int) *Group {
	return &Group{Verdict: Verdict{By: by.Name}, Rows: rows, Run: run}
}

// addRun adds a cell for a run, if its evaluation has the group's metric.
func (g *Group) addRun(r *stages.Run, metrics *evaluate.Metrics, breakdown *evaluate.Breakdown) {
	by := g.Metric()
	sums, ok := breakdown.Sums(by)
	if !ok {
		return
	}
	cell := &Cell{Params: r.Params, Converged: !r.StoppedEarly(), Run: r, sums: sums}
	cell.addFigures(by, metrics)
	g.Cells = append(g.Cells, cell)
}

// conclude judges each group, and lists the runs that are in none.
func (c *Comparison) conclude() {
	ranked := map[*stages.Run]bool{}
	for _, group := range c.Groups {
		group.Verdict = judge(group.Metric(), group.Cells)
		slices.SortStableFunc(group.Cells, byGap)
		for _, cell := range group.Cells {
			ranked[cell.Run] = true
		}
	}
	c.Unscored = slices.DeleteFunc(slices.Clone(c.Runs), func(r *stages.Run) bool { return ranked[r] })
}
