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

// The decimal digits of Type are: byte order, zero, one of these, and the form.
var v4Kinds = []uint32{miDouble, miSingle, miInt32, miInt16, miUint16, miUint8}

const (
	v4Text   = 1
	v4Sparse = 2
)

// v4Order returns the byte order in which head is the header of a variable, or nil.
func v4Order(head []byte) binary.ByteOrder {
	for digit, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		var h v4Header
		if _, err := binary.Decode(head, order, &h); err == nil && int(h.Type/100) == 10*digit &&
			int(h.Type/10%10) < len(v4Kinds) && h.Type%10 <= v4Sparse && h.Imaginary <= 1 && h.NameSize > 0 && h.NameSize <= maxName {
			return order
		}
	}
	return nil
}

func walkV4(in *bufio.Reader, visit func(*Variable) error) error {
	for {
		if end, err := atEnd(in); end || err != nil {
			return err
		}
		head, err := in.Peek(v4HeaderSize)
		if err != nil {
			return readFault(err)
		}
		order := v4Order(head)
		var h v4Header
		if order == nil || binary.Read(in, order, &h) != nil {
			return damaged("a variable has no valid header")
		}
		name := make([]byte, h.NameSize)
		if _, err := io.ReadFull(in, name); err != nil {
			return readFault(err)
		}
		v := &Variable{Name: strings.TrimRight(string(name), "\x00"), Class: "double", Numeric: true}
		if err := v.setShape(int(h.Rows), int(h.Columns)); err != nil {
			return err
		}
		kind, count := v4Kinds[h.Type/10%10], int64(v.Rows)*int64(v.Columns)
		if count > 1<<40 {
			return damaged("%s is too large to be there", v)
		}
		body := &io.LimitedReader{R: in, N: count * widths[kind] << h.Imaginary}
		read := func(take func([]float64) error) error { return readNumbers(body, order, kind, count, take) }
		v.values = func(visit Visitor) error { return read(v.byColumns(visit)) }
		switch form := h.Type % 10; {
		case h.Imaginary == 1 || form == v4Sparse && v.Columns == 4:
			v.Class, v.Numeric, v.values = "complex double", false, nil
		case form == v4Text:
			v.Class, v.Numeric = "char", false
		case form == v4Sparse:
			if err := v.readV4Sparse(read); err != nil {
				return err
			}
		}
		if err := visit(v); err != nil {
			return err
		}
		if err := skipRest(body); err != nil {
			return err
		}
	}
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
