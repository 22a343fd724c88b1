package view

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
	"github.com/mitchellh/go-wordwrap"
)

const (
	columnGap = "  "
	// pageWidth is that of a terminal as it opens. Tables of results keep to it, unless the terminal is wider.
	pageWidth = 80
)

// Write lays the table out in columns. In a terminal, a last column of words wraps within itself.
func (t *Table) Write(w io.Writer) {
	lines := t.printableLines()
	widths := columnWidths(lines)
	for _, cells := range lines {
		last := len(cells) - 1
		writeHanging(w, alignedLine(cells[:last], widths), cells[last])
	}
}

// writeHanging prints words after the start of a line. In a terminal they wrap under their own beginning
// or, if that leaves them too little room, they begin on the next line.
func writeHanging(w io.Writer, start, words string) {
	const (
		leastRoom      = 20
		nextLineIndent = 4
	)
	width := terminalWidth(w)
	whole := strings.TrimRight(start+words, " ")
	if width < leastRoom+nextLineIndent || runewidth.StringWidth(whole) <= width {
		fmt.Fprintln(w, whole)
		return
	}
	unindented := strings.TrimLeft(words, " ")
	start += strings.TrimSuffix(words, unindented)
	if width-runewidth.StringWidth(start) < leastRoom {
		if cells := strings.TrimRight(start, " "); cells != "" {
			fmt.Fprintln(w, cells)
		}
		start = strings.Repeat(" ", nextLineIndent)
	}
	indent := runewidth.StringWidth(start)
	for line := range strings.Lines(wrap(unindented, width-indent)) {
		fmt.Fprintln(w, start+strings.TrimSuffix(line, "\n"))
		start = strings.Repeat(" ", indent)
	}
}

// wrap breaks lines between words, and within a script that has no spaces. A long word, such as a path, stays whole.
func wrap(words string, width int) string {
	lines := strings.Split(wordwrap.WrapString(words, uint(width)), "\n")
	for at, line := range lines {
		if hasWideCharacters := runewidth.StringWidth(line) > utf8.RuneCountInString(line); hasWideCharacters {
			lines[at] = runewidth.Wrap(line, width)
		}
	}
	return strings.Join(lines, "\n")
}

// writeWithinPage leaves out the empty columns, and moves those that do not fit to further blocks.
// Each block begins with the first column.
func (t *Table) writeWithinPage(w io.Writer) {
	lines := t.printableLines()
	widths := columnWidths(lines)
	for at, block := range t.blocks(widths, max(pageWidth, terminalWidth(w))) {
		if at > 0 {
			fmt.Fprintln(w)
		}
		for _, cells := range lines {
			fmt.Fprintln(w, strings.TrimRight(alignedLine(pick(cells, block), pick(widths, block)), " "))
		}
	}
}

func (t *Table) fitsPage() bool {
	return len(t.blocks(columnWidths(t.printableLines()), pageWidth)) == 1
}

// blocks parts the columns into sets that fit some room.
func (t *Table) blocks(widths []int, room int) (blocks [][]int) {
	block := []int{0}
	used := widths[0]
	for _, column := range t.filledColumns()[1:] {
		needed := len(columnGap) + widths[column]
		if isFull := used+needed > room && len(block) > 1; isFull {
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
		fmt.Fprintln(w, wrap(Printable(sentence), pageWidth))
	}
}
