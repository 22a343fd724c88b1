package view

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// This file words the cells of a verdict, for sweeps and for comparisons of runs alike.

// Legend explains the marks of Mark.
const Legend = "* marks the best, and = a tie with it: " +
	"the 95% interval of the difference includes zero, or the gap is under 0.1%."

const differenceHeading = "difference (95% interval)"

// Mark words a cell's metric, and whether it is the best or tied.
func Mark(cell *sweep.Cell) string {
	switch {
	case cell == nil:
		return ""
	case cell.Value == nil:
		return "failed"
	case cell.Best:
		return Score(*cell.Value) + " *"
	case cell.Tied:
		return Score(*cell.Value) + " ="
	}
	return Score(*cell.Value)
}

// Cells is a table with a row for each cell, and the settings in which they differ.
func Cells(verdict *sweep.Verdict) *Table {
	table := &Table{Header: slices.Concat(verdict.Axes, []string{verdict.Metric().Label, differenceHeading})}
	for _, cell := range verdict.Cells {
		row := axisValues(verdict, cell)
		row = append(row, Mark(cell), difference(verdict, cell))
		table.add(row...)
	}
	return table
}

// grid is a table with a row for each lambda, and a column for each feature count.
func grid(verdict *sweep.Verdict) *Table {
	plane := verdict.Plane()
	rows, columns := plane.PlaneAxes()
	featureCounts := plane.Values(columns)
	table := &Table{Header: []string{rows + ` \ ` + columns}}
	for _, features := range featureCounts {
		table.Header = append(table.Header, Brief(features))
	}
	for _, lambda := range plane.Values(rows) {
		row := []any{Brief(lambda)}
		for _, features := range featureCounts {
			row = append(row, Mark(plane.At(lambda, features)))
		}
		table.add(row...)
	}
	return table
}

// GridTitle says which cells a table of lambda and features covers.
func GridTitle(verdict *sweep.Verdict) string {
	rows, columns := verdict.PlaneAxes()
	title := "By " + rows + " and " + columns
	inGrid := func(axis string) bool { return axis == rows || axis == columns }
	otherAxes := slices.DeleteFunc(slices.Clone(verdict.Axes), inGrid)
	if len(otherAxes) == 0 {
		return title + ":"
	}
	return Printable(title + ", with " + Describe(verdict.Plane().Cells[0], otherAxes) + ":")
}

// Describe names a cell by its settings on the given axes.
func Describe(cell *sweep.Cell, axes []string) string {
	var words []string
	for _, axis := range axes {
		if value, ok := cell.Params[axis]; ok {
			words = append(words, axis+" "+axisValue(axis, value))
		}
	}
	if len(words) == 0 {
		return "the only cell"
	}
	return strings.Join(words, ", ")
}

func axisValues(verdict *sweep.Verdict, cell *sweep.Cell) []any {
	var values []any
	for _, axis := range verdict.Axes {
		values = append(values, axisValue(axis, cell.Params[axis]))
	}
	return values
}

func axisValue(axis string, value any) string {
	if value == nil {
		return "-"
	}
	setting, _ := stages.Schema.Lookup(axis) // every axis is a setting
	if setting.IsPath(Text(value)) {
		return filepath.Base(Text(value))
	}
	return Brief(value)
}

// difference words a cell's gap to the best, with as many decimal places as Score gives the best.
func difference(verdict *sweep.Verdict, cell *sweep.Cell) string {
	if cell.Value == nil || cell.Best {
		return ""
	}
	const (
		digits     = 4
		leastValue = 1e-9 // keeps the logarithm finite for a perfect fit
	)
	exponent := int(math.Floor(math.Log10(max(*verdict.Winner().Value, leastValue))))
	places := max(digits, digits-1-exponent)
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
