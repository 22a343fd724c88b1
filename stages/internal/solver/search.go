package solver

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Search asks a fit to choose its λ on validation rows, and to go on from the vectors of the trials.
type Search struct {
	Held    tune.Held
	FromSVD bool // the start has seen the held rows
	ByTime  bool // the held rows are the newest
}

// Trial is one value of λ and how it did on the validation rows.
type Trial struct {
	Lambda, RMSE  float64
	Rank          int  // the factors that it had kept
	BeatsBaseline bool // by more than the standard error of the difference
}

const (
	// firstShare of NoiseLambda is a typical best λ on real ratings.
	firstShare = 0.85
	// frozenRatings is how many ratings the first λ is worth when one side is frozen, and so sets the scale.
	frozenRatings = 10
	// trialRatio is the ratio of one trial's λ to the next one's.
	trialRatio = 1.25
	mostTrials = 40
	// The baseline's RMSE on typical validation rows is more than this share of that on the training rows.
	typicalSpread = 0.7
	// A step must lower the RMSE by this share of the baseline's.
	leastTrialGain = 2e-4
	// Below weakShare of the first λ, a step must gain weakStepCost more. There a trial can owe its gain to its
	// iterations alone, while the minimum of J, to which the final fit goes on, has begun to overfit.
	weakShare    = 0.25
	weakStepCost = 2e-3
	// Factors are worth having if they lower the baseline's squared errors by this share.
	leastModelGain = 1e-3
)

// A trial goes on from the last one's vectors, until J changes by less than trialTolerance. It overshoots less
// than a whole fit does, since the error on the validation rows swings with each overshoot.
const (
	trialTolerance      = 1e-2
	denseTrialTolerance = 2e-2 // on dense data, each iteration gains most of what is left
	mostTrialIterations = 8
	trialRelaxation     = 1.25
)

// The trials can end near a saddle of J, which the noisy steps of sgd would not leave. So the search goes on for it.
const (
	handOverTolerance      = 5e-4
	mostHandOverIterations = 30
)

// NoiseLambda is about the largest singular value that the ratings would have if they were noise
// of the given size. The best λ is seldom far from it.
func NoiseLambda(m *ratings.Matrix, spread float64) float64 {
	n := float64(len(m.Index))
	return spread * (math.Sqrt(n/float64(m.Rows())) + math.Sqrt(n/float64(m.Columns)))
}

// search chooses λ. Every solver of J has the same minimum, so it uses the quickest. A search that is resumed
// walks again, finds its first trials done, and goes on from the vectors of the last.
type search struct {
	*als
	loop     *loop
	held     *ratings.Matrix // by user
	baseline lowrank.Offsets // made without the held rows
}

// searchLambda sets the loop's λ, and leaves in o the vectors from which to fit it.
func searchLambda(ctx context.Context, l *loop, o *objective) error {
	p, first := o.problem, o.firstLambda()
	held := p.Search.Held
	if held.IsEmpty() {
		l.Lambda = tune.Round(first)
		return nil
	}
	s := &search{als: newALS(o), loop: l, held: held.ByUser.Matrix}
	s.schedule.relaxation = min(s.schedule.relaxation, trialRelaxation)
	err := s.begin(ctx, first)
	if err != nil {
		return err
	}
	err = s.choose(ctx, first)
	if err != nil {
		return err
	}
	if p.Solver == "gibbs" && s.isUnusual() {
		trust, err := s.samplerTrust(ctx)
		if err != nil {
			return err
		}
		l.Distrust = 1 - trust
	}
	s.end()
	if p.Solver == "sgd" && !l.Baseline {
		s.setLambda(l.Lambda)
		s.settle(handOverTolerance, mostHandOverIterations)
	}
	return nil
}

