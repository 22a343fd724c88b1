// Package table reads tables in every format that we know: delimited text, the Netflix Prize's blocks,
// JSON, xlsx and Parquet. It yields rows of text or batches of typed columns, and does not know what they mean.
package table

import (
	"bytes"
	"fmt"
	"strings"
)

// headSize is how many records are looked at to understand a table.
const headSize = 100

// longestText is where a value is cut off in the formats that could store it once and repeat it on every row.
// No id or title is that long.
const longestText = 4096

// A Table is being read. Call Head, perhaps StartAt, and then either Each or Batches, once.
type Table interface {
	// Head returns the first records. In text, it chooses the separator under which most of them fit.
	Head(fits func(fields []string) bool) Head
	// StartAt skips what comes before a record of the latest Head.
	StartAt(first Record)
	// Each calls do for every row in turn, blank ones included, and says where its error lies.
	Each(do func(*Row) error) error
	// Batches shares the rows that are not blank among workers, and returns the fault that comes first.
	Batches(selection Selection, newWorker func() Worker) error
}

// Head is the start of a table.
type Head struct {
	Records   []Record  // blank ones aside
	Named     bool      // the format itself says that the first record holds the names of the columns
	Format    string    // for people: "comma-separated", "Parquet" and so on
	Separator Separator // empty unless the table is text
	Fitting   int       // how many records fit
}

// A Place is where a row lies: a line of text, a row of a sheet or an object of JSON, counted from 1.
type Place struct {
	Unit   string
	Number int
}

// Fault says that err lies at p.
func (p Place) Fault(err error) error { return fmt.Errorf("%s %d: %w", p.Unit, p.Number, err) }

// A Row holds fields as they are stored, without quotes and outer spaces. It is valid until the next is read.
type Row struct {
	Fields [][]byte
	Place  Place

	written   []byte // the whole row, if it is text
	offset    int    // of written in its chunk
	separator Separator
}

// Blank reports whether every field is empty.
func (r *Row) Blank() bool { return Filled(r.Fields) == 0 }

// A Record is a copy of a row, in UTF-8.
type Record struct {
	Fields []string
	Text   string // the whole row; as written, if it is text
	Place  Place

	offset    int
	separator Separator
}

// Record copies the row.
func (r *Row) Record() Record {
	record := Record{Fields: make([]string, len(r.Fields)), Place: r.Place, offset: r.offset, separator: r.separator}
	for i, field := range r.Fields {
		record.Fields[i] = Decode(field)
	}
	if r.written == nil {
		record.Text = strings.Join(record.Fields[:Filled(record.Fields)], ",")
	} else {
		record.Text = Decode(bytes.TrimSpace(r.written))
	}
	return record
}

// Span returns the fields from first to last as one, for text that holds the separator without quotes.
func (r Record) Span(first, last int) string {
	parts := strings.Split(r.Text, string(r.separator)) // these keep their spaces and quotes
	if len(parts) != len(r.Fields) {
		parts = r.Fields
	}
	return strings.TrimSpace(strings.Join(parts[first:last+1], string(r.separator)))
}

// Filled is the number of fields up to the last one that is not empty.
func Filled[T string | []byte](fields []T) int {
	n := len(fields)
	for n > 0 && len(fields[n-1]) == 0 {
		n--
	}
	return n
}

// Field returns one field of a row, which is empty if the row has no such column.
func Field[T string | []byte](fields []T, column int) T {
	if column < 0 || column >= len(fields) {
		var empty T
		return empty
	}
	return fields[column]
}

// Quote shows a piece of a file in a message.
func Quote(text string) string {
	const most = 60 // characters
	if len(text) <= most {
		return fmt.Sprintf("%q", text)
	}
	return fmt.Sprintf("%.*q…", most, text)
}

// newHead counts the records that fit.
func newHead(format string, records []Record, fits func(fields []string) bool) Head {
	head := Head{Records: records, Format: format}
	for _, record := range records {
		if fits(record.Fields) {
			head.Fitting++
		}
	}
	return head
}
