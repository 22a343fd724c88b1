package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// lead is the top of the page: one run, its held-out figures, and the command that made them.
type lead struct {
	Run     *stages.Run
	Facts   []fact
	Text    []string
	Command string

	sweep *sweep.Result // that the run won, if any
	group *sweep.Group  // in which the run is ranked, if any
	cell  *sweep.Cell   // the run's, in that group
}

// fact is a figure in large type. It is always one of held-out rows.
type fact struct {
	Name  string
	Value string
	of    *metric.Metric
}

// chooseLead takes the latest run, or the first one named. If that has no held-out figure, as after a
// refit on all the rows, another run on the same data stands in.
func chooseLead(ctx context.Context, project *stages.Project, comparison *sweep.Comparison) (*lead, error) {
	var chosen *lead
	for _, run := range comparison.Runs {
		if run.Metrics == nil || chosen != nil && !run.SharesData(chosen.Run) {
			continue
		}
		candidate, err := newLead(ctx, project, comparison, run)
		if err != nil {
			return nil, err
		}
		if candidate.sweep != nil || candidate.cell != nil {
			chosen = candidate
			break
		}
		chosen = cmp.Or(chosen, candidate)
	}
	if chosen == nil {
		return nil, errors.New("no run has been evaluated, so there is nothing to report; make one with: cofipipe run all")
	}
	return chosen, nil
}

func newLead(ctx context.Context, project *stages.Project, comparison *sweep.Comparison, run *stages.Run) (l *lead, err error) {
	l = &lead{Run: run}
	for _, group := range comparison.Groups {
		if at := slices.IndexFunc(group.Cells, func(cell *sweep.Cell) bool { return cell.Run == run }); at >= 0 {
			l.group = group
			l.cell = group.Cells[at]
		}
	}
	if comparison.Test == nil {
		l.sweep, err = sweep.Latest(ctx, project, stages.Runs{run})
	}
	return l, err
}

// describe words the lead. Its first figure is of the metric that was asked for, if any, or else of the sweep's.
func (l *lead) describe(comparison *sweep.Comparison, asked *metric.Metric) {
	l.Text = []string{l.modelWords()}
	l.Command = view.Reproduce(l.Run)
	if l.cell != nil {
		l.addTestFacts(comparison)
	}
	if l.sweep != nil {
		l.addSweepFacts()
		l.putFirst(cmp.Or(asked, l.sweep.Metric()))
	}
	if first := comparison.Runs[0]; first != l.Run {
		l.Text = append(l.Text, "Run "+view.Name(first)+" has no held-out figure, so this one stands in for it.")
	}
	if l.Facts == nil && l.Run.Metrics.TrainRMSE != nil {
		l.Text = append(l.Text, "Nothing was held out, so no figure says how well it predicts new ratings. "+
			"Its training RMSE is "+view.Score(*l.Run.Metrics.TrainRMSE)+".")
	}
	for _, note := range view.Notes(l.Run) {
		l.Text = append(l.Text, "Note: "+note+".")
	}
}

func (l *lead) modelWords() string {
	words := "Run " + view.Name(l.Run)
	if l.sweep != nil {
		words += ", which a sweep chose"
	}
	sweptRanking := l.sweep != nil && l.sweep.Metric().OfLists()
	if l.Run.Fit == nil || sweptRanking {
		return words + ": " + view.RankingWords(l.Run) + "."
	}
	return words + ": " + view.ModelWords(l.Run) + "."
}

func (l *lead) addTestFacts(comparison *sweep.Comparison) {
	by := l.group.Metric()
	l.addFact("test "+view.MetricName(by, l.group.Run), by, l.cell.Value)
	l.addBaseline(by, l.cell.Baseline)
	for _, m := range stages.Headlines {
		if m != by {
			l.addFact("test "+view.MetricName(m, l.group.Run), m, l.cell.Figure(m))
		}
	}
	if comparison.Test == nil && !by.OfLists() && l.Run.Has(metric.NDCG) {
		l.addBaseline(metric.NDCG, &l.Run.Metrics.Popular.NDCG)
	}
	rows := view.GroupTitle(comparison, l.group) + "."
	if best := l.group.Winner(); !l.cell.Tied {
		rows += fmt.Sprintf(" The best there is %s, with %s.", cellLabel(best), view.Value(by, best))
	}
	l.Text = append(l.Text, rows)
	if comparison.Test != nil {
		l.Command += "\n" + view.ReproduceTest(comparison)
	}
}

func (l *lead) addSweepFacts() {
	by, winner := l.sweep.Metric(), l.sweep.Winner()
	name := "validation " + view.MetricName(by, l.Run) + ", " + view.FoldWords(l.sweep)
	l.Facts = append(l.Facts, fact{Name: name, Value: view.Value(by, winner), of: by})
	if l.cell == nil {
		l.addBaseline(by, winner.Baseline)
	}
	if l.sweep.Recipe != nil {
		l.Command = view.ReproduceSweep(l.sweep.Recipe)
	}
}

// putFirst moves the facts of one metric before the others.
func (l *lead) putFirst(m *metric.Metric) {
	var first, rest []fact
	for _, f := range l.Facts {
		if f.of == m {
			first = append(first, f)
		} else {
			rest = append(rest, f)
		}
	}
	l.Facts = append(first, rest...)
}

func (l *lead) addBaseline(by *metric.Metric, value *float64) {
	name := "baseline " + by.Label
	if by.OfLists() {
		name = "most popular, " + view.MetricName(by, l.Run)
	}
	l.addFact(name, by, value)
}

func (l *lead) addFact(name string, m *metric.Metric, value *float64) {
	if value != nil {
		l.Facts = append(l.Facts, fact{Name: name, Value: view.Figure(m, value), of: m})
	}
}

// cellLabel names a cell of a comparison where no heading says that a number is a run's.
func cellLabel(cell *sweep.Cell) string {
	if cell.Run == nil {
		return cell.Name
	}
	return "run " + view.Name(cell.Run)
}
