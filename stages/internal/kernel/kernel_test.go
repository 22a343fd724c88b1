package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// fence is a NaN with a pattern of its own. Reading it spoils a result, and writing over it shows in its bits.
// It is a signalling NaN, which even an addition to it changes.
const fence = 0x7fa0beef

// arena hands out seeded random vectors, each between two fences.
type arena struct {
	rng    *rand.Rand
	fences [][]float32
}

func newArena(seed int) *arena { return &arena{rng: rand.New(rand.NewPCG(uint64(seed), 0))} }

func (a *arena) vector(n int) []float32 {
	all := slices.Repeat([]float32{math.Float32frombits(fence)}, Lanes+n+Lanes)
	a.fences = append(a.fences, all[:Lanes], all[Lanes+n:])
	vector := all[Lanes : Lanes+n]
	for j := range vector {
		vector[j] = a.rng.Float32() - 0.5
	}
	return vector
}

func (a *arena) matrix(rows, columns int) Matrix {
	return Matrix{Rows: rows, Columns: columns, Stride: columns, Data: a.vector(rows * columns)}
}

func (a *arena) fencesAreWhole() bool {
	return !slices.ContainsFunc(slices.Concat(a.fences...), func(v float32) bool { return math.Float32bits(v) != fence })
}

// input is what a kernel works on. The targets' index holds the first and last row of m, if it is long enough.
type input struct {
	*arena
	dst, x, y []float32
	m         Matrix
	targets   Targets
}

func newInput(width, count int) input {
	const rows = 40
	a := newArena(width + count)
	index := Sequence(rows)
	index[1], index[rows-1] = index[rows-1], index[1]
	inner := index[2:]
	a.rng.Shuffle(len(inner), func(i, j int) { inner[i], inner[j] = inner[j], inner[i] })
	return input{
		arena:   a,
		dst:     a.vector(width),
		x:       a.vector(width),
		y:       a.vector(width),
		m:       a.matrix(rows, width),
		targets: Targets{Index: index[:count], Values: a.vector(count), Scale: 1.5, Shift: 0.25},
	}
}

// calls runs each kernel, and returns all that it wrote or returned.
var calls = map[string]func(in input) []float32{
	"dot":        func(in input) []float32 { return []float32{Dot(in.x, in.y)} },
	"firstAbove": func(in input) []float32 { return []float32{float32(FirstAbove(in.m.Data, 0.498))} },
	"squares":    func(in input) []float32 { return []float32{Squares(in.x, in.m, in.targets)} },
	"combine": func(in input) []float32 {
		Combine(in.dst, 2, in.x, -3, in.y)
		return in.dst
	},
	"multiply": func(in input) []float32 {
		Multiply(in.dst, in.x, in.y)
		return in.dst
	},
	"divide": func(in input) []float32 {
		Divide(in.dst, in.x, in.y)
		return in.dst
	},
	"gather": func(in input) []float32 {
		Gather(in.dst, in.m, in.targets.Index, in.targets.Values)
		return in.dst
	},
	"scatter": func(in input) []float32 {
		Scatter(in.m, in.targets.Index, in.targets.Values, in.y)
		return in.m.Data
	},
	"gradient": func(in input) []float32 {
		squares := Gradient(in.dst, in.x, in.m, in.targets)
		return slices.Concat(in.dst, []float32{squares})
	},
	"descend": func(in input) []float32 {
		squares := Descend(in.dst, in.x, in.m, in.targets, in.vector(in.m.Rows), in.y)
		return slices.Concat(in.dst, in.m.Data, []float32{squares})
	},
	"outer": func(in input) []float32 {
		corner := in.matrix(Lanes, 2*Lanes)
		Outer(corner.From(0, Lanes), in.m, in.m.From(0, in.m.Columns-Lanes), in.targets.Index)
		return corner.Data
	},
}

// eachSet calls do with each instruction set that this CPU has, the plain one first.
func eachSet(t testing.TB, do func(name string)) {
	best := active
	t.Cleanup(func() { active = best })
	for _, active = range slices.Backward(available()) {
		do(active.name)
	}
}

// near is false of a NaN.
func near(got, want float64) bool { return math.Abs(got-want) <= 1e-4*(1+math.Abs(want)) }

func TestEverySetMatchesThePlainTwinsAndStaysInBounds(t *testing.T) {
	for kernel, call := range calls {
		for _, width := range []int{16, 32, 64, 112} {
			for _, count := range []int{0, 1, 3, 4, 5, 8, 23} {
				var want []float32
				eachSet(t, func(set string) {
					in := newInput(width, count)
					got := call(in)
					if set == plain.name {
						want = got
					}
					what := fmt.Sprintf("%s %s, width %d, %d rows", set, kernel, width, count)
					for j := range want {
						if !near(float64(got[j]), float64(want[j])) {
							t.Fatalf("%s: [%d] = %v, want %v", what, j, got[j], want[j])
						}
					}
					if !in.fencesAreWhole() {
						t.Fatalf("%s: wrote out of bounds", what)
					}
				})
			}
		}
	}
}

func TestEliminatedGramMatchesGonumsCholesky(t *testing.T) {
	const rows, n = 300, 37
	m := newArena(1).matrix(rows, Padded(n))
	dense := mat.NewDense(rows, n, nil)
	dense.Apply(func(r, c int, _ float64) float64 { return float64(m.Row(r)[c]) }, dense)
	var product mat.SymDense
	product.SymOuterK(1, dense.T())
	var cholesky mat.Cholesky
	cholesky.Factorize(&product)
	eachSet(t, func(set string) {
		gram := NewMatrix(m.Stride, m.Stride)
		AddGram(gram, m, Sequence(rows))
		Eliminate(gram, 0, Sequence(n), NewVector(n))
		for r := range n {
			for c := r; c < n; c++ {
				got := float64(gram.Row(r)[c]) / math.Sqrt(float64(gram.Row(r)[r]))
				want := cholesky.RawU().At(r, c)
				if !near(got, want) {
					t.Fatalf("%s: U[%d][%d] = %v, want %v", set, r, c, got, want)
				}
			}
		}
	})
}

// BenchmarkGradient reads rows from the first-level cache, the second, and beyond.
func BenchmarkGradient(b *testing.B) {
	const width, count = 64, 1 << 16
	a := newArena(1)
	eachSet(b, func(set string) {
		for _, rows := range []int{100, 2000, 70000} {
			m := NewMatrix(rows, width)
			copy(m.Data, a.vector(len(m.Data)))
			targets := Targets{Index: make([]int32, count), Values: make([]float32, count)}
			for j := range targets.Index {
				targets.Index[j] = a.rng.Int32N(int32(rows))
			}
			dst, x := NewVector(width), NewVector(width)
			b.Run(fmt.Sprintf("%s/rows=%d", set, rows), func(b *testing.B) {
				for b.Loop() {
					Gradient(dst, x, m, targets)
				}
				ratingsPerSecond := float64(b.N) * count / b.Elapsed().Seconds()
				b.ReportMetric(ratingsPerSecond*4*width/1e9, "GFLOP/s")
				b.ReportMetric(1e9/ratingsPerSecond, "ns/rating")
			})
		}
	})
}
