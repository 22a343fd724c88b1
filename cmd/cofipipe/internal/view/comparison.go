package view

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Comparison prints each group of runs that share their test rows, after the latest sweep.
func Comparison(w io.Writer, comparison *sweep.Comparison) {
	if comparison.Sweep != nil {
		fmt.Fprintf(w, "The sweep that chose run %d:\n", comparison.Sweep.Best.Number)
		writeSweepVerdict(w, comparison.Sweep)
		fmt.Fprintln(w)
	}
	if len(comparison.Runs) == 0 {
		writeProse(w, "The store has no runs yet. If it holds a sweep's shards, give that sweep without --shard.")
		return
	}
	for _, group := range comparison.Groups {
		writeGroup(w, comparison, group)
	}
	if len(comparison.Groups) > 0 {
		writeProse(w, Legend)
	}
	if len(comparison.Groups) > 1 {
		writeProse(w, "The groups have other test rows, so they cannot be ranked against each other.")
	}
	for _, run := range comparison.Unscored {
		writeHanging(w, "", Printable(NotRanked(comparison, run)))
	}
}

func writeGroup(w io.Writer, comparison *sweep.Comparison, group *sweep.Group) {
	writeProse(w, GroupTitle(comparison, group))
	Ranking(group).writeWithinPage(w)
	writeProse(w, GroupRemarks(comparison, group)...)
	fmt.Fprintln(w)
	if group.HasGrid() {
		writeProse(w, GridTitle(&group.Verdict))
		grid(&group.Verdict, markedValue).writeWithinPage(w)
		fmt.Fprintln(w)
	}
}

// GroupTitle says which test rows a group of runs shares.
func GroupTitle(comparison *sweep.Comparison, group *sweep.Group) string {
	run := group.Run
	measure := "Test " + MetricName(group.Metric(), run)
	if file := comparison.Test; file != nil {
		return fmt.Sprintf("%s on %s of %s", measure, Count(file.Rows, "row"), file.File)
	}
	testRows := Count(group.Rows, "held-out "+rowNoun(run.Data))
	return fmt.Sprintf("%s on %s of %s (%s)", measure, testRows, dataName(run), splitWords(run))
}

func splitWords(run *stages.Run) string {
	fromTestFile := run.Params["test-fraction"] == nil
	if fromTestFile {
		return filepath.Base(Text(run.Params["test"]))
	}
	return fmt.Sprintf("%v split, seed %s", run.Params["split"], Text(run.Params["split-seed"]))
}

// GroupRemarks say what the table of a group leaves out.
func GroupRemarks(comparison *sweep.Comparison, group *sweep.Group) (remarks []string) {
	if file := comparison.Test; file != nil {
		remarks = append(remarks, LeftOutWords(file))
	}
	if shared := baselines(&group.Verdict); len(shared) == 1 {
		remarks = append(remarks, baselineWords(group.Metric(), shared[0]))
	}
	return remarks
}

// LeftOutWords counts the rows of a test file that were not scored.
func LeftOutWords(file *sweep.TestFile) string {
	return Count(file.LeftOut, "row") + " left out, which one or more of the runs trained on."
}

// baselines lists the distinct figures that the cells had to beat.
func baselines(verdict *sweep.Verdict) (distinct []string) {
	for _, cell := range verdict.Cells {
		if words := Figure(verdict.Metric(), cell.Baseline); words != "" && !slices.Contains(distinct, words) {
			distinct = append(distinct, words)
		}
	}
	return distinct
}

func baselineWords(by *metric.Metric, figure string) string {
	if by.OfLists() {
		return "The most popular items score " + figure + "."
	}
	return "The baseline, with offsets alone, scores " + figure + "."
}

