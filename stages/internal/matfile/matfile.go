// Package matfile reads MATLAB files of versions 4 to 7 and Octave's text format, and writes version 5.
//
// Reading is streamed: memory follows the bytes that are really there, never a size that a file declares.
package matfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Limits on what a file may declare.
const (
	maxSide      = math.MaxInt32 // rows, or columns, of a variable
	maxVariables = 10_000
	maxName      = 4096    // bytes
	maxDims      = 64      // dimensions of a variable
	maxIndexes   = 1 << 28 // rows or column starts of a sparse matrix
	maxText      = 1 << 26 // characters of a char matrix
)

// HeadSize is how much of a file Format needs to see.
const HeadSize = 128

// The formats.
const (
	v4     = "MAT v4"
	v5     = "MAT v5-v7"
	v73    = "MAT v7.3"
	octave = "Octave text"
)

// A Variable is an array in a file. Its content can be read once, during its visit.
type Variable struct {
	Name          string
	Class         string // MATLAB's name for it: "double", "logical", "char", "cell" and so on
	Rows, Columns int    // further dimensions are folded into Columns
	Sparse        bool
	Numeric       bool // a real or logical matrix of two dimensions

	values func(visit Visitor) error
	lines  func() ([]string, error) // set if its text is not stored as a matrix of values
	utf8   bool                     // the characters are bytes of UTF-8
}

// A Visitor is given one value, with its row and column counted from 0.
type Visitor func(row, column int, value float64) error

// Format names the format of a file that starts with head, or returns "" if it is none of ours.
func Format(head []byte) string {
	switch {
	case isV4(head):
		return v4
	case bytes.HasPrefix(head, []byte("# Created by Octave")) || bytes.HasPrefix(head, []byte("# name: ")):
		return octave
	case v5Order(head) != nil && v5Order(head).Uint16(head[124:]) == 0x0200:
		return v73
	case v5Order(head) != nil || bytes.HasPrefix(head, []byte("MATLAB 5.0 MAT-file")):
		return v5
	}
	return ""
}

// Walk calls visit for each variable of a file.
func Walk(r io.Reader, visit func(*Variable) error) error {
	in := bufio.NewReaderSize(r, 1<<16)
	head, err := in.Peek(HeadSize)
	if err != nil && err != io.EOF {
		return err
	}
	count := 0
	counted := func(v *Variable) error {
		count++
		if count > maxVariables {
			return fmt.Errorf("more variables than the limit of %d", maxVariables)
		}
		return visit(v)
	}
	switch Format(head) {
	case v4:
		return walkV4(in, counted)
	case v5:
		return walkV5(in, v5Order(head), counted)
	case octave:
		return walkOctave(in, counted)
	case v73:
		return errors.New("a v7.3 (HDF5) MAT file, which cannot be read; " +
			"load it in MATLAB and save it again with save('FILE.mat', '-v7')")
	}
	return errors.New("not a MAT file")
}

// Values visits what the variable stores, in no set order: every cell, or for a sparse matrix those that are set.
func (v *Variable) Values(visit Visitor) error {
	if v.values == nil {
		return fmt.Errorf("variable %s cannot be read: it is of class %s", v.Name, v.Class)
	}
	return v.values(visit)
}

// Header returns the variable without its content, to be kept after the visit.
func (v Variable) Header() *Variable {
	v.values = nil
	v.lines = nil
	return &v
}

// Lines returns the rows of a char matrix without the spaces that pad them, or the texts in a cell array.
func (v *Variable) Lines() ([]string, error) {
	if int64(v.Rows)*int64(v.Columns) > maxText {
		return nil, tooMuchText(v)
	}
	if v.lines != nil {
		return v.lines()
	}
	var rows [][]rune // they grow as the values come, since only that shows that they are really there
	err := v.Values(func(row, _ int, value float64) error {
		if row > len(rows) {
			return damaged("the text of %s is out of order", v.Name)
		}
		if row == len(rows) {
			rows = append(rows, nil)
		}
		rows[row] = append(rows[row], rune(value))
		return nil
	})
	if err != nil {
		return nil, err
	}
	lines := make([]string, len(rows))
	for r, units := range rows {
		lines[r] = strings.TrimRight(v.spell(units), " \x00")
	}
	return lines, nil
}

func notText(v *Variable) error {
	return fmt.Errorf("%s holds something other than one line of text in a cell", v)
}

func tooMuchText(v *Variable) error {
	return fmt.Errorf("variable %s has more characters than the limit of %d", v.Name, maxText)
}

// spell joins characters as they are stored: bytes of UTF-8, units of UTF-16 or whole code points.
func (v *Variable) spell(units []rune) string {
	var text []byte
	for i := 0; i < len(units); i++ {
		switch {
		case v.utf8:
			text = append(text, byte(units[i]))
		case utf16.IsSurrogate(units[i]) && i+1 < len(units):
			text = utf8.AppendRune(text, utf16.DecodeRune(units[i], units[i+1]))
			i++
		default:
			text = utf8.AppendRune(text, units[i])
		}
	}
	return string(text)
}

// String describes the variable, as in "Y (1682×943 double)".
func (v *Variable) String() string {
	kind := v.Class
	if v.Sparse {
		kind = "sparse " + kind
	}
	return fmt.Sprintf("%s (%d×%d %s)", v.Name, v.Rows, v.Columns, kind)
}

// setShape checks and stores the dimensions.
func (v *Variable) setShape(dims ...int) error {
	if len(dims) < 2 || len(dims) > maxDims {
		return damaged("variable %s has %d dimensions", v.Name, len(dims))
	}
	columns := int64(1)
	for i, side := range dims {
		if i > 0 {
			columns *= int64(side)
		}
		if side < 0 || side > maxSide || columns > maxSide {
			return damaged("variable %s has the dimensions %v; the limit for a side is %d", v.Name, dims, maxSide)
		}
	}
	v.Rows = dims[0]
	v.Columns = int(columns)
	isFlat := v.Columns == dims[1]
	v.Numeric = v.Numeric && isFlat
	return nil
}

// byColumns returns a function that takes the values of a full matrix, one column after another.
func (v *Variable) byColumns(visit Visitor) func([]float64) error {
	row, column := 0, 0
	return func(values []float64) error {
		for _, value := range values {
			if err := visit(row, column, value); err != nil {
				return err
			}
			row++
			if row == v.Rows {
				row = 0
				column++
			}
		}
		return nil
	}
}

// visitSparse passes on one value of a sparse matrix if it lies inside, counting from 1.
func (v *Variable) visitSparse(visit Visitor, row, column, value float64) error {
	inside := row >= 1 && row <= float64(v.Rows) && column >= 1 && column <= float64(v.Columns)
	if !inside {
		return damaged("%s has a value at (%g, %g)", v, row, column)
	}
	return visit(int(row)-1, int(column)-1, value)
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("damaged MAT file (%w); copy or save it again", fmt.Errorf(format, args...))
}

// readFault explains an error that came up where more bytes were due.
func readFault(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return damaged("it ends too early")
	}
	return damaged("%w", err)
}

// skipRest reads what is left of a variable, and finds out if the file ends before it does.
func skipRest(body *io.LimitedReader) error {
	if _, err := io.CopyN(io.Discard, body, body.N); err != nil {
		return readFault(err)
	}
	return nil
}

// atEnd reports whether the file ends here.
func atEnd(in *bufio.Reader) (bool, error) {
	_, err := in.Peek(1)
	if err == io.EOF {
		return true, nil
	}
	return false, err
}
