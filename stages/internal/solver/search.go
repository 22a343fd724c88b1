package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Trial is one value of λ and its RMSE on the rows held out from the training rows.
type Trial struct {
	Lambda float64 `json:"lambda"`
	RMSE   float64 `json:"rmse"`
}

const (
	ratio      = 1.25 // between one trial's λ and the next
	mostTrials = 40
)

// NoiseLambda is about the largest singular value that the ratings would have if they were noise
// of the given size. The best λ is seldom far from it.
func NoiseLambda(m *ratings.Matrix, spread float64) float64 {
	n := float64(len(m.Index))
	return spread * (math.Sqrt(n/float64(m.Rows())) + math.Sqrt(n/float64(m.Columns)))
}

// search chooses λ. From a typical value it walks whichever way the held-out error falls, until
// the error rises or levels off. Every solver of J has the same minimum, so it uses the quickest.
func (f *fit) search(ctx context.Context, p *Problem) error {
	inner, held, err := p.Holdout()
	if err != nil {
		return err
	}
	o := newObjective(inner)
	inner.Start = lowrank.Factors{} // copied, and large
	for _, s := range o.moving() {  // a row that lost all its ratings must not keep a random start
		s.vectors.EachRow(func(r int, row []float32) {
			if s.ratings.Count(r) == 0 {
				clear(row[:o.rank])
			}
		})
	}
	a, first := newALS(o), 0.85*NoiseLambda(inner.ByUser, o.unit)
	if sides := o.moving(); len(sides) == 1 { // the frozen vectors set the scale
		first = 10 * o.unit * float64(slices.Max(sides[0].curvature()[:o.rank]))
	}
	err = f.loop(ctx, a.state(), func() bool { _, done := next(f.Trials, first); return done }, func() float64 {
		lambda, _ := next(f.Trials, first)
		o.setLambda(lambda)
		for step := range max(2, 3-len(f.Trials)) { // the first trial has no warm start
			a.step(step)
		}
		f.Trials = append(f.Trials, Trial{lambda, o.unit * math.Sqrt(o.squares(held)/float64(len(held.Index)))})
		return f.Trials[len(f.Trials)-1].RMSE
	})
	f.Lambda, _ = next(f.Trials, first)
	f.Searching = false
	return err
}

// next returns the λ to try after the trials or, when they are enough, the one to use.
func next(trials []Trial, first float64) (lambda float64, done bool) {
	if len(trials) < 2 {
		return first / math.Pow(ratio, float64(len(trials))), false
	}
	trials = slices.SortedFunc(slices.Values(trials), func(a, b Trial) int { return cmp.Compare(a.Lambda, b.Lambda) })
	best := slices.Index(trials, slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.RMSE, b.RMSE) }))
	if 0 < best && best < len(trials)-1 { // the lowest point of the parabola through it and its neighbours
		below, here, above := trials[best-1].RMSE, trials[best].RMSE, trials[best+1].RMSE
		return trials[best].Lambda * math.Pow(ratio, (below-above)/(2*(below-2*here+above))), true
	}
	inward, step := 1, 1/ratio
	if best > 0 {
		inward, step = best-1, ratio
	}
	if level := trials[inward].RMSE <= 1.00001*trials[best].RMSE; level && len(trials) > 2 || len(trials) == mostTrials {
		return trials[best].Lambda, true
	}
	return trials[best].Lambda * step, false
}
