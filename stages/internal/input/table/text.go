package table

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
)

// maxLine is the greatest length of a row of text or an object of JSON, in bytes.
const maxLine = 8 << 20

// chunkSize keeps a chunk and its columns in the cache of one core.
const chunkSize = 64 << 10

// headBytes is how much text is looked at for the head.
const headBytes = 128 << 10

var errLongLine = fmt.Errorf("longer than the limit of %d MiB", maxLine>>20)

// A Separator stands between fields of text.
type Separator string

// The separators that readers treat in a way of their own.
const (
	Tab    Separator = "\t"
	Comma  Separator = ","
	Bar    Separator = "|"
	Spaces Separator = " " // any run of spaces and tabs
)

// Those that are least likely to be part of a field come first.
var separators = []Separator{"::", Tab, ";", Comma, Bar, Spaces}

var separatorNames = map[Separator]string{
	"::": "::", Tab: "tab", ";": "semicolon", Comma: "comma", Bar: "|", Spaces: "space",
}

// decoration matches the lines that databases and Markdown put around a table: rules, a count of the rows, and fences.
var decoration = regexp.MustCompile(
	`^\s*([-+|=: \t]*---[-+|=: \t]*|\(\d+ rows?( affected)?\)|\d+ rows? in set.*|` + "```" + `\w*)\s*$`)

// textTable is delimited text, read in chunks of whole rows.
type textTable struct {
	from      io.Reader
	share     func() float64
	separator Separator
	pending   []byte // read, and not yet handed out
	ended     bool   // pending is all that is left
	lines     int    // those before the next chunk to be finished
}

func openText(from io.Reader, share func() float64) (*textTable, error) {
	t := &textTable{from: from, share: share, separator: Comma}
	for size := headBytes; wholeLines(t.pending) == 0; size *= 2 {
		if size > maxLine {
			return nil, t.locate(errLongLine)
		}
		var err error
		t.pending, err = t.fill(t.pending, size)
		if err != nil {
			return nil, err
		}
		if bytes.IndexByte(t.pending, 0) >= 0 {
			return nil, errNotText
		}
	}
	return t, nil
}

// fill reads until buffer holds size bytes. It ends the last line of the text.
func (t *textTable) fill(buffer []byte, size int) ([]byte, error) {
	buffer = slices.Grow(buffer, max(size-len(buffer), 0)+1+padding)
	for !t.ended && len(buffer) < size {
		n, err := t.from.Read(buffer[len(buffer):size])
		buffer = buffer[:len(buffer)+n]
		if err == io.EOF {
			t.ended = true
			buffer = append(buffer, '\n')
		} else if err != nil {
			return nil, err
		}
	}
	return buffer, nil
}

// wholeLines is the length of text up to its last line end. A final '\r' may be half of one.
func wholeLines(text []byte) int {
	return bytes.LastIndexAny(bytes.TrimSuffix(text, []byte("\r")), "\r\n") + 1
}

// Head splits at commas if no record fits under any separator.
func (t *textTable) Head(fits func(fields []string) bool) Head {
	heads := make([]Head, len(separators))
	most := 0
	for i, separator := range separators {
		heads[i] = newHead(separatorNames[separator]+"-separated", t.firstRecords(separator), fits)
		heads[i].Separator = separator
		most = max(most, heads[i].Fitting)
	}
	// Titles and notes fit some separator by chance, so a likelier one need not have the most.
	chosen := slices.IndexFunc(heads, func(head Head) bool { return 2*head.Fitting >= most })
	if most == 0 {
		chosen = slices.Index(separators, Comma)
	}
	t.separator = separators[chosen]
	return heads[chosen]
}

func (t *textTable) firstRecords(separator Separator) []Record {
	var records []Record
	var s scanner
	s.reset(t.pending[:wholeLines(t.pending)], separator, 0)
	for len(records) < headSize && s.next() {
		row := s.row()
		if !row.Blank() && !isDecoration(row) {
			records = append(records, row.Record())
		}
	}
	return records
}

func isDecoration(row *Row) bool {
	// Few rows get past this, which spares the others the pattern.
	mayBe := bytes.Contains(row.written, []byte("---")) || bytes.Contains(row.written, []byte(" row")) ||
		row.written[0] == '`'
	return mayBe && decoration.Match(row.written)
}

