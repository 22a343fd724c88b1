// Command gen writes the kernels' assembly: each routine once, for both instruction sets.
package main

import (
	"fmt"
	"log"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	floatBytes = 4 // also the size of an index
	// lineFloats is kernel.Lanes: the floats in a cache line and in an AVX-512 register.
	lineFloats = 16
)

// set is an instruction set.
type set struct {
	name   string
	lanes  int
	vector func() reg.VecVirtual
}

var (
	avx2   = set{name: "AVX2", lanes: 8, vector: build.YMM}
	avx512 = set{name: "AVX512", lanes: lineFloats, vector: build.ZMM}
)

func (s set) isAVX512() bool { return s.name == avx512.name }

func main() {
	build.ConstraintExpr("!purego")
	for _, s := range []set{avx2, avx512} {
		s.dot()
		s.combine()
		s.elementwise("multiply", build.VMULPS)
		s.elementwise("divide", build.VDIVPS)
		s.firstAbove()
		s.gather()
		s.scatter()
		s.gradient()
		s.squares()
		s.descend()
		s.prefetch()
		s.outer()
	}
	avx2.rough()
	build.Generate()
}

// function writes one kernel, named with the set as its suffix.
func (s set) function(name, signature string, body func()) {
	build.TEXT(name+s.name, build.NOSPLIT, signature)
	build.Pragma("noescape")
	body()
	build.VZEROUPPER()
	build.RET()
}

// base loads the address of a slice.
func base(param string) reg.Register { return build.Load(build.Param(param).Base(), build.GP64()) }

// length loads the length of a slice.
func length(param string) reg.Register { return build.Load(build.Param(param).Len(), build.GP64()) }

// bytes loads a count of floats as a count of bytes.
func bytes(param string) reg.Register {
	r := build.Load(build.Param(param), build.GP64())
	build.SHLQ(operand.U8(2), r) // times floatBytes
	return r
}

// position counts floats from the start of a row.
type position struct {
	line   reg.Register
	within int
}

// at is the address of the float at position f.
func at(start reg.Register, f position) operand.Mem {
	return operand.Mem{Base: start, Index: f.line, Scale: floatBytes, Disp: floatBytes * f.within}
}

var labels int

func newLabel() string {
	labels++
	return fmt.Sprint("l", labels)
}

// across runs body at each vector's position in a row of n floats. The loop takes a cache line at a time.
func (s set) across(n operand.Op, body func(f position)) {
	line := build.GP64()
	again := newLabel()
	build.XORQ(line, line)
	build.Label(again)
	for within := 0; within < lineFloats; within += s.lanes {
		body(position{line: line, within: within})
	}
	build.ADDQ(operand.U8(lineFloats), line)
	build.CMPQ(line, n)
	build.JLT(operand.LabelRef(again))
}

func zeroed(v reg.VecVirtual) reg.VecVirtual {
	build.VXORPS(v, v, v)
	return v
}

func (s set) load(from operand.Mem) reg.VecVirtual {
	v := s.vector()
	build.VMOVUPS(from, v)
	return v
}

func (s set) broadcast(from operand.Op) reg.VecVirtual {
	v := s.vector()
	build.VBROADCASTSS(from, v)
	return v
}

// scalar is the address of a float argument. Loading it with build.Load would use an SSE instruction, and
// mixing those with AVX stalls some CPUs for longer than a short kernel takes.
func scalar(param string) operand.Mem { return address(build.Param(param)) }

// fold adds a vector's groups of four lanes together.
func (s set) fold(v reg.VecVirtual) reg.Register {
	upper := build.YMM()
	if s.isAVX512() {
		build.VEXTRACTF32X8(operand.U8(1), v, upper)
		build.VADDPS(upper, v.AsY(), v.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), v.AsY(), upper.AsX())
	build.VADDPS(upper.AsX(), v.AsX(), v.AsX())
	return v.AsX()
}

// returnSum returns the sum of four lanes.
func returnSum(x reg.Register) {
	build.VHADDPS(x, x, x)
	build.VHADDPS(x, x, x)
	build.VMOVSS(x, address(build.ReturnIndex(0)))
}

// address lets an instruction reach an argument or result in place, which saves a register.
func address(c gotypes.Component) operand.Mem {
	resolved, err := c.Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return resolved.Addr
}
