package solver

import (
	"cmp"
	"context"
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/tune"
)

// Where the search starts, and how it steps. The starts are typical of the best values on real sets.
const (
	firstFeatures = 32
	// The first confidence is this over the root of the share of cells that are observed.
	firstConfidence = 0.5
	confidenceRatio = 2
	// λ is a candidate's strength times NoiseLambda times (1 + confidence) to this power.
	confidenceExponent = 0.75
	firstStrength      = 0.5
	strengthRatio      = 1.35
	// The first half-life is this share of the rows' period.
	firstHalfLife = 1.0 / 16
	halfLifeRatio = 2
	mostSteps     = 8
	// leastGain is the share of the NDCG for which a setting changes.
	leastGain = 0.003
	// NDCG is often nearly flat in λ, and a stronger λ is then the safer one, above all with more features.
	// So a weaker λ's score is multiplied by its ratio to this power, which takes 1.2% off for each step.
	weakeningCost = 0.04
	// No tuning brings vectors with less than this share of the popular list's NDCG ahead of it.
	hopelessShare = 0.5
)

// How the features grow.
const (
	// They grow for a gain of leastGrowthGain, since they slow the fit and every query.
	leastGrowthGain = 0.0075
	// Each doubling gains a third of the last or less, so after less than this the next is not tried.
	promisingGain = 3 * leastGrowthGain
	// Too few features favour too high a confidence. At this many, its best value has about settled,
	// and trials with more cost too much to walk with.
	settledFeatures = 128
	// featureWork keeps the cost in proportion to the data: (users + items) · features² is at most this times the rows.
	featureWork = 8000
)

// candidate is RankingSettings with λ in a form whose best value changes little with the other settings.
type candidate struct {
	features                       int
	strength, confidence, halfLife float64
}

// withFeatures returns the candidate with more features. Those can fit more noise, so beyond
// settledFeatures each doubling makes λ a step stronger.
func (c candidate) withFeatures(features int) candidate {
	doublings := math.Log2(float64(features) / float64(max(c.features, settledFeatures)))
	c.strength *= math.Pow(strengthRatio, max(doublings, 0))
	c.features = features
	return c
}

// rankingSearch improves a candidate one setting at a time.
type rankingSearch struct {
	*RankingProblem
	trials *rankingTrials
	best   candidate
	grown  bool // more features are not worth a trial
}

// searchRanking chooses the settings that the problem leaves open.
func searchRanking(ctx context.Context, l *loop, p *RankingProblem) (RankingChoice, error) {
	s := &rankingSearch{RankingProblem: p, trials: newRankingTrials(l, p)}
	if s.trials.judge == nil { // nothing could show that the vectors beat the popular list
		return RankingChoice{Chosen: s.settings(candidate{})}, nil
	}
	// The first candidate has no features, and so is the popular list.
	err := s.chooseHalfLife(ctx)
	if err != nil {
		return RankingChoice{}, err
	}
	choice := RankingChoice{Chosen: s.settings(s.best)}
	choice.PopularNDCG, err = s.ndcg(ctx, s.best)
	if err != nil {
		return RankingChoice{}, err
	}
	choice.NDCG, err = s.chooseVectors(ctx, choice.PopularNDCG)
	if err != nil {
		return RankingChoice{}, err
	}
	if s.trials.clearlyAbove(choice.NDCG, choice.PopularNDCG) {
		s.best.features = cmp.Or(p.Given.Features, s.best.features) // which may be more than any trial had
		choice.Chosen = s.settings(s.best)
	}
	return choice, nil
}

// chooseVectors finds the best candidate that has features, and returns the NDCG of its nearest trial.
func (s *rankingSearch) chooseVectors(ctx context.Context, popularNDCG float64) (float64, error) {
	s.start()
	for _, choose := range []func(context.Context) error{
		s.chooseLambda,
		s.chooseHalfLife,
		func(ctx context.Context) error { return s.grow(ctx, settledFeatures) },
		s.chooseLambda,
		s.chooseConfidence,
		s.chooseLambda,
	} {
		ndcg, err := s.ndcg(ctx, s.best)
		if err != nil {
			return 0, err
		}
		if s.trials.isChance(ndcg) || ndcg < hopelessShare*popularNDCG {
			return ndcg, nil
		}
		err = choose(ctx)
		if err != nil {
			return 0, err
		}
	}
	err := s.grow(ctx, math.MaxInt)
	if err != nil {
		return 0, err
	}
	ndcg, err := s.ndcg(ctx, s.best)
	if err != nil || s.best.features > settledFeatures {
		return ndcg, err
	}
	// Both neighbours have had their trials, so this costs nothing.
	s.best.strength, err = s.walk(strengthRatio).Refine(s.best.strength, s.varying(ctx, strength))
	return ndcg, err
}

// start gives the best candidate its first features, strength and confidence.
func (s *rankingSearch) start() {
	train := s.Train.Table
	density := float64(train.Len()) / float64(len(train.Users)) / float64(len(train.Items))
	s.best.features = min(firstFeatures, s.mostFeatures())
	s.best.strength = firstStrength
	s.best.confidence = cmp.Or(s.Given.Confidence, firstConfidence/math.Sqrt(density))
}

