package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// prior is the sampler's belief about one side before it sees the ratings' values. Who rated what
// says much: each row of the other side carries a hint at the rows it shares a rating with.
//
//	row ~ Normal(centre + Σ hints of its n partners / √n, 1 / precision), column by column
type prior struct {
	side       *side
	hints      kernel.Matrix // a row for each row of the other side, and the centre last
	deviations kernel.Matrix // each row less its prior mean
	precisions kernel.Matrix // two rows: of the deviations, and of the hints

	shares  []float32 // 1/√n of this side's row, for each rating in the other side's order
	squares []float32 // their sum of squares for each hint
}

// Sampled variances grow very slowly from a small start. So for the first sweeps the factors' are
// held near where real ratings settle, in units of the residuals' variance over the root of the rank.
const (
	heldSweeps        = 4
	firstVariance     = 0.2
	firstHintVariance = 0.12
)

func newPrior(s *side) *prior {
	partners, columns := s.other.ratings, s.vectors.Columns
	p := &prior{s, kernel.NewMatrix(partners.Rows()+1, columns), kernel.NewMatrix(s.vectors.Rows, columns),
		kernel.NewMatrix(2, columns), make([]float32, len(partners.Index)), make([]float32, partners.Rows())}
	for f := range columns {
		root := float32(math.Sqrt(float64(columns - 2)))
		p.precisions.Row(0)[f], p.precisions.Row(1)[f] = root/firstVariance, root/firstHintVariance
	}
	if p.precisions.Row(0)[s.offset] = 5; s.free[s.offset] == 0 {
		p.precisions.Row(0)[s.offset] = 1e20 // pins offsets that are not learned
	}
	shares := make([]float32, s.vectors.Rows)
	p.deviations.EachRow(func(r int, row []float32) {
		kernel.Multiply(row, s.vectors.Row(r), s.free)
		shares[r] = float32(1 / math.Sqrt(float64(s.ratings.Count(r))))
	})
	partners.EachRow(func(j int) {
		for at := partners.Start[j]; at < partners.Start[j+1]; at++ {
			p.shares[at] = shares[partners.Index[at]]
			p.squares[j] += p.shares[at] * p.shares[at]
		}
	})
	return p
}

func (p *prior) state() state {
	return state{matrices: []kernel.Matrix{p.hints, p.deviations, p.precisions}}
}

// sample draws each hint in turn, then the centre, then the precisions.
func (p *prior) sample(stream *random.Stream, iteration int) {
	partners, rows, hints := p.side.other.ratings, p.deviations.Rows, p.hints
	hints.Rows--
	precision, hintPrecision := p.precisions.Row(0), p.precisions.Row(1)
	pull, change := kernel.NewVector(hints.Columns), kernel.NewVector(hints.Columns)
	draw := func(hint, own []float32, index []int32, shares []float32, squares float32) {
		clear(pull)
		kernel.Gather(pull, p.deviations, index, shares)
		for f, free := range p.side.free[:hints.Columns] {
			if free != 0 {
				variance := 1 / (precision[f]*squares + own[f])
				move := variance*(precision[f]*pull[f]-own[f]*hint[f]) + float32(math.Sqrt(float64(variance))*stream.NormFloat64())
				hint[f], change[f] = hint[f]+move, -move
			}
		}
		kernel.Scatter(p.deviations, index, shares, change)
	}
	for j := range hints.Rows {
		from, to := partners.Start[j], partners.Start[j+1]
		draw(hints.Row(j), hintPrecision, partners.Index[from:to], p.shares[from:to], p.squares[j])
	}
	draw(p.hints.Row(hints.Rows), slices.Repeat([]float32{1}, hints.Columns), kernel.Sequence(rows), slices.Repeat([]float32{1}, rows), float32(rows))

	for j, m := range []kernel.Matrix{p.deviations, hints} {
		for f, squares := range columnSquares(m, func(int) float32 { return 1 }) {
			if p.side.free[f] != 0 && (iteration >= heldSweeps || f == p.side.offset) {
				p.precisions.Row(j)[f] = float32(samplePrecision(stream, float64(m.Rows), float64(squares)))
			}
		}
	}
}
