// Package svd finds truncated singular value decompositions without ever forming a dense product.
package svd

import (
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// rounds of subspace iteration. A start needs its leading values right, but not its tail.
const rounds = 2

// residuals is a sparse matrix of ratings less their offsets, with zero for a missing rating.
type residuals struct {
	*ratings.Matrix
	mean          float32
	rows, columns []float32
}

// Residuals decomposes the ratings less their offsets as U S Vᵀ, by randomised subspace iteration.
// It returns U√S for the users, V√S for the items, and S.
func Residuals(ctx context.Context, byUser, byItem *ratings.Matrix, offsets *lowrank.Offsets, rank, seed int) (lowrank.Factors, []float64, error) {
	tall := residuals{byUser, offsets.Mean, offsets.Users, offsets.Items}
	wide := residuals{byItem, offsets.Mean, offsets.Items, offsets.Users}
	moreItems := byItem.Rows() > byUser.Rows()
	if moreItems {
		tall, wide = wide, tall
	}
	width := kernel.Padded(rank + 2)
	image, basis := kernel.NewMatrix(tall.Rows(), width), kernel.NewMatrix(wide.Rows(), width)
	random.New(seed).Normal(basis.Data, 1)
	// Working in units of the typical residual keeps fourth powers within float32's range.
	unit := float32(offsets.Spread(byUser))
	for range rounds {
		if err := ctx.Err(); err != nil {
			return lowrank.Factors{}, nil, err
		}
		tall.times(image, basis, unit)
		wide.times(basis, image, unit)
		for range 2 { // the second pass mends the first's rounding
			_, inverse := roots(Gram(basis, basis.Rows, nil))
			Transform(basis, narrow(inverse))
		}
	}
	tall.times(image, basis, unit)
	imageGram := Gram(image, image.Rows, nil)
	imageGram.ScaleSym(float64(unit)*float64(unit), imageGram)
	toLeft, toRight, values := Truncate(imageGram, Gram(basis, basis.Rows, nil), rank)
	kernel.Scale(toLeft.Data, unit, toLeft.Data)
	Transform(image, toLeft)
	Transform(basis, toRight)
	if moreItems {
		image, basis = basis, image
	}
	return lowrank.Factors{Rank: rank, Users: image.Pack(rank), Items: basis.Pack(rank)}, values, nil
}

// times sets dst to a·m / unit.
func (a residuals) times(dst, m kernel.Matrix, unit float32) {
	tiling := kernel.NewTiling(a.Start, a.Index, a.Value, m)
	kernel.EachBatch(tiling, func() *[]float32 { return new([]float32) }, func(scratch *[]float32, from, to int) {
		clear(dst.Data[from*dst.Stride : to*dst.Stride])
		tiling.Visit(from, to, func(r int, index []int32, values []float32) {
			*scratch = slices.Grow((*scratch)[:0], len(index))
			weights, offset, scale := (*scratch)[:len(index)], a.mean+a.rows[r], 1/unit
			for j, c := range index {
				weights[j] = (values[j] - offset - a.columns[c]) * scale
			}
			kernel.Gather(dst.Row(r), m, index, weights)
		})
	})
}
