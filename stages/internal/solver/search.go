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
	// firstShare of NoiseLambda is a typical best λ on real ratings.
	firstShare = 0.85
	// frozenRatings is how many ratings the first λ is worth when one side is frozen, and so sets the scale.
	frozenRatings = 10
	// trialRatio is the ratio of one trial's λ to its neighbour's.
	trialRatio = 1.25
	// levelRatio is the largest ratio of two trials' errors at which the error counts as level.
	levelRatio = 1.00001
	mostTrials = 40
	// A trial continues from the last one's vectors. The first has only the start, and needs longer.
	firstTrialIterations = 3
	trialIterations      = 2
)

// NoiseLambda is about the largest singular value that the ratings would have if they were noise
// of the given size. The best λ is seldom far from it.
func NoiseLambda(m *ratings.Matrix, spread float64) float64 {
	n := float64(len(m.Index))
	return spread * (math.Sqrt(n/float64(m.Rows())) + math.Sqrt(n/float64(m.Columns)))
}

// searchLambda chooses λ. From a typical value it walks whichever way the held-out error falls, until
// the error rises or levels off. Every solver of J has the same minimum, so it uses the quickest.
func searchLambda(ctx context.Context, l *loop, p *Problem) error {
	inner, held, err := p.Holdout()
	if err != nil {
		return err
	}
	o := newObjective(inner)
	inner.Start = lowrank.Factors{} // o has a copy, so let the memory go
	o.clearUnratedRows()
	a := newALS(o)
	first := o.firstLambda()
	done := func() bool {
		_, done := nextLambda(l.Trials, first)
		return done
	}
	err = l.run(ctx, a.state(), done, func() error {
		lambda, _ := nextLambda(l.Trials, first)
		iterations := trialIterations
		if len(l.Trials) == 0 {
			iterations = firstTrialIterations
		}
		o.setLambda(lambda)
		for iteration := range iterations {
			a.step(iteration)
		}
		rmse := o.unit * math.Sqrt(o.squaredErrors(held)/float64(len(held.Index)))
		l.Trials = append(l.Trials, Trial{Lambda: lambda, RMSE: rmse})
		return checkFinite(rmse)
	})
	if err != nil {
		return err
	}
	l.Lambda, _ = nextLambda(l.Trials, first)
	l.Searching = false
	return nil
}

// clearUnratedRows keeps a row whose ratings were all held out from predicting with a random start.
func (o *objective) clearUnratedRows() {
	for _, s := range o.learnedSides() {
		s.vectors.EachRow(func(r int, row []float32) {
			if s.ratings.Count(r) == 0 {
				clear(row[:o.rank])
			}
		})
	}
}

func (o *objective) firstLambda() float64 {
	learned := o.learnedSides()
	if len(learned) == 1 {
		return frozenRatings * o.unit * float64(slices.Max(learned[0].curvature()[:o.rank]))
	}
	return firstShare * NoiseLambda(o.users.ratings, o.unit)
}

// nextLambda returns the λ to try after the trials or, when they are enough, the one to use.
func nextLambda(trials []Trial, first float64) (lambda float64, done bool) {
	if len(trials) < 2 {
		return first / math.Pow(trialRatio, float64(len(trials))), false
	}
	trials = slices.SortedFunc(slices.Values(trials), func(a, b Trial) int { return cmp.Compare(a.Lambda, b.Lambda) })
	best := slices.Index(trials, slices.MinFunc(trials, func(a, b Trial) int { return cmp.Compare(a.RMSE, b.RMSE) }))
	var neighbour Trial
	var outward float64
	switch best {
	case 0:
		neighbour = trials[1]
		outward = 1 / trialRatio
	case len(trials) - 1:
		neighbour = trials[best-1]
		outward = trialRatio
	default: // take the lowest point of the parabola through the best and its neighbours
		below, here, above := trials[best-1].RMSE, trials[best].RMSE, trials[best+1].RMSE
		return trials[best].Lambda * math.Pow(trialRatio, (below-above)/(2*(below-2*here+above))), true
	}
	level := len(trials) > 2 && neighbour.RMSE <= levelRatio*trials[best].RMSE
	if level || len(trials) == mostTrials {
		return trials[best].Lambda, true
	}
	return trials[best].Lambda * outward, false
}
