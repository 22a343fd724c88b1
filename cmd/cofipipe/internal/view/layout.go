package view

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
)

const (
	columnGap = "  "
	// pageWidth is that of a terminal as it opens. Tables of results keep to it wherever they go.
	pageWidth = 80
)

// Write lays the table out in columns. In a terminal, a last column of words wraps within itself.
func (t *Table) Write(w io.Writer) {
	const leastRoom = 20 // in less, wrapped words are harder to read than a long line
	lines := t.printableLines()
	widths := columnWidths(lines)
	for _, cells := range lines {
		last := len(cells) - 1
		start := alignedLine(cells[:last], widths)
		indent := runewidth.StringWidth(start)
		words := cells[last]
		if room := terminalWidth(w) - indent; room >= leastRoom {
			words = strings.ReplaceAll(wordwrap.WrapString(words, uint(room)), "\n", "\n"+strings.Repeat(" ", indent))
		}
		fmt.Fprintln(w, strings.TrimRight(start+words, " "))
	}
}

// writeWithinPage leaves out the empty columns, and moves those that do not fit to further blocks.
// Each block begins with the first column.
func (t *Table) writeWithinPage(w io.Writer) {
	lines := t.printableLines()
	widths := columnWidths(lines)
	for at, block := range t.blocks(widths) {
		if at > 0 {
			fmt.Fprintln(w)
		}
		for _, cells := range lines {
			fmt.Fprintln(w, strings.TrimRight(alignedLine(pick(cells, block), pick(widths, block)), " "))
		}
	}
}

// blocks parts the columns into sets that fit the page.
func (t *Table) blocks(widths []int) (blocks [][]int) {
	block := []int{0}
	used := widths[0]
	for _, column := range t.filledColumns()[1:] {
		needed := len(columnGap) + widths[column]
		if isFull := used+needed > pageWidth && len(block) > 1; isFull {
			if column >= len(t.Header)-t.Spare {
				break
			}
			blocks = append(blocks, block)
			block = []int{0}
			used = widths[0]
		}
		block = append(block, column)
		used += needed
	}
	return append(blocks, block)
}

// filledColumns lists the first column, and the others that hold something.
func (t *Table) filledColumns() []int {
	columns := []int{0}
	for column := 1; column < len(t.Header); column++ {
		if slices.ContainsFunc(t.Rows, func(row []any) bool { return Text(row[column]) != "" }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// Filled returns the table without its empty columns.
func (t *Table) Filled() *Table {
	columns := t.filledColumns()
	filled := &Table{Header: pick(t.Header, columns)}
	for _, row := range t.Rows {
		filled.add(pick(row, columns)...)
	}
	return filled
}

func pick[T any](cells []T, columns []int) (picked []T) {
	for _, column := range columns {
		picked = append(picked, cells[column])
	}
	return picked
}

func alignedLine(cells []string, widths []int) string {
	var line strings.Builder
	for column, cell := range cells {
		line.WriteString(runewidth.FillRight(cell, widths[column]))
		line.WriteString(columnGap)
	}
	return line.String()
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
func columnWidths(lines [][]string) (widths []int) {
	for _, cells := range lines {
		for column, cell := range cells {
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], runewidth.StringWidth(cell))
		}
	}
	return widths
}

// writeProse prints sentences, each on lines of its own that fit the page.
func writeProse(w io.Writer, sentences ...string) {
	for _, sentence := range sentences {
		fmt.Fprintln(w, wordwrap.WrapString(Printable(sentence), pageWidth))
	}
}
