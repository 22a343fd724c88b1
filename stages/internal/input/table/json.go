package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// The columns of JSON are the keys that its first objects have.
const (
	keyObjects = 1000
	keyBytes   = 4 << 20 // or fewer objects, if they are large
	keyFields  = 4 << 20 // or have many keys among them
	maxKeys    = 20_000
)

// jsonStart also matches JSON below comments or a Markdown fence, so that it is refused as that and not read as text.
var jsonStart = regexp.MustCompile(`^\s*(?:(?://|#|\x60).*\s+)*(\{\s*["'}]|\[\s*(\{\s*["'}]|\[|\]\s*$))`)

var errNotRecords = errors.New(`JSON, but not an object for each row; ` +
	`save it as JSON lines or an array of objects (in pandas, orient="records")`)

// A jsonReader reads objects, one after another or in an array, as rows.
type jsonReader struct {
	decoder *jsontext.Decoder
	limit   *io.LimitedReader // keeps the decoder from holding an endless value
	names   []string
	columns map[string]int
	settled bool // a new key no longer adds a column
	nested  bool // every value so far is an object or an array
	row     Row
	key     []byte
}

func openJSON(from io.Reader, share func() float64) (Table, error) {
	j := &jsonReader{limit: &io.LimitedReader{R: from}, columns: map[string]int{}, nested: true}
	j.row.Place.Unit = "object"
	j.decoder = jsontext.NewDecoder(j.limit, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	rows, err := j.firstRows()
	if j.nested && len(j.names) > 0 {
		return nil, errNotRecords
	}
	if err != nil {
		return nil, err
	}
	j.settled = true
	header := newRow(j.names, Place{Unit: "object", Number: 1})
	rows = append([]*Row{header}, rows...)
	return &rowTable{format: "JSON", named: true, width: len(j.names), ahead: rows, read: j.next, share: share}, nil
}

func (j *jsonReader) firstRows() ([]*Row, error) {
	var rows []*Row
	for len(rows) < keyObjects && j.decoder.InputOffset() < keyBytes && len(rows)*len(j.names) < keyFields {
		row, err := j.next()
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, err
		}
		rows = append(rows, row.clone())
	}
	return rows, nil
}

// next reads an object, or returns io.EOF.
func (j *jsonReader) next() (*Row, error) {
	j.limit.N = maxLine
	j.row.Place.Number++
	err := j.readObject()
	var syntax *jsontext.SyntacticError
	switch {
	case err == nil:
		return &j.row, nil
	case j.limit.N == 0:
		return nil, j.row.Place.Fault(errLongLine)
	case errors.As(err, &syntax):
		return nil, j.row.Place.Fault(fmt.Errorf("not valid JSON: %v", syntax.Err))
	case errors.Unwrap(err) != nil: // the file's own fault, without the decoder's words around it
		return nil, errors.Unwrap(err)
	}
	return nil, err
}

func (j *jsonReader) readObject() error {
	if err := j.enterObject(); err != nil {
		return err
	}
	for c := range j.row.Fields {
		j.row.Fields[c] = j.row.Fields[c][:0]
	}
	for j.decoder.PeekKind() != '}' {
		if err := j.readMember(); err != nil {
			return err
		}
	}
	_, err := j.decoder.ReadToken()
	return err
}

// enterObject reads the brace that opens an object, and before it the brackets of an outer array.
func (j *jsonReader) enterObject() error {
	for {
		token, err := j.decoder.ReadToken()
		if err != nil {
			return err
		}
		if token.Kind() == '{' {
			return nil
		}
		isOuterBracket := token.Kind() == '[' && j.decoder.StackDepth() == 1 || token.Kind() == ']'
		if !isOuterBracket {
			return errNotRecords
		}
	}
}

func (j *jsonReader) readMember() error {
	key, err := j.decoder.ReadValue()
	if err != nil {
		return err
	}
	j.key = appendText(j.key[:0], key)
	column, known := j.columns[string(j.key)]
	if !known && j.settled {
		return j.decoder.SkipValue()
	}
	if !known {
		column = len(j.names)
		if column == maxKeys {
			return fmt.Errorf("has more keys than the limit of %d", maxKeys)
		}
		j.columns[string(j.key)] = column
		j.names = append(j.names, string(j.key))
		j.row.pad(len(j.names))
	}
	kind := j.decoder.PeekKind()
	j.nested = j.nested && (kind == '{' || kind == '[')
	j.row.Fields[column], err = j.appendValue(j.row.Fields[column][:0])
	return err
}

// appendValue reads a value as a field. An array, such as one of genres, is joined by "|".
// Null and an object are empty.
func (j *jsonReader) appendValue(field []byte) ([]byte, error) {
	if j.decoder.PeekKind() != '[' {
		value, err := j.decoder.ReadValue()
		return appendText(field, value), err
	}
	if _, err := j.decoder.ReadToken(); err != nil {
		return nil, err
	}
	for j.decoder.PeekKind() != ']' {
		value, err := j.decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		if len(field) > 0 {
			field = append(field, '|')
		}
		field = appendText(field, value)
	}
	_, err := j.decoder.ReadToken()
	return field, err
}

// appendText appends a string without its quotes, or a number or a boolean as it is written.
func appendText(field []byte, value jsontext.Value) []byte {
	switch value.Kind() {
	case '0', 't', 'f':
		return append(field, value...)
	case '"':
		if bytes.IndexByte(value, '\\') < 0 {
			return append(field, value[1:len(value)-1]...)
		}
		field, _ = jsontext.AppendUnquote(field, value) // the decoder has checked it
	}
	return field
}
