// Package matfile reads MATLAB files of versions 4 to 7 and Octave's text format, and writes version 5.
//
// Reading is streamed: memory follows the bytes that are really there, never a size that a file declares.
package matfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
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
	MaxSide      = math.MaxInt32 // rows, or columns, of a variable
	MaxVariables = 10_000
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
	utf8   bool // the characters are bytes of UTF-8
}

// A Visitor is given one value, with its row and column counted from 0.
type Visitor func(row, column int, value float64) error

// Format names the format of a file that starts with head, or returns "" if it is none of ours.
func Format(head []byte) string {
	switch {
	case v4Order(head) != nil:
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
		if count++; count > MaxVariables {
			return fmt.Errorf("more variables than the limit of %d", MaxVariables)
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
		return errors.New("a v7.3 (HDF5) MAT file, which cannot be read; load it in MATLAB and save it again with save('FILE.mat', '-v7')")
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
	return &v
}

// Lines returns the rows of a char matrix, without the spaces that pad them.
func (v *Variable) Lines() ([]string, error) {
	if int64(v.Rows)*int64(v.Columns) > maxText {
		return nil, fmt.Errorf("variable %s has more characters than the limit of %d", v.Name, maxText)
	}
	var rows [][]rune
	err := v.Values(func(row, _ int, value float64) error {
		if row > len(rows) {
			return damaged("the text of %s is out of order", v.Name)
		} else if row == len(rows) {
			rows = append(rows, nil)
		}
		rows[row] = append(rows[row], rune(value))
		return nil
	})
	lines := make([]string, len(rows))
	for r, units := range rows {
		var line []byte
		for i := 0; i < len(units); i++ {
			switch {
			case v.utf8:
				line = append(line, byte(units[i]))
			case utf16.IsSurrogate(units[i]) && i+1 < len(units):
				line = utf8.AppendRune(line, utf16.DecodeRune(units[i], units[i+1]))
				i++
			default:
				line = utf8.AppendRune(line, units[i])
			}
		}
		lines[r] = strings.TrimRight(string(line), " \x00")
	}
	return lines, err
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
	v.Rows, v.Columns = dims[0], 1
	for i, side := range dims {
		if side < 0 || side > MaxSide || i > 0 && int64(v.Columns)*int64(side) > MaxSide {
			return damaged("variable %s has the dimensions %v; the limit for a side is %d", v.Name, dims, MaxSide)
		}
		if i > 0 {
			v.Columns *= side
		}
	}
	v.Numeric = v.Numeric && v.Columns == dims[1]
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
			if row++; row == v.Rows {
				row, column = 0, column+1
			}
		}
		return nil
	}
}

// visitSparse passes on one value of a sparse matrix if it lies inside, counting from 1.
func (v *Variable) visitSparse(visit Visitor, row, column, value float64) error {
	if !(row >= 1 && row <= float64(v.Rows) && column >= 1 && column <= float64(v.Columns)) {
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

// The types in which version 5 stores numbers, and its two containers.
const (
	miInt8 = iota + 1
	miUint8
	miInt16
	miUint16
	miInt32
	miUint32
	miSingle
	_
	miDouble
	_
	_
	miInt64
	miUint64
	miMatrix
	miCompressed
	miUTF8
	miUTF16
	miUTF32
)

var widths = map[uint32]int64{
	miInt8: 1, miUint8: 1, miUTF8: 1, miInt16: 2, miUint16: 2, miUTF16: 2,
	miInt32: 4, miUint32: 4, miSingle: 4, miUTF32: 4, miDouble: 8, miInt64: 8, miUint64: 8,
}

// readNumbers reads count numbers of a type in widths, and hands them to take in batches.
func readNumbers(r io.Reader, order binary.ByteOrder, kind uint32, count int64, take func([]float64) error) error {
	batch, width := min(count, 4096), widths[kind]
	raw, values := make([]byte, batch*width), make([]float64, batch)
	for ; count > 0; count -= batch {
		batch = min(count, batch)
		if _, err := io.ReadFull(r, raw[:batch*width]); err != nil {
			return readFault(err)
		}
		for i := range values[:batch] {
			switch b := raw[int64(i)*width:]; kind {
			case miUint8, miUTF8:
				values[i] = float64(b[0])
			case miInt8:
				values[i] = float64(int8(b[0]))
			case miUint16, miUTF16:
				values[i] = float64(order.Uint16(b))
			case miInt16:
				values[i] = float64(int16(order.Uint16(b)))
			case miUint32, miUTF32:
				values[i] = float64(order.Uint32(b))
			case miInt32:
				values[i] = float64(int32(order.Uint32(b)))
			case miUint64:
				values[i] = float64(order.Uint64(b))
			case miInt64:
				values[i] = float64(int64(order.Uint64(b)))
			case miSingle:
				values[i] = float64(math.Float32frombits(order.Uint32(b)))
			case miDouble:
				values[i] = math.Float64frombits(order.Uint64(b))
			}
		}
		if err := take(values[:batch]); err != nil {
			return err
		}
	}
	return nil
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
