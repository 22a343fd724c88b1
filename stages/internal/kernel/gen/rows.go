package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// fullBatch rows are taken together, so that their sums overlap in the CPU.
	fullBatch = 4
	// rowsAhead is how many rows before its turn a row is prefetched. The CPU would not look that far by itself.
	rowsAhead = 12
)

// batch is fullBatch indexed rows, or one, with the number that goes with each.
type batch struct {
	rows           []reg.Register
	index, numbers operand.Mem
}

// walk holds the registers of a loop over indexed rows.
type walk struct {
	index, numbers reg.Register // of the next row
	left           reg.Register // how many rows are still to do
	stride         reg.Register // in bytes
}

// eachBatch runs body on the indexed rows, in full batches and then singly. If width is not nil, it
// prefetches that many floats of later rows, on into the index's capacity: there the next call begins.
func eachBatch(numbersParam string, width operand.Op, body func(batch)) {
	w := walk{index: base("index"), numbers: base(numbersParam), left: length("index"), stride: bytes("stride")}
	lastPrefetch := w.lastPrefetch()
	for _, size := range []int{fullBatch, 1} {
		again, fetched, done := newLabel(), newLabel(), newLabel()
		build.Label(again)
		build.CMPQ(w.left, operand.U8(size))
		build.JLT(operand.LabelRef(done))
		if width != nil {
			build.CMPQ(w.index, lastPrefetch)
			build.JHI(operand.LabelRef(fetched))
			prefetchRows(w.locate(rowsAhead, size), width)
			build.Label(fetched)
		}
		body(batch{rows: w.locate(0, size), index: operand.Mem{Base: w.index}, numbers: operand.Mem{Base: w.numbers}})
		build.ADDQ(operand.U8(floatBytes*size), w.index)
		build.ADDQ(operand.U8(floatBytes*size), w.numbers)
		build.SUBQ(operand.U8(size), w.left)
		build.JMP(operand.LabelRef(again))
		build.Label(done)
	}
}

// lastPrefetch stores the last place in the index from which looking ahead stays within its capacity.
func (w walk) lastPrefetch() operand.Mem {
	const pointerBytes = 8
	local := build.AllocLocal(pointerBytes)
	place := build.Load(build.Param("index").Cap(), build.GP64())
	build.LEAQ(at(w.index, position{line: place}).Offset(-floatBytes*(rowsAhead+fullBatch)), place)
	build.MOVQ(place, local)
	return local
}

// locate loads the addresses of count rows, starting the given number of places further on in the index.
func (w walk) locate(first, count int) []reg.Register {
	var rows []reg.Register
	for j := range count {
		row := build.GP64()
		build.MOVLQSX(operand.Mem{Base: w.index, Disp: floatBytes * (first + j)}, row)
		build.IMULQ(w.stride, row)
		build.ADDQ(address(build.Param("rows").Base()), row)
		rows = append(rows, row)
	}
	return rows
}

func prefetchRows(rows []reg.Register, width operand.Op) {
	cacheLines := set{lanes: lineFloats}
	cacheLines.across(width, func(f position) {
		for _, row := range rows {
			build.PREFETCHT0(at(row, f))
		}
	})
}

// weights fills a vector with each row's number.
func (s set) weights(b batch) (weights []reg.VecVirtual) {
	for j := range b.rows {
		weights = append(weights, s.broadcast(b.numbers.Offset(floatBytes*j)))
	}
	return weights
}

// addFromRows adds the weighted rows to dst at position f. It sums them apart from dst first,
// so that batches overlap in the CPU.
func (s set) addFromRows(dst reg.Register, b batch, weights []reg.VecVirtual, f position) {
	sum := s.vector()
	build.VMULPS(at(b.rows[0], f), weights[0], sum)
	for j := 1; j < len(b.rows); j++ {
		build.VFMADD231PS(at(b.rows[j], f), weights[j], sum)
	}
	build.VADDPS(at(dst, f), sum, sum)
	build.VMOVUPS(sum, at(dst, f))
}

// addRows adds the weighted rows to all n floats of dst.
func (s set) addRows(dst, n reg.Register, b batch, weights []reg.VecVirtual) {
	s.across(n, func(f position) { s.addFromRows(dst, b, weights, f) })
}

// addToRows adds weights[j]·x to row j at position f.
func (s set) addToRows(b batch, weights []reg.VecVirtual, x reg.VecVirtual, f position) {
	for j, row := range b.rows {
		v := s.load(at(row, f))
		build.VFMADD231PS(x, weights[j], v)
		build.VMOVUPS(v, at(row, f))
	}
}

