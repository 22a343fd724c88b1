package view

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Comparison prints the latest sweep, and each group of runs that share their test rows.
func Comparison(w io.Writer, comparison *sweep.Comparison) {
	if comparison.Sweep != nil {
		fmt.Fprintf(w, "The sweep that chose run %d. ", comparison.Sweep.Best.Number)
		writeSweepVerdict(w, comparison.Sweep)
		fmt.Fprintln(w)
	}
	if len(comparison.Groups) == 0 && len(comparison.Unscored) == 0 {
		fmt.Fprintln(w, "The store has no runs yet. If it holds a sweep's shards, give that sweep without --shard.")
		return
	}
	for _, group := range comparison.Groups {
		writeGroup(w, &group)
	}
	if len(comparison.Groups) > 0 {
		fmt.Fprintln(w, Legend)
	}
	if len(comparison.Groups) > 1 {
		fmt.Fprintln(w, "The groups were not scored on the same rows, so they cannot be ranked against each other.")
	}
	for _, run := range comparison.Unscored {
		fmt.Fprintf(w, "Run %s is not ranked: %s.\n", Printable(Name(run)), whyUnscored(run))
	}
}

func writeGroup(w io.Writer, group *sweep.Verdict) {
	fmt.Fprintln(w, Printable(GroupTitle(group)))
	Ranking(group).Write(w)
	fmt.Fprintln(w)
	if group.HasGrid() {
		fmt.Fprintln(w, GridTitle(group))
		grid(group).Write(w)
		fmt.Fprintln(w)
	}
}

// GroupTitle says which test rows a group of runs shares.
func GroupTitle(group *sweep.Verdict) string {
	run := group.Cells[0].Run
	testRows := Count(run.Data.Test, "held-out "+rowNoun(run.Data))
	return fmt.Sprintf("Test %s on %s of %s (%s)", MetricName(group.Metric(), run), testRows, run.Data.Source, splitWords(run))
}

func splitWords(run *stages.Run) string {
	fromTestFile := run.Params["test-fraction"] == nil
	if fromTestFile {
		return filepath.Base(Text(run.Params["test"]))
	}
	return fmt.Sprintf("%v split, seed %s", run.Params["split"], Text(run.Params["split-seed"]))
}

// Ranking is a table with a row for each run of a group.
func Ranking(group *sweep.Verdict) *Table {
	by := group.Metric()
	beside := besideColumns(group)
	header := slices.Concat([]string{"run"}, group.Axes, []string{"test " + by.Label})
	for _, c := range beside {
		header = append(header, c.heading)
	}
	table := &Table{Header: append(header, "fit time", differenceHeading)}
	for _, cell := range group.Cells {
		row := []any{Name(cell.Run)}
		row = append(row, axisValues(group, cell)...)
		row = append(row, Mark(cell))
		for _, c := range beside {
			row = append(row, c.words(cell.Run))
		}
		table.add(append(row, seconds(fitSeconds(cell.Run, by)), difference(group, cell))...)
	}
	return table
}

// runColumn is a figure of each run of a group.
type runColumn struct {
	heading string
	words   func(*stages.Run) string
}

// besideColumns are the figures that help to read the group's metric: what there was to beat, and the other headlines.
func besideColumns(group *sweep.Verdict) (columns []runColumn) {
	by := group.Metric()
	switch {
	case by.OfLists():
		popular := func(run *stages.Run) string { return share(*by.In(nil, &run.Metrics.Popular)) }
		columns = append(columns, runColumn{heading: "popular", words: popular})
	case by == metric.RMSE:
		baseline := func(run *stages.Run) string { return Score(run.Metrics.BaselineRMSE) }
		columns = append(columns, runColumn{heading: "baseline", words: baseline})
	}
	for _, m := range []*metric.Metric{metric.RMSE, metric.MAE, metric.NDCG, metric.Recall} {
		isHeadline := m == metric.RMSE || m == metric.NDCG
		isKnown := slices.ContainsFunc(group.Cells, func(cell *sweep.Cell) bool { return cell.Run.Has(m) })
		if m != by && isKnown && (isHeadline || m.OfLists() == by.OfLists()) {
			value := func(run *stages.Run) string { return MetricValue(m, run) }
			columns = append(columns, runColumn{heading: m.Label, words: value})
		}
	}
	return columns
}

func whyUnscored(run *stages.Run) string {
	switch {
	case run.Leak != "":
		return run.Leak
	case run.Metrics == nil:
		return status(run)
	case run.Data.Test == 0:
		return "nothing was held out"
	case run.Data.IsImplicit():
		return "its data have no ratings"
	}
	return fmt.Sprintf("it was not scored by this metric; to score it anew: cofipipe run evaluate --from %d --force", run.Number)
}

// ComparisonCSV lists the ranked runs with all their settings and digits.
func ComparisonCSV(w io.Writer, comparison *sweep.Comparison) error {
	table := &Table{Header: slices.Concat(runColumns(), []string{"group"}, verdictColumns)}
	for at, group := range comparison.Groups {
		for _, cell := range group.Cells {
			row := runCells(cell.Run)
			row = append(row, at+1)
			row = append(row, verdictCells(cell)...)
			table.add(row...)
		}
	}
	return table.writeCSV(w)
}