// chooseLambda runs no new trial if λ is given, since the strength then changes no setting.
func (s *rankingSearch) chooseLambda(ctx context.Context) error {
	first := s.best.strength
	ndcg := s.varying(ctx, strength)
	var err error
	s.best.strength, err = s.walk(strengthRatio).From(first, func(value float64) (float64, error) {
		score, err := ndcg(value)
		return score * math.Pow(min(value/first, 1), weakeningCost), err
	})
	return err
}

func (s *rankingSearch) chooseConfidence(ctx context.Context) error {
	if s.Given.Confidence > 0 {
		return nil
	}
	return s.choose(ctx, confidence, confidenceRatio)
}

// chooseHalfLife keeps a half-life only if it is a gain on having none.
func (s *rankingSearch) chooseHalfLife(ctx context.Context) error {
	if !s.ChooseHalfLife {
		return nil
	}
	begin, end := period(s.trials.fit.Times.Seconds)
	if begin == end {
		return nil
	}
	timeless := s.best
	timeless.halfLife = 0
	s.best.halfLife = cmp.Or(s.best.halfLife, firstHalfLife*float64(end-begin)/secondsPerDay)
	err := s.choose(ctx, halfLife, halfLifeRatio)
	if err != nil {
		return err
	}
	gains, err := s.gains(ctx, s.best, timeless, leastGain)
	if !gains {
		s.best = timeless
	}
	return err
}

// grow doubles the features while that pays, up to a limit. Given features need not pay.
func (s *rankingSearch) grow(ctx context.Context, limit int) error {
	limit = min(limit, s.mostFeatures())
	if s.Given.Features > 0 {
		s.best = s.best.withFeatures(limit)
		return s.chooseLambda(ctx)
	}
	for !s.grown && 2*s.best.features <= limit {
		err := s.double(ctx)
		if err != nil {
			return err
		}
	}
	return nil
}

// double takes twice the features if they pay. If they gain little, it tries them with a second λ as well.
func (s *rankingSearch) double(ctx context.Context) error {
	before := s.best
	expected := before.withFeatures(2 * before.features)
	other := expected
	other.strength = before.strength
	if other == expected {
		other.strength *= strengthRatio
	}
	for _, larger := range []candidate{expected, other} {
		pays, err := s.gains(ctx, larger, s.best, leastGrowthGain)
		if err != nil {
			return err
		}
		if pays {
			s.best = larger
		}
		promising, err := s.gains(ctx, s.best, before, promisingGain)
		if err != nil || promising {
			return err
		}
	}
	s.grown = true
	return nil
}

func (s *rankingSearch) mostFeatures() int {
	if s.Given.Features > 0 {
		return s.Given.Features
	}
	train := s.Train.Table
	return AffordableFeatures(train.Len(), len(train.Users), len(train.Items))
}

// AffordableFeatures is the most that the search for a ranking model would try.
func AffordableFeatures(rows, users, items int) int {
	affordable := int(math.Sqrt(featureWork * float64(rows) / float64(users+items)))
	return min(affordable, users, items)
}

// setting points to one of a candidate's numbers.
type setting func(*candidate) *float64

func strength(c *candidate) *float64   { return &c.strength }
func confidence(c *candidate) *float64 { return &c.confidence }
func halfLife(c *candidate) *float64   { return &c.halfLife }

// choose moves one setting of the best candidate to its best value.
func (s *rankingSearch) choose(ctx context.Context, of setting, ratio float64) error {
	value, err := s.walk(ratio).From(*of(&s.best), s.varying(ctx, of))
	*of(&s.best) = value
	return err
}

func (s *rankingSearch) walk(ratio float64) tune.Walk {
	return tune.Walk{
		Ratio:     ratio,
		MostSteps: mostSteps,
		Better:    func(score, than float64) bool { return s.trials.gains(score, than, leastGain) },
	}
}

// varying returns the NDCG of the best candidate as a function of one setting.
func (s *rankingSearch) varying(ctx context.Context, of setting) func(float64) (float64, error) {
	return func(value float64) (float64, error) {
		c := s.best
		*of(&c) = value
		return s.ndcg(ctx, c)
	}
}

// gains says whether one candidate's NDCG is above another's by a share of it.
func (s *rankingSearch) gains(ctx context.Context, c, than candidate, share float64) (bool, error) {
	ndcg, err := s.ndcg(ctx, c)
	if err != nil {
		return false, err
	}
	other, err := s.ndcg(ctx, than)
	return s.trials.gains(ndcg, other, share), err
}

func (s *rankingSearch) ndcg(ctx context.Context, c candidate) (float64, error) {
	return s.trials.ndcg(ctx, s.settings(c))
}

// settings returns a candidate's settings, with the given ones in place of its own.
func (s *rankingSearch) settings(c candidate) RankingSettings {
	settings := RankingSettings{Features: c.features, HalfLife: cmp.Or(s.Given.HalfLife, tune.Round(c.halfLife))}
	if c.features > 0 {
		lambda := c.strength * NoiseLambda(&s.Train.Table.ByUser, 1) * math.Pow(1+c.confidence, confidenceExponent)
		settings.Lambda = cmp.Or(s.Given.Lambda, tune.Round(lambda))
		settings.Confidence = cmp.Or(s.Given.Confidence, tune.Round(c.confidence))
	}
	return settings
}
