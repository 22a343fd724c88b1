package view

import (
	"fmt"
	"io"
	"slices"

	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Sweep prints a sweep's cells, its conclusions and its winner.
func Sweep(w io.Writer, result *sweep.Result, shell Shell) {
	fmt.Fprintln(w)
	isShard := result.Best == nil
	if isShard {
		fmt.Fprintln(w, "This shard's cells:", SweepTitle(result))
		Cells(&result.Verdict).Write(w)
		fmt.Fprintln(w, "\nWhen every shard is done, merge their stores, and give the same sweep without --shard.")
		return
	}
	writeSweepVerdict(w, result)
	fmt.Fprintln(w)
	writeOutcome(w, result.Best)
	writeHints(w, closingHints(result.Best), shell)
}

// SweepTitle says what a sweep's figures are.
func SweepTitle(result *sweep.Result) string {
	figure := "Validation " + result.Metric().Label
	if result.Folds > 1 {
		return fmt.Sprintf("%s, over %d folds of the training rows", figure, result.Folds)
	}
	return figure + ", on a fifth of the training rows"
}

func writeSweepVerdict(w io.Writer, result *sweep.Result) {
	verdict := &result.Verdict
	fmt.Fprintln(w, SweepTitle(result))
	gridShowsAll := verdict.HasGrid() && len(verdict.Axes) == 2
	if gridShowsAll {
		grid(verdict).Write(w)
	} else {
		Cells(verdict).Write(w)
	}
	fmt.Fprint(w, Legend, "\n\n")
	for _, line := range Conclusions(verdict) {
		fmt.Fprintln(w, Printable(line))
	}
}

// Conclusions words a sweep's verdict.
func Conclusions(verdict *sweep.Verdict) []string {
	lines := []string{winnerWords(verdict)}
	if _, features := verdict.PlaneAxes(); slices.Contains(verdict.Axes, features) {
		lines = append(lines, "Smallest tied model: "+Describe(verdict.Smallest(), verdict.Axes)+".")
	}
	for _, edge := range verdict.Edges() {
		lines = append(lines, edgeWords(edge))
	}
	if !verdict.Winner().Converged {
		lines = append(lines, "The best cell did not converge: try a larger --iterations.")
	}
	failed := countCells(verdict, func(cell *sweep.Cell) bool { return cell.Value == nil })
	if failed > 0 {
		lines = append(lines, Count(failed, "cell")+" failed, because the fit diverged.")
	}
	return lines
}

func winnerWords(verdict *sweep.Verdict) string {
	best := Describe(verdict.Winner(), verdict.Axes)
	tied := countCells(verdict, func(cell *sweep.Cell) bool { return cell.Tied && !cell.Best })
	if tied == 0 {
		return fmt.Sprintf("Best: %s. It beats every other cell.", best)
	}
	return fmt.Sprintf("Best: %s, tied with %s.", best, Count(tied, "other cell"))
}

func edgeWords(edge sweep.Edge) string {
	direction := "smaller"
	if edge.Highest {
		direction = "larger"
	}
	return fmt.Sprintf("The best lies on the grid's edge: %s values of %s may do better.", direction, edge.Setting)
}

func countCells(verdict *sweep.Verdict, counts func(*sweep.Cell) bool) int {
	n := 0
	for _, cell := range verdict.Cells {
		if counts(cell) {
			n++
		}
	}
	return n
}

// SweepCSV lists a sweep's cells with all their digits.
func SweepCSV(w io.Writer, verdict *sweep.Verdict) error {
	unused := func(setting string) bool { return len(verdict.Values(setting)) == 0 }
	settings := slices.DeleteFunc(stageSettings(), unused)
	table := &Table{Header: slices.Concat(settings, []string{verdict.By}, verdictColumns, []string{"converged", "failed"})}
	for _, cell := range verdict.Cells {
		var value any
		if cell.Value != nil {
			value = *cell.Value
		}
		row := cellsOf(cell.Params, settings)
		row = append(row, value)
		row = append(row, verdictCells(cell)...)
		row = append(row, cell.Converged, cell.Failed)
		table.add(row...)
	}
	return table.writeCSV(w)
}
