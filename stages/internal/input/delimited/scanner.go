package delimited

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

// A Scanner splits one chunk into records.
type Scanner struct {
	Fields [][]byte // of the current record, without quotes and outer spaces; valid until Next
	Line   int      // where the current record starts, from 1 in each chunk

	separator Separator
	text      []byte // ends with a line end, and has padding in its capacity
	from, to  int    // the current record
	lines     int    // line ends passed
	err       error
}

func (s *Scanner) reset(text []byte, separator Separator) {
	*s = Scanner{Fields: s.Fields[:0], separator: separator, text: text}
}

// Err returns the fault that ended the scan, if any. It lies on Line.
func (s *Scanner) Err() error { return s.err }

// Blank reports whether every field of the record is empty.
func (s *Scanner) Blank() bool { return Filled(s.Fields) == 0 }

// Filled is the number of fields up to the last one that is not empty.
func Filled[T string | []byte](fields []T) int {
	n := len(fields)
	for n > 0 && len(fields[n-1]) == 0 {
		n--
	}
	return n
}

// Next moves to the next record, which may be blank, and reports whether there is one.
func (s *Scanner) Next() bool {
	at := s.to
	if at == len(s.text) {
		return false
	}
	s.from, s.Line = at, s.lines+1
	text, fields := s.text[:len(s.text)+padding], s.Fields[:0]
	mark, width := s.separator[0], len(s.separator)
	for {
		// Most fields are plain: nothing to trim or unquote, and the first stop ends them.
		end := nextStop(text, at, mark)
		stop := text[end]
		if end > at && text[at] > '"' && text[end-1] != ' ' && (stop == mark && text[end+width-1] == mark || isLineEnd(stop)) {
			fields = append(fields, text[at:end])
		} else {
			var field []byte
			if field, end = s.field(at); s.err != nil {
				return false
			}
			fields, stop = append(fields, field), text[end]
		}
		if !isLineEnd(stop) {
			at = end + width
			continue
		}
		if end++; stop == '\r' && end < len(s.text) && text[end] == '\n' {
			end++
		}
		if s.separator == Spaces {
			fields = fields[:max(Filled(fields), 1)]
		}
		s.Fields, s.to = fields, end
		s.lines++
		return true
	}
}

// nextStop finds the next byte that is mark or a control character up to '\r'.
func nextStop(text []byte, at int, mark byte) int {
	for marks := lowBits * uint64(mark); ; at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		other := word ^ marks
		if found := ((other-lowBits)&^other | (word-lowBits*('\r'+1))&^word) & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func (s *Scanner) isSpace(c byte) bool { return c == ' ' || c == '\t' && s.separator != Tab }

func (s *Scanner) skipSpaces(at int) int {
	for s.isSpace(s.text[at]) {
		at++
	}
	return at
}

// endsField reports whether a separator or a line end starts at text[at].
func (s *Scanner) endsField(at int) bool {
	c := s.text[at]
	if c == s.separator[0] {
		return s.text[at+len(s.separator)-1] == c
	}
	return isLineEnd(c) || c == '\t' && s.separator == Spaces
}

// field reads any field, and returns it with the place of the separator or line end after it.
func (s *Scanner) field(at int) (field []byte, end int) {
	at = s.skipSpaces(at)
	if s.text[at] == '"' {
		if field, end = s.quoted(at + 1); end > 0 || s.err != nil {
			return field, end
		}
	}
	for end = at; !s.endsField(end); end++ {
	}
	last := end
	for last > at && s.isSpace(s.text[last-1]) {
		last--
	}
	return s.text[at:last], end
}

// quoted reads a field whose opening quote is before text[from]. Inside, a quote is "" or \".
// The end is 0 if the quotes are only part of the text, as in `"Heat" Extras`.
func (s *Scanner) quoted(from int) (field []byte, end int) {
	escapes, lines := false, 0
	for at := from; at < len(s.text); at++ {
		c := s.text[at]
		if c != '"' {
			if c == '\n' || c == '\r' && !bytes.HasPrefix(s.text[at+1:], []byte("\n")) {
				lines++
			}
			continue
		}
		if end = at + 1; !s.endsField(end) {
			end = s.skipSpaces(end)
		}
		switch {
		case s.endsField(end):
			s.lines += lines
			if escapes {
				return []byte(unescape.Replace(string(s.text[from:at]))), end
			}
			return s.text[from:at], end
		case s.text[at-1] == '\\':
			escapes = true
		case s.text[at+1] == '"':
			escapes = true
			at++
		case lines == 0:
			return nil, 0
		default:
			at = len(s.text)
		}
	}
	s.err = errOpenQuote
	return nil, 0
}

// Record copies the current record.
func (s *Scanner) Record() Record {
	fields := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		fields[i] = string(field)
	}
	return Record{Fields: fields, Text: string(bytes.TrimSpace(s.text[s.from:s.to])), Line: s.Line, offset: s.from, separator: s.separator}
}
