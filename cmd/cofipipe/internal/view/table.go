// Package view words and lays out what the commands print.
package view

import (
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"al.essio.dev/pkg/shellescape"
	"github.com/dustin/go-humanize"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Table is cells under a header. A cell is a string, a number, a bool, or nil for none.
type Table struct {
	Header []string
	Rows   [][]any
}

func (t *Table) add(cells ...any) { t.Rows = append(t.Rows, cells) }

// Text words a cell. Numbers keep all their digits.
func Text(cell any) string {
	switch v := cell.(type) {
	case nil:
		return ""
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case float32:
		return strconv.FormatFloat(float64(v), 'f', -1, 32)
	}
	return fmt.Sprint(cell)
}

// Write lays the table out in columns.
func (t *Table) Write(w io.Writer) {
	var laidOut strings.Builder
	columns := tabwriter.NewWriter(&laidOut, 0, 0, 2, ' ', 0)
	if t.Header != nil {
		fmt.Fprintln(columns, strings.Join(t.Header, "\t"))
	}
	for _, row := range t.Rows {
		for _, cell := range row {
			fmt.Fprint(columns, Printable(Text(cell), ""), "\t")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for line := range strings.Lines(laidOut.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// WriteCSV writes the table so that a spreadsheet takes none of its text for a formula.
func (t *Table) WriteCSV(w io.Writer) {
	writer := csv.NewWriter(w)
	_ = writer.Write(t.Header) // the caller's writer keeps its error
	for _, row := range t.Rows {
		_ = writer.Write(csvCells(row...))
	}
	writer.Flush()
}

func csvCells(row ...any) []string {
	cells := make([]string, len(row))
	for c, cell := range row {
		if text, ok := cell.(string); ok {
			cells[c] = ratings.SpreadsheetText(text)
		} else {
			cells[c] = Text(cell)
		}
	}
	return cells
}

// Printable keeps users' text from steering the terminal: control characters other than the kept ones become spaces.
func Printable(text, kept string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune(kept, r) {
			return ' '
		}
		return r
	}, text)
}

// Shell words commands for the user to paste.
type Shell struct {
	Store string // if it is not the one that a command would use by itself
}

// Command quotes a command's arguments, and names the store.
func (s Shell) Command(args ...string) string {
	if s.Store != "" {
		args = append(args[:len(args):len(args)], "--db", s.Store)
	}
	return "cofipipe " + shellescape.QuoteCommand(args)
}

// Count words a number of things: "1 user", "1,682 items".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// Score words an error in the ratings' own units, to four places or four digits.
func Score(x float64) string {
	if x != 0 && x < 0.1 && x > -0.1 {
		return fmt.Sprintf("%#.4g", x)
	}
	return fmt.Sprintf("%.4f", x)
}

// Brief words a setting's value, with numbers cut to four digits.
func Brief(value any) string {
	if number, ok := value.(float64); ok && number < 1e4 {
		value, _ = strconv.ParseFloat(fmt.Sprintf("%.4g", number), 64)
	}
	return Text(value)
}

func seconds(s float64) string { return fmt.Sprintf("%.2f s", s) }
