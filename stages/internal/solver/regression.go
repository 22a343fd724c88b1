package solver

import (
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	// A row is solved when its next step would lower its objective by less than about this share of it.
	solvedShare = 1e-13
	// A direction with less curvature than this, for its gradient, is flat but for rounding, as can happen at λ = 0.
	flatCurvature = 1e-7
)

// regressions are the ridge regressions of one side's rows on the fixed rows of the other. For a row x
// whose ratings have the targets t and the fixed rows Y, and with a diagonal matrix D, each minimises
//
//	f(x) = ½ ‖Y x − t‖² + ½ xᵀ D x
//
// A few steps of preconditioned conjugate gradients improve x from its current value, without ever forming
// the Hessian H = YᵀY + D (Nocedal and Wright, Numerical Optimization, algorithm 5.3; Takács, Pilászy and
// Tikk, 2011). With g the gradient of f and M an estimate of H's diagonal, a step is
//
//	z = M⁻¹ g        d = z + (gᵀz / the last step's gᵀz) d        α = gᵀz / dᵀHd
//	x = x − ω α d    g = g − α H d
//
// In the code D is ridge, M preconditioner, z preconditioned, gᵀz squaredNorm, d direction, Hd product,
// dᵀHd curvature, α length and ω relaxation.
type regressions struct {
	ratings        *ratings.Matrix
	held           tune.HeldRows // some of the ratings, whose terms are taken out of f again
	vectors, fixed kernel.Matrix
	targets        func(index []int32, values []float32) kernel.Targets
	setRidge       func(ridge []float32, r int)
	meanCurvature  []float32 // what an average rating adds to the diagonal of H
	schedule
}

// schedule says how far each regression is taken.
type schedule struct {
	// Steps for a row with few ratings and with many. The more it has, the closer H is to M.
	lightSteps, heavySteps int
	// Any relaxation below 2 lowers f. Above 1 it overshoots, which speeds up an alternation between the sides.
	relaxation float32
}

// regression is the state of conjugate gradients on one row.
type regression struct {
	ridge, preconditioner    []float32
	gradient, preconditioned []float32
	direction, product       []float32
	heldPart                 []float32 // of the gradient or the product
	squaredNorm, curvature   float32
	value, firstValue        float64 // of f
	stepsLeft                int
}

func newRegression(columns int) regression {
	m := kernel.NewMatrix(7, columns)
	return regression{
		ridge:          m.Row(0),
		gradient:       m.Row(1),
		preconditioner: m.Row(2),
		preconditioned: m.Row(3),
		direction:      m.Row(4),
		product:        m.Row(5),
		heldPart:       m.Row(6),
	}
}

// improve moves every row. It returns the sum of f over them, and how far that has fallen.
func (all *regressions) improve() (value, gain float64) {
	values, gains := make([]float64, all.vectors.Rows), make([]float64, all.vectors.Rows)
	tiling := kernel.NewTiling(all.ratings.Start, all.ratings.Index, all.ratings.Value, all.fixed)
	newScratch := func() *[]regression { return new([]regression) }
	kernel.EachBatch(tiling, newScratch, func(scratch *[]regression, from, to int) {
		for len(*scratch) < to-from {
			*scratch = append(*scratch, newRegression(all.vectors.Columns))
		}
		batch := (*scratch)[:to-from]
		all.begin(batch, from, tiling)
		for j := range batch {
			batch[j].firstValue = batch[j].value
		}
		for chooseDirections(batch) {
			all.step(batch, from, tiling)
		}
		for j := range batch {
			values[from+j] = batch[j].value
			gains[from+j] = batch[j].firstValue - batch[j].value
		}
	})
	return total(values), total(gains)
}

// begin finds f and its gradient for a batch of rows, of which the first has the given number.
func (all *regressions) begin(batch []regression, first int, tiling kernel.Tiling) {
	heavy := 2 * all.vectors.Stride
	for j := range batch {
		g, r := &batch[j], first+j
		count := all.ratings.Count(r)
		all.setRidge(g.ridge, r)
		setPreconditioner(g.preconditioner, g.ridge, count, all.meanCurvature)
		g.value = ridgePenalty(g.gradient, g.ridge, all.vectors.Row(r))
		g.squaredNorm = 0
		g.stepsLeft = all.lightSteps
		if count > heavy {
			g.stepsLeft = all.heavySteps
		}
	}
	tiling.Visit(first, first+len(batch), func(r int, index []int32, values []float32) {
		g := &batch[r-first]
		g.value += float64(kernel.Gradient(g.gradient, all.vectors.Row(r), all.fixed, all.targets(index, values))) / 2
	})
	all.visitHeld(batch, first, func(g *regression, r int, index []int32, values []float32) {
		g.value -= float64(g.subtract(g.gradient, all.vectors.Row(r), all.fixed, all.targets(index, values))) / 2
	})
}

