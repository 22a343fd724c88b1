package solver

import "github.com/cofipipe/cofipipe/stages/internal/kernel"

// als minimises J by alternating least squares (Zhou, Wilkinson, Schreiber and Pan, 2008). With the items
// fixed, J falls apart into a ridge regression for each user,
//
//	θ_u = argmin ½ Σ_i (θ·x_i + offsets − rating)² + ½ λ w_u ‖θ‖² + ½ β offset²
//
// and likewise for each item with the users fixed. An iteration improves one side's regressions and then
// the other's. It does not solve them, since the next iteration changes them anyway.
type als struct {
	*objective
	schedule schedule
}

// alternating reached a given J soonest, on real and generated ratings.
var alternating = schedule{lightSteps: 2, heavySteps: 1, relaxation: 1.5}

func newALS(o *objective) *als {
	if len(o.learnedSides()) > 1 {
		return &als{objective: o, schedule: alternating}
	}
	// There is nothing to alternate with, and conjugate gradients solve for n unknowns in n steps.
	return &als{objective: o, schedule: schedule{lightSteps: o.columns(), heavySteps: o.columns(), relaxation: 1}}
}

func (a *als) state() state {
	return state{matrices: []kernel.Matrix{a.users.vectors, a.items.vectors}}
}

func (a *als) step(int) float64 {
	value, _ := a.improve()
	return a.inRatingScale(value)
}

// improve does an iteration. It returns J, in units, and how far that has fallen.
func (a *als) improve() (value, gain float64) {
	var last *side
	for _, last = range a.learnedSides() {
		var sideGain float64
		value, sideGain = a.regressions(last).improve()
		gain += sideGain
	}
	// The last side's regressions hold every term of J but the other side's penalty.
	return value + a.penalty(last.other), gain
}

func (a *als) regressions(s *side) *regressions {
	return &regressions{
		ratings:       s.ratings,
		held:          s.held,
		vectors:       s.vectors,
		fixed:         s.other.vectors,
		targets:       a.targets,
		setRidge:      func(ridge []float32, r int) { a.setRidge(ridge, s, r) },
		meanCurvature: s.curvature(),
		schedule:      a.schedule,
	}
}