func (t *textTable) StartAt(first Record) {
	t.separator = first.separator
	t.pending = t.pending[first.offset:]
	t.lines = first.Place.Number - 1
}

// nextChunk points s at the next chunk of whole rows, reusing its memory. The chunk is empty at the end.
func (t *textTable) nextChunk(s *scanner) error {
	buffer := append(s.text[:0], t.pending...)
	for size := chunkSize; ; size *= 2 {
		var err error
		buffer, err = t.fill(buffer, size)
		if err != nil {
			return err
		}
		end := wholeLines(buffer)
		if end == 0 && !t.ended && size >= maxLine {
			return errLongLine
		}
		// A line end may lie inside quotes, which only a scan can tell.
		if !t.ended && bytes.IndexByte(buffer[:end], '"') >= 0 {
			s.reset(buffer[:end], t.separator, 0)
			for s.next() {
			}
			if s.to > 0 || size < maxLine {
				end = s.to
			}
		}
		if end > 0 || t.ended {
			t.pending = append(t.pending[:0], buffer[end:]...)
			s.reset(buffer[:end], t.separator, 0)
			return nil
		}
	}
}

// locate gives a fault of nextChunk its line, once the chunks before it are finished.
func (t *textTable) locate(err error) error {
	if err == errLongLine {
		return Place{Unit: "line", Number: t.lines + 1}.Fault(err)
	}
	return err
}

func (t *textTable) Each(do func(*Row) error) error {
	s := new(scanner)
	for {
		if err := t.nextChunk(s); err != nil {
			return t.locate(err)
		}
		if len(s.text) == 0 {
			return nil
		}
		s.lines = t.lines
		for s.next() {
			row := s.row()
			if isDecoration(row) {
				continue
			}
			if err := do(row); err != nil {
				return row.Place.Fault(err)
			}
		}
		if s.err != nil {
			return s.place().Fault(s.err)
		}
		t.lines = s.lines
	}
}

func (t *textTable) Batches(selection Selection, newWorker func() Worker) error {
	return inParallel(func() feeder { return &textFeeder{table: t, selection: selection} }, newWorker)
}

// A textFeeder makes a batch of each chunk. Lines are counted within the chunk until it is finished.
type textFeeder struct {
	table     *textTable
	selection Selection
	scanner   scanner
	readErr   error
}

func (f *textFeeder) take(b *Batch) bool {
	f.readErr = f.table.nextChunk(&f.scanner)
	if f.readErr != nil {
		f.scanner = scanner{}
	}
	b.Share = f.table.share()
	return len(f.scanner.text) > 0
}

func (f *textFeeder) split(b *Batch) {
	b.clear(len(f.selection.Columns))
	s := &f.scanner
	if cap(b.Columns[0].Text) == 0 { // room for a chunk's rows, with a margin for those that follow
		rows := bytes.Count(s.text, []byte("\n"))
		for c := range b.Columns {
			b.Columns[c].Text = make([][]byte, 0, rows+rows/4)
		}
	}
	for f.nextRow(s) {
		for c, at := range f.selection.Columns {
			column := &b.Columns[c]
			column.Text = append(column.Text, Field(s.fields, at))
		}
		b.Rows++
	}
}

// nextRow moves to the next row that holds data. A row of the wrong width ends the scan.
func (f *textFeeder) nextRow(s *scanner) bool {
	for s.next() {
		if len(s.fields[0]) == 0 && Filled(s.fields) == 0 {
			continue
		}
		if f.selection.fits(s.fields) {
			return true
		}
		if !isDecoration(s.row()) {
			s.err = f.selection.misfit(s.row())
			return false
		}
	}
	return false
}

func (f *textFeeder) finish(b *Batch, worker Worker) error {
	t := f.table
	s := &f.scanner
	b.Record = func(row int) Record {
		var again scanner
		again.reset(s.text, s.separator, t.lines)
		for range row + 1 {
			f.nextRow(&again)
		}
		return again.row().Record()
	}
	if err := worker.Finish(b); err != nil {
		return err
	}
	if s.err != nil {
		s.line += t.lines
		return s.place().Fault(s.err)
	}
	t.lines += s.lines
	return t.locate(f.readErr)
}
