package solver

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// relaxation carries a row past its conditional mean, with less noise to make up for it (Adler's
// over-relaxation). The posterior is unchanged, and the chain crosses it in fewer sweeps.
const relaxation = 1.7

// sampler is one worker's space for drawing rows.
type sampler struct {
	*work
	rank   int
	stream *random.Stream
	gram   kernel.Matrix
	index  []int32
}

func (o *objective) newSampler() *sampler {
	width := o.users.vectors.Stride
	return &sampler{o.newWork(), o.rank, random.New(), kernel.NewMatrix(width, width), kernel.Sequence(o.rank + 1)}
}

// sample draws row r given all else, and puts its conditional mean in expected unless that is nil.
func (s *sampler) sample(p *prior, r int, other kernel.Matrix, t kernel.Targets, precision float64, expected []float32) {
	k, offset, row := s.rank, p.side.offset, p.side.vectors.Row(r)
	kernel.Scale(s.stiffness, float32(1/precision), p.precisions.Row(0))
	kernel.Multiply(s.slope, s.stiffness, p.deviations.Row(r))
	kernel.Gradient(s.slope, row, other, t)

	// Columns 0 to k are the unknowns, the offset last. Column k+1 carries the slope through the elimination.
	clear(s.gram.Data)
	kernel.AddGram(s.gram, other, t.Index)
	for f := range k + 1 {
		column, equation := f, s.gram.Row(f)
		if f == k {
			column = offset
		}
		equation[k] = s.gram.Row(column)[offset]
		equation[f] += s.stiffness[column]
		equation[k+1] = s.slope[column]
	}
	kernel.Eliminate(s.gram, 1e-6, s.index, s.scaled)

	// Substitute back for the step to the mean, and for noise of the right covariance.
	step, noise := s.direction, s.product
	s.stream.Normal(noise[:k+1], math.Sqrt(relaxation*(2-relaxation)/precision))
	step[k+1], noise[k+1] = 0, 0
	for f := k; f >= 0; f-- {
		equation := s.gram.Row(f)[:k+2]
		a, b := -equation[k+1], noise[f]*float32(math.Sqrt(float64(equation[f])))
		for c := k; c > f; c-- {
			a, b = a-equation[c]*step[c], b-equation[c]*noise[c]
		}
		step[f], noise[f] = a/equation[f], b/equation[f]
	}
	step[k], step[offset], noise[k], noise[offset] = step[offset], step[k], noise[offset], noise[k]
	if expected != nil {
		kernel.Combine(expected, 1, row, 1, step)
	}
	kernel.Combine(step, relaxation, step, 1, noise)
	kernel.Add(row, 1, step)
	kernel.Add(p.deviations.Row(r), 1, step)
}

func gamma(stream *random.Stream, shape, rate float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: rate, Src: stream}.Rand()
}

// samplePrecision draws the precision of count normal numbers with the given sum of squares, under a weak prior.
func samplePrecision(stream *random.Stream, count, squares float64) float64 {
	return gamma(stream, 1+count/2, 0.1+squares/2)
}
