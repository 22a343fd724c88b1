package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"strings"
)

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
	padding  = 8 // spare bytes after a chunk, so that it can be read a word at a time
)

var (
	errOpenQuote = errors.New(`a quote (") is opened and not closed`)
	unescape     = strings.NewReplacer(`""`, `"`, `\"`, `"`)
)

// A scanner splits one chunk of text into rows.
//
// It does what encoding/csv does not: separators of two characters, runs of spaces, bare
// carriage returns, quotes escaped by a backslash, and reading without an allocation per row.
type scanner struct {
	fields [][]byte // of the current row
	line   int      // where the current row starts
	err    error    // the fault on that line that ended the scan, if any

	separator Separator
	text      []byte // ends with a line end, and has padding in its capacity
	from, to  int    // the current row
	lines     int    // line ends passed
}

func (s *scanner) reset(text []byte, separator Separator, linesBefore int) {
	*s = scanner{fields: s.fields[:0], separator: separator, text: text, lines: linesBefore}
}

func (s *scanner) place() Place { return Place{Unit: "line", Number: s.line} }

func (s *scanner) row() *Row {
	return &Row{Fields: s.fields, Place: s.place(), written: s.text[s.from:s.to], offset: s.from, separator: s.separator}
}

// next moves to the next row, which may be blank, and reports whether there is one.
func (s *scanner) next() bool {
	at := s.to
	if at == len(s.text) {
		return false
	}
	s.from = at
	s.line = s.lines + 1
	text := s.text[:len(s.text)+padding]
	fields := s.fields[:0]
	mark := s.separator[0]
	width := len(s.separator)
	for {
		// Most fields are plain: nothing to trim or unquote, and the first stop ends them.
		end := nextStop(text, at, mark)
		stop := text[end]
		if end > at && text[at] > '"' && text[end-1] != ' ' &&
			(stop == mark && text[end+width-1] == mark || isLineEnd(stop)) {
			fields = append(fields, text[at:end])
		} else {
			var field []byte
			field, end = s.field(at)
			if s.err != nil {
				return false
			}
			fields = append(fields, field)
			stop = text[end]
		}
		if !isLineEnd(stop) {
			at = end + width
			continue
		}
		end++
		if stop == '\r' && end < len(s.text) && text[end] == '\n' {
			end++
		}
		if mark == ' ' { // spaces at the end of a line part nothing
			fields = fields[:max(Filled(fields), 1)]
		}
		s.fields = fields
		s.to = end
		s.lines++
		return true
	}
}

// nextStop finds the next byte that is mark or a control character up to '\r'. It tests eight bytes
// at once: subtracting n from each borrows from the high bit of those that are below n.
func nextStop(text []byte, at int, mark byte) int {
	marks := lowBits * uint64(mark)
	for ; ; at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		other := word ^ marks // zero where the mark is
		found := ((other-lowBits)&^other | (word-lowBits*('\r'+1))&^word) & highBits
		if found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *scanner) isSpace(c byte) bool { return c == ' ' || c == '\t' && s.separator != Tab }

func (s *scanner) skipSpaces(at int) int {
	for s.isSpace(s.text[at]) {
		at++
	}
	return at
}

// endsField reports whether a separator or a line end starts at text[at].
func (s *scanner) endsField(at int) bool {
	c := s.text[at]
	if c == s.separator[0] {
		return s.text[at+len(s.separator)-1] == c
	}
	return isLineEnd(c) || c == '\t' && s.separator == Spaces
}

// field reads any field, and returns it with the place of the separator or line end after it.
func (s *scanner) field(at int) (field []byte, end int) {
	if s.text[at] != '"' {
		at = s.skipSpaces(at)
	}
	if s.text[at] == '"' {
		field, end = s.quoted(at + 1)
		if end > 0 || s.err != nil {
			return field, end
		}
	}
	end = at
	for !s.endsField(end) {
		end++
	}
	last := end
	for last > at && s.isSpace(s.text[last-1]) {
		last--
	}
	return s.text[at:last], end
}

// quoted reads a field whose opening quote is before text[from]. Inside, a quote is "" as RFC 4180 has it,
// or \" if the field is not valid that way. The end is 0 if the quotes are only part of the text, as in `"Heat" Extras`.
func (s *scanner) quoted(from int) (field []byte, end int) {
	text := s.text[:len(s.text)+padding]
	stop := nextStop(text, from, '"')
	if text[stop] == '"' && s.endsField(stop+1) { // most quoted fields are on one line, and hold no quote
		return text[from:stop], stop + 1
	}
	q := s.closingQuote(from, false)
	if q.end == 0 {
		q = s.closingQuote(from, true)
	}
	if q.end == 0 {
		if q.lines > 0 {
			s.err = errOpenQuote
		}
		return nil, 0
	}
	s.lines += q.lines
	field = s.text[from:q.at]
	switch {
	case q.backslashes:
		return []byte(unescape.Replace(string(field))), q.end
	case q.doubled:
		return bytes.ReplaceAll(field, []byte(`""`), []byte(`"`)), q.end
	}
	return field, q.end
}

// A closing is the result of a search for the quote that ends a field.
type closing struct {
	at, end              int // of the quote, and of the separator after it; 0 if there is none
	lines                int // line ends passed
	doubled, backslashes bool
}

func (s *scanner) closingQuote(from int, allowBackslash bool) closing {
	var q closing
	for at := from; at < len(s.text); at++ {
		c := s.text[at]
		if c != '"' {
			if c == '\n' || c == '\r' && !bytes.HasPrefix(s.text[at+1:], []byte("\n")) {
				q.lines++
			}
			continue
		}
		end := at + 1
		if !s.endsField(end) {
			end = s.skipSpaces(end)
		}
		switch {
		case s.endsField(end):
			q.at, q.end = at, end
			return q
		case allowBackslash && s.text[at-1] == '\\':
			q.backslashes = true
		case s.text[at+1] == '"':
			q.doubled = true
			at++
		default:
			return q
		}
	}
	return q
}
