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
		s.across(length("x"), func(f position) { build.VFMADD231PS(at(y, f), s.load(at(x, f)), sum) })
		returnSum(s.fold(sum))
	})
}

func (s set) combine() {
	s.function("combine", "func(dst, x, y []float32, a, b float32)", func() {
		dst, x, y := base("dst"), base("x"), base("y")
		a, b := s.broadcast(scalar("a")), s.broadcast(scalar("b"))
		s.across(length("dst"), func(f position) {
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
		s.across(length("dst"), func(f position) {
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
		var line reg.Register
		s.across(length("x"), func(f position) {
			line = f.line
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
		build.Store(line, build.ReturnIndex(0))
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

// outer covers its 16 × 16 corner with tiles of whole rows, each held in registers.
func (s set) outer() {
	heights := []int{lineFloats}
	if !s.isAVX512() { // a row takes two of the 16 registers, and its operands three
		heights = []int{6, 5, 5}
	}
	s.function("outer", "func(dst []float32, dstStride int, left, right []float32, stride int, index []int32)", func() {
		dst, first := base("dst"), 0
		for _, height := range heights {
			s.addTile(dst, s.tile(first, height))
			first += height
		}
	})
}

// tile returns some rows of the product, each as its vectors.
func (s set) tile(first, height int) (sums [][]reg.VecVirtual) {
	left, right, stride := base("left"), base("right"), bytes("stride")
	sums = make([][]reg.VecVirtual, height)
	for r := range sums {
		for range lineFloats / s.lanes {
			sums[r] = append(sums[r], zeroed(s.vector()))
		}
	}
	index, count := base("index"), length("index")
	again, done := newLabel(), newLabel()
	build.TESTQ(count, count)
	build.JZ(operand.LabelRef(done))
	build.Label(again)
	row := build.GP64()
	build.MOVLQSX(operand.Mem{Base: index}, row)
	build.IMULQ(stride, row)
	var fromRight []reg.VecVirtual
	for c := 0; c < lineFloats; c += s.lanes {
		fromRight = append(fromRight, s.load(operand.Mem{Base: right, Index: row, Scale: 1, Disp: floatBytes * c}))
	}
	build.ADDQ(left, row)
	for r := range sums {
		s.addMultiple(sums[r], operand.Mem{Base: row, Disp: floatBytes * (first + r)}, fromRight)
	}
	build.ADDQ(operand.U8(floatBytes), index)
	build.DECQ(count)
	build.JNZ(operand.LabelRef(again))
	build.Label(done)
	return sums
}

// addMultiple adds a float in memory times some vectors to as many sums.
func (s set) addMultiple(sums []reg.VecVirtual, factor operand.Mem, vectors []reg.VecVirtual) {
	if s.isAVX512() {
		build.VFMADD231PS_BCST(factor, vectors[0], sums[0])
		return
	}
	spread := s.broadcast(factor)
	for j, sum := range sums {
		build.VFMADD231PS(spread, vectors[j], sum)
	}
}

// addTile adds a tile's rows to dst, and moves dst past them.
func (s set) addTile(dst reg.Register, sums [][]reg.VecVirtual) {
	dstStride := bytes("dstStride")
	for _, row := range sums {
		for j, sum := range row {
			place := operand.Mem{Base: dst, Disp: floatBytes * s.lanes * j}
			build.VADDPS(place, sum, sum)
			build.VMOVUPS(sum, place)
		}
		build.ADDQ(dstStride, dst)
	}
}
