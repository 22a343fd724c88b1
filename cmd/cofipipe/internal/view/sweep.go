package view

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Sweep prints a sweep's cells, its conclusions and its winner.
func Sweep(w io.Writer, result *sweep.Result, shell Shell) {
	fmt.Fprintln(w)
	isShard := result.Best == nil
	if isShard {
		writeProse(w, "This shard's cells:", SweepTitle(result))
		Cells(&result.Verdict, result.Cells).writeWithinPage(w)
		writeProse(w, "", "When every shard is done, merge their stores and give the sweep without --shard.")
		return
	}
	writeSweepVerdict(w, result)
	fmt.Fprintln(w)
	writeOutcome(w, result.Best, result)
	writeHints(w, closingHints(result.Best), shell)
}

// SweepTitle says what a sweep's figures are.
func SweepTitle(result *sweep.Result) string {
	title := "Validation " + MetricName(result.Metric(), result.Best) + ", " + FoldWords(result)
	if slices.ContainsFunc(result.Cells, func(cell *sweep.Cell) bool { return cell.SD != nil }) {
		title += " (mean ± sd)"
	}
	return title
}

// FoldWords says on which rows a sweep scored its cells.
func FoldWords(result *sweep.Result) string {
	switch {
	case result.Recipe != nil && len(result.Recipe.FoldFiles) > 0:
		return "over " + Count(result.Folds, "given fold")
	case result.Folds > 1:
		return fmt.Sprintf("over %d folds of the training rows", result.Folds)
	}
	return "on a fifth of the training rows"
}

func writeSweepVerdict(w io.Writer, result *sweep.Result) {
	verdict := &result.Verdict
	writeProse(w, SweepTitle(result))
	gridShowsAll := verdict.HasGrid() && len(verdict.Axes) == 2
	if gridShowsAll {
		grid(verdict, markedValue).writeWithinPage(w)
	} else {
		Cells(verdict, verdict.Cells).writeWithinPage(w)
	}
	writeProse(w, Legend, "")
	if gridShowsAll && verdict.Winner().TrainRMSE != nil {
		writeProse(w, "Training RMSE, on the rows that each fit has seen")
		grid(verdict, trainingWords).writeWithinPage(w)
		fmt.Fprintln(w)
	}
	writeProse(w, Conclusions(result)...)
}

// Conclusions words a sweep's verdict.
func Conclusions(result *sweep.Result) []string {
	verdict := &result.Verdict
	lines := []string{winnerWords(verdict)}
	if baseline := verdict.Winner().Baseline; baseline != nil {
		lines = append(lines, baselineWords(verdict.Metric(), Figure(verdict.Metric(), baseline)))
	}
	if result.LeakyStart != "" {
		lines = append(lines, "These figures are too good: "+result.LeakyStart+" comes from a run that trained on their rows.")
	}
	if _, features := verdict.PlaneAxes(); slices.Contains(verdict.Axes, features) {
		lines = append(lines, "Smallest tied model: "+Describe(verdict.Smallest(), verdict.Axes)+".")
	}
	if edges := verdict.Edges(); len(edges) > 0 {
		lines = append(lines, edgeWords(edges))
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
	if len(verdict.Cells) == 1 {
		return "There is only one cell."
	}
	if tied == 0 {
		return fmt.Sprintf("Best: %s. It beats every other cell.", best)
	}
	return fmt.Sprintf("Best: %s, tied with %s.", best, Count(tied, "other cell"))
}

func edgeWords(edges []sweep.Edge) string {
	var beyond []string
	for _, edge := range edges {
		direction := "smaller"
		if edge.Highest {
			direction = "larger"
		}
		beyond = append(beyond, direction+" values of "+edge.Setting)
	}
	return "The best lies on the grid's edge: " + strings.Join(beyond, " or ") + " may do better."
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

// ReproduceSweep returns the command that makes a sweep again from its files.
func ReproduceSweep(recipe *sweep.Recipe) string {
	return Shell{}.Command(sweepArgs(recipe)...)
}

func sweepArgs(recipe *sweep.Recipe) []string {
	args := []string{"sweep"}
	for _, setting := range stages.Schema {
		values := recipe.Settings[setting.Name]
		switch {
		case len(values) == 0:
		case setting.Kind == settings.Switch:
			args = append(args, "--"+setting.Name+"="+strings.Join(values, ","))
		case setting.Repeats:
			args = append(args, repeatedFlag(setting.Name, values)...)
		default:
			args = append(args, flagAndValue(setting.Name, strings.Join(values, ","))...)
		}
	}
	if len(recipe.FoldFiles) == 0 && recipe.Folds > 1 {
		args = append(args, "--folds", strconv.Itoa(recipe.Folds))
	}
	return append(args, repeatedFlag("fold", recipe.FoldFiles)...)
}

func repeatedFlag(name string, values []string) (args []string) {
	for _, value := range values {
		args = append(args, flagAndValue(name, value)...)
	}
	return args
}

// SweepCSV lists a sweep's cells with all their digits.
func SweepCSV(w io.Writer, result *sweep.Result) error {
	unused := func(setting string) bool { return len(result.Values(setting)) == 0 }
	names := slices.DeleteFunc(stageSettings(), unused)
	others := companions(result.Metric())
	table := &Table{Header: slices.Concat(names, []string{result.By}, verdictColumns)}
	table.Header = append(table.Header, "converged", "failed", "sd", "train_rmse", baselineColumn(result.Metric()))
	for _, m := range others {
		table.Header = append(table.Header, m.Name)
	}
	for fold := range result.Folds {
		table.Header = append(table.Header, fmt.Sprint("fold_", fold+1))
	}
	for _, cell := range result.Cells {
		row := append(cellsOf(cell.Params, names), orNone(cell.Value))
		row = append(row, verdictCells(cell)...)
		row = append(row, cell.Converged, cell.Failed, orNone(cell.SD), orNone(cell.TrainRMSE), orNone(cell.Baseline))
		for _, m := range others {
			row = append(row, orNone(cell.Figure(m)))
		}
		folds := make([]any, result.Folds) // a failed cell has none
		for fold, value := range cell.Folds {
			folds[fold] = value
		}
		table.add(append(row, folds...)...)
	}
	return table.writeCSV(w)
}
