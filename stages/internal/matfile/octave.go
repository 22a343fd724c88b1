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
}

func walkOctave(in *bufio.Reader, visit func(*Variable) error) error {
	o := &octaveText{in: in}
	for nested := 0; ; { // how many of the next variables are parts of a cell or a struct
		key, name, err := o.keyword()
		if err == io.EOF {
			return nil
		} else if err != nil {
			return err
		} else if key != "name" {
			continue
		}
		v, parts, err := o.variable(name)
		if err != nil {
			return err
		}
		if nested > 0 {
			nested--
		} else if err := visit(v); err != nil {
			return err
		}
		nested += parts
	}
}

// keyword reads a line, and returns its key and value if it has them.
func (o *octaveText) keyword() (key, value string, err error) {
	line, err := o.in.ReadSlice('\n')
	if rest, found := bytes.CutPrefix(line, []byte("# ")); found && len(rest) <= maxName {
		key, value, _ = strings.Cut(strings.TrimSpace(string(rest)), ": ")
	}
	for err == bufio.ErrBufferFull {
		_, err = o.in.ReadSlice('\n')
	}
	o.line++
	return key, value, err
}

// header reads the keywords that follow a name. The line after "ndims" holds the dimensions.
func (o *octaveText) header() (kind string, sizes map[string]int, dims []int, err error) {
	sizes = map[string]int{"rows": 1, "columns": 1}
	for {
		if next, _ := o.in.Peek(len("# name:")); !bytes.HasPrefix(next, []byte("# ")) || string(next) == "# name:" {
			break
		}
		key, value, err := o.keyword()
		if err != nil {
			return "", nil, nil, readFault(err)
		}
		switch key {
		case "type":
			kind = strings.TrimPrefix(value, "global ")
		case "rows", "columns", "nnz", "length", "ndims":
			if sizes[key], err = strconv.Atoi(value); err != nil || sizes[key] < 0 || key == "ndims" && sizes[key] > maxDims {
				return "", nil, nil, damaged("line %d: %s is %q", o.line, key, value)
			}
		}
		if key == "ndims" {
			dims = make([]int, sizes[key])
			for i := range dims {
				side, err := o.number()
				if err != nil {
					return "", nil, nil, err
				}
				dims[i] = int(side)
			}
			if _, _, err := o.keyword(); err != nil {
				return "", nil, nil, readFault(err)
			}
		}
	}
	if dims == nil {
		dims = []int{sizes["rows"], sizes["columns"]}
	}
	return kind, sizes, dims, nil
}

// variable reads a header, and says how many of the variables after it are its parts.
func (o *octaveText) variable(name string) (v *Variable, parts int, err error) {
	kind, sizes, dims, err := o.header()
	if err != nil {
		return nil, 0, err
	}
	v = &Variable{Name: name, Class: kind}
	element, sparse := strings.CutPrefix(kind, "sparse ")
	switch element = strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(element, "matrix"), "scalar")); element {
	case "", "float", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64":
		v.Class, v.Sparse, v.Numeric = element, sparse, true
		if class, renamed := map[string]string{"": "double", "float": "single", "bool": "logical"}[element]; renamed {
			v.Class = class
		}
		v.values = func(visit Visitor) error {
			if sparse {
				return o.sparse(v, sizes["nnz"], visit)
			}
			return o.full(v, sizes["ndims"] == 0, visit)
		}
	}
	if err := v.setShape(dims...); err != nil {
		return nil, 0, err
	}
	switch kind {
	case "cell":
		parts = v.Rows * v.Columns
	case "struct", "scalar struct", "class":
		parts = sizes["length"]
	}
	return v, min(parts, math.MaxInt32), nil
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

func (o *octaveText) sparse(v *Variable, count int, visit Visitor) (err error) {
	for range count {
		var entry [3]float64
		for i := range entry {
			if entry[i], err = o.number(); err != nil {
				return err
			}
		}
		if err := v.visitSparse(visit, entry[0], entry[1], entry[2]); err != nil {
			return err
		}
	}
	return nil
}

// number reads the next word as a number, and leaves the space or line end after it.
func (o *octaveText) number() (float64, error) {
	const maxWord = 100
	for o.word = o.word[:0]; len(o.word) < maxWord; {
		c, err := o.in.ReadByte()
		if err == io.EOF && len(o.word) > 0 {
			break
		} else if err != nil {
			return 0, readFault(err)
		}
		if c > ' ' {
			o.word = append(o.word, c)
		} else if len(o.word) > 0 {
			_ = o.in.UnreadByte() // cannot fail after ReadByte
			break
		} else if c == '\n' {
			o.line++
		}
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
