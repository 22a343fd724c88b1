package view

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// This file words the cells of a verdict, for sweeps and for comparisons of runs alike.

// Legend explains the marks of Mark.
const Legend = "* marks the best, and = a tie with it: " +
	"the 95% interval of the difference includes zero, or the gap is under 0.1%."

const differenceHeading = "difference (95% interval)"

// Value words a cell's metric: over several folds, their mean ± sd.
func Value(by *metric.Metric, cell *sweep.Cell) string {
	words := Figure(by, cell.Value)
	if cell.SD == nil {
		return words
	}
	return fmt.Sprintf("%s ± %.*f", words, placesOf(by, *cell.Value), *cell.SD)
}

// Figure words a value of a metric, or is empty if there is none.
func Figure(m *metric.Metric, value *float64) string {
	if value == nil {
		return ""
	}
	return valueWords(m, *value)
}

// placesOf counts the decimal places with which a value of a metric is shown.
func placesOf(m *metric.Metric, value float64) int {
	if m.OfLists() {
		return usualPlaces
	}
	return scorePlaces(value)
}

// Mark adds to the words of a cell's metric whether it is the best or tied.
func Mark(cell *sweep.Cell, words string) string {
	switch {
	case cell.Value == nil:
		return "failed"
	case cell.Best:
		return words + " *"
	case cell.Tied:
		return words + " ="
	}
	return words
}

func markedValue(verdict *sweep.Verdict, cell *sweep.Cell) string {
	return Mark(cell, Value(verdict.Metric(), cell))
}

// trainingWords has the places of the held-out figure, beside which it is read.
func trainingWords(_ *sweep.Verdict, cell *sweep.Cell) string {
	if cell.TrainRMSE == nil {
		return ""
	}
	return fmt.Sprintf("%.*f", scorePlaces(*cell.Value), *cell.TrainRMSE)
}

// Cells is a table with a row for each of a sweep's cells, in the order given, and the settings in which they differ.
func Cells(verdict *sweep.Verdict, cells []*sweep.Cell) *Table {
	by := verdict.Metric()
	others := companions(by)
	table := &Table{Header: slices.Concat([]string{by.Label}, verdict.Axes, []string{differenceHeading, "training"})}
	table.Header = append(table.Header, labels(others)...)
	table.Spare = len(others)
	for _, cell := range cells {
		row := []any{markedValue(verdict, cell)}
		row = append(row, axisValues(verdict, cell)...)
		row = append(row, difference(verdict, cell), trainingWords(verdict, cell))
		table.add(append(row, figures(cell, others)...)...)
	}
	return table
}

// companions lists the other metrics of the same model that have an interval.
func companions(by *metric.Metric) []*metric.Metric {
	return slices.DeleteFunc(slices.Clone(metric.All), func(m *metric.Metric) bool {
		return m == by || m.OfLists() != by.OfLists() || !m.IsMean()
	})
}

func labels(metrics []*metric.Metric) (all []string) {
	for _, m := range metrics {
		all = append(all, m.Label)
	}
	return all
}

func figures(cell *sweep.Cell, metrics []*metric.Metric) (all []any) {
	for _, m := range metrics {
		all = append(all, Figure(m, cell.Figure(m)))
	}
	return all
}

// grid is a table of some words for each cell, with a row for each lambda and a column for each feature count.
func grid(verdict *sweep.Verdict, words func(*sweep.Verdict, *sweep.Cell) string) *Table {
	plane := verdict.Plane()
	rows, columns := plane.PlaneAxes()
	featureCounts := plane.Values(columns)
	table := &Table{Header: []string{rows + ` \ ` + columns}}
	for _, features := range featureCounts {
		table.Header = append(table.Header, Brief(features))
	}
	for _, lambda := range plane.Values(rows) {
		row := make([]any, len(table.Header))
		row[0] = Brief(lambda)
		for at, features := range featureCounts {
			if cell := plane.At(lambda, features); cell != nil {
				row[1+at] = words(verdict, cell)
			}
		}
		table.add(row...)
	}
	if !table.fitsPage() {
		tighten(table, rows)
	}
	return table
}

// tighten saves the room that lets four columns of mean ± sd fit the page.
func tighten(grid *Table, rows string) {
	grid.Header[0] = rows
	closeUp := strings.NewReplacer(" *", "*", " =", "=")
	for column := 1; column < len(grid.Header); column++ {
		grid.Header[column] += " features"
		for _, row := range grid.Rows {
			row[column] = closeUp.Replace(Text(row[column]))
		}
	}
}

// GridTitle says which cells a table of lambda and features covers.
func GridTitle(verdict *sweep.Verdict) string {
	rows, columns := verdict.PlaneAxes()
	title := "By " + rows + " and " + columns
	if shared := SettingWords(verdict.Plane().Cells[0], verdict.OtherAxes()); shared != "" {
		title += ", with " + shared
	}
	return title + ":"
}

// Describe names a cell by its settings on the given axes.
func Describe(cell *sweep.Cell, axes []string) string {
	if words := SettingWords(cell, axes); words != "" {
		return words
	}
	return "the only cell"
}

// SettingWords lists the settings that a cell has on the given axes, if any.
func SettingWords(cell *sweep.Cell, axes []string) string {
	var words []string
	for _, axis := range axes {
		if value, ok := cell.Params[axis]; ok {
			words = append(words, axis+" "+AxisValue(axis, value))
		}
	}
	return strings.Join(words, ", ")
}

func axisValues(verdict *sweep.Verdict, cell *sweep.Cell) []any {
	var values []any
	for _, axis := range verdict.Axes {
		values = append(values, AxisValue(axis, cell.Params[axis]))
	}
	return values
}

// AxisValue words the value of a setting briefly: a number rounded, and a file without its folder.
func AxisValue(axis string, value any) string {
	if value == nil {
		return "-"
	}
	if files, isList := value.([]string); isList {
		return fmt.Sprintf("%s +%d", filepath.Base(files[len(files)-1]), len(files)-1)
	}
	setting, _ := stages.Schema.Lookup(axis) // every axis is a setting
	if setting.IsPath(Text(value)) {
		return filepath.Base(Text(value))
	}
	return Brief(value)
}

// difference words a cell's gap to the best, with as many decimal places as the best has.
func difference(verdict *sweep.Verdict, cell *sweep.Cell) string {
	if cell.Value == nil || cell.Best {
		return ""
	}
	places := placesOf(verdict.Metric(), *verdict.Winner().Value)
	signed := func(x float64) string { return fmt.Sprintf("%+.*f", places, x) }
	return fmt.Sprintf("%s (%s to %s)", signed(cell.Gap), signed(cell.Interval[0]), signed(cell.Interval[1]))
}

// verdictColumns head, in CSV, the cells of verdictCells.
var verdictColumns = []string{"difference", "difference_low", "difference_high", "best", "tied_with_best"}

func verdictCells(cell *sweep.Cell) []any {
	if cell.Value == nil {
		return []any{nil, nil, nil, false, false}
	}
	return []any{cell.Gap, cell.Interval[0], cell.Interval[1], cell.Best, cell.Tied}
}

// orNone makes a figure that may be unknown a cell of a table.
func orNone(figure *float64) any {
	if figure == nil {
		return nil
	}
	return *figure
}
