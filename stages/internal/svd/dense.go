package svd

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// Truncate finds the best approximation of a given rank to left·rightᵀ = U S Vᵀ, from the Gram
// matrices of left and right. It returns S, and the matrices that turn left into U√S and right into V√S.
// The rank is at most the Gram matrices' size.
func Truncate(leftGram, rightGram *mat.SymDense, rank int) (toLeft, toRight kernel.Matrix, values []float64) {
	n := leftGram.SymmetricDim()
	root, inverse := roots(rightGram)
	var inner mat.Dense
	inner.Product(root, leftGram, root.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(mat.NewSymDense(n, inner.RawMatrix().Data), true) {
		return kernel.NewMatrix(n, rank), kernel.NewMatrix(n, rank), make([]float64, rank)
	}
	squares := eigen.Values(nil) // rising
	axes := mat.NewDense(n, rank, nil)
	for f := range rank {
		values = append(values, math.Sqrt(max(squares[n-1-f], 1e-12*squares[n-1], 1e-60)))
		axes.SetCol(f, mat.Col(nil, n-1-f, eigen.RawQ()))
	}
	var left, right mat.Dense
	left.Mul(root.T(), axes)
	right.Mul(inverse, axes)
	left.Apply(func(_, f int, v float64) float64 { return v / math.Sqrt(values[f]) }, &left)
	right.Apply(func(_, f int, v float64) float64 { return v * math.Sqrt(values[f]) }, &right)
	return narrow(&left), narrow(&right), values
}

// roots returns the Cholesky factor of a Gram matrix and its inverse. The diagonal is raised by
// about float32's rounding, so that dependent columns do no harm.
func roots(gram *mat.SymDense) (*mat.Dense, *mat.Dense) {
	n := gram.SymmetricDim()
	raised, root, inverse := mat.NewSymDense(n, nil), mat.NewTriDense(n, mat.Upper, nil), mat.NewTriDense(n, mat.Upper, nil)
	raised.CopySym(gram)
	var cholesky mat.Cholesky
	for raise := 1e-6; raise < 10; raise *= 10 {
		for f := range n {
			raised.SetSym(f, f, gram.At(f, f)*(1+raise)+1e-12*gram.Trace()+1e-30)
		}
		if cholesky.Factorize(raised) {
			cholesky.UTo(root)
			_ = inverse.InverseTri(root) // the error only warns of a large condition number
			break
		}
	}
	return mat.DenseCopyOf(root), mat.DenseCopyOf(inverse) // gonum multiplies triangular matrices slowly
}

func narrow(wide mat.Matrix) kernel.Matrix {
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
	const batch, mostTasks = 256, 16
	n, index := m.Columns, kernel.Sequence(batch)
	sums := make([][]float64, min(1+rows/1024, mostTasks))
	parallel.For(len(sums), func(task int) {
		sums[task] = make([]float64, n*n)
		gram, scaled := kernel.NewMatrix(m.Stride, m.Stride), kernel.NewMatrix(batch, n)
		for from, end := rows*task/len(sums), rows*(task+1)/len(sums); from < end; from += batch {
			part, count := m.From(from, 0), min(batch, end-from)
			if weights != nil {
				for r := range count {
					kernel.Scale(scaled.Row(r), weights[from+r], part.Row(r))
				}
				part = scaled
			}
			kernel.AddGram(gram, part, index[:count])
		}
		for r := range n {
			for c := r; c < n; c++ {
				sums[task][r*n+c] = float64(gram.Row(r)[c])
			}
		}
	})
	for _, sum := range sums[1:] {
		floats.Add(sums[0], sum)
	}
	return mat.NewSymDense(n, sums[0])
}

// Transform replaces m by m·by, which is no wider. Columns beyond the product's become zero.
func Transform(m, by kernel.Matrix) {
	index := kernel.Sequence(by.Rows)
	parallel.Ranges(m.Rows, 512, func(from, to int) {
		product := kernel.NewVector(m.Stride)
		for r := from; r < to; r++ {
			clear(product)
			kernel.Gather(product[:by.Stride], by, index, m.Row(r))
			copy(m.Row(r), product)
		}
	})
}
