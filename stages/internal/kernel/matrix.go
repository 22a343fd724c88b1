package kernel

import (
	"slices"
	"unsafe"

	"github.com/cofipipe/cofipipe/stages/internal/large"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// Matrix is a dense matrix whose rows are padded with zeros to whole cache lines.
type Matrix struct {
	Rows, Columns, Stride int
	Data                  []float32
}

// Padded rounds n up to a multiple of Lanes.
func Padded(n int) int { return groupStart(n + Lanes - 1) }

// groupStart rounds n down to a multiple of Lanes.
func groupStart(n int) int { return n &^ (Lanes - 1) }

// NewVector returns n zeros, and their padding, aligned to a cache line.
func NewVector(n int) []float32 {
	data := large.Make[float32](Padded(n) + Lanes)
	misalignment := uintptr(unsafe.Pointer(&data[0])) / floatBytes % Lanes
	return data[(Lanes-misalignment)%Lanes:][:Padded(n)]
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, columns int) Matrix {
	return Matrix{Rows: rows, Columns: columns, Stride: Padded(columns), Data: NewVector(rows * Padded(columns))}
}

// Row returns one row with its padding.
func (m Matrix) Row(r int) []float32 { return m.Data[r*m.Stride : (r+1)*m.Stride] }

// From returns a view that starts at a row and a column, for use with the indexed kernels.
func (m Matrix) From(row, column int) Matrix {
	return Matrix{Rows: m.Rows - row, Columns: m.Columns - column, Stride: m.Stride, Data: m.Data[row*m.Stride+column:]}
}

// Pack returns the first columns of each row, end to end.
func (m Matrix) Pack(columns int) []float32 {
	packed := large.Make[float32](m.Rows * columns)
	m.EachRow(func(r int, row []float32) { copy(packed[r*columns:], row[:columns]) })
	return packed
}

// Compact is Pack within the matrix's own memory, which it uses up.
func (m Matrix) Compact(columns int) []float32 {
	if columns < m.Stride {
		for r := range m.Rows {
			copy(m.Data[r*columns:], m.Row(r)[:columns])
		}
	}
	return m.Data[:m.Rows*columns]
}

// Unpack is the reverse of Pack.
func (m Matrix) Unpack(packed []float32) {
	columns := len(packed) / max(m.Rows, 1)
	m.EachRow(func(r int, row []float32) { copy(row[:columns], packed[r*columns:]) })
}

// CopyFrom copies a matrix of the same shape.
func (m Matrix) CopyFrom(other Matrix) {
	parallel.Ranges(len(m.Data), rowsPerTask*m.Stride, func(from, to int) {
		copy(m.Data[from:to], other.Data[from:])
	})
}

// rowsPerTask keeps small matrices on one core, where waking another would cost more.
const rowsPerTask = 1024

// EachRow calls do on all rows, in parallel.
func (m Matrix) EachRow(do func(r int, row []float32)) {
	parallel.Ranges(m.Rows, rowsPerTask, func(from, to int) {
		for r := from; r < to; r++ {
			do(r, m.Row(r))
		}
	})
}

// Sequence returns the index 0, 1, … n−1.
func Sequence(n int) []int32 {
	index := make([]int32, n)
	for j := range index {
		index[j] = int32(j)
	}
	return index
}

// AddGram adds the sum of rowᵀ·row over the indexed rows to the upper triangle of gram,
// which is m.Stride square. What lies below the diagonal is scratch.
func AddGram(gram, m Matrix, index []int32) {
	const cachedFloats = 6144 // stay in the first-level cache
	for cached := range slices.Chunk(index, max(cachedFloats/m.Stride, Lanes)) {
		for r := 0; r < m.Stride; r += Lanes {
			for c := r; c < m.Stride; c += Lanes {
				Outer(gram.From(r, c), m.From(0, r), m.From(0, c), cached)
			}
		}
	}
}

// Eliminate does Gaussian elimination on the first n rows of a symmetric matrix, of which it
// reads and leaves only the upper triangle: U in the Cholesky form Uᵀ·diag(U)⁻¹·U. Columns beyond
// the nth are carried along. Pivots stay at or above floor. The index is Sequence(n), and scratch a row.
func Eliminate(a Matrix, floor float32, index []int32, scratch []float32) {
	for r := range index {
		row := a.Row(r)
		if !(row[r] >= floor) { // true of NaN too
			row[r] = floor
		}
		from := groupStart(r)
		Scale(scratch[from:], -1/row[r], row[from:])
		Scatter(a.From(0, from), index[r+1:], row[r+1:], scratch[from:])
	}
}

// Substitute replaces x by the solution of n equations that have x as their right-hand side,
// given their matrix as Eliminate left it.
func Substitute(a Matrix, n int, x []float32) {
	for r := range n {
		row := a.Row(r)[:n]
		multiple := x[r] / row[r]
		for c := r + 1; c < n; c++ {
			x[c] -= multiple * row[c]
		}
	}
	for r := n - 1; r >= 0; r-- {
		row := a.Row(r)[:n]
		x[r] = (x[r] - PlainDot(row[r+1:], x[r+1:n])) / row[r]
	}
}
