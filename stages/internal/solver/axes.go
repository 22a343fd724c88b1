package solver

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
)

const (
	// Factors are dropped only if that alone lowers the validation rows' squared errors by this share.
	leastDroppingGain = 0.004
	// Where the factors explain little, the best of many ranks gains something by chance. So the share must also
	// reach this, times the share of the squared errors that is unexplained, over the root of the number of rows.
	chanceDroppingGain = 0.8
	// The fewest factors are kept that give this share of the most that dropping can gain.
	enoughDroppingGain = 0.8
)

// axes turn the factors, without changing any prediction, so that they hold the singular vectors of their
// product, the strongest first.
type axes struct{ toUsers, toItems kernel.Matrix }

func (o *objective) principalAxes() axes {
	gram := func(s *side) *mat.SymDense {
		factors := s.vectors
		factors.Columns = o.rank
		return svd.Gram(factors, factors.Rows, nil)
	}
	toUsers, toItems, _ := svd.Truncate(gram(&o.users), gram(&o.items), o.rank)
	a := axes{toUsers: o.withOffsets(toUsers), toItems: o.withOffsets(toItems)}
	for f := range o.rank {
		a.settleSign(f)
	}
	return a
}

// settleSign makes an axis point the way of its largest parts. Otherwise rounding would decide that, and with it
// the effect of a sampler's noise, so that two CPUs would draw different chains.
func (a axes) settleSign(f int) {
	var cubes float32
	for r := range a.toItems.Rows {
		part := a.toItems.Row(r)[f]
		cubes += part * part * part
	}
	if cubes >= 0 {
		return
	}
	for r := range a.toItems.Rows {
		a.toUsers.Row(r)[f] *= -1
		a.toItems.Row(r)[f] *= -1
	}
}

func (o *objective) turn(a axes) {
	svd.Transform(o.users.vectors, a.toUsers)
	svd.Transform(o.items.vectors, a.toItems)
}

// withOffsets extends a matrix that turns the factors, so that it leaves the offsets as they are.
func (o *objective) withOffsets(turning kernel.Matrix) kernel.Matrix {
	whole := kernel.NewMatrix(o.columns(), o.columns())
	for f := range o.rank {
		copy(whole.Row(f), turning.Row(f))
	}
	for f := o.rank; f < o.columns(); f++ {
		whole.Row(f)[f] = 1
	}
	return whole
}

// dropNoise looks for ratings that a few factors explain. λ must shrink those to keep the others from fitting
// noise, so without the others a much lower λ does much better. It says whether it has dropped any.
func (s *search) dropNoise() bool {
	if len(s.learnedSides()) < 2 {
		return false
	}
	a := s.principalAxes()
	squares := s.heldSquaresByRank(a)
	withAll := squares[s.rank-1]
	gain := withAll - slices.Min(squares)
	rows := float64(len(s.held.Index))
	unexplained := withAll / rows // in units, the baseline leaves about 1
	if !(gain > withAll*max(leastDroppingGain, chanceDroppingGain*unexplained/math.Sqrt(rows))) {
		return false
	}
	kept := 1 + slices.IndexFunc(squares, func(with float64) bool { return withAll-with >= enoughDroppingGain*gain })
	s.turn(a)
	s.resize(kept)
	s.loop.Rank = kept
	return true
}

// heldSquaresByRank returns the validation rows' squared errors with the first axis, with the first two, and so on.
func (s *search) heldSquaresByRank(a axes) []float64 {
	const tasks = 16
	items := kernel.NewMatrix(s.items.vectors.Rows, s.columns())
	items.CopyFrom(s.items.vectors)
	svd.Transform(items, a.toItems)
	columns := kernel.Sequence(s.columns())
	cuts := s.held.Parts(tasks)
	sums := mat.NewDense(tasks, s.rank, nil)
	parallel.For(tasks, func(task int) {
		user, terms, squares := s.newVector(), s.newVector(), sums.RawRowView(task)
		for u := cuts[task]; u < cuts[task+1]; u++ {
			targets := s.targets(s.held.Row(u))
			if len(targets.Index) == 0 {
				continue
			}
			clear(user)
			kernel.Gather(user, a.toUsers, columns, s.users.vectors.Row(u))
			for j, i := range targets.Index {
				kernel.Multiply(terms, user, items.Row(int(i)))
				err := terms[s.users.offsetColumn] + terms[s.items.offsetColumn] - targets.At(j)
				for f, term := range terms[:s.rank] {
					err += term
					squares[f] += float64(err * err)
				}
			}
		}
	})
	for task := 1; task < tasks; task++ {
		floats.Add(sums.RawRowView(0), sums.RawRowView(task))
	}
	return sums.RawRowView(0)
}