// products returns row j's product with x in lane j.
func (s set) products(x reg.Register, n operand.Op, b batch) reg.Register {
	var sums [fullBatch]reg.VecVirtual
	for j := range sums {
		sums[j] = zeroed(s.vector())
	}
	s.across(n, func(f position) {
		v := s.load(at(x, f))
		for j, row := range b.rows {
			build.VFMADD231PS(at(row, f), v, sums[j])
		}
	})
	// Transpose while adding, to end with row j's sum in lane j.
	high := s.vector()
	for j := 0; j < fullBatch; j += 2 {
		build.VUNPCKHPS(sums[j+1], sums[j], high)
		build.VUNPCKLPS(sums[j+1], sums[j], sums[j])
		build.VADDPS(high, sums[j], sums[j])
	}
	build.VUNPCKHPD(sums[2], sums[0], high)
	build.VUNPCKLPD(sums[2], sums[0], sums[0])
	build.VADDPS(high, sums[0], sums[0])
	return s.fold(sums[0])
}

// errors returns row j's product less its target in lane j, and adds the squares of those errors to squares.
func (s set) errors(x reg.Register, n operand.Op, b batch, squares reg.Register) reg.Register {
	errors := s.products(x, n, b)
	targets, scale, shift := build.XMM(), build.XMM(), build.XMM()
	build.VBROADCASTSS(scalar("scale"), scale)
	if len(b.rows) == fullBatch {
		build.VMOVUPS(b.numbers, targets)
		build.VBROADCASTSS(scalar("shift"), shift)
	} else { // the other lanes become zero
		build.VMOVSS(b.numbers, targets)
		build.VMOVSS(scalar("shift"), shift)
	}
	build.VFMSUB213PS(shift, scale, targets)
	build.VSUBPS(targets, errors, errors)
	build.VFMADD231PS(errors, errors, squares)
	return errors
}

// spread fills a vector with each row's error.
func (s set) spread(errors reg.Register, b batch) (each []reg.VecVirtual) {
	for j := range b.rows {
		lane := build.XMM()
		build.VPERMILPS(operand.U8(j), errors, lane)
		each = append(each, s.broadcast(lane))
	}
	return each
}

func (s set) gather() {
	s.function("gather", "func(dst, rows []float32, stride int, index []int32, weights []float32)", func() {
		dst, n := base("dst"), length("dst")
		eachBatch("weights", n, func(b batch) { s.addRows(dst, n, b, s.weights(b)) })
	})
}

func (s set) scatter() {
	s.function("scatter", "func(rows []float32, stride int, index []int32, weights, x []float32)", func() {
		x, n := base("x"), length("x")
		eachBatch("weights", nil, func(b batch) {
			weights := s.weights(b)
			s.across(n, func(f position) { s.addToRows(b, weights, s.load(at(x, f)), f) })
		})
	})
}

const targetParams = "rows []float32, stride int, index []int32, values []float32, scale, shift float32"

func (s set) gradient() {
	s.function("gradient", "func(dst, x, "+targetParams+") float32", func() {
		dst, x, n := base("dst"), base("x"), length("x")
		squares := zeroed(build.XMM())
		eachBatch("values", n, func(b batch) {
			errors := s.errors(x, n, b, squares)
			s.addRows(dst, n, b, s.spread(errors, b))
		})
		returnSum(squares)
	})
}

func (s set) squares() {
	s.function("squares", "func(x, "+targetParams+") float32", func() {
		x, n := base("x"), length("x")
		squares := zeroed(build.XMM())
		eachBatch("values", n, func(b batch) { s.errors(x, n, b, squares) })
		returnSum(squares)
	})
}

func (s set) descend() {
	s.function("descend", "func(dst, x, "+targetParams+", rates, push []float32) float32", func() {
		// This kernel is short of registers, so it loads each argument where it is needed.
		n := address(build.Param("x").Len())
		squares := zeroed(build.XMM())
		eachBatch("values", n, func(b batch) {
			errors := s.spread(s.errors(base("x"), n, b, squares), b)
			rates := base("rates")
			var steps []reg.VecVirtual
			for j := range b.rows {
				row := build.GP64()
				build.MOVLQSX(b.index.Offset(floatBytes*j), row)
				steps = append(steps, s.broadcast(at(rates, position{line: row})))
				build.VMULPS(errors[j], steps[j], steps[j])
			}
			dst, push := base("dst"), base("push")
			s.across(n, func(f position) {
				s.addFromRows(dst, b, errors, f)
				s.addToRows(b, steps, s.load(at(push, f)), f)
			})
		})
		returnSum(squares)
	})
}
