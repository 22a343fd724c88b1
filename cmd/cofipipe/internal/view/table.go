// Package view words and lays out what the commands print.
//
// Functions that print for a reader return no error: the command's writer keeps its first one.
package view

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/cofipipe/cofipipe/stages/export"
)

const columnGap = "  "

// Table is cells under a header, which may be nil. A cell is a string, a number, a bool, or nil for none.
type Table struct {
	Header []string
	Rows   [][]any
}

func (t *Table) add(cells ...any) {
	t.Rows = append(t.Rows, cells)
}

// Write lays the table out in columns.
func (t *Table) Write(w io.Writer) {
	lines := t.printableLines()
	widths := columnWidths(lines)
	for _, cells := range lines {
		var line strings.Builder
		for column, cell := range cells {
			line.WriteString(runewidth.FillRight(cell, widths[column]))
			line.WriteString(columnGap)
		}
		fmt.Fprintln(w, strings.TrimRight(line.String(), " "))
	}
}

func (t *Table) printableLines() [][]string {
	var lines [][]string
	if t.Header != nil {
		lines = append(lines, t.Header)
	}
	for _, row := range t.Rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, Printable(Text(cell)))
		}
		lines = append(lines, cells)
	}
	return lines
}

// columnWidths counts a terminal's columns, of which a Chinese character or an emoji takes two.
func columnWidths(lines [][]string) map[int]int {
	widths := map[int]int{}
	for _, cells := range lines {
		for column, cell := range cells {
			widths[column] = max(widths[column], runewidth.StringWidth(cell))
		}
	}
	return widths
}

// writeCSV writes the table so that a spreadsheet takes none of its text for a formula.
func (t *Table) writeCSV(w io.Writer) error {
	records := [][]string{t.Header}
	for _, row := range t.Rows {
		var record []string
		for _, cell := range row {
			record = append(record, csvField(cell))
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func csvField(cell any) string {
	if text, isText := cell.(string); isText {
		return export.SpreadsheetText(text)
	}
	return Text(cell)
}