// choose runs the trials, and sets the loop's λ.
func (s *search) choose(ctx context.Context, first float64) error {
	baselineRMSE := s.baseline.Spread(s.held)
	walk := tune.Walk{
		Ratio:     1 / trialRatio,
		MostSteps: mostTrials,
		Better:    func(score, than float64) bool { return score > than+leastTrialGain*baselineRMSE },
	}
	if !s.isTypical() {
		walk.MostSteps = 0
	}
	score := func(lambda float64) (float64, error) {
		rmse, err := s.try(ctx, lambda)
		weakSteps := max(math.Log(weakShare*first/lambda)/math.Log(trialRatio), 0)
		return -rmse - weakSteps*weakStepCost*baselineRMSE, err
	}
	best, err := walk.From(first, score)
	if err != nil {
		return err
	}
	l := s.loop
	if !l.bestTrial().BeatsBaseline {
		l.Baseline = true
		l.Lambda = tune.Round(vanishingShare * first)
		return nil
	}
	best, err = walk.Refine(best, score)
	// The best λ grows as NoiseLambda does, with the root of the number of rows.
	all, held := float64(len(s.problem.ByUser.Index)), float64(len(s.held.Index))
	l.Lambda = tune.Round(best * math.Sqrt(all/(all-held)))
	return err
}

// isTypical says whether the validation rows hold their share of the large errors. A few hundred rows can miss every
// outlier, and would then reward a model that soaks those up and is wild where they meet.
func (s *search) isTypical() bool {
	return s.problem.Search.ByTime || s.baseline.Spread(s.held) > typicalSpread*s.unit
}

func (o *objective) firstLambda() float64 {
	learned := o.learnedSides()
	if len(learned) == 1 {
		return frozenRatings * o.unit * float64(slices.Max(learned[0].curvature()[:o.rank]))
	}
	return firstShare * NoiseLambda(o.users.ratings, o.unit)
}

func (p *Progress) bestTrial() Trial {
	return slices.MinFunc(p.Trials, func(a, b Trial) int { return cmp.Compare(a.RMSE, b.RMSE) })
}

// unexplained is the share of the residuals' variance that the best trial left on the validation rows.
func (p *Progress) unexplained(unit float64) float64 {
	const least = 1e-4 // in case there is no noise at all
	if len(p.Trials) == 0 {
		return 1
	}
	rmse := p.bestTrial().RMSE / unit
	return min(max(rmse*rmse, least), 1)
}

// try returns the RMSE of a λ, whose trial it runs unless it has been run before.
func (s *search) try(ctx context.Context, lambda float64) (float64, error) {
	const rounding = 1e-9
	for _, done := range s.loop.Trials {
		if math.Abs(done.Lambda-lambda) <= rounding*lambda {
			return done.RMSE, nil
		}
	}
	if ctx.Err() != nil {
		return 0, s.loop.interrupt(ctx, s.state())
	}
	err := s.loop.saveIfDue(s.state())
	if err != nil {
		return 0, err
	}
	s.setLambda(lambda)
	tolerance := trialTolerance
	if s.isDense() {
		tolerance = denseTrialTolerance
	}
	s.settle(tolerance, mostTrialIterations)
	if s.isTypical() && s.dropNoise() {
		s.settle(tolerance, mostTrialIterations)
	}
	trial := s.score(lambda)
	s.loop.Trials = append(s.loop.Trials, trial)
	s.loop.Report(&s.loop.Progress)
	return trial.RMSE, checkFinite(trial.RMSE)
}

// settle iterates until J falls by less than a share of it.
func (s *search) settle(tolerance float64, mostIterations int) {
	for range mostIterations {
		value, gain := s.improve()
		if gain <= tolerance*value {
			return
		}
	}
}

// score compares the current vectors with the baseline user by user, since one user's errors go together.
func (s *search) score(lambda float64) Trial {
	gains := make([]float64, s.held.Rows())
	squares := parallel.SumRows(s.users.tasks, func(u int) float64 {
		squares := s.inRatingScale(float64(kernel.Squares(s.users.vectors.Row(u), s.items.vectors, s.targets(s.held.Row(u)))))
		gains[u] = s.baseline.Squares(s.held, u) - squares
		return squares
	})
	variance := 0.0
	for _, gain := range gains {
		variance += gain * gain
	}
	return Trial{
		Lambda:        lambda,
		Rank:          s.rank,
		RMSE:          math.Sqrt(squares / float64(len(s.held.Index))),
		BeatsBaseline: total(gains) > max(math.Sqrt(variance), leastModelGain*squares),
	}
}
