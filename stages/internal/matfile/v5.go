package matfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"
)

// Array classes, and the flags stored beside them.
const (
	classCell   = 1
	classChar   = 4
	classSparse = 5
	classDouble = 6
	classUint64 = 15
	classOpaque = 17

	flagLogical = 0x0200
	flagComplex = 0x0800
)

var classNames = []string{"unknown", "cell", "struct", "object", "char", "double", "double", "single",
	"int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "function", "object"}

// v5Order returns the byte order of a header of version 5 or later, or nil.
func v5Order(head []byte) binary.ByteOrder {
	if len(head) >= HeadSize {
		switch string(head[124:128]) {
		case "\x00\x01IM", "\x00\x02IM":
			return binary.LittleEndian
		case "\x01\x00MI", "\x02\x00MI":
			return binary.BigEndian
		}
	}
	return nil
}

func walkV5(in *bufio.Reader, order binary.ByteOrder, visit func(*Variable) error) error {
	if _, err := in.Discard(HeadSize); err != nil || order == nil {
		return damaged("its header is not whole")
	}
	for {
		end, err := atEnd(in)
		if end || err != nil {
			return err
		}
		kind, body, err := (&elements{from: in, order: order}).next()
		if err != nil {
			return err
		}
		array := &elements{from: body, order: order}
		switch kind {
		case miMatrix:
		case miCompressed:
			if err := array.inflate(); err != nil {
				return err
			}
		default:
			return damaged("an element of type %d stands where a variable should", kind)
		}
		v, err := array.variable()
		if err != nil {
			return err
		}
		if v.Name != "" { // MATLAB keeps the insides of objects in a nameless array
			if err := visit(v); err != nil {
				return err
			}
		}
		if err := skipRest(body); err != nil {
			return err
		}
	}
}

// elements reads the tagged parts of one array.
type elements struct {
	from    io.Reader
	order   binary.ByteOrder
	padding int64     // after the element last read
	zipped  io.Reader // the stream that holds the array, if it is compressed
}

// next returns the type and the content of the next element. The one before must have been read.
func (e *elements) next() (kind uint32, body *io.LimitedReader, err error) {
	tag := make([]byte, e.padding+8)
	if _, err := io.ReadFull(e.from, tag); err != nil {
		return 0, nil, readFault(err)
	}
	tag = tag[e.padding:]
	kind = e.order.Uint32(tag)
	smallSize := kind >> 16
	if smallSize != 0 { // up to four bytes share the tag
		e.padding = 0
		return kind & 0xffff, &io.LimitedReader{R: bytes.NewReader(tag[4:]), N: int64(smallSize)}, nil
	}
	size := int64(e.order.Uint32(tag[4:]))
	e.padding = padded(size) - size
	return kind, &io.LimitedReader{R: e.from, N: size}, nil
}

// padded rounds a size up to the 8 bytes that elements are aligned to.
func padded(size int64) int64 { return (size + 7) &^ 7 }

// inflate moves into the array that a compressed element holds.
func (e *elements) inflate() error {
	zipped, err := zlib.NewReader(e.from)
	if err != nil {
		return readFault(err)
	}
	kind, body, err := (&elements{from: zipped, order: e.order}).next()
	if err != nil {
		return err
	}
	if kind != miMatrix {
		return damaged("a compressed element holds no variable")
	}
	e.from = body
	e.zipped = zipped
	return nil
}

// verify reads a compressed array to its end, where the checksum is.
func (e *elements) verify() error {
	if e.zipped == nil {
		return nil
	}
	const slack = 1 << 20 // a sparse matrix may store more room than it uses
	if _, err := io.CopyN(io.Discard, e.zipped, slack); err != nil && err != io.EOF {
		return readFault(err)
	}
	return nil
}

// numbers is next for an element of numbers.
func (e *elements) numbers() (kind uint32, count int64, body *io.LimitedReader, err error) {
	kind, body, err = e.next()
	if err != nil {
		return 0, 0, nil, err
	}
	if widths[kind] == 0 {
		return 0, 0, nil, damaged("an element of type %d stands where numbers should", kind)
	}
	return kind, body.N / widths[kind], body, nil
}

// integers reads an element of at most limit numbers.
func (e *elements) integers(limit int64) (all []int32, err error) {
	kind, count, body, err := e.numbers()
	if err != nil {
		return nil, err
	}
	if count > limit {
		return nil, damaged("it declares %d numbers where the limit is %d", count, limit)
	}
	err = readNumbers(body, e.order, kind, count, func(values []float64) error {
		for _, value := range values {
			all = append(all, int32(int64(value)))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, skipRest(body)
}

// variable reads an array up to its content.
func (e *elements) variable() (*Variable, error) {
	flags, err := e.integers(2) // the class with its flags, and the room that a sparse matrix has
	if err != nil {
		return nil, err
	}
	if len(flags) == 0 || int(flags[0]&0xff) >= len(classNames) {
		return nil, damaged("a variable has no known class")
	}
	class := flags[0] & 0xff
	dims, err := e.dimensions(class)
	if err != nil {
		return nil, err
	}
	letters, err := e.integers(maxName)
	if err != nil {
		return nil, err
	}
	v := &Variable{Name: string(letters), Class: classNames[class], Sparse: class == classSparse}
	switch {
	case flags[0]&flagComplex != 0:
		v.Class = "complex " + v.Class
	case class == classCell:
		v.lines = func() ([]string, error) { return e.texts(v) }
	case class >= classChar && class <= classUint64:
		v.Numeric = class != classChar
		v.values = func(visit Visitor) error { return e.values(v, visit) }
		if flags[0]&flagLogical != 0 {
			v.Class = "logical"
			// Octave gives a sparse logical matrix the class uint8, but still states its room.
			statesRoom := len(flags) == 2 && flags[1] > 1
			v.Sparse = v.Sparse || statesRoom && e.startsWithIndexes()
		}
	}
	return v, v.setShape(dims...)
}

func (e *elements) dimensions(class int32) ([]int, error) {
	if class == classOpaque { // tables and strings state none
		return []int{1, 1}, nil
	}
	sides, err := e.integers(maxDims)
	dims := make([]int, len(sides))
	for i, side := range sides {
		dims[i] = int(side)
	}
	return dims, err
}

func (e *elements) values(v *Variable, visit Visitor) error {
	read := e.full
	if v.Sparse {
		read = e.sparse
	}
	if err := read(v, visit); err != nil {
		return err
	}
	return e.verify()
}

// texts reads a cell array that has one line of text in each cell. Each cell is an array without a name.
func (e *elements) texts(v *Variable) ([]string, error) {
	var texts []string
	size := 0
	for range v.Rows * v.Columns {
		_, body, err := e.next()
		if err != nil {
			return nil, err
		}
		cell, err := (&elements{from: body, order: e.order}).variable()
		if err != nil {
			return nil, err
		}
		if cell.Class != "char" || cell.Rows > 1 {
			return nil, notText(v)
		}
		size += cell.Columns
		if size > maxText {
			return nil, tooMuchText(v)
		}
		lines, err := cell.Lines()
		if err != nil {
			return nil, err
		}
		texts = append(texts, strings.Join(lines, ""))
		if err := skipRest(body); err != nil {
			return nil, err
		}
	}
	return texts, e.verify()
}

// startsWithIndexes reports whether the next element holds 32-bit integers, and leaves it unread.
func (e *elements) startsWithIndexes() bool {
	ahead := bufio.NewReader(e.from)
	e.from = ahead
	tag, err := ahead.Peek(int(e.padding) + 4)
	return err == nil && e.order.Uint32(tag[e.padding:]) == miInt32
}

func (e *elements) full(v *Variable, visit Visitor) error {
	kind, count, body, err := e.numbers()
	if err != nil {
		return err
	}
	cells := int64(v.Rows) * int64(v.Columns)
	take := v.byColumns(visit)
	if kind == miUTF8 && count > cells && count <= maxText {
		return readRunes(body, cells, take) // SciPy counts characters where Octave counts bytes
	}
	if count != cells {
		return damaged("%s holds %d values", v, count)
	}
	v.utf8 = kind == miUTF8
	return readNumbers(body, e.order, kind, count, take)
}

func readRunes(r io.Reader, count int64, take func([]float64) error) error {
	in := bufio.NewReader(r)
	for range count {
		letter, _, err := in.ReadRune()
		if err != nil {
			return readFault(err)
		}
		if err := take([]float64{float64(letter)}); err != nil {
			return err
		}
	}
	return nil
}

// sparse reads the row of each value, where each column starts among them, and then the values.
func (e *elements) sparse(v *Variable, visit Visitor) error {
	rows, err := e.integers(maxIndexes)
	if err != nil {
		return err
	}
	starts, err := e.integers(min(int64(v.Columns)+1, maxIndexes))
	if err != nil {
		return err
	}
	kind, count, body, err := e.numbers()
	if err != nil {
		return err
	}
	if len(starts) != v.Columns+1 || starts[0] != 0 {
		return damaged("the columns of %s do not add up", v)
	}
	set := int64(starts[v.Columns])
	if v.Class == "logical" && count < set { // MATLAB tags these bytes as doubles
		kind = miUint8
		count = body.N
	}
	if set < 0 || set > count || set > int64(len(rows)) {
		return damaged("%s lacks some of its %d values", v, set)
	}
	var at int32
	column := 0
	return readNumbers(body, e.order, kind, set, func(values []float64) error {
		for _, value := range values {
			for at >= starts[column+1] {
				column++
			}
			if err := v.visitSparse(visit, float64(rows[at])+1, float64(column+1), value); err != nil {
				return err
			}
			at++
		}
		return nil
	})
}
