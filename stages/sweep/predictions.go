package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

var errNoRatings = settings.Usagef("--predictions has no use here, because the test rows have no ratings")

// groupWithPredictions ranks other tools' predictions with the runs that share the first run's test rows.
func (c *Comparison) groupWithPredictions(ctx context.Context, project *stages.Project, contest Contest) error {
	at := slices.IndexFunc(c.Runs, func(r *stages.Run) bool { return r.Data.Sizes != nil && r.Data.Test > 0 })
	if at < 0 {
		return errors.New("no run has test rows to score the predictions on; name a file of them with --test")
	}
	first := c.Runs[at]
	if first.Data.IsImplicit() {
		return errNoRatings
	}
	if len(contest.Runs) == 0 {
		c.Runs = slices.DeleteFunc(c.Runs, func(r *stages.Run) bool { return !r.SharesTestRows(first) })
	}
	by := cmp.Or(contest.By, metric.RMSE)
	if err := c.groupByTestRows(ctx, project, by); err != nil {
		return err
	}
	at = slices.IndexFunc(c.Groups, func(g *Group) bool { return g.Run.SharesTestRows(first) })
	if at < 0 { // no run has been scored on these rows yet
		c.Groups = slices.Insert(c.Groups, 0, newGroup(by, first, first.Data.Test))
		at = 0
	}
	test, err := stages.Load(ctx, project, first, split.Test)
	if err != nil {
		return err
	}
	return c.Groups[at].addPredictions(ctx, contest.Predictions, test, fmt.Sprint("run ", first.Number))
}

// addPredictions adds a cell for each file. The test rows are those of whatever owner names.
func (g *Group) addPredictions(ctx context.Context, paths []string, test *ratings.Table, owner string) error {
	for _, path := range paths {
		predicted, err := readPredictions(ctx, path)
		if err != nil {
			return err
		}
		marks := predicted.Shared(test)
		if missing := test.Len() - countMarks(marks); missing > 0 {
			user, item := firstUnmarked(test, test.Shared(predicted))
			return source.Badf("%s misses %d of the %d test rows of %s, such as user %q with item %q",
				path, missing, test.Len(), owner, user, item)
		}
		// With the same pairs, the two tables have the same order.
		predicted, _ = predicted.Select(&ratings.Times{}, marks, true)
		cell := scorePredictions(g.Metric(), predicted.ByUser.Value, test)
		cell.Name = nameAmong(path, paths)
		g.Cells = append(g.Cells, cell)
	}
	return nil
}

func readPredictions(ctx context.Context, path string) (*ratings.Table, error) {
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return input.Predictions(ctx, file)
}

func firstUnmarked(t *ratings.Table, marks []bool) (user, item string) {
	at := int32(slices.Index(marks, false))
	nextRow := slices.IndexFunc(t.ByUser.Start, func(start int32) bool { return start > at })
	return t.Users[nextRow-1], t.Items[t.ByUser.Index[at]]
}

// scorePredictions takes a prediction for each test row, as it is: clipping is the other tool's business.
func scorePredictions(by *metric.Metric, predictions []float32, test *ratings.Table) *Cell {
	cell := &Cell{Params: stages.Settings{}, Converged: true, Others: map[string]float64{}}
	for _, m := range metric.All {
		if m.OfLists() {
			continue
		}
		sums := metric.NewSums()
		for row, user := range test.Users {
			total := 0.0
			for at := test.ByUser.Start[row]; at < test.ByUser.Start[row+1]; at++ {
				total += m.OfError(float64(predictions[at] - test.ByUser.Value[at]))
			}
			sums.Add(user, total, test.ByUser.Count(row))
		}
		if m == by {
			cell.sums = sums
		} else {
			cell.Others[m.Name] = sums.Value(m)
		}
	}
	return cell
}

// nameAmong names a file without its folder, unless another has the same name.
func nameAmong(path string, paths []string) string {
	name := filepath.Base(path)
	if slices.ContainsFunc(paths, func(other string) bool { return other != path && filepath.Base(other) == name }) {
		return path
	}
	return name
}
