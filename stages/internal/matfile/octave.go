package matfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
)

// octaveText reads Octave's text format, in which "# key: value" lines come before each variable's numbers.
type octaveText struct {
	in   *bufio.Reader
	line int // those that have ended
	word []byte

	nested int // how many of the next variables are parts of a cell or a struct
}

func walkOctave(in *bufio.Reader, visit func(*Variable) error) error {
	o := &octaveText{in: in}
	for {
		v, h, err := o.nextVariable()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return err
		}
		isPart := o.nested > 0
		o.nested += min(h.parts(v), math.MaxInt32)
		if isPart {
			o.nested--
			continue
		}
		if err := visit(v); err != nil {
			return err
		}
	}
}

// nextVariable reads up to the content of the next variable, or returns io.EOF.
func (o *octaveText) nextVariable() (*Variable, octaveHeader, error) {
	for {
		key, name, err := o.keyword()
		if err != nil {
			return nil, octaveHeader{}, err
		}
		if key != "name" {
			continue
		}
		h, err := o.header()
		if err != nil {
			return nil, h, err
		}
		v, err := o.variable(name, h)
		return v, h, err
	}
}

// keyword reads a line, and returns its key and value if it has them.
func (o *octaveText) keyword() (key, value string, err error) {
	line, err := o.in.ReadSlice('\n')
	rest, found := bytes.CutPrefix(line, []byte("# "))
	if found && len(rest) <= maxName {
		key, value, _ = strings.Cut(strings.TrimSpace(string(rest)), ": ")
	}
	for err == bufio.ErrBufferFull {
		_, err = o.in.ReadSlice('\n')
	}
	o.line++
	return key, value, err
}

// An octaveHeader is what the keywords after a variable's name say.
type octaveHeader struct {
	kind  string         // such as "sparse bool matrix"
	sizes map[string]int // "rows", "nnz" and so on
	dims  []int          // set if the file gives them as a list, and the values then come by columns
}

// parts is how many of the variables after v belong to it.
func (h octaveHeader) parts(v *Variable) int {
	switch h.kind {
	case "cell":
		return v.Rows * v.Columns
	case "struct", "scalar struct", "class":
		return h.sizes["length"]
	}
	return 0
}

// inHeader reports whether the next line is another keyword of the current variable.
func (o *octaveText) inHeader() bool {
	const name = "# name:"
	next, _ := o.in.Peek(len(name)) // if that fails, so will the next read
	return bytes.HasPrefix(next, []byte("# ")) && string(next) != name
}

func (o *octaveText) header() (octaveHeader, error) {
	h := octaveHeader{sizes: map[string]int{"rows": 1, "columns": 1}}
	for o.inHeader() {
		key, value, err := o.keyword()
		if err != nil {
			return h, readFault(err)
		}
		switch key {
		case "type":
			h.kind = strings.TrimPrefix(value, "global ")
		case "rows", "columns", "nnz", "length", "elements", "ndims":
			size, err := strconv.Atoi(value)
			if err != nil || size < 0 || key == "ndims" && size > maxDims {
				return h, damaged("line %d: %s is %q", o.line, key, value)
			}
			h.sizes[key] = size
		}
		if key == "ndims" {
			h.dims, err = o.dimensions(h.sizes[key])
			if err != nil {
				return h, err
			}
		}
		if key == "elements" { // each line of text follows with its own length
			break
		}
	}
	return h, nil
}

// dimensions reads the line after "ndims".
func (o *octaveText) dimensions(count int) ([]int, error) {
	dims := make([]int, count)
	for i := range dims {
		side, err := o.number()
		if err != nil {
			return nil, err
		}
		dims[i] = int(side)
	}
	if _, _, err := o.keyword(); err != nil { // the rest of the line
		return nil, readFault(err)
	}
	return dims, nil
}

// octaveClasses are MATLAB's names for the types of real numbers.
var octaveClasses = map[string]string{
	"": "double", "float": "single", "bool": "logical",
	"int8": "int8", "int16": "int16", "int32": "int32", "int64": "int64",
	"uint8": "uint8", "uint16": "uint16", "uint32": "uint32", "uint64": "uint64",
}

