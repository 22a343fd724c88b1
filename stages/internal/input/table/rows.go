package table

import (
	"io"
	"slices"
)

// rowTable is a table in a format that is read one row at a time.
type rowTable struct {
	format string
	named  bool
	width  int                  // shorter rows are padded to it
	ahead  []*Row               // read, and not yet handed out
	read   func() (*Row, error) // gives the rows after those, and then io.EOF
	share  func() float64
}

func (t *rowTable) Head(fits func(fields []string) bool) Head {
	var records []Record
	for at, row := range t.ahead {
		row.offset = at
		if len(records) < headSize && !row.Blank() {
			row.pad(t.width)
			records = append(records, row.Record())
		}
	}
	head := newHead(t.format, records, fits)
	head.Named = t.named && len(records) > 0
	return head
}

func (t *rowTable) StartAt(first Record) { t.ahead = t.ahead[first.offset:] }

func (t *rowTable) next() (*Row, error) {
	if len(t.ahead) == 0 {
		row, err := t.read()
		if err == nil {
			row.pad(t.width)
		}
		return row, err
	}
	row := *t.ahead[0] // a copy, so that the padding is not kept
	t.ahead = t.ahead[1:]
	row.pad(t.width)
	return &row, nil
}

func (t *rowTable) Each(do func(*Row) error) error {
	for {
		row, err := t.next()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		if err := do(row); err != nil {
			return row.Place.Fault(err)
		}
	}
}

func (t *rowTable) Batches(selection Selection, newWorker func() Worker) error {
	selection.Least = 0 // here no field can go missing and shift the others
	return inParallel(func() feeder { return &rowFeeder{table: t, selection: selection} }, newWorker)
}

// A rowFeeder copies the selected fields of some rows into a batch.
type rowFeeder struct {
	table     *rowTable
	selection Selection
	text      []byte // the fields, one after another
	places    []Place
	err       error
}

func (f *rowFeeder) take(b *Batch) bool {
	b.clear(len(f.selection.Columns))
	f.text = f.text[:0]
	f.places = f.places[:0]
	for f.err == nil && len(f.text) < chunkSize && b.Rows < chunkSize {
		f.err = f.addRow(b)
	}
	b.Share = f.table.share()
	return f.err == nil
}

func (f *rowFeeder) addRow(b *Batch) error {
	row, err := f.table.next()
	if err != nil {
		return err
	}
	if row.Blank() {
		return nil
	}
	if !f.selection.fits(row.Fields) {
		return row.Place.Fault(f.selection.misfit(row))
	}
	for c, at := range f.selection.Columns {
		start := len(f.text)
		f.text = append(f.text, Field(row.Fields, at)...)
		b.Columns[c].Text = append(b.Columns[c].Text, f.text[start:])
	}
	f.places = append(f.places, row.Place)
	b.Rows++
	return nil
}

func (f *rowFeeder) split(*Batch) {}

func (f *rowFeeder) finish(b *Batch, worker Worker) error {
	b.Record = func(row int) Record { return spellRow(b.Columns, row, f.places[row]).Record() }
	if err := worker.Finish(b); err != nil {
		return err
	}
	if f.err == io.EOF {
		return nil
	}
	return f.err
}

// spellRow returns one row of some columns as text.
func spellRow(columns []Column, at int, place Place) *Row {
	row := &Row{Fields: make([][]byte, len(columns)), Place: place}
	for c := range columns {
		row.Fields[c] = columns[c].Spell(at)
	}
	return row
}

// newRow makes a row of strings.
func newRow(fields []string, place Place) *Row {
	row := &Row{Fields: make([][]byte, len(fields)), Place: place}
	for c, field := range fields {
		row.Fields[c] = []byte(field)
	}
	return row
}

// clone returns a copy of the row that stays valid, without the empty fields at its end.
func (r *Row) clone() *Row {
	row := &Row{Fields: make([][]byte, Filled(r.Fields)), Place: r.Place}
	for c := range row.Fields {
		row.Fields[c] = slices.Clone(r.Fields[c])
	}
	return row
}

// pad gives the row empty fields until it has width of them.
func (r *Row) pad(width int) {
	for len(r.Fields) < width {
		r.Fields = append(r.Fields, nil)
	}
}
