package svd

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	// Two rows count as orthogonal when the cosine between them is below this.
	orthogonalCosine = 1e-4
	// mostSweeps is about three times what Jacobi's method needs.
	mostSweeps = 30
)

// Axes are the eigenvectors of a Gram matrix.
type Axes struct {
	Values  []float32 // the eigenvalues, largest first, padded like a row
	vectors kernel.Panels
	count   int
}

// PrincipalAxes decomposes a Gram matrix in float32, by one-sided Jacobi rotations (Veselić and Hari, 1989).
// With the matrix written as RᵀR, rotating pairs of R's rows leaves it unchanged. Once all the rows are
// orthogonal they are its eigenvectors, and their squared lengths are its eigenvalues.
//
// On the vector kernels this is many times faster than gonum's float64 routine, which a fit could not afford
// in every iteration.
func PrincipalAxes(gram *mat.SymDense) Axes {
	n := gram.SymmetricDim()
	// Adding to the diagonal changes no eigenvector, and keeps the smallest ones out of the rounding error.
	shift := float32(10*rounding*gram.Trace() + tiny)
	rows := rootRows(gram, shift)
	spare := kernel.NewVector(n)
	for range mostSweeps {
		rotated := false
		for j := range rows {
			rows[j].squares = kernel.Dot(rows[j].vector, rows[j].vector)
		}
		slices.SortStableFunc(rows, func(a, b jacobiRow) int { return cmp.Compare(b.squares, a.squares) })
		for j := range rows {
			for k := j + 1; k < n; k++ {
				rotated = orthogonalise(&rows[j], &rows[k], &spare) || rotated
			}
		}
		if !rotated {
			break
		}
	}
	axes := Axes{Values: kernel.NewVector(n), vectors: kernel.NewPanels(n, n), count: n}
	for j, row := range rows {
		axes.Values[j] = max(row.squares-shift, 0)
		kernel.Scale(row.vector, float32(1/math.Sqrt(float64(row.squares))), row.vector)
		axes.vectors.Set(j, 0, row.vector[:n]...)
	}
	return axes
}

type jacobiRow struct {
	vector  []float32
	squares float32
}

// rootRows returns the rows of the Cholesky factor R of a Gram matrix whose diagonal is shifted.
func rootRows(gram *mat.SymDense, shift float32) []jacobiRow {
	n := gram.SymmetricDim()
	root := toFloat32(gram)
	for r := range n {
		root.Row(r)[r] += shift
	}
	kernel.Eliminate(root, shift, kernel.Sequence(n), kernel.NewVector(n))
	rows := make([]jacobiRow, n)
	for r := range rows {
		row := root.Row(r)
		clear(row[:r])
		kernel.Scale(row, float32(1/math.Sqrt(float64(row[r]))), row)
		rows[r].vector = row
	}
	return rows
}

// orthogonalise rotates two rows until they are orthogonal, and says whether they needed it.
// It swaps the memory of one with the spare.
func orthogonalise(a, b *jacobiRow, spare *[]float32) bool {
	product := float64(kernel.Dot(a.vector, b.vector))
	if !(product*product > orthogonalCosine*orthogonalCosine*float64(a.squares)*float64(b.squares)) {
		return false
	}
	// Of the two angles that would do, this is the smaller.
	gap := float64(b.squares - a.squares)
	tangent := 2 * product / (gap + math.Copysign(math.Sqrt(gap*gap+4*product*product), gap))
	cosine := 1 / math.Sqrt(1+tangent*tangent)
	sine := cosine * tangent
	kernel.Combine(*spare, float32(cosine), a.vector, float32(-sine), b.vector)
	kernel.Combine(b.vector, float32(sine), a.vector, float32(cosine), b.vector)
	a.vector, *spare = *spare, a.vector
	a.squares -= float32(tangent * product)
	b.squares += float32(tangent * product)
	return true
}

// Rotate replaces each row of m by its coordinates along the axes.
func (a Axes) Rotate(m kernel.Matrix) {
	const rowsPerTask = 16 * kernel.Lanes
	type scratch struct {
		rows    kernel.Panels
		rotated kernel.Matrix
	}
	newScratch := func() scratch {
		return scratch{rows: kernel.NewPanels(kernel.Lanes, a.count), rotated: kernel.NewMatrix(kernel.Lanes, a.count)}
	}
	parallel.With((m.Rows+rowsPerTask-1)/rowsPerTask, newScratch, func(s scratch, task int) {
		end := min((task+1)*rowsPerTask, m.Rows)
		for first := task * rowsPerTask; first < end; first += kernel.Lanes {
			count := min(kernel.Lanes, end-first)
			for r := range count {
				s.rows.Set(r, 0, m.Row(first + r)[:a.count]...)
			}
			kernel.Products(s.rotated, s.rows, 0, a.vectors, 0, a.count)
			copy(m.Data[first*m.Stride:], s.rotated.Data[:count*m.Stride])
		}
	})
}
