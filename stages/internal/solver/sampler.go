package solver

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

const (
	// overRelaxation is ω below. Any value under 2 leaves the posterior unchanged, and above 1 the chain
	// crosses it in fewer iterations.
	overRelaxation = 1.7
	// leastPivot keeps a row's equations solvable where rounding has made them singular.
	leastPivot = 1e-6
	// The Gamma prior of every sampled precision is weak: it is worth two numbers.
	precisionShape, precisionRate = 1, 0.1
)

// sampler is one worker's space for drawing rows. Given all else, a row x is normal. Its precision is τH
// and its mean is x − H⁻¹g, where H and g are the Hessian and gradient of a ridge regression whose ridge
// is the prior's precision over τ. The draw is over-relaxed (Adler, 1981):
//
//	x = x − ω H⁻¹g + √(ω (2 − ω)) ε,    ε ~ Normal(0, (τH)⁻¹)
//
// In the code −H⁻¹g is toMean and the last term is noise. The equations have the factors and then the
// row's own offset as unknowns, and g in one more column.
type sampler struct {
	rank      int
	stream    *random.Stream
	equations kernel.Matrix
	unknowns  []int32

	ridge, gradient, toMean, noise, scratch []float32
}

func (o *objective) newSampler() *sampler {
	width := o.users.vectors.Stride
	vectors := kernel.NewMatrix(5, o.columns())
	return &sampler{
		rank:      o.rank,
		stream:    random.New(),
		equations: kernel.NewMatrix(width, width),
		unknowns:  kernel.Sequence(o.rank + 1),
		ridge:     vectors.Row(0),
		gradient:  vectors.Row(1),
		toMean:    vectors.Row(2),
		noise:     vectors.Row(3),
		scratch:   vectors.Row(4),
	}
}

// sample draws row r of a prior's side, and puts its conditional mean in mean unless that is nil.
func (s *sampler) sample(p *prior, r int, other kernel.Matrix, t kernel.Targets, precision float64, mean []float32) {
	row := p.side.vectors.Row(r)
	kernel.Scale(s.ridge, float32(1/precision), p.deviationPrecisions())
	kernel.Multiply(s.gradient, s.ridge, p.deviations.Row(r))
	kernel.Gradient(s.gradient, row, other, t)

	offset := p.side.offsetColumn
	s.setEquations(other, t.Index, offset)
	kernel.Eliminate(s.equations, leastPivot, s.unknowns, s.scratch)
	s.stream.Normal(s.noise[:s.rank+1], math.Sqrt(overRelaxation*(2-overRelaxation)/precision))
	s.substituteBack()
	// The last unknown belongs in the side's own column of offsets.
	s.toMean[s.rank], s.toMean[offset] = s.toMean[offset], s.toMean[s.rank]
	s.noise[s.rank], s.noise[offset] = s.noise[offset], s.noise[s.rank]

	if mean != nil {
		kernel.Combine(mean, 1, row, 1, s.toMean)
	}
	change := s.scratch
	kernel.Combine(change, overRelaxation, s.toMean, 1, s.noise)
	kernel.Add(row, 1, change)
	kernel.Add(p.deviations.Row(r), 1, change)
}

// setEquations fills the upper triangle of H, and g beside it.
func (s *sampler) setEquations(other kernel.Matrix, index []int32, offset int) {
	clear(s.equations.Data)
	kernel.AddGram(s.equations, other, index)
	last := s.rank
	for unknown := range last + 1 {
		column := unknown
		if unknown == last {
			column = offset
		}
		equation := s.equations.Row(unknown)
		equation[last] = s.equations.Row(column)[offset]
		equation[unknown] += s.ridge[column]
		equation[last+1] = s.gradient[column]
	}
}

// substituteBack solves the eliminated equations for toMean, and gives independent noise the covariance H⁻¹.
func (s *sampler) substituteBack() {
	toMean, noise, last := s.toMean, s.noise, s.rank
	toMean[last+1] = 0
	noise[last+1] = 0
	for f := last; f >= 0; f-- {
		equation := s.equations.Row(f)[:last+2]
		meanPart := -equation[last+1]
		noisePart := noise[f] * sqrt32(equation[f])
		for c := last; c > f; c-- {
			meanPart -= equation[c] * toMean[c]
			noisePart -= equation[c] * noise[c]
		}
		toMean[f] = meanPart / equation[f]
		noise[f] = noisePart / equation[f]
	}
}

func sampleGamma(stream *random.Stream, shape, rate float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: rate, Src: stream}.Rand()
}

// samplePrecision draws the precision of count normal numbers with the given sum of squares.
func samplePrecision(stream *random.Stream, count, squares float64) float64 {
	return sampleGamma(stream, precisionShape+count/2, precisionRate+squares/2)
}
