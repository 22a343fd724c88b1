package solver

import (
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// memory is how many past steps L-BFGS keeps. With the diagonal to start from, more save no iterations.
const memory = 3

// lbfgs moves all learned rows at once, by limited-memory BFGS that starts from the Hessian's
// estimated diagonal. Its matrices hold the rows of the moving sides, one side after the other.
type lbfgs struct {
	*objective
	slope, direction, diagonal kernel.Matrix
	moves, changes             [memory]kernel.Matrix // past steps, and what they did to the slope
	bends                      [memory]float64       // move·change, or zero for a step not to be used
	value                      float64
}

func newLBFGS(o *objective) *lbfgs {
	rows := 0
	for _, s := range o.moving() {
		rows += s.vectors.Rows
	}
	matrix := func() kernel.Matrix { return kernel.NewMatrix(rows, o.rank+2) }
	l := &lbfgs{objective: o, slope: matrix(), direction: matrix(), diagonal: matrix()}
	for m := range memory {
		l.moves[m], l.changes[m] = matrix(), matrix()
	}
	return l
}

func (l *lbfgs) state() state {
	s := state{[]kernel.Matrix{l.users.vectors, l.items.vectors, l.slope}, []*float64{&l.value}}
	for m := range memory {
		s.matrices, s.numbers = append(s.matrices, l.moves[m], l.changes[m]), append(s.numbers, &l.bends[m])
	}
	return s
}

// eachSide calls do with each moving side and its part of m.
func (l *lbfgs) eachSide(m kernel.Matrix, do func(s *side, part kernel.Matrix)) {
	for _, s := range l.moving() {
		do(s, m)
		m = m.From(s.vectors.Rows, 0)
	}
}

// evaluate sets the slope and returns J.
func (l *lbfgs) evaluate() float64 {
	var value float64
	var last *side
	l.eachSide(l.slope, func(s *side, slope kernel.Matrix) {
		last, value = s, l.sum(s, func(w *work, r int) float64 {
			terms := l.rowPenalty(w, s, r, slope.Row(r))
			terms += float64(kernel.Gradient(slope.Row(r), s.vectors.Row(r), s.other.vectors, l.targets(s.ratings.Row(r)))) / 2
			kernel.Multiply(slope.Row(r), slope.Row(r), s.free)
			return terms
		})
	})
	return value + l.penalty(last.other)
}

func (l *lbfgs) step(iteration int) float64 {
	if iteration == 0 {
		l.value = l.evaluate()
	}
	l.aim(iteration)
	m, fall := iteration%memory, dot(l.direction, l.slope)
	l.changes[m].CopyFrom(l.slope)
	// Back off until J falls enough. If it never does, rounding has the last word, and staying put
	// tells the loop so.
	length, taken := 1.0, 0.0
	for {
		l.eachSide(l.direction, func(s *side, direction kernel.Matrix) {
			combine(s.vectors, 1, s.vectors, taken-length, direction)
		})
		taken = length
		if value := l.evaluate(); value <= l.value-1e-4*length*fall {
			l.value = min(l.value, value)
			break
		} else if length == 0 {
			return l.inRatings(l.value + 0*value) // NaN if the vectors are lost
		} else if length /= 4; length < 1e-6 {
			length = 0
		}
	}
	combine(l.moves[m], -length, l.direction, 0, l.direction)
	combine(l.changes[m], 1, l.slope, -1, l.changes[m])
	l.bends[m] = max(dot(l.moves[m], l.changes[m]), 0)
	return l.inRatings(l.value)
}

// aim sets the direction to the estimated inverse Hessian times the slope: the two-loop recursion.
func (l *lbfgs) aim(iteration int) {
	var past []int // newest first
	for age := 1; age <= min(memory, iteration); age++ {
		if m := (iteration - age) % memory; l.bends[m] > 0 {
			past = append(past, m)
		}
	}
	var shares [memory]float64
	l.direction.CopyFrom(l.slope)
	for _, m := range past {
		shares[m] = dot(l.moves[m], l.direction) / l.bends[m]
		combine(l.direction, 1, l.direction, -shares[m], l.changes[m])
	}
	l.eachSide(l.diagonal, func(s *side, diagonal kernel.Matrix) {
		curvature := s.curvature()
		l.sum(s, func(w *work, r int) float64 {
			l.stiffen(w, s, r)
			w.setDiagonal(s.ratings.Count(r), curvature)
			copy(diagonal.Row(r), w.diagonal)
			return 0
		})
	})
	kernel.Divide(l.direction.Data, l.direction.Data, l.diagonal.Data)
	if len(past) > 0 { // size the diagonal to match the newest step
		m := past[0]
		kernel.Divide(l.diagonal.Data, l.changes[m].Data, l.diagonal.Data)
		combine(l.direction, l.bends[m]/(dot(l.diagonal, l.changes[m])+1e-30), l.direction, 0, l.direction)
	}
	for j := len(past) - 1; j >= 0; j-- {
		m := past[j]
		combine(l.direction, 1, l.direction, shares[m]-dot(l.changes[m], l.direction)/l.bends[m], l.moves[m])
	}
}

const floatsPerTask = 1 << 16

func dot(x, y kernel.Matrix) (total float64) {
	sums := make([]float32, 1+len(x.Data)/floatsPerTask)
	parallel.Ranges(len(x.Data), floatsPerTask, func(from, to int) {
		sums[from/floatsPerTask] = kernel.Dot(x.Data[from:to], y.Data[from:to])
	})
	for _, sum := range sums {
		total += float64(sum)
	}
	return total
}

func combine(dst kernel.Matrix, a float64, x kernel.Matrix, b float64, y kernel.Matrix) {
	parallel.Ranges(len(dst.Data), floatsPerTask, func(from, to int) {
		kernel.Combine(dst.Data[from:to], float32(a), x.Data[from:], float32(b), y.Data[from:])
	})
}
