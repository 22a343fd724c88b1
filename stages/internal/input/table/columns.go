package table

import "io"

// batchRows is the size of a batch of typed columns: large enough to share among cores,
// and small enough for their caches.
const batchRows = 16 << 10

// A Cursor puts the next values of some columns into a batch, as many as it has Rows.
type Cursor func(*Batch) error

// Columns is a table in a format that keeps its values by columns, each of one kind.
type Columns struct {
	Format string
	Names  []string // nil if the columns have none
	Width  int
	Rows   int
	// Open returns a cursor for the first rows of some columns.
	Open func(columns []int, rows int) (Cursor, error)

	head    []Record
	skipped int // records that StartAt has passed, the names included
}

// Start reads the head, and returns the table.
func (t *Columns) Start() (Table, error) {
	err := t.eachRow(min(t.Rows, headSize), func(row *Row) error {
		row.offset = len(t.head)
		t.head = append(t.head, row.Record())
		return nil
	})
	return t, err
}

// Head returns the names, if there are any, and the first rows.
func (t *Columns) Head(fits func(fields []string) bool) Head {
	var records []Record
	for _, record := range t.head {
		if Filled(record.Fields) > 0 {
			records = append(records, record)
		}
	}
	head := newHead(t.Format, records, fits)
	head.Named = Filled(t.Names) > 0
	return head
}

// StartAt skips what comes before a record.
func (t *Columns) StartAt(first Record) { t.skipped = first.offset }

// Each spells every row as text.
func (t *Columns) Each(do func(*Row) error) error {
	toSkip := t.skipped
	return t.eachRow(t.Rows, func(row *Row) error {
		if toSkip > 0 {
			toSkip--
			return nil
		}
		if err := do(row); err != nil {
			return row.Place.Fault(err)
		}
		return nil
	})
}

// eachRow passes on the names, and then the first rows.
func (t *Columns) eachRow(rows int, do func(*Row) error) error {
	if t.Names != nil {
		if err := do(newRow(t.Names, rowPlace(-1))); err != nil {
			return err
		}
	}
	all := make([]int, t.Width)
	for c := range all {
		all[c] = c
	}
	cursor, err := t.Open(all, rows)
	if err != nil {
		return err
	}
	b := &Batch{Columns: make([]Column, t.Width)}
	for done := 0; done < rows; done += b.Rows {
		b.Rows = min(rows-done, headSize)
		if err := cursor(b); err != nil {
			return err
		}
		for row := range b.Rows {
			if err := do(spellRow(b.Columns, row, rowPlace(done+row))); err != nil {
				return err
			}
		}
	}
	return nil
}

func rowPlace(index int) Place { return Place{Unit: "row", Number: index + 1} }

// Batches hands out the columns as they are stored.
func (t *Columns) Batches(selection Selection, newWorker func() Worker) error {
	cursor, err := t.Open(selection.Columns, t.Rows)
	if err != nil {
		return err
	}
	shared := &columnReading{cursor: cursor, width: len(selection.Columns), rows: t.Rows}
	toSkip := t.skipped
	if t.Names != nil {
		toSkip--
	}
	if toSkip > 0 {
		if err := shared.read(new(Batch), toSkip); err != nil {
			return err
		}
	}
	return inParallel(func() feeder { return &columnFeeder{columnReading: shared} }, newWorker)
}

// A columnReading is what the feeders of one table share.
type columnReading struct {
	cursor     Cursor
	width      int
	done, rows int
}

// read fills b with at most so many rows. It returns io.EOF if there are none.
func (r *columnReading) read(b *Batch, most int) error {
	if b.Columns == nil {
		b.Columns = make([]Column, r.width)
	}
	b.Rows = min(r.rows-r.done, most)
	if b.Rows == 0 {
		return io.EOF
	}
	if err := r.cursor(b); err != nil {
		b.Rows = 0
		return err
	}
	r.done += b.Rows
	b.Share = float64(r.done) / float64(r.rows)
	return nil
}

type columnFeeder struct {
	*columnReading
	first int // the index of the batch's first row
	err   error
}

func (f *columnFeeder) take(b *Batch) bool {
	f.first = f.done
	f.err = f.read(b, batchRows)
	return f.err == nil
}

func (f *columnFeeder) split(*Batch) {}

func (f *columnFeeder) finish(b *Batch, worker Worker) error {
	if f.err == io.EOF {
		return nil
	}
	if f.err != nil {
		return f.err
	}
	b.Record = func(row int) Record { return spellRow(b.Columns, row, rowPlace(f.first+row)).Record() }
	return worker.Finish(b)
}