func (o *octaveText) variable(name string, h octaveHeader) (*Variable, error) {
	v := &Variable{Name: name, Class: h.kind}
	element, sparse := strings.CutPrefix(h.kind, "sparse ")
	element = strings.TrimSuffix(strings.TrimSuffix(element, "matrix"), "scalar")
	if class, isReal := octaveClasses[strings.TrimSpace(element)]; isReal {
		v.Class = class
		v.Sparse = sparse
		v.Numeric = true
		v.values = func(visit Visitor) error {
			if sparse {
				return o.sparse(v, h.sizes["nnz"], visit)
			}
			return o.full(v, h.dims == nil, visit)
		}
	}
	switch h.kind {
	case "string", "sq_string":
		v.Class = "char"
		v.lines = func() ([]string, error) { return o.lines(h.sizes["elements"]) }
	case "cell":
		v.lines = func() ([]string, error) { return o.texts(v) }
	}
	if h.dims == nil {
		return v, v.setShape(h.sizes["rows"], h.sizes["columns"])
	}
	return v, v.setShape(h.dims...)
}

// lines reads the rows of a char matrix.
func (o *octaveText) lines(count int) ([]string, error) {
	var lines []string
	for range count {
		if _, _, err := o.keyword(); err != nil { // its length
			return nil, readFault(err)
		}
		line, err := o.in.ReadSlice('\n')
		if err != nil {
			return nil, readFault(err)
		}
		o.line++
		lines = append(lines, strings.TrimRight(string(line), " \r\n"))
	}
	return lines, nil
}

// texts reads a cell array that has one line of text in each cell.
func (o *octaveText) texts(v *Variable) ([]string, error) {
	var texts []string
	for range v.Rows * v.Columns {
		cell, h, err := o.nextVariable()
		if err != nil {
			return nil, readFault(err)
		}
		if cell.Class != "char" || h.sizes["elements"] != 1 {
			return nil, notText(v)
		}
		o.nested--
		lines, err := cell.Lines()
		if err != nil {
			return nil, err
		}
		texts = append(texts, lines...)
	}
	return texts, nil
}

func (o *octaveText) full(v *Variable, byRows bool, visit Visitor) error {
	for at := range v.Rows * v.Columns {
		value, err := o.number()
		if err != nil {
			return err
		}
		row, column := at%v.Rows, at/v.Rows
		if byRows {
			row, column = at/v.Columns, at%v.Columns
		}
		if err := visit(row, column, value); err != nil {
			return err
		}
	}
	return nil
}

// sparse reads a row, a column and a value on each line.
func (o *octaveText) sparse(v *Variable, count int, visit Visitor) error {
	for range count {
		var entry [3]float64
		for i := range entry {
			var err error
			entry[i], err = o.number()
			if err != nil {
				return err
			}
		}
		if err := v.visitSparse(visit, entry[0], entry[1], entry[2]); err != nil {
			return err
		}
	}
	return nil
}

const maxWord = 100 // bytes; no number is that long

// number reads the next word as a number.
func (o *octaveText) number() (float64, error) {
	if err := o.readWord(); err != nil {
		return 0, err
	}
	switch string(o.word) {
	case "0": // nearly all of a rating matrix
		return 0, nil
	case "NA":
		return math.NaN(), nil
	}
	value, err := strconv.ParseFloat(string(o.word), 64)
	if err != nil || len(o.word) == maxWord {
		return 0, fmt.Errorf("line %d: %q stands where a number should", o.line+1, o.word)
	}
	return value, nil
}

// readWord reads the next word, and leaves the space or line end after it.
func (o *octaveText) readWord() error {
	o.word = o.word[:0]
	for len(o.word) < maxWord {
		c, err := o.in.ReadByte()
		switch {
		case err == io.EOF && len(o.word) > 0:
			return nil
		case err != nil:
			return readFault(err)
		case c > ' ':
			o.word = append(o.word, c)
		case len(o.word) > 0:
			return o.in.UnreadByte()
		case c == '\n':
			o.line++
		}
	}
	return nil
}
