package main

import (
	"fmt"
	"strings"

	"github.com/mmcloughlin/avo/gotypes"
)

const (
	floatBytes = 4 // also the size of an index
	lanes      = 4 // floats in a register
	// lineFloats is kernel.Lanes. One instruction loads or stores that many floats.
	lineFloats = 16
	lineBytes  = lineFloats * floatBytes

	freeGenerals = 16 // R16 and above belong in part to the linker, the system and the runtime
	freeVectors  = 32
)

// general is a register for an integer or an address.
type general int

func (g general) String() string { return fmt.Sprintf("R%d", int(g)) }

// vector is a register of four floats.
type vector int

func (v vector) String() string { return fmt.Sprintf("V%d.S4", int(v)) }

// bits names the register for an instruction that has no lanes.
func (v vector) bits() string { return fmt.Sprintf("V%d.B16", int(v)) }

// scalar names the first lane. Writing to it clears the others.
func (v vector) scalar() string { return fmt.Sprintf("F%d", int(v)) }

// line is four registers in a row, which hold lineFloats floats.
type line [lineFloats / lanes]vector

func (l line) String() string { return fmt.Sprintf("[%v, %v, %v, %v]", l[0], l[1], l[2], l[3]) }

// function is a kernel that is being written. It hands out registers like a stack.
type function struct {
	text              strings.Builder
	signature         *gotypes.Signature // avo lays arguments out for amd64, and arm64 has the same layout
	generals, vectors int                // how many are in use
	labels            int
}

func newFunction(name, params string) *function {
	signature, err := gotypes.ParseSignature("func" + params)
	check(err)
	f := &function{signature: signature}
	fmt.Fprintf(&f.text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", name, params, signature.Bytes())
	return f
}

// emit writes an instruction. Its last operand is the one written.
func (f *function) emit(format string, operands ...any) {
	fmt.Fprintf(&f.text, "\t"+format+"\n", operands...)
}

func (f *function) newLabel(purpose string) string {
	f.labels++
	return fmt.Sprint(purpose, f.labels)
}

func (f *function) place(label string) { fmt.Fprintf(&f.text, "\n%s:\n", label) }

// scope runs body, and then frees the registers that it took.
func (f *function) scope(body func()) {
	generals, vectors := f.generals, f.vectors
	body()
	f.generals, f.vectors = generals, vectors
}

func (f *function) newGeneral() general { return general(take(&f.generals, freeGenerals)) }

func (f *function) newVector() vector { return vector(take(&f.vectors, freeVectors)) }

func (f *function) newLine() line {
	return line{f.newVector(), f.newVector(), f.newVector(), f.newVector()}
}

func take(used *int, limit int) int {
	if *used == limit {
		panic("out of registers")
	}
	*used++
	return *used - 1
}

func (f *function) param(name string) gotypes.Component { return f.signature.Params().Lookup(name) }

func (f *function) result() string { return address(f.signature.Results().At(0)) }

func address(c gotypes.Component) string {
	resolved, err := c.Resolve()
	check(err)
	return resolved.Addr.Asm()
}

// integer loads an argument, or a part of one.
func (f *function) integer(c gotypes.Component) general {
	r := f.newGeneral()
	f.emit("MOVD %s, %v", address(c), r)
	return r
}

// base loads the address of a slice.
func (f *function) base(param string) general { return f.integer(f.param(param).Base()) }

// length loads the length of a slice.
func (f *function) length(param string) general { return f.integer(f.param(param).Len()) }

// bytes loads a count of floats as a count of bytes.
func (f *function) bytes(param string) general {
	r := f.integer(f.param(param))
	f.emit("LSL $2, %v", r) // times floatBytes
	return r
}

// across runs body once for each line of a slice. The body's loads and stores move their own addresses on.
func (f *function) across(param string, body func()) {
	f.scope(func() {
		left := f.length(param)
		again := f.newLabel("line")
		f.place(again)
		body()
		f.emit("SUBS $%d, %v", lineFloats, left)
		f.emit("BGT %s", again)
	})
}
