package kernel

import (
	"runtime"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	floatBytes = 4
	// Vectors of less than cacheBytes in all stay in the last-level cache without help.
	cacheBytes = 24 << 20
	// tileBytes of vectors stay in a core's share of that cache while a batch of rows reads them.
	tileBytes = 4 << 20
	// rowsPerBatch bounds the scratch space of the rows that are in progress together.
	rowsPerBatch = 8192
	// shortestPiece is how many values a row must have in a tile, on average, to pay for a call of a kernel.
	shortestPiece = 100
)

// Tiling is a way through a sparse matrix whose columns each stand for a vector that must be read.
// If those vectors outgrow the cache, it takes many rows together, a tile of columns at a time,
// so that the rows share each fetch from memory. Otherwise it takes one row at a time.
type Tiling struct {
	start, index []int32
	values       []float32
	columns      int
	width        int // of a tile, or zero for none
	tasks        []int
}

// NewTiling plans the way through compressed rows, whose columns are the rows of vectors.
// Row r is index[start[r]:start[r+1]], in rising order, and the same part of values.
func NewTiling(start, index []int32, values []float32, vectors Matrix) Tiling {
	t := Tiling{start: start, index: index, values: values, columns: vectors.Rows}
	rows := len(start) - 1
	width := tileBytes / floatBytes / vectors.Stride
	fitsCache := floatBytes*vectors.Stride*vectors.Rows < cacheBytes
	if fitsCache || len(index)/rows < shortestPiece*vectors.Rows/width {
		t.tasks = parallel.Tasks(start)
		return t
	}
	workers := runtime.GOMAXPROCS(0)
	t.width = width
	t.tasks = parallel.Parts(start, workers*(2+rows/rowsPerBatch/workers))
	return t
}

// EachBatch calls do on batches of rows, in parallel. Batches depend on the number of workers,
// but the pieces in which a row is visited do not.
func EachBatch[S any](t Tiling, newScratch func() S, do func(scratch S, from, to int)) {
	parallel.With(len(t.tasks)-1, newScratch, func(scratch S, task int) {
		from, to := t.tasks[task], t.tasks[task+1]
		if t.width > 0 {
			do(scratch, from, to)
			return
		}
		for r := from; r < to; r++ {
			do(scratch, r, r+1)
		}
	})
}

// Visit passes all the values of a batch's rows to do, piece by piece.
func (t Tiling) Visit(from, to int, do func(r int, index []int32, values []float32)) {
	if t.width == 0 {
		first, end := t.start[from], t.start[from+1]
		do(from, t.index[first:end], t.values[first:end])
		return
	}
	const rowsAhead = 2 // far enough for the memory to answer
	next := slices.Clone(t.start[from:to])
	for limit := t.width; limit < t.columns+t.width; limit += t.width {
		for j, first := range next {
			soon := next[min(j+rowsAhead, len(next)-1)]
			Prefetch(t.index[soon:], t.values[soon:])
			end, rowEnd := first, t.start[from+j+1]
			for end < rowEnd && int(t.index[end]) < limit {
				end++
			}
			next[j] = end
			if end > first {
				do(from+j, t.index[first:end:end], t.values[first:end])
			}
		}
	}
}
