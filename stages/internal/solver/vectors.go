package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// floatsPerTask is enough elementwise work to be worth handing to another core.
const floatsPerTask = 1 << 16

// tiny is added to a divisor that can be zero. It is far below any value that matters, and within float32's range.
const tiny = 1e-30

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

func sqrt32(x float32) float32 { return float32(math.Sqrt(float64(x))) }

// total adds in index order. gonum's order depends on the slice's address, which would show in the last bit.
func total(terms []float64) float64 {
	sum := 0.0
	for _, term := range terms {
		sum += term
	}
	return sum
}

func mean(x []float32) float32 {
	sum := 0.0
	for _, v := range x {
		sum += float64(v)
	}
	return float32(sum / float64(len(x)))
}

// addTo adds a·x to the start of dst, and returns that part. Neither need be padded.
func addTo(dst []float32, a float32, x []float32) []float32 {
	for j, v := range x {
		dst[j] += a * v
	}
	return dst[:len(x)]
}

// dot returns the product of two matrices taken as vectors.
func dot(x, y kernel.Matrix) float64 {
	sums := make([]float64, 1+len(x.Data)/floatsPerTask)
	parallel.Ranges(len(x.Data), floatsPerTask, func(from, to int) {
		sums[from/floatsPerTask] = float64(kernel.Dot(x.Data[from:to], y.Data[from:to]))
	})
	return total(sums)
}

// combine sets dst to a·x + b·y.
func combine(dst kernel.Matrix, a float64, x kernel.Matrix, b float64, y kernel.Matrix) {
	parallel.Ranges(len(dst.Data), floatsPerTask, func(from, to int) {
		kernel.Combine(dst.Data[from:to], float32(a), x.Data[from:], float32(b), y.Data[from:])
	})
}

// scale sets dst to a·x.
func scale(dst kernel.Matrix, a float64, x kernel.Matrix) { combine(dst, a, x, 0, x) }

// columnSquares returns each column's sum of squares, with the rows weighted.
func columnSquares(m kernel.Matrix, weight func(r int) float32) []float32 {
	const rowsPerTask = 2048
	sums := kernel.NewMatrix(1+m.Rows/rowsPerTask, m.Columns)
	parallel.Ranges(m.Rows, rowsPerTask, func(from, to int) {
		squares := kernel.NewVector(sums.Columns)
		for r := from; r < to; r++ {
			kernel.Multiply(squares, m.Row(r), m.Row(r))
			kernel.Add(sums.Row(from/rowsPerTask), weight(r), squares)
		}
	})
	for task := 1; task < sums.Rows; task++ {
		kernel.Add(sums.Row(0), 1, sums.Row(task))
	}
	return sums.Row(0)
}

// meanSquares returns each column's mean square, where a row of vectors counts once for each of its ratings.
func meanSquares(vectors kernel.Matrix, rated *ratings.Matrix) []float32 {
	share := 1 / float32(len(rated.Index))
	return columnSquares(vectors, func(r int) float32 { return float32(rated.Count(r)) * share })
}
