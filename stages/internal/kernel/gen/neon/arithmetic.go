package main

// peek loads a line.
func (f *function) peek(from general) line {
	l := f.newLine()
	f.emit("VLD1 (%v), %v", from, l)
	return l
}

// load loads a line, and moves the address past it.
func (f *function) load(from general) line {
	l := f.newLine()
	f.emit("VLD1.P %d(%v), %v", lineBytes, from, l)
	return l
}

// store stores a line, and moves the address past it.
func (f *function) store(l line, to general) { f.emit("VST1.P %v, %d(%v)", l, lineBytes, to) }

func (f *function) zeros() vector {
	v := f.newVector()
	f.emit("VMOVI $0, %s", v.bits())
	return v
}

func (f *function) zeroLine() line { return line{f.zeros(), f.zeros(), f.zeros(), f.zeros()} }

// broadcast fills a vector with a float, which is a constant or an argument's address.
func (f *function) broadcast(float string) vector {
	v := f.newVector()
	f.emit("FMOVS %s, %s", float, v.scalar())
	f.emit("VDUP V%d.S[0], %v", v, v)
	return v
}

func (f *function) ones() vector { return f.broadcast("$(1.0)") }

// float fills a vector with an argument.
func (f *function) float(param string) vector { return f.broadcast(address(f.param(param))) }

// pattern fills each lane of a vector with the given bits.
func (f *function) pattern(bits uint32) vector {
	v := f.newVector()
	f.scope(func() {
		r := f.newGeneral()
		f.emit("MOVW $%#x, %v", bits, r)
		f.emit("VDUP %v, %v", r, v)
	})
	return v
}

// addProduct adds a·b to sum, lane by lane.
func (f *function) addProduct(sum, a, b vector) { f.emit("VFMLA %v, %v, %v", a, b, sum) }

// subtractProduct is the reverse of addProduct.
func (f *function) subtractProduct(sum, a, b vector) { f.emit("VFMLS %v, %v, %v", a, b, sum) }

// addProducts is addProduct for lines.
func (f *function) addProducts(sum, a, b line) {
	for j := range sum {
		f.addProduct(sum[j], a[j], b[j])
	}
}

// repeated lets one vector stand for a whole line.
func repeated(v vector) line { return line{v, v, v, v} }

// addPairs returns the sums of neighbouring lanes: a's two, and then b's.
func (f *function) addPairs(a, b, ones vector) vector {
	even := f.newVector()
	f.scope(func() {
		odd := f.newVector()
		f.emit("VUZP1 %v, %v, %v", b, a, even)
		f.emit("VUZP2 %v, %v, %v", b, a, odd)
		f.addProduct(even, odd, ones)
	})
	return even
}

// totals returns the sum of vector j's lanes in lane j.
func (f *function) totals(l line, ones vector) vector {
	return f.addPairs(f.addPairs(l[0], l[1], ones), f.addPairs(l[2], l[3], ones), ones)
}

// returnSum returns the sum of a vector's lanes.
func (f *function) returnSum(v, ones vector) {
	halves := f.addPairs(v, v, ones)
	f.emit("FMOVS %s, %s", f.addPairs(halves, halves, ones).scalar(), f.result())
}
