package export

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// npyHeader starts a file in version 1.0 of NumPy's format.
func npyHeader(w io.Writer, dataType string, shape ...int) error {
	const (
		magic     = "\x93NUMPY\x01\x00"
		preamble  = len(magic) + 2 // with the header's length
		alignment = 64             // of the values
	)
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (", dataType)
	for _, n := range shape {
		header += fmt.Sprint(n, ", ")
	}
	header += ")}"
	header += strings.Repeat(" ", alignment-1-(preamble+len(header))%alignment) + "\n"
	start := binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header)))
	_, err := w.Write(append(start, header...))
	return err
}

// valuesPerWrite keeps the buffer in the cache.
const valuesPerWrite = 1 << 16

func npyFloats(values []float32, shape ...int) Content {
	return func(w io.Writer) error {
		if err := npyHeader(w, "<f4", shape...); err != nil {
			return err
		}
		var buffer []byte
		for some := range slices.Chunk(values, valuesPerWrite) {
			buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, some) // it fails only for types without a fixed size
			if _, err := w.Write(buffer); err != nil {
				return err
			}
		}
		return nil
	}
}

// npyText writes strings as NumPy holds them: code points, padded with zeros to one width.
func npyText(texts []string) Content {
	return func(w io.Writer) error {
		width := 1
		for _, text := range texts {
			width = max(width, utf8.RuneCountInString(text))
		}
		if err := npyHeader(w, fmt.Sprint("<U", width), len(texts)); err != nil {
			return err
		}
		for some := range slices.Chunk(texts, 1+valuesPerWrite/width) {
			points := make([]rune, len(some)*width)
			for j, text := range some {
				copy(points[j*width:], []rune(text))
			}
			if err := binary.Write(w, binary.LittleEndian, points); err != nil {
				return err
			}
		}
		return nil
	}
}
