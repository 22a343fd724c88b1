// Package svd finds truncated singular value decompositions without ever forming a dense product.
package svd

import (
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	// rounds of subspace iteration. A start needs its leading values right, but not its tail.
	rounds = 2
	// oversampling is the least number of extra columns, which make the last wanted ones more accurate.
	oversampling = 2
)

// residuals is a sparse matrix of ratings less their offsets, with zero for a missing rating.
type residuals struct {
	*ratings.Matrix
	held                      tune.HeldRows // these count as missing too
	mean                      float32
	rowOffsets, columnOffsets []float32
	unit                      float32 // the typical residual. Counting in it keeps fourth powers within float32's range
}

// Residuals decomposes the ratings less their offsets as U S Vᵀ. It returns U√S for the users, V√S for the items, and S.
func Residuals(ctx context.Context, byUser, byItem *ratings.Matrix, offsets *lowrank.Offsets, rank, seed int,
) (lowrank.Factors, []float64, error) {
	users := kernel.NewMatrix(byUser.Rows(), rank+oversampling)
	items := kernel.NewMatrix(byItem.Rows(), rank+oversampling)
	p := Problem{ByUser: byUser, ByItem: byItem, Offsets: offsets, Rank: rank, Seed: seed}
	values, err := p.Decompose(ctx, users, items)
	return lowrank.Factors{Rank: rank, Users: users.Compact(rank), Items: items.Compact(rank)}, values, err
}

// Problem is ratings to decompose, less their offsets and without any held ones.
type Problem struct {
	ByUser, ByItem *ratings.Matrix
	Held           tune.Held
	Offsets        *lowrank.Offsets
	Rank, Seed     int
}

// Decompose is Residuals into the caller's matrices, whose spare columns it works in and leaves zero.
//
// The method is randomised subspace iteration (Halko, Martinsson and Tropp, 2011). For the residuals A, laid
// so that they are taller than wide, a random basis B is replaced a few times by AᵀA B, made orthonormal.
// Then A is nearly its image A B times Bᵀ, and that product is small enough to decompose.
func (p Problem) Decompose(ctx context.Context, users, items kernel.Matrix) ([]float64, error) {
	byUser, byItem, held, offsets := p.ByUser, p.ByItem, p.Held, p.Offsets
	unit := float32(offsets.Spread(byUser))
	tall := residuals{Matrix: byUser, held: held.ByUser, rowOffsets: offsets.Users, columnOffsets: offsets.Items}
	wide := residuals{Matrix: byItem, held: held.ByItem, rowOffsets: offsets.Items, columnOffsets: offsets.Users}
	tall.mean, wide.mean = offsets.Mean, offsets.Mean
	tall.unit, wide.unit = unit, unit
	image, basis := users, items
	if byItem.Rows() > byUser.Rows() {
		tall, wide = wide, tall
		image, basis = basis, image
	}
	image.Columns, basis.Columns = image.Stride, basis.Stride
	random.New(p.Seed).Normal(basis.Data, 1)
	for range rounds {
		err := ctx.Err()
		if err != nil {
			return nil, err
		}
		tall.times(image, basis)
		wide.times(basis, image)
		orthonormalise(basis)
	}
	tall.times(image, basis)

	imageGram := Gram(image, image.Rows, nil)
	imageGram.ScaleSym(float64(unit)*float64(unit), imageGram)
	toLeft, toRight, values := Truncate(imageGram, Gram(basis, basis.Rows, nil), p.Rank)
	kernel.Scale(toLeft.Data, unit, toLeft.Data)
	Transform(image, toLeft)
	Transform(basis, toRight)
	return values, nil
}

// orthonormalise makes the columns of m orthonormal, by Cholesky QR. The second pass mends the first's rounding.
func orthonormalise(m kernel.Matrix) {
	for range 2 {
		_, inverseRoot := choleskyRoot(Gram(m, m.Rows, nil))
		Transform(m, toFloat32(inverseRoot))
	}
}

// times sets dst to a·m, in units.
func (a residuals) times(dst, m kernel.Matrix) {
	tiling := kernel.NewTiling(a.Start, a.Index, a.Value, m)
	newScratch := func() *[]float32 { return new([]float32) }
	kernel.EachBatch(tiling, newScratch, func(scratch *[]float32, from, to int) {
		add := func(r int, index []int32, values []float32, scale float32) {
			*scratch = slices.Grow((*scratch)[:0], len(index))
			weights := (*scratch)[:len(index)]
			offset := a.mean + a.rowOffsets[r]
			for j, c := range index {
				weights[j] = (values[j] - offset - a.columnOffsets[c]) * scale
			}
			kernel.Gather(dst.Row(r), m, index, weights)
		}
		clear(dst.Data[from*dst.Stride : to*dst.Stride])
		tiling.Visit(from, to, func(r int, index []int32, values []float32) { add(r, index, values, 1/a.unit) })
		for r := from; r < to; r++ {
			index, values := a.held.Row(r)
			if len(index) > 0 {
				add(r, index, values, -1/a.unit)
			}
		}
	})
}
