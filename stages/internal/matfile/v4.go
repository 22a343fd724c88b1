package matfile

import (
	"bufio"
	"encoding/binary"
	"io"
	"strings"
)

// Version 4 has no file header. Each variable starts with one of these, and then its name.
type v4Header struct {
	Type, Rows, Columns, Imaginary, NameSize uint32
}

const v4HeaderSize = 20

// The decimal digits of Type are the byte order, a zero, the type of the numbers and the form.
func (h v4Header) orderDigits() int { return int(h.Type / 100) }
func (h v4Header) kindDigit() int   { return int(h.Type / 10 % 10) }
func (h v4Header) form() int        { return int(h.Type % 10) }

var (
	v4Orders = map[int]binary.ByteOrder{0: binary.LittleEndian, 10: binary.BigEndian}
	v4Kinds  = []uint32{miDouble, miSingle, miInt32, miInt16, miUint16, miUint8}
)

// The forms other than a full matrix of numbers.
const (
	v4Text   = 1
	v4Sparse = 2
)

// parseV4Header returns the header that head starts with, and its byte order. That is nil if there is no valid header.
func parseV4Header(head []byte) (v4Header, binary.ByteOrder) {
	for digits, order := range v4Orders {
		var h v4Header
		if _, err := binary.Decode(head, order, &h); err != nil {
			break
		}
		validType := h.orderDigits() == digits && h.kindDigit() < len(v4Kinds) && h.form() <= v4Sparse
		if validType && h.Imaginary <= 1 && h.NameSize > 0 && h.NameSize <= maxName {
			return h, order
		}
	}
	return v4Header{}, nil
}

func isV4(head []byte) bool {
	_, order := parseV4Header(head)
	return order != nil
}

func walkV4(in *bufio.Reader, visit func(*Variable) error) error {
	for {
		end, err := atEnd(in)
		if end || err != nil {
			return err
		}
		v, body, err := readV4Variable(in)
		if err != nil {
			return err
		}
		if err := visit(v); err != nil {
			return err
		}
		if err := skipRest(body); err != nil {
			return err
		}
	}
}

// readV4Variable reads a variable up to its content, which it returns as body.
func readV4Variable(in io.Reader) (v *Variable, body *io.LimitedReader, err error) {
	const maxValues = 1 << 40 // keeps the count of bytes from overflowing
	head := make([]byte, v4HeaderSize)
	if _, err := io.ReadFull(in, head); err != nil {
		return nil, nil, readFault(err)
	}
	h, order := parseV4Header(head)
	if order == nil {
		return nil, nil, damaged("a variable has no valid header")
	}
	name := make([]byte, h.NameSize)
	if _, err := io.ReadFull(in, name); err != nil {
		return nil, nil, readFault(err)
	}
	v = &Variable{Name: strings.TrimRight(string(name), "\x00"), Class: "double", Numeric: true}
	if err := v.setShape(int(h.Rows), int(h.Columns)); err != nil {
		return nil, nil, err
	}
	count := int64(v.Rows) * int64(v.Columns)
	if count > maxValues {
		return nil, nil, damaged("%s is too large to be there", v)
	}
	kind := v4Kinds[h.kindDigit()]
	body = &io.LimitedReader{R: in, N: count * widths[kind] * int64(1+h.Imaginary)}
	read := func(take func([]float64) error) error { return readNumbers(body, order, kind, count, take) }
	v.values = func(visit Visitor) error { return read(v.byColumns(visit)) }
	isComplex := h.Imaginary == 1 || h.form() == v4Sparse && v.Columns == 4 // a sparse one has a fourth column
	switch {
	case isComplex:
		v.Class = "complex double"
		v.Numeric = false
		v.values = nil
	case h.form() == v4Text:
		v.Class = "char"
		v.Numeric = false
	case h.form() == v4Sparse:
		err = v.readV4Sparse(read)
	}
	return v, body, err
}

// readV4Sparse reads a list of rows, columns and values at once, since its last entry holds the dimensions.
func (v *Variable) readV4Sparse(read func(take func([]float64) error) error) error {
	if v.Columns != 3 || v.Rows == 0 || v.Rows > maxIndexes {
		return damaged("%s is no list of sparse values", v)
	}
	var all []float64
	err := read(func(values []float64) error {
		all = append(all, values...)
		return nil
	})
	if err != nil {
		return err
	}
	n := v.Rows
	rows, columns, values := all[:n], all[n:2*n], all[2*n:]
	v.Sparse = true
	v.values = func(visit Visitor) error {
		for i := range n - 1 {
			if err := v.visitSparse(visit, rows[i], columns[i], values[i]); err != nil {
				return err
			}
		}
		return nil
	}
	return v.setShape(int(rows[n-1]), int(columns[n-1]))
}
