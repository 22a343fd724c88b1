package solver

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// Sampled variances grow very slowly from a small start, and shrink as slowly from a large one. So a factor's
// variance starts as that of its column, plus about what real ratings leave room for. That is in units of
// the variance that the start leaves unexplained, over the root of the rank.
const (
	firstVariance         = 0.2
	firstImplicitVariance = 0.12
)

const (
	firstOffsetPrecision = 5
	// pinned is a precision that keeps an offset where it is.
	pinned = 1e20
)

// prior is the sampler's belief about one side's rows before it sees the ratings' values. Who rated what
// says much, so each row j of the other side has an implicit vector y_j, as in SVD++ (Koren, 2008). Column
// by column, a row that shares ratings with n rows of the other side is
//
//	row ~ Normal(centre + Σ y_j / √n, 1 / ρ)        y_j ~ Normal(0, 1 / ρ′)        centre ~ Normal(0, 1)
//
// A row with one rating has no sum: it would take a part of its partner's offset, which unknown rows then lack.
//
// In the code y is implicit, 1/√n is shares, ρ is deviationPrecisions and ρ′ is implicitPrecisions.
type prior struct {
	side       *side
	implicit   kernel.Matrix // a row for each row of the other side, and the centre last
	deviations kernel.Matrix // each row less its prior mean
	precisions kernel.Matrix // two rows: ρ and ρ′

	shares        []float32 // for each rating, in the other side's order
	squaredShares []float32 // their sum of squares for each row of the other side
}

func newPrior(s *side, unexplained float64) *prior {
	others, columns := s.other.ratings, s.vectors.Columns
	p := &prior{
		side:          s,
		implicit:      kernel.NewMatrix(others.Rows()+1, columns),
		deviations:    kernel.NewMatrix(s.vectors.Rows, columns),
		precisions:    kernel.NewMatrix(2, columns),
		shares:        make([]float32, len(others.Index)),
		squaredShares: make([]float32, others.Rows()),
	}
	room := float32(unexplained / math.Sqrt(float64(columns-offsetColumns)))
	variances := columnSquares(s.vectors, func(int) float32 { return 1 / float32(s.vectors.Rows) })
	for f := range columns {
		p.deviationPrecisions()[f] = 1 / (variances[f] + firstVariance*room)
		p.implicitPrecisions()[f] = 1 / (firstImplicitVariance * room)
	}
	p.deviationPrecisions()[s.offsetColumn] = pinned
	if s.learns(s.offsetColumn) {
		p.deviationPrecisions()[s.offsetColumn] = firstOffsetPrecision
	}
	rowShares := make([]float32, s.vectors.Rows)
	p.deviations.EachRow(func(r int, row []float32) {
		kernel.Multiply(row, s.vectors.Row(r), s.isLearned)
		if s.ratings.Count(r) > 1 {
			rowShares[r] = float32(1 / math.Sqrt(float64(s.ratings.Count(r))))
		}
	})
	others.EachRow(func(j int) {
		for at := others.Start[j]; at < others.Start[j+1]; at++ {
			p.shares[at] = rowShares[others.Index[at]]
			p.squaredShares[j] += p.shares[at] * p.shares[at]
		}
	})
	return p
}

func (p *prior) deviationPrecisions() []float32 { return p.precisions.Row(0) }

func (p *prior) implicitPrecisions() []float32 { return p.precisions.Row(1) }

func (p *prior) state() state {
	return state{matrices: []kernel.Matrix{p.implicit, p.deviations, p.precisions}}
}

// term is one vector of the prior mean, with the rows to whose mean it adds.
type term struct {
	vector, precisions []float32
	rows               []int32
	shares             []float32
	squaredShares      float32
}

// sample draws each implicit vector in turn, then the centre, then the precisions.
func (p *prior) sample(stream *random.Stream) {
	others := p.side.other.ratings
	scratch := kernel.NewMatrix(2, p.implicit.Columns)
	for j := range others.Rows() {
		from, to := others.Start[j], others.Start[j+1]
		p.sampleTerm(stream, scratch, term{
			vector:        p.implicit.Row(j),
			precisions:    p.implicitPrecisions(),
			rows:          others.Index[from:to],
			shares:        p.shares[from:to],
			squaredShares: p.squaredShares[j],
		})
	}
	rows := p.deviations.Rows
	p.sampleTerm(stream, scratch, term{
		vector:        p.implicit.Row(others.Rows()),
		precisions:    ones(p.implicit.Columns),
		rows:          kernel.Sequence(rows),
		shares:        ones(rows),
		squaredShares: float32(rows),
	})

	withoutCentre := p.implicit
	withoutCentre.Rows--
	p.samplePrecisions(stream, p.deviationPrecisions(), p.deviations)
	p.samplePrecisions(stream, p.implicitPrecisions(), withoutCentre)
}

// sampleTerm draws a term's vector, and keeps the deviations up to date. Scratch has two rows.
func (p *prior) sampleTerm(stream *random.Stream, scratch kernel.Matrix, t term) {
	deviations, correction := scratch.Row(0), scratch.Row(1)
	clear(deviations)
	kernel.Gather(deviations, p.deviations, t.rows, t.shares)
	for f, precision := range p.deviationPrecisions()[:p.implicit.Columns] {
		if !p.side.learns(f) {
			continue
		}
		variance := 1 / (precision*t.squaredShares + t.precisions[f])
		toMean := variance * (precision*deviations[f] - t.precisions[f]*t.vector[f])
		change := toMean + float32(math.Sqrt(float64(variance))*stream.NormFloat64())
		t.vector[f] += change
		correction[f] = -change
	}
	kernel.Scatter(p.deviations, t.rows, t.shares, correction)
}

// samplePrecisions draws the precision of each learned column of m.
func (p *prior) samplePrecisions(stream *random.Stream, precisions []float32, m kernel.Matrix) {
	for f, squares := range columnSquares(m, func(int) float32 { return 1 }) {
		if p.side.learns(f) {
			precisions[f] = float32(samplePrecision(stream, float64(m.Rows), float64(squares)))
		}
	}
}
