// Package view words and lays out what the commands print.
//
// Functions that print for a reader return no error: the command's writer keeps its first one.
package view

import (
	"encoding/csv"
	"io"

	"github.com/cofipipe/cofipipe/stages/export"
)

// Table is cells under a header, which may be nil. A cell is a string, a number, a bool, or nil for none.
type Table struct {
	Header []string
	Rows   [][]any
	Spare  int // so many columns at the end are shown only if there is room
}

func (t *Table) add(cells ...any) {
	t.Rows = append(t.Rows, cells)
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
