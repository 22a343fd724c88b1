package export

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// SpreadsheetText returns text that a spreadsheet will not run as a formula.
func SpreadsheetText(text string) string {
	if text == "" || !strings.ContainsRune("=+-@\t\r", rune(text[0])) {
		return text
	}
	if _, err := strconv.ParseInt(text, 10, 64); err == nil {
		return text
	}
	return "'" + text
}

// header names what each row has: its id, an item's title, its columns and its factors.
func (t table) header() []string {
	header := []string{t.side}
	if t.titles != nil {
		header = append(header, "title")
	}
	for _, c := range t.columns {
		header = append(header, c.name)
	}
	for f := range t.rank {
		header = append(header, fmt.Sprint("f", f+1))
	}
	return header
}

func (t table) csv() Content {
	return inParts(t.header(), len(t.ids), func(text []byte, q *quoter, row int) []byte {
		if id := t.ids[row]; t.titles != nil {
			text = append(text, q.quote(id, t.titles.Name(id))...)
		} else {
			text = append(text, q.quote(id)...)
		}
		for _, c := range t.columns {
			text = appendNumber(text, c.values[row])
		}
		for _, v := range t.factors[row*t.rank:][:t.rank] {
			text = appendNumber(text, v)
		}
		return append(text, '\n')
	})
}

func visitsCSV(m *lowrank.Model) Content {
	header := []string{"user", "start", "seconds", "shift"}
	return inParts(header, len(m.Users), func(text []byte, q *quoter, u int) []byte {
		user := q.quote(m.Users[u])
		for _, v := range m.Visits {
			for at := v.Start[u]; at < v.Start[u+1]; at++ {
				text = append(text, user...)
				text = appendWhole(text, v.Window[at]*v.Seconds)
				text = appendWhole(text, v.Seconds)
				text = appendNumber(text, v.Shift[at])
				text = append(text, '\n')
			}
		}
		return text
	})
}

// inParts writes a header line and then rows. It words a batch of them on all cores, while it writes the batch before.
func inParts(header []string, rows int, appendRow func(text []byte, q *quoter, row int) []byte) Content {
	const rowsPerPart, partsPerBatch = 128, 32
	return func(w io.Writer) error {
		parts, before := make([][]byte, partsPerBatch), make([][]byte, partsPerBatch)
		before[0] = []byte(strings.Join(header, ",") + "\n")
		for first := 0; first < rows; first += rowsPerPart * partsPerBatch {
			var writing errgroup.Group
			writing.Go(func() error { return writeAll(w, before) })
			parallel.With(partsPerBatch, newQuoter, func(q *quoter, part int) {
				text := parts[part][:0]
				from := first + part*rowsPerPart
				for row := from; row < min(from+rowsPerPart, rows); row++ {
					text = appendRow(text, q, row)
				}
				parts[part] = text
			})
			if err := writing.Wait(); err != nil {
				return err
			}
			parts, before = before, parts
		}
		return writeAll(w, before)
	}
}

func writeAll(w io.Writer, parts [][]byte) error {
	for _, text := range parts {
		if _, err := w.Write(text); err != nil {
			return err
		}
	}
	return nil
}

// quoter writes text as the start of a CSV line. Numbers need no quoting, and skip this slower way.
type quoter struct {
	line   bytes.Buffer
	writer *csv.Writer
}

func newQuoter() *quoter {
	q := &quoter{}
	q.writer = csv.NewWriter(&q.line)
	return q
}

// quote returns bytes that last until its next call.
func (q *quoter) quote(cells ...string) []byte {
	for c := range cells {
		cells[c] = SpreadsheetText(cells[c])
	}
	q.line.Reset()
	_ = q.writer.WriteAll([][]string{cells}) // writing to memory cannot fail
	return bytes.TrimSuffix(q.line.Bytes(), []byte("\n"))
}

func appendNumber(text []byte, v float32) []byte {
	return strconv.AppendFloat(append(text, ','), float64(v), 'g', -1, 32)
}

func appendWhole(text []byte, n uint32) []byte {
	return strconv.AppendUint(append(text, ','), uint64(n), 10)
}
