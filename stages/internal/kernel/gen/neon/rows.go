package main

// rowsAhead is how many rows before its turn a row is prefetched.
const rowsAhead = 12

// batch is the next few indexed rows: one for each lane, so that their sums overlap in the CPU, or a single one.
type batch struct {
	*function
	size           int
	index, numbers general // the addresses of the first row's place, and of the number that goes with it
	rows, stride   general
}

// eachBatch runs body on the indexed rows, in full batches and then singly.
func eachBatch(f *function, numbersParam string, body func(batch)) {
	b := batch{
		function: f,
		index:    f.base("index"),
		numbers:  f.base(numbersParam),
		rows:     f.base("rows"),
		stride:   f.bytes("stride"),
	}
	left := f.length("index")
	for _, b.size = range []int{lanes, 1} {
		again, done := f.newLabel("batch"), f.newLabel("done")
		f.place(again)
		f.emit("CMP $%d, %v", b.size, left)
		f.emit("BLT %s", done)
		f.scope(func() { body(b) })
		f.emit("ADD $%d, %v", floatBytes*b.size, b.index)
		f.emit("ADD $%d, %v", floatBytes*b.size, b.numbers)
		f.emit("SUB $%d, %v", b.size, left)
		f.emit("B %s", again)
		f.place(done)
	}
}

// rowNumber loads the index that is j places on.
func (b batch) rowNumber(j int) general {
	r := b.newGeneral()
	b.emit("MOVW %d(%v), %v", floatBytes*j, b.index, r)
	return r
}

// acrossRows is across, with the address of each row of the batch that starts the given number of places on.
func (b batch) acrossRows(param string, places int, body func(rows []general)) {
	b.scope(func() {
		rows := make([]general, b.size)
		for j := range rows {
			rows[j] = b.rowNumber(places + j)
			b.offset(rows[j], b.rows, rows[j], b.stride)
		}
		b.across(param, func() { body(rows) })
	})
}

// lookahead returns the last place in the index from which prefetching stays within its capacity.
// It runs on past the length, because there the next call begins.
func (f *function) lookahead() general {
	last := f.base("index")
	f.scope(func() { f.emit("ADD %v<<2, %v", f.integer(f.param("index").Cap()), last) }) // times floatBytes
	f.emit("SUB $%d, %v", floatBytes*(rowsAhead+lanes), last)
	return last
}

// prefetchRows asks for later rows, as far as the slice is long.
func (b batch) prefetchRows(param string, lookahead general) {
	done := b.newLabel("fetched")
	b.emit("CMP %v, %v", lookahead, b.index)
	b.emit("BHI %s", done)
	b.acrossRows(param, rowsAhead, func(rows []general) {
		for _, row := range rows {
			b.emit("PRFM (%v), PLDL1KEEP", row)
			b.emit("ADD $%d, %v", lineBytes, row)
		}
	})
	b.place(done)
}

// loadNumbers returns row j's number in lane j, and zero in the other lanes.
func (b batch) loadNumbers() vector {
	v := b.newVector()
	if b.size == lanes {
		b.emit("VLD1 (%v), [%v]", b.numbers, v)
	} else {
		b.emit("FMOVS (%v), %s", b.numbers, v.scalar())
	}
	return v
}

// spread fills a vector with each row's lane.
func (b batch) spread(v vector) []vector {
	each := make([]vector, b.size)
	for j := range each {
		each[j] = b.newVector()
		b.emit("VDUP V%d.S[%d], %v", v, j, each[j])
	}
	return each
}

// addRows adds the weighted rows to dst.
func (b batch) addRows(weights []vector) {
	dst := b.base("dst")
	b.acrossRows("dst", 0, func(rows []general) {
		sum := b.peek(dst)
		for j, row := range rows {
			b.scope(func() { b.addProducts(sum, repeated(weights[j]), b.load(row)) })
		}
		b.store(sum, dst)
	})
}

func gather(f *function) {
	lookahead := f.lookahead()
	eachBatch(f, "weights", func(b batch) {
		b.prefetchRows("dst", lookahead)
		b.addRows(b.spread(b.loadNumbers()))
	})
}

func scatter(f *function) {
	eachBatch(f, "weights", func(b batch) {
		weights, x := b.spread(b.loadNumbers()), f.base("x")
		b.acrossRows("x", 0, func(rows []general) {
			fromX := f.load(x)
			for j, row := range rows {
				f.scope(func() { f.moveRow(row, f.peek(row), weights[j], fromX) })
			}
		})
	})
}

// moveRow adds weight·x to a line of a row, and stores it.
func (f *function) moveRow(row general, old line, weight vector, x line) {
	f.addProducts(old, repeated(weight), x)
	f.store(old, row)
}

// products returns row j's product with x in lane j, and zero in the other lanes.
func (b batch) products(ones vector) vector {
	sums, x := b.zeroLine(), b.base("x")
	b.acrossRows("x", 0, func(rows []general) {
		fromX := b.load(x)
		for j, row := range rows {
			b.scope(func() { b.addProducts(repeated(sums[j]), fromX, b.load(row)) })
		}
	})
	return b.totals(sums, ones)
}

// eachError runs body on each batch, with row j's product less its target in lane j of errors.
// The kernel returns the sum of their squares.
func eachError(f *function, body func(b batch, errors vector)) {
	scale, shift, ones := f.float("scale"), f.float("shift"), f.ones()
	sum, lookahead := f.zeros(), f.lookahead()
	eachBatch(f, "values", func(b batch) {
		b.prefetchRows("x", lookahead)
		errors := f.newVector()
		if b.size == lanes {
			f.emit("VMOV %s, %s", shift.bits(), errors.bits())
		} else {
			f.emit("FMOVS %s, %s", shift.scalar(), errors.scalar())
		}
		f.scope(func() {
			f.subtractProduct(errors, b.loadNumbers(), scale)
			f.addProduct(errors, b.products(ones), ones)
		})
		f.addProduct(sum, errors, errors)
		body(b, errors)
	})
	f.returnSum(sum, ones)
}

func squares(f *function) { eachError(f, func(batch, vector) {}) }

func gradient(f *function) {
	eachError(f, func(b batch, errors vector) { b.addRows(b.spread(errors)) })
}

func descend(f *function) {
	eachError(f, func(b batch, errors vector) {
		weights, steps := b.spread(errors), b.spread(b.timesRates(errors))
		dst, push := f.base("dst"), f.base("push")
		b.acrossRows("x", 0, func(rows []general) {
			sum, fromPush := f.peek(dst), f.load(push)
			for j, row := range rows {
				f.scope(func() {
					old := f.peek(row)
					f.addProducts(sum, repeated(weights[j]), old)
					f.moveRow(row, old, steps[j], fromPush)
				})
			}
			f.store(sum, dst)
		})
	})
}

// timesRates multiplies lane j by row j's rate.
func (b batch) timesRates(errors vector) vector {
	steps := b.zeros()
	b.scope(func() {
		rates, gathered := b.base("rates"), b.zeros()
		for j := range b.size {
			rate := b.rowNumber(j)
			b.emit("MOVWU (%v)(%v<<2), %[2]v", rates, rate) // times floatBytes
			b.emit("VMOV %v, V%d.S[%d]", rate, gathered, j)
		}
		b.addProduct(steps, errors, gathered)
	})
	return steps
}
