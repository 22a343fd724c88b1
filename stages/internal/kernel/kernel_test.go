package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// fenced returns n random floats between NaNs, so that a stray access shows in a result.
func fenced(rng *rand.Rand, n int) []float32 {
	all := slices.Repeat([]float32{float32(math.NaN())}, n+2*Lanes)
	for j := range n {
		all[Lanes+j] = rng.Float32() - 0.5
	}
	return all[Lanes : Lanes+n]
}

func randomMatrix(rng *rand.Rand, rows, columns int) Matrix {
	return Matrix{rows, columns, columns, fenced(rng, rows*columns)}
}

// exercise runs every kernel on seeded input and returns all that each wrote or returned.
func exercise(seed uint64, width, count int) map[string][]float32 {
	rng := rand.New(rand.NewPCG(seed, 0))
	vector := func() []float32 { return fenced(rng, width) }
	m, x, y := randomMatrix(rng, 40, width), vector(), vector()
	index := Sequence(m.Rows)
	rng.Shuffle(len(index), func(a, b int) { index[a], index[b] = index[b], index[a] })
	t := Targets{index[:count], fenced(rng, count), 1.5, 0.25}
	out := map[string][]float32{"dot": {Dot(x, y)}, "firstAbove": {float32(FirstAbove(m.Data, 0.498))},
		"combine": vector(), "multiply": vector(), "divide": vector(), "gather": vector(), "gradient": vector()}
	Combine(out["combine"], 2, x, -3, y)
	Multiply(out["multiply"], x, y)
	Divide(out["divide"], x, y)
	Gather(out["gather"], m, t.Index, t.Values)
	out["gradient's squares"] = []float32{Gradient(out["gradient"], x, m, t)}
	corner := randomMatrix(rng, Lanes, 2*Lanes)
	Outer(corner, m, m.From(0, width-Lanes), t.Index)
	out["outer"] = corner.Data
	Scatter(m, t.Index, t.Values, y)
	out["scatter"] = slices.Clone(m.Data)
	out["squares"], out["descend"] = []float32{Squares(x, m, t)}, vector()
	out["descend's squares"] = []float32{Descend(out["descend"], x, m, t, fenced(rng, m.Rows), y)}
	out["descend's rows"] = m.Data
	return out
}

func eachSet(t testing.TB, do func(name string)) {
	best := active
	t.Cleanup(func() { active = best })
	for _, active = range available() {
		do(active.name)
	}
}

func TestEverySetMatchesThePlainTwins(t *testing.T) {
	for _, width := range []int{16, 32, 64, 112} {
		for _, count := range []int{0, 1, 3, 4, 5, 8, 23} {
			results := map[string]map[string][]float32{}
			eachSet(t, func(name string) { results[name] = exercise(uint64(width+count), width, count) })
			for name, outputs := range results {
				for kernel, got := range outputs {
					for j, want := range results[plain.name][kernel] {
						if !(math.Abs(float64(got[j]-want)) <= 1e-4*(1+math.Abs(float64(want)))) {
							t.Fatalf("%s %s, width %d, %d rows: [%d] = %v, want %v", name, kernel, width, count, j, got[j], want)
						}
					}
				}
			}
		}
	}
}

func TestEliminatedGramMatchesGonumsCholesky(t *testing.T) {
	const rows, n = 300, 37
	m := randomMatrix(rand.New(rand.NewPCG(1, 0)), rows, Padded(n))
	dense := mat.NewDense(rows, n, nil)
	dense.Apply(func(r, c int, _ float64) float64 { return float64(m.Row(r)[c]) }, dense)
	var product mat.SymDense
	product.SymOuterK(1, dense.T())
	var want mat.Cholesky
	want.Factorize(&product)
	eachSet(t, func(name string) {
		gram := NewMatrix(m.Stride, m.Stride)
		AddGram(gram, m, Sequence(rows))
		Eliminate(gram, 0, Sequence(n), NewVector(n))
		for r := range n {
			for c := r; c < n; c++ {
				if got := float64(gram.Row(r)[c]) / math.Sqrt(float64(gram.Row(r)[r])); !(math.Abs(got-want.RawU().At(r, c)) < 1e-4) {
					t.Fatalf("%s: U[%d][%d] = %v, want %v", name, r, c, got, want.RawU().At(r, c))
				}
			}
		}
	})
}

// BenchmarkGradient reads rows from the first-level cache, the second, and beyond.
func BenchmarkGradient(b *testing.B) {
	const width, count = 64, 1 << 16
	rng := rand.New(rand.NewPCG(1, 0))
	eachSet(b, func(name string) {
		for _, rows := range []int{100, 2000, 70000} {
			m, t := NewMatrix(rows, width), Targets{Index: make([]int32, count), Values: make([]float32, count)}
			copy(m.Data, fenced(rng, len(m.Data)))
			for j := range t.Index {
				t.Index[j] = rng.Int32N(int32(rows))
			}
			dst, x := NewVector(width), NewVector(width)
			b.Run(fmt.Sprintf("%s/rows=%d", name, rows), func(b *testing.B) {
				for b.Loop() {
					Gradient(dst, x, m, t)
				}
				ratings := float64(b.N) * count / b.Elapsed().Seconds()
				b.ReportMetric(ratings*4*width/1e9, "GFLOP/s")
				b.ReportMetric(1e9/ratings, "ns/rating")
			})
		}
	})
}
