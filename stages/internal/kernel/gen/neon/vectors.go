package main

import "math"

func dot(f *function) {
	x, y := f.base("x"), f.base("y")
	sums := f.zeroLine()
	f.across("x", func() { f.addProducts(sums, f.load(x), f.load(y)) })
	ones := f.ones()
	f.returnSum(f.totals(sums, ones), ones)
}

func combine(f *function) {
	a, b := f.float("a"), f.float("b")
	elementwise(f, func(sum, x, y line) {
		f.addProducts(sum, repeated(a), x)
		f.addProducts(sum, repeated(b), y)
	})
}

func multiply(f *function) { elementwise(f, f.addProducts) }

// elementwise sets each line of dst to what body adds to zeros, given the same lines of x and y.
func elementwise(f *function, body func(sum, x, y line)) {
	dst, x, y := f.base("dst"), f.base("x"), f.base("y")
	f.across("dst", func() {
		sum := f.zeroLine()
		body(sum, f.load(x), f.load(y))
		f.store(sum, dst)
	})
}

// firstAbove has no comparison of floats to use. But a float is above the limit just if their difference, read as
// an unsigned integer, is from 1 to the bits of +Inf. Taking 1 from that leaves one bound to test.
func firstAbove(f *function) {
	x, position := f.base("x"), f.newGeneral()
	limit, ones := f.float("limit"), f.ones()
	unit, bound := f.pattern(1), f.pattern(math.Float32bits(float32(math.Inf(1))))
	found := f.newLabel("found")
	f.emit("MOVD ZR, %v", position)
	f.across("x", func() {
		least := bound
		for _, v := range f.load(x) {
			f.subtractProduct(v, limit, ones)
			f.emit("VSUB %v, %v, %v", unit, v, v)
			f.emit("VUMIN %v, %v, %v", least, v, v)
			least = v
		}
		f.branchIfDifferent(least, bound, found)
		f.emit("ADD $%d, %v", lineFloats, position)
	})
	f.place(found)
	f.emit("MOVD %v, %s", position, f.result())
}

func (f *function) branchIfDifferent(a, b vector, label string) {
	difference, sum := f.newVector(), f.newGeneral()
	f.emit("VEOR %s, %s, %s", a.bits(), b.bits(), difference.bits())
	f.emit("VUADDLV %v, V%d", difference, difference)
	f.emit("VMOV V%d.D[0], %v", difference, sum)
	f.emit("CBNZ %v, %s", sum, label)
}

func prefetch(f *function) {
	for _, start := range []general{f.base("index"), f.base("values")} {
		f.emit("PRFM (%v), PLDL1KEEP", start)
		f.emit("PRFM %d(%v), PLDL1KEEP", lineBytes, start)
	}
}

// outer covers its 16 × 16 corner with strips of four rows, each held in half of the registers.
func outer(f *function) {
	dst, dstStride := f.base("dst"), f.bytes("dstStride")
	left, right, stride := f.base("left"), f.base("right"), f.bytes("stride")
	ones, strips := f.ones(), f.newGeneral()
	again := f.newLabel("strip")
	f.emit("MOVD $%d, %v", lineFloats/lanes, strips)
	f.place(again)
	for _, sum := range strip(f, left, right, stride) {
		f.scope(func() {
			row := f.peek(dst)
			f.addProducts(row, sum, repeated(ones))
			f.emit("VST1.P %v, (%v)(%v)", row, dst, dstStride)
		})
	}
	f.emit("ADD $%d, %v", lanes*floatBytes, left)
	f.emit("SUB $1, %v", strips)
	f.emit("CBNZ %v, %s", strips, again)
}

// strip returns the first four rows of leftᵀ·right.
func strip(f *function, left, right, stride general) [lanes]line {
	var sums [lanes]line
	for r := range sums {
		sums[r] = f.zeroLine()
	}
	f.scope(func() {
		index, count := f.base("index"), f.length("index")
		row, at, weights := f.newGeneral(), f.newGeneral(), f.newLine()
		again, done := f.newLabel("row"), f.newLabel("done")
		f.emit("CBZ %v, %s", count, done)
		f.place(again)
		f.emit("MOVW.P %d(%v), %v", floatBytes, index, row)
		f.offset(at, left, row, stride)
		f.emit("VLD4R (%v), %v", at, weights)
		f.offset(at, right, row, stride)
		fromRight := f.peek(at)
		for r, sum := range sums {
			f.addProducts(sum, repeated(weights[r]), fromRight)
		}
		f.emit("SUB $1, %v", count)
		f.emit("CBNZ %v, %s", count, again)
		f.place(done)
	})
	return sums
}

// offset sets dst to start + row·stride.
func (f *function) offset(dst, start, row, stride general) {
	f.emit("MADD %v, %v, %v, %v", stride, start, row, dst)
}
