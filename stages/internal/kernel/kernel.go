// Package kernel holds the float32 arithmetic of every hot loop.
//
// Each routine exists as AVX-512 and AVX2 assembly, written by ./gen, as NEON assembly (but for division), written by
// ./gen/neon, and as a plain Go twin that defines what it means. The best one for the CPU is chosen at start-up;
// GODEBUG=cpu.avx512f=off or cpu.avx2=off, and the purego build tag, step down. The products of bytes in rough.go are
// the one exception: only x86-64 has them, and its callers use floats elsewhere.
//
// Vectors have a length that is a positive multiple of Lanes. The first argument is the one written.
// An index lists rows of a Matrix, and the caller vouches that they exist.
package kernel

import "math"

//go:generate go run ./gen -out simd_amd64.s -stubs simd_amd64.go -pkg kernel
//go:generate go run ./gen/neon

// Lanes is the number of floats in the widest vector register, and in a cache line.
const Lanes = 16

// The shapes of the kernels that compare a vector's products with indexed rows to targets. See Targets.
type (
	squaresKernel  func(x, rows []float32, stride int, index []int32, values []float32, scale, shift float32) float32
	gradientKernel func(dst, x, rows []float32, stride int, index []int32, values []float32,
		scale, shift float32) float32
	descendKernel func(dst, x, rows []float32, stride int, index []int32, values []float32,
		scale, shift float32, rates, push []float32) float32
)

// routines is one instruction set's version of every kernel. Strides count floats.
type routines struct {
	name       string
	dot        func(x, y []float32) float32
	combine    func(dst, x, y []float32, a, b float32)
	multiply   func(dst, x, y []float32)
	divide     func(dst, x, y []float32)
	gather     func(dst, rows []float32, stride int, index []int32, weights []float32)
	scatter    func(rows []float32, stride int, index []int32, weights, x []float32)
	gradient   gradientKernel
	squares    squaresKernel
	descend    descendKernel
	prefetch   func(index []int32, values []float32)
	outer      func(dst []float32, dstStride int, left, right []float32, stride int, index []int32)
	firstAbove func(x []float32, limit float32) int
	rough      roughKernel // nil where floats are as quick
}

var active = available()[0]

// Dot returns x·y.
func Dot(x, y []float32) float32 { return active.dot(x, y[:len(x)]) }

// AnyDot is Dot for vectors of any length. Unlike PlainDot's, its last bits depend on the CPU.
func AnyDot(x, y []float32) float32 {
	whole := groupStart(len(x))
	rest := PlainDot(x[whole:], y[whole:])
	if whole == 0 {
		return rest
	}
	return Dot(x[:whole], y) + rest
}

// Length returns ‖x‖, for a vector of any length.
func Length(x []float32) float32 { return float32(math.Sqrt(float64(AnyDot(x, x)))) }

// Combine sets dst to a·x + b·y. The vectors may be the same.
func Combine(dst []float32, a float32, x []float32, b float32, y []float32) {
	active.combine(dst, x[:len(dst)], y[:len(dst)], a, b)
}

// Add adds a·x to dst.
func Add(dst []float32, a float32, x []float32) { Combine(dst, 1, dst, a, x) }

// Scale sets dst to a·x.
func Scale(dst []float32, a float32, x []float32) { Combine(dst, a, x, 0, x) }

// Multiply sets dst to the elementwise product of x and y.
func Multiply(dst, x, y []float32) { active.multiply(dst, x[:len(dst)], y[:len(dst)]) }

// Divide sets dst to the elementwise quotient of x and y.
func Divide(dst, x, y []float32) { active.divide(dst, x[:len(dst)], y[:len(dst)]) }

// Gather adds the weighted sum of the indexed rows to dst.
func Gather(dst []float32, m Matrix, index []int32, weights []float32) {
	active.gather(dst, m.Data, m.Stride, index, weights[:len(index)])
}

// Scatter adds a weighted x to each of the indexed rows, which must differ.
func Scatter(m Matrix, index []int32, weights, x []float32) {
	active.scatter(m.Data, m.Stride, index, weights[:len(index)], x)
}

// Targets are the numbers that a vector's products with the indexed rows should match:
// Values[j]·Scale − Shift for row Index[j].
type Targets struct {
	Index        []int32
	Values       []float32
	Scale, Shift float32
}

// At returns the target for row Index[j].
func (t Targets) At(j int) float32 { return t.Values[j]*t.Scale - t.Shift }

// Gradient adds the gradient in x of half the squared errors to dst, and returns the squared errors' sum.
func Gradient(dst, x []float32, m Matrix, t Targets) float32 {
	return active.gradient(dst[:len(x)], x, m.Data, m.Stride, t.Index, t.Values[:len(t.Index)], t.Scale, t.Shift)
}

// Squares returns only the sum of Gradient.
func Squares(x []float32, m Matrix, t Targets) float32 {
	return active.squares(x, m.Data, m.Stride, t.Index, t.Values[:len(t.Index)], t.Scale, t.Shift)
}

// Descend is Gradient that also moves each of the indexed rows, which must differ, by its error
// times its rate times push.
func Descend(dst, x []float32, m Matrix, t Targets, rates, push []float32) float32 {
	return active.descend(dst[:len(x)], x, m.Data, m.Stride, t.Index, t.Values[:len(t.Index)], t.Scale, t.Shift,
		rates[:m.Rows], push[:len(x)])
}

// Prefetch asks the CPU to fetch the first two cache lines of each slice, without waiting for them.
func Prefetch(index []int32, values []float32) { active.prefetch(index, values) }

// Outer adds leftᵀ·right, over the indexed rows and the first Lanes columns of each, to the
// top left Lanes × Lanes corner of dst. Left and right have the same stride.
func Outer(dst, left, right Matrix, index []int32) {
	_ = dst.Data[(Lanes-1)*dst.Stride+Lanes-1] // the assembly checks no bounds
	active.outer(dst.Data, dst.Stride, left.Data, right.Data, left.Stride, index)
}

// FirstAbove returns where the first group of Lanes floats with one above limit starts, or len(x).
func FirstAbove(x []float32, limit float32) int { return groupStart(active.firstAbove(x, limit)) }
