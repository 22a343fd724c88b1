package input

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/input/table"
)

// ID returns the id that text spells, by the rules for a field of a file: 101.0 is 101, and '=x is =x.
// Text that no file could hold as an id is returned as it is.
func ID(text string) string {
	id, err := cleanID(text)
	if err != nil {
		return text
	}
	return id
}

// Programs that keep ids as floats write 12 as 12.0 or 1.2e+01. This leaves out 1.000, which may be a thousand.
var floatSpelled = lazyPattern(`^(?:(?:0|[1-9]\d*)\.(?:00?|0{4,})|\d(?:\.\d+)?(?:e\+\d\d|E\+0\d))$`)

var (
	errEmptyID   = errors.New("id is empty")
	errMissingID = errors.New("id is missing")
)

func checkID(id string) error {
	switch {
	case id == "":
		return errEmptyID
	case len(id) > maxIDLength:
		return fmt.Errorf("id is longer than the limit of %d bytes", maxIDLength)
	case strings.ContainsFunc(id, func(r rune) bool { return r < ' ' && r != '\t' }):
		return errors.New("id holds a line break or a control character")
	}
	return nil
}

// cleanID returns the id that a field spells.
func cleanID(field string) (string, error) {
	if err := checkID(field); err != nil {
		return "", err
	}
	if !isDigit(field[0]) || !strings.ContainsAny(field, ".+") {
		return unguard(field), nil
	}
	if !floatSpelled().MatchString(field) {
		return field, nil
	}
	if !strings.Contains(field, "+") {
		whole, _, _ := strings.Cut(field, ".")
		return whole, nil
	}
	value, _ := strconv.ParseFloat(field, 64) // the pattern allows only numbers
	if isWhole(value) {
		return table.SpellReal(value), nil
	}
	return field, nil
}

// unguard drops the ' that our CSV files put before text which a spreadsheet would run as a formula.
func unguard(text string) string {
	if len(text) > 1 && text[0] == '\'' && strings.IndexByte("=+-@\t\r", text[1]) >= 0 {
		return text[1:]
	}
	return text
}

// badID says whose id is at fault, and in which row.
func badID(whose string, err error, record table.Record) error {
	return fmt.Errorf("the %s %w in %s", whose, err, table.Quote(record.Text))
}

// A coder finds the codes of ids for one worker, and remembers them so that it seldom takes the shared lock.
type coder struct {
	ids        *gather.IDs
	blankWords bool                   // NA or #REF! is a lost id, not a name
	known      map[xxh3.Uint128]int32 // by the hash of the spelling
	last       []byte
	lastCode   int32
}

// isLost reports whether an error of a coder says that a row has no id at all.
func isLost(err error) bool { return err == errEmptyID || err == errMissingID }

// code returns the code of one value of a column.
func (c *coder) code(column *table.Column, row int) (int32, error) {
	switch column.Kind {
	case table.Text:
		return c.lookUp(column.Text[row])
	case table.Integer:
		return c.number(column.Integers[row])
	case table.Real:
		return c.real(column.Reals[row])
	}
	return c.lookUp(column.Spell(row))
}

func (c *coder) real(value float64) (int32, error) {
	if math.IsNaN(value) {
		return 0, errEmptyID
	}
	if !isWhole(value) {
		return 0, errors.New("id is not a whole number below 2^53")
	}
	return c.number(int64(value))
}

func (c *coder) number(n int64) (int32, error) {
	if n == table.Null {
		return 0, errEmptyID
	}
	if n >= 0 && n < gather.SmallIDs {
		return int32(n), nil
	}
	var spelled [len("-9223372036854775808")]byte
	return c.lookUp(strconv.AppendInt(spelled[:0], n, 10))
}

func (c *coder) lookUp(field []byte) (int32, error) {
	if len(field) > 0 && bytes.Equal(field, c.last) {
		return c.lastCode, nil
	}
	hash := xxh3.Hash128(field)
	code, found := c.known[hash]
	if !found {
		var err error
		code, err = c.learn(string(field), hash)
		if err != nil {
			return 0, err
		}
	}
	c.last = append(c.last[:0], field...)
	c.lastCode = code
	return code, nil
}

func (c *coder) learn(spelled string, hash xxh3.Uint128) (int32, error) {
	const maxKnown = 1 << 18 // ids that each worker remembers
	id, err := cleanID(table.Decode(spelled))
	if err != nil {
		return 0, err
	}
	if c.blankWords && (isBlank(id) || id[0] == '#' && spreadsheetError().MatchString(id)) {
		return 0, errMissingID
	}
	code := c.ids.Code(id)
	if c.known == nil {
		c.known = map[xxh3.Uint128]int32{}
	}
	if len(c.known) < maxKnown {
		c.known[hash] = code
	}
	return code, nil
}

var spreadsheetError = lazyPattern(`^#(#+|[A-Z/0]+[!?])$`)
