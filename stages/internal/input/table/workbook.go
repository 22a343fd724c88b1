package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/cofipipe/cofipipe/stages/internal/source"
)

const (
	xlsx = "xlsx"

	// Sheets and shared text past this size go to the temporary folder instead of memory.
	sheetMemory = 64 << 20
)

// readWorkbook reads a document that is a zip archive, and refuses any but an xlsx workbook.
func readWorkbook(ctx context.Context, file *io.SectionReader, sheet Sheet, use func(Table) error) error {
	if err := checkWorkbook(ctx, file); err != nil {
		return err
	}
	return guard(xlsx, func() error { return readSheet(ctx, file, sheet, use) })
}

func readSheet(ctx context.Context, file io.Reader, sheet Sheet, use func(Table) error) error {
	book, err := excelize.OpenReader(file, excelize.Options{UnzipSizeLimit: maxWorkbook, UnzipXMLSizeLimit: sheetMemory})
	if err != nil {
		return damaged(xlsx, err)
	}
	defer book.Close()
	name, err := sheet.choose(book)
	if err != nil {
		return err
	}
	r := &sheetReader{ctx: ctx}
	r.shown, err = shownRows(book, name)
	if err != nil {
		return damaged(xlsx, err)
	}
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return damaged(xlsx, err)
	}
	r.from1904 = properties.Date1904 != nil && *properties.Date1904
	r.rows, err = book.Rows(name)
	if err != nil {
		return damaged(xlsx, err)
	}
	defer r.rows.Close()
	t := &rowTable{format: fmt.Sprintf("xlsx (sheet %q)", name), read: r.next, share: func() float64 { return 1 }}
	for range r.shown {
		row, err := r.next()
		if err != nil {
			return err
		}
		t.ahead = append(t.ahead, row)
	}
	for _, row := range t.ahead {
		row.pad(r.width)
	}
	return use(t)
}

// choose returns the sheet that was given, or the only one with a table, or the one with a usual name.
func (s Sheet) choose(book *excelize.File) (string, error) {
	names := book.GetSheetList()
	if len(names) == 0 {
		return "", damaged(xlsx, errors.New("it has no sheet"))
	}
	if s.Given != "" {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, s.Given) })
		if at < 0 {
			return "", fmt.Errorf("has no sheet %q, but %s", s.Given, source.SomeOf(names))
		}
		return names[at], nil
	}
	tables := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(names) > 1 && !holdsTable(book, name)
	})
	switch len(tables) {
	case 0:
		return names[0], nil
	case 1:
		return tables[0], nil
	}
	for _, usual := range s.Usual {
		at := slices.IndexFunc(tables, func(name string) bool { return strings.EqualFold(name, usual) })
		if at >= 0 {
			return tables[at], nil
		}
	}
	return "", fmt.Errorf("has the sheets %s; name the one to read %q or, for ratings, choose it with --variable NAME",
		source.SomeOf(tables), s.Usual[0])
}

// holdsTable reports whether a sheet is visible, and holds more than notes: at least two rows with two cells.
func holdsTable(book *excelize.File, name string) bool {
	visible, _ := book.GetSheetVisible(name) // a sheet that cannot be read holds none
	rows, _ := shownRows(book, name)
	wide := slices.DeleteFunc(rows, func(row []string) bool { return Filled(row) < 2 })
	return visible && len(wide) > 1
}

// shownRows returns the first rows of a sheet as a spreadsheet shows them.
func shownRows(book *excelize.File, name string) ([][]string, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var shown [][]string
	for len(shown) < 2*headSize && rows.Next() { // twice, since some may be blank
		row, err := rows.Columns()
		if err != nil {
			return nil, err
		}
		shown = append(shown, row)
	}
	return shown, rows.Error()
}

// A sheetReader reads the values that cells store, which their formats may round when they show them.
// A date is stored as a count of days, and only the way it is shown tells it from a number.
type sheetReader struct {
	ctx      context.Context
	rows     *excelize.Rows
	shown    [][]string
	from1904 bool
	isDate   []bool // for each column
	width    int
	number   int
}

var shownDate = regexp.MustCompile(`\d[-/.]\d+[-/.]\d|\d:\d\d|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)`)

// next reads a row, or returns io.EOF.
func (r *sheetReader) next() (*Row, error) {
	if err := r.ctx.Err(); err != nil {
		return nil, err
	}
	var cells []string
	err := guard(xlsx, func() (err error) {
		cells, err = r.nextCells()
		return err
	})
	if err != nil {
		return nil, err
	}
	for len(r.isDate) < len(cells) {
		r.isDate = append(r.isDate, false)
	}
	for c, cell := range cells {
		cells[c] = r.spell(c, strings.TrimSpace(cell))
	}
	r.number++
	row := newRow(cells, Place{Unit: "row", Number: r.number})
	if r.number <= len(r.shown) {
		r.width = max(r.width, len(cells))
	}
	row.pad(r.width)
	return row, nil
}

func (r *sheetReader) nextCells() ([]string, error) {
	if !r.rows.Next() {
		if err := r.rows.Error(); err != nil {
			return nil, damaged(xlsx, err)
		}
		return nil, io.EOF
	}
	cells, err := r.rows.Columns(excelize.Options{RawCellValue: true})
	if err != nil {
		return nil, damaged(xlsx, err)
	}
	return cells, nil
}

// spell turns the days in a column of dates into a date.
func (r *sheetReader) spell(column int, cell string) string {
	const lastDay = 80_000 // in the year 2119
	inHead := r.number < len(r.shown)
	if !inHead && !r.isDate[column] {
		return cell
	}
	days, err := strconv.ParseFloat(cell, 64)
	if err != nil || !(days >= 0 && days <= lastDay) {
		return cell
	}
	if inHead && shownDate.MatchString(Field(r.shown[r.number], column)) {
		r.isDate[column] = true
	}
	if !r.isDate[column] {
		return cell
	}
	date, _ := excelize.ExcelDateToTime(days, r.from1904) // it refuses only days below 0
	return date.Round(time.Second).Format(time.DateTime)
}
