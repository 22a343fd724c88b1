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

func (a *als) step(int) (value float64) {
	sides := a.moving()
	for _, s := range sides {
		curvature := s.curvature()
		value = a.sum(s, func(w *work, r int) float64 { return a.improve(w, s, r, curvature) })
	}
	return a.inRatings(value + a.penalty(sides[len(sides)-1].other))
}

// improve moves one row and returns the terms of J that hold it.
func (a *als) improve(w *work, s *side, r int, curvature []float32) float64 {
	value := a.rowSlope(w, s, r, w.slope)
	index, values := s.ratings.Row(r)
	w.setDiagonal(len(index), curvature)
	var last float32
	steps := a.lightSteps
	if len(index) > 2*s.vectors.Stride {
		steps = a.heavySteps
	}
	for step := range steps {
		kernel.Divide(w.scaled, w.slope, w.diagonal)
		size := kernel.Dot(w.scaled, w.slope)
		if float64(size) <= 1e-13*value+1e-30 {
			break
		}
		if step == 0 {
			copy(w.direction, w.scaled)
		} else {
			kernel.Combine(w.direction, 1, w.scaled, size/last, w.direction)
		}
		// With targets of zero, the gradient is the Hessian times the direction. The last step needs only its bend.
		kernel.Multiply(w.product, w.stiffness, w.direction)
		bend, zeros := kernel.Dot(w.product, w.direction), kernel.Targets{Index: index, Values: values}
		if step < steps-1 {
			bend += kernel.Gradient(w.product, w.direction, s.other.vectors, zeros)
		} else {
			bend += kernel.Squares(w.direction, s.other.vectors, zeros)
		}
		if bend <= 1e-7*size { // flat but for rounding, as can happen at λ = 0
			break
		}
		length := size / bend
		kernel.Add(s.vectors.Row(r), -a.overshoot*length, w.direction)
		kernel.Add(w.slope, -length, w.product)
		value -= float64(a.overshoot * (2 - a.overshoot) * length * size / 2)
		last = size
	}
	return value
}
