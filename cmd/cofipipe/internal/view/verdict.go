package view

import (
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Legend explains the marks of Mark.
const Legend = "* marks the best, and = a tie with it: the 95% interval of the difference includes zero, or the gap is under 0.1%."

// Sweep prints a sweep's grid, its verdict and its winner.
func Sweep(w io.Writer, result *sweep.Result, shell Shell) {
	fmt.Fprintln(w)
	if result.Best == nil {
		fmt.Fprintf(w, "This shard's cells: %s\n", SweepTitle(result))
		Cells(&result.Verdict).Write(w)
		fmt.Fprintln(w, "\nWhen every shard is done, merge their stores, and give the same sweep without --shard.")
		return
	}
	sweepGrid(w, result)
	fmt.Fprintln(w)
	outcome(w, result.Best)
	fmt.Fprintln(w, "\nNext:")
	next := &Table{}
	next.add("  "+shell.Command("report"), "# the grid as charts")
	if result.Best.Scored() {
		next.add("  "+shell.Command("run", "all", "--from", strconv.Itoa(result.Best.Number), "--test-fraction", "0"), "# refit on all the ratings")
	}
	next.Write(w)
}

// SweepTitle says what a sweep's figures are.
func SweepTitle(result *sweep.Result) string {
	if result.Folds > 1 {
		return fmt.Sprintf("Validation RMSE, over %d folds of the training rows", result.Folds)
	}
	return "Validation RMSE, on a fifth of the training rows"
}

func sweepGrid(w io.Writer, result *sweep.Result) {
	fmt.Fprintln(w, SweepTitle(result))
	if v := &result.Verdict; v.HasGrid() && len(v.Axes) == 2 {
		Grid(v).Write(w)
	} else {
		Cells(v).Write(w)
	}
	fmt.Fprint(w, Legend, "\n\n")
	fmt.Fprintln(w, Printable(strings.Join(Conclusions(&result.Verdict), "\n"), "\n"))
}

// Mark words a cell's RMSE, and whether it is the best or tied.
func Mark(c *sweep.Cell) string {
	switch {
	case c == nil:
		return ""
	case c.RMSE == nil:
		return "failed"
	case c.Best:
		return Score(*c.RMSE) + " *"
	case c.Tied:
		return Score(*c.RMSE) + " ="
	}
	return Score(*c.RMSE)
}

// Grid is a lambda × features table.
func Grid(v *sweep.Verdict) *Table {
	v = v.Plane()
	t := &Table{Header: []string{`lambda \ features`}}
	for _, features := range v.Values("features") {
		t.Header = append(t.Header, Brief(features))
	}
	for _, lambda := range v.Values("lambda") {
		row := []any{Brief(lambda)}
		for _, features := range v.Values("features") {
			row = append(row, Mark(v.At(lambda, features)))
		}
		t.add(row...)
	}
	return t
}

// PlaneWords says which cells a lambda × features table covers.
func PlaneWords(v *sweep.Verdict) string {
	others := sweep.Verdict{Axes: slices.DeleteFunc(slices.Clone(v.Axes), func(axis string) bool { return axis == "lambda" || axis == "features" })}
	if len(others.Axes) == 0 {
		return "By lambda and features:"
	}
	return Printable("By lambda and features, with "+Describe(&others, v.Plane().Cells[0])+":", "")
}

// Cells is a row for each cell, with the settings that differ.
func Cells(v *sweep.Verdict) *Table {
	t := &Table{Header: append(slices.Clone(v.Axes), "RMSE", "difference (95% interval)")}
	for _, c := range v.Cells {
		t.add(append(axisCells(v, c), Mark(c), difference(v, c))...)
	}
	return t
}

// Ranking is a row for each run of a group.
func Ranking(v *sweep.Verdict) *Table {
	t := &Table{Header: slices.Concat([]string{"run"}, v.Axes, []string{"test RMSE", "MAE", "baseline", "fit time", "difference (95% interval)"})}
	for _, c := range v.Cells {
		m := c.Run.Metrics
		t.add(slices.Concat([]any{Name(c.Run)}, axisCells(v, c),
			[]any{Mark(c), Score(m.MAE), Score(m.BaselineRMSE), seconds(fitSeconds(c.Run)), difference(v, c)})...)
	}
	return t
}

func axisCells(v *sweep.Verdict, c *sweep.Cell) (cells []any) {
	for _, axis := range v.Axes {
		cells = append(cells, axisValue(axis, c.Params[axis]))
	}
	return cells
}

func axisValue(axis string, value any) string {
	if s, _ := stages.Schema.Lookup(axis); value == nil {
		return "-"
	} else if s.IsPath(Text(value)) {
		return filepath.Base(Text(value))
	}
	return Brief(value)
}

func difference(v *sweep.Verdict, c *sweep.Cell) string {
	if c.RMSE == nil || c.Best {
		return ""
	}
	places := max(4, 3-int(math.Floor(math.Log10(max(*v.Winner().RMSE, 1e-9)))))
	return fmt.Sprintf("%+.*f (%+.*f to %+.*f)", places, c.Gap, places, c.Interval[0], places, c.Interval[1])
}

// Describe names a cell by the settings in which it differs from the others.
func Describe(v *sweep.Verdict, c *sweep.Cell) string {
	var words []string
	for _, axis := range v.Axes {
		if value, ok := c.Params[axis]; ok {
			words = append(words, axis+" "+axisValue(axis, value))
		}
	}
	if len(words) == 0 {
		return "the only cell"
	}
	return strings.Join(words, ", ")
}

// Conclusions words a sweep's verdict.
func Conclusions(v *sweep.Verdict) []string {
	best, smallest := v.Winner(), v.Smallest()
	count := func(is func(*sweep.Cell) bool) int {
		return len(slices.DeleteFunc(slices.Clone(v.Cells), func(c *sweep.Cell) bool { return !is(c) }))
	}
	lines := []string{fmt.Sprintf("Best: %s. It beats every other cell.", Describe(v, best))}
	if tied := count(func(c *sweep.Cell) bool { return c.Tied }) - 1; tied > 0 {
		lines = []string{fmt.Sprintf("Best: %s, tied with %s.", Describe(v, best), Count(tied, "other cell"))}
	}
	if slices.Contains(v.Axes, "features") {
		lines = append(lines, fmt.Sprintf("Smallest tied model: %s.", Describe(v, smallest)))
	}
	for _, edge := range v.Edges() {
		direction := map[bool]string{true: "larger", false: "smaller"}[edge.Highest]
		lines = append(lines, fmt.Sprintf("The best lies on the grid's edge: %s values of %s may do better.", direction, edge.Setting))
	}
	if !best.Converged {
		lines = append(lines, "The best cell did not converge: try a larger --iterations.")
	}
	if failed := count(func(c *sweep.Cell) bool { return c.RMSE == nil }); failed > 0 {
		lines = append(lines, Count(failed, "cell")+" failed, because the fit diverged.")
	}
	return lines
}

// GroupTitle says which test rows a group of runs shares.
func GroupTitle(v *sweep.Verdict) string {
	r := v.Cells[0].Run
	how := fmt.Sprintf("%v split, seed %v", r.Params["split"], Text(r.Params["split-seed"]))
	if r.Params["test-fraction"] == nil {
		how = filepath.Base(Text(r.Params["test"]))
	}
	return fmt.Sprintf("Test RMSE on %s of %s (%s)", Count(r.Data.Test, "held-out rating"), r.Data.Source, how)
}

// Comparison prints the latest sweep, and each group of runs.
func Comparison(w io.Writer, comparison *sweep.Comparison) {
	if s := comparison.Sweep; s != nil {
		fmt.Fprintf(w, "The sweep that chose run %d. ", s.Best.Number)
		sweepGrid(w, s)
		fmt.Fprintln(w)
	}
	for _, group := range comparison.Groups {
		fmt.Fprintln(w, Printable(GroupTitle(&group), ""))
		Ranking(&group).Write(w)
		if fmt.Fprintln(w); group.HasGrid() {
			fmt.Fprintln(w, PlaneWords(&group))
			Grid(&group).Write(w)
			fmt.Fprintln(w)
		}
	}
	if len(comparison.Groups) > 0 {
		fmt.Fprintln(w, Legend)
	}
	if len(comparison.Groups)+len(comparison.Unscored) == 0 {
		fmt.Fprintln(w, "The store has no runs yet. If it holds a sweep's shards, give that sweep without --shard.")
	}
	if len(comparison.Groups) > 1 {
		fmt.Fprintln(w, "The groups have different test rows, so they cannot be ranked against each other.")
	}
	for _, r := range comparison.Unscored {
		fmt.Fprintf(w, "Run %s has no test RMSE: %s.\n", Printable(Name(r), ""), whyUnscored(r))
	}
}

func whyUnscored(r *stages.Run) string {
	if r.Metrics != nil {
		return "nothing was held out"
	}
	return status(r)
}

var verdictHeader = []string{"difference", "difference_low", "difference_high", "best", "tied_with_best"}

func verdictCells(c *sweep.Cell) []any {
	if c.RMSE == nil {
		return []any{nil, nil, nil, false, false}
	}
	return []any{c.Gap, c.Interval[0], c.Interval[1], c.Best, c.Tied}
}

// CellsForExport is a sweep's cells with all their digits.
func CellsForExport(v *sweep.Verdict) *Table {
	names := slices.DeleteFunc(runHeader(), func(name string) bool { return len(v.Values(name)) == 0 })
	t := &Table{Header: slices.Concat(names, []string{"rmse"}, verdictHeader, []string{"converged", "failed"})}
	for _, c := range v.Cells {
		var row []any
		for _, name := range names {
			row = append(row, c.Params[name])
		}
		if row = append(row, nil); c.RMSE != nil {
			row[len(names)] = *c.RMSE
		}
		t.add(slices.Concat(row, verdictCells(c), []any{c.Converged, c.Failed})...)
	}
	return t
}

// ComparisonForExport is the ranked runs with all their settings and digits.
func ComparisonForExport(comparison *sweep.Comparison) *Table {
	t := &Table{Header: slices.Concat(runHeader(), []string{"group"}, verdictHeader)}
	for g, group := range comparison.Groups {
		for _, c := range group.Cells {
			t.add(slices.Concat(runCells(c.Run), []any{g + 1}, verdictCells(c))...)
		}
	}
	return t
}