// visitHeld passes on the held ratings of a batch.
func (all *regressions) visitHeld(batch []regression, first int,
	do func(g *regression, r int, index []int32, values []float32),
) {
	for j := range batch {
		index, values := all.held.Row(first + j)
		if len(index) > 0 {
			do(&batch[j], first+j, index, values)
		}
	}
}

// subtract is kernel.Gradient with the other sign.
func (g *regression) subtract(dst, x []float32, fixed kernel.Matrix, t kernel.Targets) float32 {
	clear(g.heldPart)
	squares := kernel.Gradient(g.heldPart, x, fixed, t)
	kernel.Add(dst, -1, g.heldPart)
	return squares
}

// chooseDirections says whether any row of the batch has a step worth taking.
func chooseDirections(batch []regression) bool {
	moving := false
	for j := range batch {
		batch[j].chooseDirection()
		moving = moving || batch[j].stepsLeft > 0
	}
	return moving
}

// chooseDirection sets d, and the ridge's part of Hd and dᵀHd, unless the row is done.
func (g *regression) chooseDirection() {
	if g.stepsLeft == 0 {
		return
	}
	lastSquaredNorm := g.squaredNorm
	kernel.Divide(g.preconditioned, g.gradient, g.preconditioner)
	g.squaredNorm = kernel.Dot(g.preconditioned, g.gradient)
	if float64(g.squaredNorm) <= solvedShare*g.value+tiny {
		g.stepsLeft = 0
		return
	}
	if lastSquaredNorm == 0 {
		copy(g.direction, g.preconditioned)
	} else {
		kernel.Combine(g.direction, 1, g.preconditioned, g.squaredNorm/lastSquaredNorm, g.direction)
	}
	kernel.Multiply(g.product, g.ridge, g.direction)
	g.curvature = kernel.Dot(g.product, g.direction)
}

// step adds the ratings' part of Hd and dᵀHd, and moves each row along its direction.
func (all *regressions) step(batch []regression, first int, tiling kernel.Tiling) {
	tiling.Visit(first, first+len(batch), func(r int, index []int32, values []float32) {
		g := &batch[r-first]
		zeros := kernel.Targets{Index: index, Values: values} // with these targets, the gradient at d is YᵀY d
		switch {
		case g.stepsLeft > 1:
			g.curvature += kernel.Gradient(g.product, g.direction, all.fixed, zeros)
		case g.stepsLeft == 1: // the last step needs no Hd
			g.curvature += kernel.Squares(g.direction, all.fixed, zeros)
		}
	})
	all.visitHeld(batch, first, func(g *regression, _ int, index []int32, values []float32) {
		if g.stepsLeft > 0 {
			g.curvature -= g.subtract(g.product, g.direction, all.fixed, kernel.Targets{Index: index, Values: values})
		}
	})
	for j := range batch {
		batch[j].move(all.vectors.Row(first+j), all.relaxation)
	}
}

func (g *regression) move(row []float32, relaxation float32) {
	if g.stepsLeft == 0 || g.curvature <= flatCurvature*g.squaredNorm {
		g.stepsLeft = 0
		return
	}
	length := g.squaredNorm / g.curvature
	kernel.Add(row, -relaxation*length, g.direction)
	g.value -= float64(relaxation * (2 - relaxation) * length * g.squaredNorm / 2)
	g.stepsLeft--
	if g.stepsLeft > 0 {
		kernel.Add(g.gradient, -length, g.product)
	}
}

// ridgePenalty returns ½ xᵀ D x, and sets gradient to D x. The gradient may be the ridge itself.
func ridgePenalty(gradient, ridge, x []float32) float64 {
	kernel.Multiply(gradient, ridge, x)
	return float64(kernel.Dot(gradient, x)) / 2
}

// setPreconditioner estimates the diagonal of the Hessian of a row with count ratings.
func setPreconditioner(preconditioner, ridge []float32, count int, meanCurvature []float32) {
	kernel.Combine(preconditioner, float32(max(count, 1)), meanCurvature, 1, ridge)
}
