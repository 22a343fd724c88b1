package kernel

import "slices"

var plain = routines{
	name:       "plain Go",
	dot:        PlainDot,
	combine:    combinePlain,
	multiply:   multiplyPlain,
	divide:     dividePlain,
	gather:     gatherPlain,
	scatter:    scatterPlain,
	gradient:   gradientPlain,
	squares:    squaresPlain,
	descend:    descendPlain,
	prefetch:   func([]int32, []float32) {},
	outer:      outerPlain,
	firstAbove: firstAbovePlain,
}

// group is how many rows a kernel takes at once, so that their sums overlap in the CPU.
const group = 4

// PlainDot is Dot for vectors of any length.
func PlainDot(x, y []float32) float32 {
	var s0, s1, s2, s3 float32
	for len(x) >= 4 && len(y) >= 4 {
		s0 += x[0] * y[0]
		s1 += x[1] * y[1]
		s2 += x[2] * y[2]
		s3 += x[3] * y[3]
		x, y = x[4:], y[4:]
	}
	for f, v := range x {
		s0 += v * y[f]
	}
	return s0 + s1 + s2 + s3
}

func combinePlain(dst, x, y []float32, a, b float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for f := range dst {
		dst[f] = a*x[f] + b*y[f]
	}
}

func multiplyPlain(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for f := range dst {
		dst[f] = x[f] * y[f]
	}
}

func dividePlain(dst, x, y []float32) {
	x, y = x[:len(dst)], y[:len(dst)]
	for f := range dst {
		dst[f] = x[f] / y[f]
	}
}

func gatherPlain(dst, rows []float32, stride int, index []int32, weights []float32) {
	row := func(j int) []float32 { return rows[int(index[j])*stride:][:len(dst)] }
	j := 0
	for ; j+group <= len(index); j += group {
		r0, r1, r2, r3 := row(j), row(j+1), row(j+2), row(j+3)
		w0, w1, w2, w3 := weights[j], weights[j+1], weights[j+2], weights[j+3]
		for f := range dst {
			dst[f] += w0*r0[f] + w1*r1[f] + (w2*r2[f] + w3*r3[f])
		}
	}
	for ; j < len(index); j++ {
		combinePlain(dst, dst, row(j), 1, weights[j])
	}
}

func scatterPlain(rows []float32, stride int, index []int32, weights, x []float32) {
	row := func(j int) []float32 { return rows[int(index[j])*stride:][:len(x)] }
	j := 0
	for ; j+group <= len(index); j += group {
		r0, r1, r2, r3 := row(j), row(j+1), row(j+2), row(j+3)
		w0, w1, w2, w3 := weights[j], weights[j+1], weights[j+2], weights[j+3]
		for f, v := range x {
			r0[f] += w0 * v
			r1[f] += w1 * v
			r2[f] += w2 * v
			r3[f] += w3 * v
		}
	}
	for ; j < len(index); j++ {
		combinePlain(row(j), row(j), x, 1, weights[j])
	}
}

// products sets dst to the products of x with the first group of indexed rows, or with the first row alone
// if less than a group is left. It returns how many rows it took.
func products(dst *[group]float32, x, rows []float32, stride int, index []int32) int {
	row := func(j int) []float32 { return rows[int(index[j])*stride:][:len(x)] }
	if len(index) < group {
		dst[0] = PlainDot(x, row(0))
		return 1
	}
	r0, r1, r2, r3 := row(0), row(1), row(2), row(3)
	var s0, s1, s2, s3 float32
	for f, v := range x {
		s0 += v * r0[f]
		s1 += v * r1[f]
		s2 += v * r2[f]
		s3 += v * r3[f]
	}
	*dst = [group]float32{s0, s1, s2, s3}
	return group
}

func squaresPlain(x, rows []float32, stride int, index []int32, values []float32, scale, shift float32) float32 {
	return descendPlain(nil, x, rows, stride, index, values, scale, shift, nil, nil)
}

func gradientPlain(dst, x, rows []float32, stride int, index []int32, values []float32, scale, shift float32) float32 {
	return descendPlain(dst, x, rows, stride, index, values, scale, shift, nil, nil)
}

// descendPlain leaves out the gradient without a dst, and the moves without a push.
func descendPlain(dst, x, rows []float32, stride int, index []int32, values []float32, scale, shift float32,
	rates, push []float32,
) float32 {
	var errors [group]float32
	var total float64
	for len(index) > 0 {
		n := products(&errors, x, rows, stride, index)
		var squares float32
		for j := range n {
			errors[j] -= values[j]*scale - shift
			squares += errors[j] * errors[j]
		}
		if dst != nil {
			gatherPlain(dst, rows, stride, index[:n], errors[:])
		}
		if push != nil {
			for j, r := range index[:n] {
				errors[j] *= rates[r]
			}
			scatterPlain(rows, stride, index[:n], errors[:], push)
		}
		total += float64(squares)
		index, values = index[n:], values[n:]
	}
	return float32(total)
}

func outerPlain(dst []float32, dstStride int, left, right []float32, stride int, index []int32) {
	var weights [group]float32
	for some := range slices.Chunk(index, group) {
		for r := range Lanes {
			for j, row := range some {
				weights[j] = left[int(row)*stride+r]
			}
			gatherPlain(dst[r*dstStride:][:Lanes], right, stride, some, weights[:])
		}
	}
}

func firstAbovePlain(x []float32, limit float32) int {
	for at, v := range x {
		if v > limit {
			return at
		}
	}
	return len(x)
}
