package export

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// npy writes version 1.0 of NumPy's format.
func npy(dataType string, values any, shape ...int) []byte {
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

	file := binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header)))
	file = append(file, header...)
	file = slices.Grow(file, binary.Size(values))
	file, _ = binary.Append(file, binary.LittleEndian, values) // it fails only for types without a fixed size
	return file
}

func npyFloats(values []float32, shape ...int) []byte { return npy("<f4", values, shape...) }

// npyText writes strings as NumPy holds them: code points, padded with zeros to one width.
func npyText(texts []string) []byte {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	points := make([]rune, len(texts)*width)
	for j, text := range texts {
		copy(points[j*width:], []rune(text))
	}
	return npy(fmt.Sprint("<U", width), points, len(texts))
}
