package table

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"
)

// The size of a sheet in Excel, and our own limit, which counts the empty cells of a row as well.
const (
	maxSheetRows    = 1 << 20
	maxSheetColumns = 1 << 14
	maxCells        = 1 << 27
)

var errLargeSheet = fmt.Errorf("has a sheet past the limit of %d rows, %d columns or %d cells; %s",
	maxSheetRows, maxSheetColumns, maxCells, saveTable)

// A sheetReader reads the values that cells store, which their formats may round when they show them.
type sheetReader struct {
	book   *workbook
	table  *rowTable
	part   *xmlPart
	number int  // of the row last handed out
	ahead  *Row // the next row that has cells; the sheet leaves out those before it
	cells  int
}

func (b *workbook) openSheet(sheet sheetPart) (*rowTable, error) {
	part, err := b.openPart(sheet.path)
	if err != nil {
		return nil, err
	}
	r := &sheetReader{book: b, part: part}
	t := &rowTable{format: fmt.Sprintf("xlsx (sheet %q)", sheet.name), read: r.next}
	t.share = func() float64 { return float64(part.decoder.InputOffset()) / float64(part.size) }
	r.table = t
	err = r.skipBlankRows()
	for err == nil && len(t.ahead) < 2*headSize { // twice, since some may be blank
		var row *Row
		row, err = r.next()
		if err == nil {
			t.ahead = append(t.ahead, row)
			t.width = max(t.width, len(row.Fields))
		}
	}
	if err == io.EOF {
		return t, nil
	}
	return t, err
}

// skipBlankRows moves to the first row that has a value.
func (r *sheetReader) skipBlankRows() error {
	for {
		row, err := r.readRow()
		if err != nil {
			return err
		}
		r.number = max(r.number, min(row.Place.Number-1, maxSheetRows))
		if !row.Blank() {
			r.ahead = row
			return nil
		}
		r.number++
	}
}

// next reads a row, or returns io.EOF.
func (r *sheetReader) next() (*Row, error) {
	if r.ahead == nil {
		var err error
		r.ahead, err = r.readRow()
		if err != nil {
			return nil, err
		}
	}
	r.number++
	row := &Row{Place: Place{Unit: "row", Number: r.number}}
	if r.ahead.Place.Number <= r.number {
		row.Fields = r.ahead.Fields
		r.ahead = nil
	}
	r.cells += max(len(row.Fields), r.table.width)
	if r.number > maxSheetRows || r.cells > maxCells {
		return nil, errLargeSheet
	}
	return row, nil
}

func (r *sheetReader) readRow() (*Row, error) {
	start, err := r.part.find("row", 0)
	if err != nil {
		return nil, err
	}
	row := &Row{Fields: make([][]byte, 0, r.table.width)}
	row.Place.Number, _ = strconv.Atoi(attribute(start, "r")) // without a number, it is the next row
	depth := r.part.depth
	for column := 0; ; column++ {
		cell, err := r.part.find("c", depth)
		if err == io.EOF {
			return row, nil
		}
		if err != nil {
			return nil, err
		}
		column = max(column, columnOf(attribute(cell, "r")))
		if column >= maxSheetColumns {
			return nil, errLargeSheet
		}
		value, err := r.readCell(cell)
		if err != nil {
			return nil, err
		}
		if len(value) > 0 {
			row.pad(column)
			row.Fields = append(row.Fields, value)
		}
	}
}

// columnOf returns the column of a cell such as AB7, from 0, or -1 if the cell has no name.
func columnOf(name string) int {
	const letters = 26
	column := 0
	for _, letter := range name {
		if letter < 'A' || letter > 'Z' || column > maxSheetColumns {
			break
		}
		column = column*letters + int(letter-'A') + 1
	}
	return column - 1
}

// readCell returns a cell's value as a text file would hold it.
func (r *sheetReader) readCell(cell xml.StartElement) ([]byte, error) {
	value, err := r.part.value()
	if err != nil || len(value) == 0 {
		return nil, err
	}
	switch attribute(cell, "t") {
	case "s":
		at, err := strconv.Atoi(string(value))
		if err != nil || at < 0 || at >= len(r.book.starts)-1 {
			return nil, damaged(xlsx, fmt.Errorf("a cell refers to the text %q, which is not there", value))
		}
		value = r.book.texts[r.book.starts[at]:r.book.starts[at+1]]
	case "b":
		return strconv.AppendBool(nil, string(value) == "1"), nil
	case "", "n":
		style, _ := strconv.Atoi(attribute(cell, "s")) // without one, it has the first
		if style >= 0 && style < len(r.book.isDate) && r.book.isDate[style] {
			return r.spellDate(value), nil
		}
	}
	return bytes.TrimSpace(value), nil
}

// spellDate turns a count of days into a date.
func (r *sheetReader) spellDate(value []byte) []byte {
	const lastDay = 80_000 // in the year 2119
	days, err := strconv.ParseFloat(string(value), 64)
	isDate := err == nil && days >= 0 && days <= lastDay
	if !isDate {
		return value
	}
	seconds := time.Duration(math.Round(days * secondsPerDay))
	return r.book.firstDay.Add(seconds*time.Second).AppendFormat(nil, time.DateTime)
}
