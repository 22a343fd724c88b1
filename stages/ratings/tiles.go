package ratings

import (
	"runtime"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// Tiling is a way through a matrix whose columns each stand for a vector that must be read.
// If those vectors outgrow the cache, it takes many rows together, a tile of columns at a time,
// so that the rows share each fetch from memory. Otherwise it takes one row at a time.
type Tiling struct {
	m     *Matrix
	width int // of a tile, or zero for none
	tasks []int
}

// Tiling plans the way for vectors of the given number of floats.
func (m *Matrix) Tiling(floats int) Tiling {
	const tileBytes, cacheBytes, rowsPerBatch, worthACall = 4 << 20, 24 << 20, 8192, 100
	width := tileBytes / 4 / floats
	if 4*floats*m.Columns < cacheBytes || len(m.Index)/m.Rows() < worthACall*m.Columns/width {
		return Tiling{m, 0, m.Tasks()}
	}
	workers := runtime.GOMAXPROCS(0)
	return Tiling{m, width, m.Parts(workers * (2 + m.Rows()/rowsPerBatch/workers))}
}

// EachBatch calls do on batches of rows, in parallel. Batches depend on the number of workers,
// but the pieces in which a row is visited do not.
func EachBatch[S any](t Tiling, newScratch func() S, do func(scratch S, from, to int)) {
	parallel.With(len(t.tasks)-1, newScratch, func(scratch S, task int) {
		if from, to := t.tasks[task], t.tasks[task+1]; t.width > 0 {
			do(scratch, from, to)
		} else {
			for r := from; r < to; r++ {
				do(scratch, r, r+1)
			}
		}
	})
}

// Visit passes all the values of a batch's rows to do, piece by piece.
func (t Tiling) Visit(from, to int, do func(r int, index []int32, values []float32)) {
	m := t.m
	if t.width == 0 {
		index, values := m.Row(from)
		do(from, index, values)
		return
	}
	next := slices.Clone(m.Start[from:to])
	for limit := t.width; limit < m.Columns+t.width; limit += t.width {
		for j, first := range next {
			soon := next[min(j+2, len(next)-1)]
			kernel.Prefetch(m.Index[soon:], m.Value[soon:])
			end, stop := first, m.Start[from+j+1]
			for end < stop && int(m.Index[end]) < limit {
				end++
			}
			if next[j] = end; end > first {
				do(from+j, m.Index[first:end:end], m.Value[first:end])
			}
		}
	}
}
