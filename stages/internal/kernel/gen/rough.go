package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The tile of the rough kernel, as in package kernel. A register holds 16 items' sums, or their pairs of bytes.
const (
	roughQueries   = 4
	roughRegisters = 2
	registerBytes  = 32
)

// rough is written for AVX2 alone, where it is already faster than floats are with AVX-512.
func (s set) rough() {
	const signature = "func(dst []float32, dstStride int, queries []uint32, items []int8, starts []int16, units, offsets []float32)"
	s.function("rough", signature, func() {
		sums := s.roughSums()
		dst, dstStride, units, offsets := base("dst"), bytes("dstStride"), base("units"), base("offsets")
		for q, row := range sums {
			unit := s.broadcast(operand.Mem{Base: units, Disp: floatBytes * q})
			for j, sum := range row {
				for half := range 2 {
					place := registerBytes * (2*j + half)
					floats := s.halfAsFloats(sum, half)
					build.VFMADD213PS(operand.Mem{Base: offsets, Disp: place}, unit, floats)
					build.VMOVUPS(floats, operand.Mem{Base: dst, Disp: place})
				}
			}
			build.ADDQ(dstStride, dst)
		}
	})
}

// roughSums returns each query's products with the items, in 16 bits.
func (s set) roughSums() (sums [roughQueries][roughRegisters]reg.VecVirtual) {
	queries, items, starts, wordsLeft := base("queries"), base("items"), base("starts"), length("queries")
	for q := range sums {
		for j := range sums[q] {
			sums[q][j] = s.load(operand.Mem{Base: starts, Disp: registerBytes * j})
		}
	}
	again := newLabel()
	build.Label(again)
	var pairs [roughRegisters]reg.VecVirtual
	for j := range pairs {
		pairs[j] = s.load(operand.Mem{Base: items, Disp: registerBytes * j})
	}
	for q := range sums {
		query := s.vector()
		build.VPBROADCASTD(operand.Mem{Base: queries, Disp: floatBytes * q}, query)
		for j, sum := range sums[q] {
			products := s.vector()
			build.VPMADDUBSW(pairs[j], query, products)
			build.VPADDW(products, sum, sum)
		}
	}
	build.ADDQ(operand.U8(floatBytes*roughQueries), queries)
	build.ADDQ(operand.U8(registerBytes*roughRegisters), items)
	build.SUBQ(operand.U8(roughQueries), wordsLeft)
	build.JNZ(operand.LabelRef(again))
	return sums
}

func (s set) halfAsFloats(sums reg.VecVirtual, half int) reg.VecVirtual {
	floats := s.vector()
	build.VEXTRACTI128(operand.U8(half), sums, floats.AsX())
	build.VPMOVSXWD(floats.AsX(), floats)
	build.VCVTDQ2PS(floats, floats)
	return floats
}
