package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func (s set) dot() {
	s.function("dot", "func(x, y []float32) float32", func() {
		x, y := base("x"), base("y")
		sum := zeroed(s.vector())
		s.across(length("x"), func(f reg.Register) { build.VFMADD231PS(at(y, f), s.load(at(x, f)), sum) })
		returnSum(s.fold(sum))
	})
}

func (s set) combine() {
	s.function("combine", "func(dst, x, y []float32, a, b float32)", func() {
		dst, x, y := base("dst"), base("x"), base("y")
		a, b := s.broadcast(scalar("a")), s.broadcast(scalar("b"))
		s.across(length("dst"), func(f reg.Register) {
			v := s.vector()
			build.VMULPS(at(x, f), a, v)
			build.VFMADD231PS(at(y, f), b, v)
			build.VMOVUPS(v, at(dst, f))
		})
	})
}

func (s set) elementwise(name string, instruction func(...operand.Op)) {
	s.function(name, "func(dst, x, y []float32)", func() {
		dst, x, y := base("dst"), base("x"), base("y")
		s.across(length("dst"), func(f reg.Register) {
			v := s.load(at(x, f))
			instruction(at(y, f), v, v)
			build.VMOVUPS(v, at(dst, f))
		})
	})
}

func (s set) firstAbove() {
	s.function("firstAbove", "func(x []float32, limit float32) int", func() {
		const less = operand.U8(1) // the predicate of VCMPPS
		x := base("x")
		limit := s.broadcast(scalar("limit"))
		found := newLabel()
		var position reg.Register
		s.across(length("x"), func(f reg.Register) {
			position = f
			if s.isAVX512() {
				above := build.K()
				build.VCMPPS(less, at(x, f), limit, above)
				build.KORTESTW(above, above)
			} else {
				above := s.vector()
				build.VCMPPS(less, at(x, f), limit, above)
				build.VTESTPS(above, above)
			}
			build.JNZ(operand.LabelRef(found))
		})
		build.Label(found)
		build.Store(position, build.ReturnIndex(0))
	})
}

func (s set) prefetch() {
	s.function("prefetch", "func(index []int32, values []float32)", func() {
		for _, start := range []reg.Register{base("index"), base("values")} {
			build.PREFETCHT0(operand.Mem{Base: start})
			build.PREFETCHT0(operand.Mem{Base: start, Disp: floatBytes * lineFloats})
		}
	})
}

// outer covers its 16 × 16 corner with tiles of lanes × lanes, each held in registers.
func (s set) outer() {
	s.function("outer", "func(dst []float32, dstStride int, left, right []float32, stride int, index []int32)", func() {
		for r := 0; r < lineFloats; r += s.lanes {
			for c := 0; c < lineFloats; c += s.lanes {
				s.tile(r, c)
			}
		}
	})
}

// tile adds the part of the product whose top left corner is at row r and column c.
func (s set) tile(r, c int) {
	left, right, stride := base("left"), base("right"), bytes("stride")
	sums := make([]reg.VecVirtual, s.lanes)
	for j := range sums {
		sums[j] = zeroed(s.vector())
	}
	index, count := base("index"), length("index")
	again, done := newLabel(), newLabel()
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef(done))
	build.Label(again)
	row := build.GP64()
	build.MOVLQSX(operand.Mem{Base: index}, row)
	build.IMULQ(stride, row)
	fromRight := s.load(operand.Mem{Base: right, Index: row, Scale: 1, Disp: floatBytes * c})
	build.ADDQ(left, row)
	for j, sum := range sums {
		fromLeft := operand.Mem{Base: row, Disp: floatBytes * (r + j)}
		if s.isAVX512() {
			build.VFMADD231PS_BCST(fromLeft, fromRight, sum)
		} else {
			build.VFMADD231PS(s.broadcast(fromLeft), fromRight, sum)
		}
	}
	build.ADDQ(operand.U8(floatBytes), index)
	build.DECQ(count)
	build.JNZ(operand.LabelRef(again))
	build.Label(done)
	addTile(sums, r, c)
}

// addTile adds a tile's rows to dst.
func addTile(sums []reg.VecVirtual, r, c int) {
	dst, dstStride := base("dst"), bytes("dstStride")
	for range r {
		build.ADDQ(dstStride, dst)
	}
	for _, sum := range sums {
		build.VADDPS(operand.Mem{Base: dst, Disp: floatBytes * c}, sum, sum)
		build.VMOVUPS(sum, operand.Mem{Base: dst, Disp: floatBytes * c})
		build.ADDQ(dstStride, dst)
	}
}
