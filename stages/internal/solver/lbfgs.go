package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	// history is how many past steps are kept. With the preconditioner to start from, more save no iterations.
	history = 3
	// A step must lower J by this share of what the gradient promises: Armijo's condition, with its usual constant.
	sufficientDecrease = 1e-4
	// A step that does not is divided by backtracking, and given up below shortestStep.
	backtracking = 4
	shortestStep = 1e-6
)

// lbfgs minimises J by limited-memory BFGS on all learned rows at once (Nocedal and Wright, Numerical
// Optimization, algorithms 7.4 and 3.1). With g the gradient of J, an iteration is
//
//	x = x − t H g
//
// where t is the first of 1, ¼, ¹⁄₁₆, … that lowers J enough. H estimates the inverse Hessian. It starts as γ M⁻¹,
// for an estimate M of the Hessian's diagonal, and is corrected to agree with the last few steps s and the
// changes y that they made in the gradient. For the newest of them, γ = sᵀy / yᵀM⁻¹y.
//
// In the code Hg is direction, t length, M preconditioner, s pair.step, y pair.change and sᵀy pair.curvature.
// Each matrix holds the rows of the learned sides, one side after the other.
type lbfgs struct {
	*objective
	gradient, direction, preconditioner kernel.Matrix
	pairs                               [history]pair // iteration n writes pair n mod history
	value                               float64       // J at the current vectors
}

// pair is a past step and what it did to the gradient.
type pair struct {
	step, change kernel.Matrix
	curvature    float64 // zero for a pair that is not to be used
}

func newLBFGS(o *objective) *lbfgs {
	rows := 0
	for _, s := range o.learnedSides() {
		rows += s.vectors.Rows
	}
	newMatrix := func() kernel.Matrix { return kernel.NewMatrix(rows, o.columns()) }
	l := &lbfgs{objective: o, gradient: newMatrix(), direction: newMatrix(), preconditioner: newMatrix()}
	for j := range l.pairs {
		l.pairs[j] = pair{step: newMatrix(), change: newMatrix()}
	}
	return l
}

func (l *lbfgs) state() state {
	s := state{
		matrices: []kernel.Matrix{l.users.vectors, l.items.vectors, l.gradient},
		numbers:  []*float64{&l.value},
	}
	for j := range l.pairs {
		p := &l.pairs[j]
		s.matrices = append(s.matrices, p.step, p.change)
		s.numbers = append(s.numbers, &p.curvature)
	}
	return s
}

func (l *lbfgs) step(iteration int) float64 {
	if iteration == 0 {
		l.value = l.evaluate()
	}
	l.chooseDirection(l.usablePairs(iteration))
	newest := &l.pairs[iteration%history]
	newest.change.CopyFrom(l.gradient)
	length, err := l.searchLine()
	if err != nil {
		return math.NaN()
	}
	scale(newest.step, -length, l.direction)
	combine(newest.change, 1, l.gradient, -1, newest.change)
	newest.curvature = max(dot(newest.step, newest.change), 0)
	return l.inRatingScale(l.value)
}

// searchLine moves the vectors against the direction until J falls enough, and returns the step's length.
// If no step lowers J in float32, the length is zero and J is unchanged, which ends the fit.
func (l *lbfgs) searchLine() (float64, error) {
	promised := dot(l.direction, l.gradient)
	taken := 0.0
	for length := 1.0; length >= shortestStep; length /= backtracking {
		l.move(taken - length)
		taken = length
		value := l.evaluate()
		if value <= l.value-sufficientDecrease*length*promised {
			l.value = min(l.value, value)
			return length, nil
		}
	}
	l.move(taken)
	value := l.evaluate()
	l.value = min(l.value, value)
	return 0, checkFinite(value)
}

// move adds a multiple of the direction to the vectors.
func (l *lbfgs) move(multiple float64) {
	l.eachSide(l.direction, func(s *side, direction kernel.Matrix) {
		combine(s.vectors, 1, s.vectors, multiple, direction)
	})
}

// eachSide calls do with each learned side and its part of m.
func (l *lbfgs) eachSide(m kernel.Matrix, do func(s *side, part kernel.Matrix)) {
	for _, s := range l.learnedSides() {
		do(s, m)
		m = m.From(s.vectors.Rows, 0)
	}
}

// evaluate sets the gradient and returns J.
func (l *lbfgs) evaluate() float64 {
	var value float64
	var last *side
	l.eachSide(l.gradient, func(s *side, gradients kernel.Matrix) {
		last = s
		value = parallel.SumRows(s.tasks, func(r int) float64 {
			gradient := gradients.Row(r)
			penalty := l.rowPenalty(gradient, s, r)
			squares := kernel.Gradient(gradient, s.vectors.Row(r), s.other.vectors, l.targets(s.ratings.Row(r)))
			kernel.Multiply(gradient, gradient, s.isLearned)
			return penalty + float64(squares)/2
		})
	})
	// The last side's rows hold every term of J but the other side's penalty.
	return value + l.penalty(last.other)
}

// usablePairs lists the kept pairs along which J curves upwards, newest first.
func (l *lbfgs) usablePairs(iteration int) []*pair {
	var usable []*pair
	for age := 1; age <= min(history, iteration); age++ {
		p := &l.pairs[(iteration-age)%history]
		if p.curvature > 0 {
			usable = append(usable, p)
		}
	}
	return usable
}

// chooseDirection sets the direction to Hg, by the two-loop recursion.
func (l *lbfgs) chooseDirection(pairs []*pair) {
	var alphas [history]float64
	l.direction.CopyFrom(l.gradient)
	for j, p := range pairs {
		alphas[j] = dot(p.step, l.direction) / p.curvature
		combine(l.direction, 1, l.direction, -alphas[j], p.change)
	}
	l.estimateDiagonal()
	kernel.Divide(l.direction.Data, l.direction.Data, l.preconditioner.Data)
	if len(pairs) > 0 {
		newest := pairs[0]
		preconditioned := l.preconditioner // M is not needed again, so M⁻¹y takes its memory
		kernel.Divide(preconditioned.Data, newest.change.Data, l.preconditioner.Data)
		gamma := newest.curvature / (dot(preconditioned, newest.change) + tiny)
		scale(l.direction, gamma, l.direction)
	}
	for j, p := range slices.Backward(pairs) {
		beta := dot(p.change, l.direction) / p.curvature
		combine(l.direction, 1, l.direction, alphas[j]-beta, p.step)
	}
}

// estimateDiagonal sets the preconditioner for the current vectors.
func (l *lbfgs) estimateDiagonal() {
	l.eachSide(l.preconditioner, func(s *side, part kernel.Matrix) {
		curvature := s.curvature()
		part.Rows = s.vectors.Rows
		part.EachRow(func(r int, row []float32) {
			l.setRidge(row, s, r)
			setPreconditioner(row, row, s.ratings.Count(r), curvature)
		})
	})
}
