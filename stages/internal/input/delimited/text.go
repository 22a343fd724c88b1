// Package delimited reads tables of text in chunks, on all cores where that pays.
//
// It does what encoding/csv does not: separators of two characters, runs of spaces, bare
// carriage returns, quotes escaped by a backslash, and reading without an allocation per record.
package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// MaxLine is the greatest length of a record, in bytes.
const MaxLine = 8 << 20

const (
	chunkSize  = 128 << 10
	sampleSize = 100 // records
)

// A Separator stands between fields.
type Separator string

// The separators that readers treat in a way of their own.
const (
	Tab    Separator = "\t"
	Comma  Separator = ","
	Spaces Separator = " " // any run of spaces and tabs
)

// Those that are least likely to be part of a field come first.
var separators = []Separator{"::", Tab, ";", Comma, "|", Spaces}

// Name is the separator in words.
func (s Separator) Name() string {
	return map[Separator]string{"::": "::", Tab: "tab", ";": "semicolon", Comma: "comma", "|": "|", Spaces: "space"}[s]
}

// A Record is a row of the table.
type Record struct {
	Fields []string
	Text   string // as written
	Line   int

	offset    int
	separator Separator
}

// Span returns the fields from first to last as one, for text that holds the separator without quotes.
func (r Record) Span(first, last int) string {
	parts := strings.Split(r.Text, string(r.separator)) // these keep their spaces and quotes
	if len(parts) != len(r.Fields) {
		parts = r.Fields
	}
	return strings.TrimSpace(strings.Join(parts[first:last+1], string(r.separator)))
}

// AtLine says where err lies.
func AtLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }

// Text is a table that is being read. Call Choose, perhaps StartAt, and then Each or InParallel.
type Text struct {
	Separator Separator

	from    io.Reader
	pending []byte // read, and not yet handed out
	ended   bool   // pending is all that is left
	lines   int    // those before the next chunk to be finished
}

// Open reads the start of a table in UTF-8, UTF-16 or Windows-1252.
func Open(r io.Reader) (*Text, error) {
	t := &Text{from: &decoder{from: r}, Separator: Comma}
	for size := chunkSize; !t.ended && size <= MaxLine && wholeLines(t.pending) == 0; size *= 2 {
		var err error
		if t.pending, err = t.fill(t.pending, size); err != nil {
			return nil, err
		}
		if bytes.IndexByte(t.pending, 0) >= 0 {
			return nil, errors.New("neither text nor a MAT file; save it as CSV in UTF-8")
		}
	}
	if wholeLines(t.pending) == 0 {
		return nil, AtLine(1, errLongLine)
	}
	t.pending = bytes.TrimPrefix(t.pending, []byte("\uFEFF"))
	return t, nil
}

var errLongLine = fmt.Errorf("longer than the limit of %d MiB", MaxLine>>20)

// fill reads until buffer holds size bytes. It ends the last line of the text.
func (t *Text) fill(buffer []byte, size int) ([]byte, error) {
	buffer = slices.Grow(buffer, max(size-len(buffer), 0)+1+padding)
	for !t.ended && len(buffer) < size {
		n, err := t.from.Read(buffer[len(buffer):size])
		buffer = buffer[:len(buffer)+n]
		if err == io.EOF {
			t.ended, buffer = true, append(buffer, '\n')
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

// Choose sets the separator by how many of the first records fit, and returns those records,
// blank ones aside. If none fits under any separator, it reports false and splits at commas.
func (t *Text) Choose(fits func(fields []string) bool) (sample []Record, ok bool) {
	samples, counts := make([][]Record, len(separators)), make([]int, len(separators))
	for i, separator := range separators {
		samples[i] = t.sample(separator)
		for _, record := range samples[i] {
			if fits(record.Fields) {
				counts[i]++
			}
		}
	}
	// Titles and notes fit some separator by chance, so a likelier one need not have the most.
	most := slices.Max(counts)
	chosen := slices.IndexFunc(counts, func(count int) bool { return 2*count >= most })
	if most == 0 {
		chosen = slices.Index(separators, Comma)
	}
	t.Separator = separators[chosen]
	return samples[chosen], most > 0
}

func (t *Text) sample(separator Separator) (records []Record) {
	var s Scanner
	s.reset(t.pending[:wholeLines(t.pending)], separator)
	for len(records) < sampleSize && s.Next() {
		if !s.Blank() {
			records = append(records, s.Record())
		}
	}
	return records
}

// StartAt skips what comes before a record of the sample.
func (t *Text) StartAt(first Record) {
	t.pending, t.lines = t.pending[first.offset:], first.Line-1
}

// next points s at the next chunk of whole records, reusing its memory. The chunk is empty at the end.
func (t *Text) next(s *Scanner) error {
	buffer := append(s.text[:0], t.pending...)
	for size := chunkSize; ; size *= 2 {
		var err error
		if buffer, err = t.fill(buffer, size); err != nil {
			return err
		}
		end := wholeLines(buffer)
		if end == 0 && !t.ended && size >= MaxLine {
			return errLongLine
		}
		// A line end may lie inside quotes, which only a scan can tell.
		if !t.ended && bytes.IndexByte(buffer[:end], '"') >= 0 {
			for s.reset(buffer[:end], t.Separator); s.Next(); {
			}
			if s.to > 0 || size < MaxLine {
				end = s.to
			}
		}
		if end > 0 || t.ended {
			t.pending = append(t.pending[:0], buffer[end:]...)
			s.reset(buffer[:end], t.Separator)
			return nil
		}
	}
}

// Each calls do for every record in turn, with Line counted from the start of the file.
func (t *Text) Each(do func(*Scanner) error) error {
	for s := new(Scanner); ; t.lines = s.lines {
		if err := t.next(s); err != nil || len(s.text) == 0 {
			return t.locate(err)
		}
		for s.lines = t.lines; s.Next(); {
			if err := do(s); err != nil {
				return AtLine(s.Line, err)
			}
		}
		if s.err != nil {
			return AtLine(s.Line, s.err)
		}
	}
}

// locate gives a fault of next its line, once the chunks before it are finished.
func (t *Text) locate(err error) error {
	if err == errLongLine {
		return AtLine(t.lines+1, err)
	}
	return err
}

// A Worker takes chunks one at a time.
type Worker struct {
	// Parse reads a chunk while other workers read theirs. Its error lies on the scanner's Line.
	Parse func(*Scanner) error
	// Finish follows it, for one chunk at a time and in the order of the file.
	Finish func(linesBefore int) error
}

// InParallel shares the records among workers, and returns the fault that comes first in the file.
func (t *Text) InParallel(newWorker func() Worker) (fault error) {
	var reading sync.Mutex
	var stop atomic.Bool
	latest := make(chan struct{}) // closed when the chunk last handed out is finished
	close(latest)
	parallel.For(runtime.GOMAXPROCS(0), func(int) {
		worker, s := newWorker(), new(Scanner)
		for !stop.Load() {
			reading.Lock()
			readErr := t.next(s)
			turn, finished := latest, make(chan struct{})
			latest = finished
			reading.Unlock()

			last := readErr != nil || len(s.text) == 0
			var parseErr error
			if !last {
				parseErr = errors.Join(worker.Parse(s), s.err)
			}
			<-turn
			switch {
			case fault != nil:
			case last:
				fault = t.locate(readErr)
			case parseErr != nil:
				fault = AtLine(t.lines+s.Line, parseErr)
			default:
				fault = worker.Finish(t.lines)
				t.lines += s.lines
			}
			if last || fault != nil {
				stop.Store(true)
			}
			close(finished)
		}
	})
	return fault
}
