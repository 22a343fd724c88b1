package kernel

import (
	"slices"
	"testing"
)

func TestTilesVisitEveryValueInOrder(t *testing.T) {
	const rows, columns = 20, 1700
	start := []int32{0}
	var index []int32
	var values []float32
	for r := range rows {
		for c := range columns {
			if (r+c)%10 != 0 {
				index = append(index, int32(c))
				values = append(values, float32(len(values)))
			}
		}
		start = append(start, int32(len(index)))
	}
	tiling := NewTiling(start, index, values, Matrix{Rows: columns, Stride: 1 << 12})
	seen := make([][]float32, rows)
	pieces := make([]int, rows)
	EachBatch(tiling, func() int { return 0 }, func(_, from, to int) {
		tiling.Visit(from, to, func(r int, _ []int32, values []float32) {
			seen[r] = append(seen[r], values...)
			pieces[r]++
		})
	})
	if !slices.Equal(slices.Concat(seen...), values) || slices.Min(pieces) < 2 {
		t.Errorf("rows came in %v pieces, which should add up to the matrix", pieces)
	}
}
