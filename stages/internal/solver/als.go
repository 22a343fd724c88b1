package solver

import (
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

// als alternates between the sides. With one side fixed, each row of the other is a ridge
// regression, which conjugate gradients improve from its current value without forming a matrix.
type als struct {
	*objective
	lightSteps, heavySteps int     // of conjugate gradients, for a row with few ratings and with many
	overshoot              float32 // any factor below 2 lowers J; above 1 it speeds up the alternation
}

func newALS(o *objective) *als {
	if len(o.moving()) == 1 { // nothing to alternate with: solve the regressions outright
		return &als{o, o.rank + 2, o.rank + 2, 1}
	}
	// The more ratings a row has, the closer its Hessian is to the estimated diagonal.
	return &als{o, 2, 1, 1.5}
}

func (a *als) state() state {
	return state{matrices: []kernel.Matrix{a.users.vectors, a.items.vectors}}
}

func (a *als) step(int) float64 {
	var terms []float64
	var fixed *side
	for _, s := range a.moving() {
		curvature, tiling := s.curvature(), kernel.NewTiling(s.ratings.Start, s.ratings.Index, s.ratings.Value, s.other.vectors)
		terms, fixed = make([]float64, s.vectors.Rows), s.other
		kernel.EachBatch(tiling, func() *[]regression { return new([]regression) }, func(batch *[]regression, from, to int) {
			for len(*batch) < to-from {
				*batch = append(*batch, regression{work: a.newWork()})
			}
			a.improve((*batch)[:to-from], s, from, tiling, curvature)
			for j := range to - from {
				terms[from+j] = (*batch)[j].value
			}
		})
	}
	return a.inRatings(total(terms) + a.penalty(fixed))
}

// regression is the state of conjugate gradients on one row.
type regression struct {
	*work
	value      float64 // the terms of J that hold the row
	stepsLeft  int
	size, bend float32 // of the preconditioned slope, and of J along the direction
}

// improve moves a batch of rows, in step with each other.
func (a *als) improve(batch []regression, s *side, first int, tiling kernel.Tiling, curvature []float32) {
	for j := range batch {
		g, count := &batch[j], s.ratings.Count(first+j)
		g.value, g.size, g.stepsLeft = a.rowPenalty(g.work, s, first+j, g.slope), 0, a.lightSteps
		if g.setDiagonal(count, curvature); count > 2*s.vectors.Stride {
			g.stepsLeft = a.heavySteps
		}
	}
	tiling.Visit(first, first+len(batch), func(r int, index []int32, values []float32) {
		g := &batch[r-first]
		g.value += float64(kernel.Gradient(g.slope, s.vectors.Row(r), s.other.vectors, a.targets(index, values))) / 2
	})
	for {
		moving := false
		for j := range batch {
			moving = batch[j].aim() || moving
		}
		if !moving {
			return
		}
		// With targets of zero, the gradient is the Hessian times the direction. The last step needs only its bend.
		tiling.Visit(first, first+len(batch), func(r int, index []int32, values []float32) {
			if g, zeros := &batch[r-first], (kernel.Targets{Index: index, Values: values}); g.stepsLeft > 1 {
				g.bend += kernel.Gradient(g.product, g.direction, s.other.vectors, zeros)
			} else if g.stepsLeft == 1 {
				g.bend += kernel.Squares(g.direction, s.other.vectors, zeros)
			}
		})
		for j := range batch {
			batch[j].move(s.vectors.Row(first+j), a.overshoot)
		}
	}
}

// aim chooses the next direction, if there is a step worth taking, and adds the penalty's part of its bend.
func (g *regression) aim() bool {
	if g.stepsLeft == 0 {
		return false
	}
	kernel.Divide(g.scaled, g.slope, g.diagonal)
	last := g.size
	if g.size = kernel.Dot(g.scaled, g.slope); float64(g.size) <= 1e-13*g.value+1e-30 {
		g.stepsLeft = 0
		return false
	} else if last == 0 {
		copy(g.direction, g.scaled)
	} else {
		kernel.Combine(g.direction, 1, g.scaled, g.size/last, g.direction)
	}
	kernel.Multiply(g.product, g.stiffness, g.direction)
	g.bend = kernel.Dot(g.product, g.direction)
	return true
}

func (g *regression) move(row []float32, overshoot float32) {
	if g.stepsLeft == 0 || g.bend <= 1e-7*g.size { // flat but for rounding, as can happen at λ = 0
		g.stepsLeft = 0
		return
	}
	length := g.size / g.bend
	kernel.Add(row, -overshoot*length, g.direction)
	g.value -= float64(overshoot * (2 - overshoot) * length * g.size / 2)
	if g.stepsLeft--; g.stepsLeft > 0 {
		kernel.Add(g.slope, -length, g.product)
	}
}
