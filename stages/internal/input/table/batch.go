package table

import (
	"fmt"
	"math"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// A Kind is the type of a column.
type Kind int

// The kinds of column.
const (
	Text    Kind = iota // in Column.Text; null is empty
	Integer             // in Column.Integers
	Time                // in Column.Integers, as Unix seconds
	Real                // in Column.Reals; null is NaN
)

// Null stands for a missing value among integers.
const Null = math.MinInt64

// A Column holds values of one kind.
type Column struct {
	Kind     Kind
	Text     [][]byte
	Integers []int64
	Reals    []float64
}

// Len is the number of values.
func (c *Column) Len() int { return len(c.Text) + len(c.Integers) + len(c.Reals) }

// Number returns a value of a column of integers or reals. Null is NaN.
func (c *Column) Number(row int) float64 {
	switch {
	case c.Kind == Real:
		return c.Reals[row]
	case c.Integers[row] == Null:
		return math.NaN()
	}
	return float64(c.Integers[row])
}

// Spell returns a value as a text file would hold it.
func (c *Column) Spell(row int) []byte {
	switch {
	case c.Kind == Text:
		return c.Text[row]
	case c.Kind == Real:
		return []byte(SpellReal(c.Reals[row]))
	case c.Integers[row] == Null:
		return nil
	case c.Kind == Time:
		return time.Unix(c.Integers[row], 0).UTC().AppendFormat(nil, time.RFC3339)
	}
	return strconv.AppendInt(nil, c.Integers[row], 10)
}

// SpellReal writes a number in full, unless it is too large for that, and NaN as nothing.
func SpellReal(value float64) string {
	switch {
	case math.IsNaN(value):
		return ""
	case math.Abs(value) < 1e18:
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strconv.FormatFloat(value, 'g', -1, 64)
}

// A Selection says what goes into a batch, and which rows are whole.
type Selection struct {
	Columns []int // each once
	Least   int   // a row with fewer fields is a fault
	Most    int   // and so is one that fills more
	Usual   int   // for the message
}

func (s *Selection) fits(fields [][]byte) bool {
	return len(fields) >= s.Least && (len(fields) <= s.Most || Filled(fields) <= s.Most)
}

func (s *Selection) misfit(row *Row) error {
	return fmt.Errorf("%s has %d fields, not %d", Quote(row.Record().Text), len(row.Fields), max(s.Least, s.Usual))
}

// A Batch is some rows of a table, by columns.
type Batch struct {
	Rows    int
	Columns []Column // those of the Selection
	Share   float64  // the part of the table that has been read, from 0 to 1

	// Record returns one row, for a message. It is slow, and may be called only from Finish.
	Record func(row int) Record
}

// clear empties a batch of text, and keeps its memory.
func (b *Batch) clear(columns int) {
	if b.Columns == nil {
		b.Columns = make([]Column, columns)
	}
	for c := range b.Columns {
		b.Columns[c].Text = b.Columns[c].Text[:0]
	}
	b.Rows = 0
}

// A Worker takes batches one at a time.
type Worker interface {
	// Convert works on a batch while other workers work on theirs.
	Convert(*Batch)
	// Finish follows it, for one batch at a time and in the order of the table.
	Finish(*Batch) error
}

// A feeder fills the batches of one worker.
type feeder interface {
	// take claims the next rows, for one feeder at a time, and reports whether there may be more.
	take(*Batch) (more bool)
	// split does whatever else the batch needs, while other feeders do theirs.
	split(*Batch)
	// finish calls the worker's Finish, and then returns the fault that cut the batch short, if any.
	finish(*Batch, Worker) error
}

// inParallel runs a feeder and a worker on each core, until the table ends or a batch has a fault.
func inParallel(newFeeder func() feeder, newWorker func() Worker) error {
	var (
		taking sync.Mutex
		stop   atomic.Bool
		fault  error                 // belongs to whoever has the turn
		latest = make(chan struct{}) // closed when the batch last taken is finished
	)
	close(latest)
	parallel.For(runtime.GOMAXPROCS(0), func(int) {
		feeder := newFeeder()
		worker := newWorker()
		batch := new(Batch)
		for {
			taking.Lock()
			if stop.Load() {
				taking.Unlock()
				return
			}
			if !feeder.take(batch) {
				stop.Store(true)
			}
			turn := latest
			finished := make(chan struct{})
			latest = finished
			taking.Unlock()

			feeder.split(batch)
			worker.Convert(batch)

			<-turn
			if fault == nil {
				fault = feeder.finish(batch, worker)
			}
			if fault != nil {
				stop.Store(true)
			}
			close(finished)
		}
	})
	return fault
}
