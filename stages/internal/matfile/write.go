package matfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"unicode/utf8"
)

// Named is a variable to be written.
type Named struct {
	name          string
	class         uint32
	rows, columns int

	kind uint32                       // the type of its values
	bits func(row, column int) uint64 // of one value

	cells []string // instead of values, for a cell array
}

// Numbers is a matrix of class double.
func Numbers(name string, rows, columns int, rowMajor []float32) Named {
	bits := func(row, column int) uint64 { return math.Float64bits(float64(rowMajor[row*columns+column])) }
	return Named{name: name, class: classDouble, rows: rows, columns: columns, kind: miDouble, bits: bits}
}

// Scalar is one number of class double.
func Scalar(name string, value float64) Named {
	bits := func(int, int) uint64 { return math.Float64bits(value) }
	return Named{name: name, class: classDouble, rows: 1, columns: 1, kind: miDouble, bits: bits}
}

// Text is a char matrix with a row for each line, padded with spaces. If a line goes beyond ASCII,
// it is a cell array of lines instead, since Octave loads such characters only from a single row.
func Text(name string, lines []string) Named {
	beyondASCII := func(line string) bool { return utf8.RuneCountInString(line) < len(line) }
	if slices.ContainsFunc(lines, beyondASCII) {
		return Named{name: name, class: classCell, rows: len(lines), columns: 1, cells: lines}
	}
	return charMatrix(name, lines)
}

func charMatrix(name string, lines []string) Named {
	v := Named{name: name, class: classChar, rows: len(lines), kind: miUTF16}
	letters := make([][]rune, len(lines))
	for row, line := range lines {
		letters[row] = []rune(line)
		v.columns = max(v.columns, len(letters[row]))
		if slices.ContainsFunc(letters[row], func(r rune) bool { return r > math.MaxUint16 }) {
			v.kind = miUTF32 // SciPy cannot read the pairs that UTF-16 would need
		}
	}
	v.bits = func(row, column int) uint64 {
		if column < len(letters[row]) {
			return uint64(letters[row][column])
		}
		return ' '
	}
	return v
}

// Write writes an uncompressed file of version 5. The same variables give the same bytes.
func Write(w io.Writer, variables ...Named) error {
	const (
		description = "MATLAB 5.0 MAT-file, written by cofipipe"
		version     = "\x00\x01IM" // and the byte order
	)
	out := writer{bufio.NewWriterSize(w, 1<<16)} // keeps its first error for Flush
	fmt.Fprintf(out, "%-116s%s%s", description, make([]byte, 8), version)
	for _, v := range variables {
		if v.size() > math.MaxInt32 {
			return fmt.Errorf("%s is larger than the 2 GiB that a MAT file allows for a variable", v.name)
		}
		out.variable(v)
	}
	return out.Flush()
}

const tagSize = 8 // a type and a length, before each element

func (v Named) dataSize() int64 { return int64(v.rows) * int64(v.columns) * widths[v.kind] }

// size is the length of the variable's elements: its flags, dimensions, name and content.
func (v Named) size() int64 {
	size := (tagSize + 8) + (tagSize + 8) + (tagSize + padded(int64(len(v.name))))
	if v.class != classCell {
		return size + tagSize + padded(v.dataSize())
	}
	for _, cell := range v.cells {
		size += tagSize + charMatrix("", []string{cell}).size()
	}
	return size
}

type writer struct{ *bufio.Writer }

func (w writer) words(all ...uint32) {
	for _, word := range all {
		w.Write(binary.LittleEndian.AppendUint32(w.AvailableBuffer(), word))
	}
}

// pad ends an element of the given size.
func (w writer) pad(size int64) { w.Write(make([]byte, padded(size)-size)) }

func (w writer) variable(v Named) {
	w.words(miMatrix, uint32(v.size()))
	w.words(miUint32, 8, v.class, 0)
	w.words(miInt32, 8, uint32(v.rows), uint32(v.columns))
	w.words(miInt8, uint32(len(v.name)))
	w.WriteString(v.name)
	w.pad(int64(len(v.name)))
	if v.class != classCell {
		w.values(v)
	}
	for _, cell := range v.cells {
		w.variable(charMatrix("", []string{cell}))
	}
}

func (w writer) values(v Named) {
	w.words(v.kind, uint32(v.dataSize()))
	width := widths[v.kind]
	value := make([]byte, 8)
	for column := range v.columns {
		for row := range v.rows {
			binary.LittleEndian.PutUint64(value, v.bits(row, column))
			w.Write(value[:width])
		}
	}
	w.pad(v.dataSize())
}
