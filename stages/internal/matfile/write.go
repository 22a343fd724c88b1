package matfile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"unicode/utf16"
)

// Named is a variable to be written.
type Named struct {
	name          string
	class, kind   uint32
	rows, columns int
	cell          func(row, column int) uint64 // its bits
}

// Numbers is a matrix of class double.
func Numbers(name string, rows, columns int, rowMajor []float32) Named {
	return Named{name, classDouble, miDouble, rows, columns, func(row, column int) uint64 {
		return math.Float64bits(float64(rowMajor[row*columns+column]))
	}}
}

// Scalar is one number of class double.
func Scalar(name string, v float64) Named {
	return Named{name, classDouble, miDouble, 1, 1, func(int, int) uint64 { return math.Float64bits(v) }}
}

// Text is a char matrix with a row for each line, padded with spaces.
func Text(name string, lines []string) Named {
	units, columns := make([][]uint16, len(lines)), 0
	for row, line := range lines {
		units[row] = utf16.Encode([]rune(line))
		columns = max(columns, len(units[row]))
	}
	return Named{name, classChar, miUTF16, len(lines), columns, func(row, column int) uint64 {
		if column < len(units[row]) {
			return uint64(units[row][column])
		}
		return ' '
	}}
}

// Write writes an uncompressed file of version 5. The same variables give the same bytes.
func Write(w io.Writer, variables ...Named) error {
	out := bufio.NewWriterSize(w, 1<<16) // keeps its first error for Flush
	fmt.Fprintf(out, "%-116s%s\x00\x01IM", "MATLAB 5.0 MAT-file, written by cofipipe", make([]byte, 8))
	for _, v := range variables {
		if err := v.write(out); err != nil {
			return err
		}
	}
	return out.Flush()
}

func (v Named) write(out *bufio.Writer) error {
	order := binary.LittleEndian
	words := func(all ...uint32) {
		for _, word := range all {
			out.Write(order.AppendUint32(out.AvailableBuffer(), word))
		}
	}
	padded := func(size int64) int64 { return (size + 7) &^ 7 }
	pad := func(size int64) { out.Write(make([]byte, padded(size)-size)) }

	width, nameSize := widths[v.kind], int64(len(v.name))
	dataSize := int64(v.rows) * int64(v.columns) * width
	size := 16 + 16 + 8 + padded(nameSize) + 8 + padded(dataSize) // flags, dimensions, name, data
	if size > math.MaxInt32 {
		return fmt.Errorf("%s is larger than the 2 GiB that a MAT file allows for a variable", v.name)
	}
	words(miMatrix, uint32(size))
	words(miUint32, 8, v.class, 0)
	words(miInt32, 8, uint32(v.rows), uint32(v.columns))
	words(miInt8, uint32(nameSize))
	out.WriteString(v.name)
	pad(nameSize)
	words(v.kind, uint32(dataSize))
	cell := make([]byte, 8)
	for column := range v.columns {
		for row := range v.rows {
			order.PutUint64(cell, v.cell(row, column))
			out.Write(cell[:width])
		}
	}
	pad(dataSize)
	return nil
}