// Ranking is a table with a row for each run of a group.
func Ranking(group *sweep.Group) *Table {
	verdict := &group.Verdict
	by := group.Metric()
	headlines := slices.DeleteFunc(slices.Clone(stages.Headlines), func(m *metric.Metric) bool { return m == by })
	others := slices.DeleteFunc(companions(by), func(m *metric.Metric) bool { return slices.Contains(headlines, m) })
	baselinesDiffer := len(baselines(verdict)) > 1
	baselineHeading := "baseline"
	if by.OfLists() {
		baselineHeading = "popular"
	}

	table := &Table{Spare: 1 + len(others)}
	table.Header = slices.Concat([]string{"run", by.Label, differenceHeading}, labels(headlines), group.Axes,
		[]string{baselineHeading}, labels(others), []string{"fit time"})
	for _, cell := range group.Cells {
		var baseline, fitTime any
		if baselinesDiffer {
			baseline = Figure(by, cell.Baseline)
		}
		if cell.Run != nil {
			fitTime = seconds(fitSeconds(cell.Run, by))
		}
		result := []any{CellName(cell), markedValue(verdict, cell), difference(verdict, cell)}
		table.add(slices.Concat(result, figures(cell, headlines), axisValues(verdict, cell),
			[]any{baseline}, figures(cell, others), []any{fitTime})...)
	}
	return table
}

// ReproduceTest returns the command that scores a comparison's runs on its test file again.
func ReproduceTest(comparison *sweep.Comparison) string {
	args := []string{"compare"}
	for _, run := range comparison.Runs {
		args = append(args, strconv.Itoa(run.Number))
	}
	args = append(args, flagAndValue("test", comparison.Test.File)...)
	for _, name := range slices.Sorted(maps.Keys(comparison.Test.Layout)) {
		args = append(args, flagAndValue(name, Text(comparison.Test.Layout[name]))...)
	}
	return Shell{}.Command(args...)
}

// CellName names a cell of a comparison by its run, or by the file of its predictions.
func CellName(cell *sweep.Cell) string {
	if cell.Run == nil {
		return cell.Name
	}
	return Name(cell.Run)
}

// NotRanked says why a run is in none of a comparison's groups.
func NotRanked(comparison *sweep.Comparison, run *stages.Run) string {
	return fmt.Sprintf("Run %s is not ranked: %s.", Name(run), whyUnscored(run, comparison.Test != nil))
}

func whyUnscored(run *stages.Run, onFile bool) string {
	switch {
	case run.Leak != "":
		return run.Leak
	case !run.HasModel(), run.Metrics == nil && !onFile:
		return status(run)
	case run.Data.Test == 0 && !onFile:
		return "nothing was held out"
	case run.Data.IsImplicit():
		return "its data have no ratings"
	case onFile:
		return "the file holds no hit for a list to find"
	}
	return fmt.Sprintf("it was not scored by this metric; to score it anew: cofipipe run evaluate --from %d --force", run.Number)
}

// ComparisonCSV lists the ranked runs with all their settings and digits.
func ComparisonCSV(w io.Writer, comparison *sweep.Comparison) error {
	columns := runColumns()
	table := &Table{Header: slices.Concat(columns, []string{"group"}, verdictColumns)}
	for at, group := range comparison.Groups {
		for _, cell := range group.Cells {
			row := cellsOf(comparedValues(comparison, group, cell), columns)
			row = append(row, at+1)
			table.add(append(row, verdictCells(cell)...)...)
		}
	}
	return table.writeCSV(w)
}

// comparedValues are those of runValues, with the figures on the rows that were compared.
func comparedValues(comparison *sweep.Comparison, group *sweep.Group, cell *sweep.Cell) map[string]any {
	if cell.Run != nil && comparison.Test == nil {
		return runValues(cell.Run)
	}
	values := map[string]any{"run": cell.Name}
	if cell.Run != nil {
		values = fitValues(cell.Run)
	}
	for _, m := range metric.All {
		values[m.Name] = orNone(cell.Figure(m))
	}
	values[baselineColumn(group.Metric())] = orNone(cell.Baseline)
	return values
}
