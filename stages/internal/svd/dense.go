package svd

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	// rounding is about the relative error of a float32 sum.
	rounding = 1e-6
	// negligible is the share of the largest squared value below which another is rounding error.
	negligible = rounding * rounding
	// tiny keeps a matrix of zeros from causing a division by zero.
	tiny = 1e-30
)

// Truncate finds the best approximation of a given rank to left·rightᵀ = U S Vᵀ, from the Gram
// matrices of left and right. It returns the matrices that turn left into U√S and right into V√S, and S.
// The rank is at most the Gram matrices' size.
//
// With rightᵀ·right = RᵀR, the eigenvalues of R·leftᵀ·left·Rᵀ are S². For its eigenvectors W,
// U√S = left·RᵀW / √S and V√S = right·R⁻¹W √S.
func Truncate(leftGram, rightGram *mat.SymDense, rank int) (toLeft, toRight kernel.Matrix, values []float64) {
	n := leftGram.SymmetricDim()
	root, inverseRoot := choleskyRoot(rightGram)
	var inner mat.Dense
	inner.Product(root, leftGram, root.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, inner.RawMatrix().Data), true) { // only if the input is not finite
		return kernel.NewMatrix(n, rank), kernel.NewMatrix(n, rank), make([]float64, rank)
	}
	squares := eigen.Values(nil) // rising
	floor := max(negligible*squares[n-1], tiny*tiny)
	axes := mat.NewDense(n, rank, nil)
	for f := range rank {
		values = append(values, math.Sqrt(max(squares[n-1-f], floor)))
		axes.SetCol(f, mat.Col(nil, n-1-f, eigen.RawQ()))
	}
	var left, right mat.Dense
	left.Mul(root.T(), axes)
	right.Mul(inverseRoot, axes)
	left.Apply(func(_, f int, v float64) float64 { return v / math.Sqrt(values[f]) }, &left)
	right.Apply(func(_, f int, v float64) float64 { return v * math.Sqrt(values[f]) }, &right)
	return toFloat32(&left), toFloat32(&right), values
}

// choleskyRoot returns the upper Cholesky factor of a Gram matrix, and its inverse. The diagonal is raised
// by its rounding error, or by as much more as it takes, so that dependent columns do no harm.
func choleskyRoot(gram *mat.SymDense) (root, inverse *mat.Dense) {
	n := gram.SymmetricDim()
	raised := mat.NewSymDense(n, nil)
	raised.CopySym(gram)
	upper := mat.NewTriDense(n, mat.Upper, nil)
	upperInverse := mat.NewTriDense(n, mat.Upper, nil)
	var cholesky mat.Cholesky
	for raise := rounding; raise < 10; raise *= 10 {
		for f := range n {
			raised.SetSym(f, f, gram.At(f, f)*(1+raise)+negligible*gram.Trace()+tiny)
		}
		if cholesky.Factorize(raised) {
			cholesky.UTo(upper)
			_ = upperInverse.InverseTri(upper) // the error only warns of a large condition number
			break
		}
	}
	return mat.DenseCopyOf(upper), mat.DenseCopyOf(upperInverse) // gonum multiplies triangular matrices slowly
}

func toFloat32(wide mat.Matrix) kernel.Matrix {
	m := kernel.NewMatrix(wide.Dims())
	for r := range m.Rows {
		for c := range m.Columns {
			m.Row(r)[c] = float32(wide.At(r, c))
		}
	}
	return m
}

// Gram returns mᵀ·m over the given number of rows, each first scaled by its weight, if there are weights.
func Gram(m kernel.Matrix, rows int, weights []float32) *mat.SymDense {
	const rowsPerTask, mostTasks = 1024, 16 // each task has a whole matrix of its own to fill and add
	sums := make([][]float64, min(1+rows/rowsPerTask, mostTasks))
	parallel.For(len(sums), func(task int) {
		sums[task] = partOfGram(m, rows*task/len(sums), rows*(task+1)/len(sums), weights)
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	return mat.NewSymDense(m.Columns, sums[0])
}

// partOfGram returns what a run of rows adds to Gram's upper triangle.
func partOfGram(m kernel.Matrix, first, end int, weights []float32) []float64 {
	const batch = 256
	n := m.Columns
	index := kernel.Sequence(batch)
	gram := kernel.NewMatrix(m.Stride, m.Stride)
	scaled := kernel.NewMatrix(batch, n)
	for from := first; from < end; from += batch {
		part := m.From(from, 0)
		count := min(batch, end-from)
		if weights != nil {
			for r := range count {
				kernel.Scale(scaled.Row(r), weights[from+r], part.Row(r))
			}
			part = scaled
		}
		kernel.AddGram(gram, part, index[:count])
	}
	upper := make([]float64, n*n)
	for r := range n {
		for c := r; c < n; c++ {
			upper[r*n+c] = float64(gram.Row(r)[c])
		}
	}
	return upper
}

// Transform replaces m by m·by, which is no wider. Columns beyond the product's become zero.
func Transform(m, by kernel.Matrix) {
	const rowsPerTask = 512
	index := kernel.Sequence(by.Rows)
	parallel.Ranges(m.Rows, rowsPerTask, func(from, to int) {
		product := kernel.NewVector(m.Stride)
		for r := from; r < to; r++ {
			clear(product)
			kernel.Gather(product[:by.Stride], by, index, m.Row(r))
			copy(m.Row(r), product)
		}
	})
}
