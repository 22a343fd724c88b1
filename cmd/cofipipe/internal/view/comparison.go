package view

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/cofipipe/cofipipe/stages"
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
		fmt.Fprintln(w, "The groups have different test rows, so they cannot be ranked against each other.")
	}
	for _, run := range comparison.Unscored {
		fmt.Fprintf(w, "Run %s has no test RMSE: %s.\n", Printable(Name(run)), whyUnscored(run))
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
	testRows := Count(run.Data.Test, "held-out rating")
	return fmt.Sprintf("Test RMSE on %s of %s (%s)", testRows, run.Data.Source, splitWords(run))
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
	figures := []string{"test RMSE", "MAE", "baseline", "fit time", differenceHeading}
	table := &Table{Header: slices.Concat([]string{"run"}, group.Axes, figures)}
	for _, cell := range group.Cells {
		metrics := cell.Run.Metrics
		row := []any{Name(cell.Run)}
		row = append(row, axisValues(group, cell)...)
		row = append(row, Mark(cell), Score(metrics.MAE), Score(metrics.BaselineRMSE))
		row = append(row, seconds(fitSeconds(cell.Run)), difference(group, cell))
		table.add(row...)
	}
	return table
}

func whyUnscored(run *stages.Run) string {
	if run.Metrics != nil {
		return "nothing was held out"
	}
	return status(run)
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
