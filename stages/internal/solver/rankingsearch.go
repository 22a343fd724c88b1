package solver

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lists"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// How the candidates are scored.
const (
	validationShare = 0.15
	// validationTop is longer than most lists that people see, since a longer list's NDCG is less noisy.
	validationTop = 20
	// validationUsers tell apart two candidates whose NDCG differs by about half a percent.
	validationUsers = 5000
	// A large set is searched on a sample of its users that keeps this many rows, and this many for each item.
	searchRows        = 1 << 20
	searchRowsPerItem = 100
	// A setting changes only for a gain of this share of the NDCG. More features slow every query, and need more.
	leastGain         = 0.002
	leastFeaturesGain = 0.005
)

// Where the search starts, and how it steps. All are typical of the best values on validation rows of real sets.
const (
	firstFeatures = 32
	// The first confidence is this over the root of the share of cells that are observed.
	firstConfidence = 0.5
	confidenceRatio = 2
	// λ is a candidate's strength times NoiseLambda times (1 + confidence) to this power.
	confidenceExponent = 0.75
	firstStrength      = 0.5
	strengthRatio      = 1.4
	// The first half-life is this share of the rows' period.
	firstHalfLife = 1.0 / 16
	halfLifeRatio = 2
	mostSteps     = 8
	// featureWork keeps the cost in proportion to the data: (users + items) · features² is at most this times the rows.
	featureWork = 8000
)

// candidate is RankingSettings with λ in a form whose best value changes little with the other settings.
type candidate struct {
	features                       int
	strength, confidence, halfLife float64
}

// rankingSearch chooses settings by their NDCG on validation rows. Every trial is a fit from the start, so its
// score depends on its settings alone. A search that is resumed runs again, and finds its first trials done.
type rankingSearch struct {
	*RankingProblem
	loop  *loop
	fit   ratings.Rows // what the trials learn from
	judge *lists.Judge
	best  candidate
}

func searchRanking(ctx context.Context, l *loop, p *RankingProblem) (RankingTrial, error) {
	train := p.Train.Table
	share := float64(max(searchRows, searchRowsPerItem*len(train.Items))) / float64(train.Len())
	fit, validation := tune.Cut(tune.SampleUsers(p.Train, share), p.Rule, validationShare)
	if fit.Table.Len() == 0 {
		return RankingTrial{RankingSettings: RankingSettings{HalfLife: p.Given.HalfLife}}, nil
	}
	s := &rankingSearch{
		RankingProblem: p,
		loop:           l,
		fit:            fit,
		judge:          lists.NewJudge(fit.Table, validation.Table, lists.Liked(fit.Table), validationUsers),
		best:           candidate{halfLife: p.Given.HalfLife},
	}
	return s.run(ctx)
}

func (s *rankingSearch) run(ctx context.Context) (RankingTrial, error) {
	if s.judge.Users() == 0 { // nothing could show that factors beat the popular list
		return RankingTrial{RankingSettings: s.settings(s.best)}, nil
	}
	err := s.chooseHalfLife(ctx)
	if err != nil {
		return RankingTrial{}, err
	}
	popular, err := s.try(ctx, s.best)
	if err != nil {
		return RankingTrial{}, err
	}
	train := s.Train.Table
	density := float64(train.Len()) / float64(len(train.Users)) / float64(len(train.Items))
	s.best.features = min(firstFeatures, cmp.Or(s.Given.Features, s.mostFeatures()))
	s.best.strength = firstStrength
	s.best.confidence = cmp.Or(s.Given.Confidence, firstConfidence/math.Sqrt(density))
	for _, choose := range []func(context.Context) error{
		s.chooseLambda, s.chooseConfidence, s.chooseLambda, s.chooseHalfLife, s.chooseFeatures, s.chooseLambda,
	} {
		err := choose(ctx)
		if err != nil {
			return RankingTrial{}, err
		}
	}
	best, err := s.try(ctx, s.best)
	if err != nil {
		return RankingTrial{}, err
	}
	if best.NDCG > popular.NDCG {
		return best, nil
	}
	return popular, nil
}

func (s *rankingSearch) chooseLambda(ctx context.Context) error {
	if s.Given.Lambda > 0 {
		return nil
	}
	return s.walk(ctx, strengthRatio, func(c *candidate) *float64 { return &c.strength })
}

func (s *rankingSearch) chooseConfidence(ctx context.Context) error {
	if s.Given.Confidence > 0 {
		return nil
	}
	return s.walk(ctx, confidenceRatio, func(c *candidate) *float64 { return &c.confidence })
}

// chooseHalfLife keeps a half-life only if it is a gain on having none.
func (s *rankingSearch) chooseHalfLife(ctx context.Context) error {
	if !s.ChooseHalfLife {
		return nil
	}
	begin, end := period(s.fit.Times.Seconds)
	if begin == end {
		return nil
	}
	timeless := s.best
	timeless.halfLife = 0
	s.best.halfLife = cmp.Or(s.best.halfLife, firstHalfLife*float64(end-begin)/secondsPerDay)
	err := s.walk(ctx, halfLifeRatio, func(c *candidate) *float64 { return &c.halfLife })
	if err != nil {
		return err
	}
	recent := s.best
	s.best = timeless
	_, err = s.offer(ctx, recent, leastGain)
	return err
}

// chooseFeatures doubles the features while that pays.
func (s *rankingSearch) chooseFeatures(ctx context.Context) error {
	if s.Given.Features > 0 {
		s.best.features = s.Given.Features
		return nil
	}
	for 2*s.best.features <= s.mostFeatures() {
		doubled := s.best
		doubled.features *= 2
		stronger := doubled // more features can fit more noise
		stronger.strength *= strengthRatio
		paid, err := s.offer(ctx, stronger, leastFeaturesGain)
		if err == nil && !paid {
			paid, err = s.offer(ctx, doubled, leastFeaturesGain)
		}
		if err != nil || !paid {
			return err
		}
	}
	return nil
}

func (s *rankingSearch) mostFeatures() int {
	train := s.Train.Table
	users, items := len(train.Users), len(train.Items)
	affordable := int(math.Sqrt(featureWork * float64(train.Len()) / float64(users+items)))
	return min(affordable, users, items)
}

// walk moves one setting of the best candidate to its best value.
func (s *rankingSearch) walk(ctx context.Context, ratio float64, setting func(*candidate) *float64) error {
	walk := tune.Walk{
		Ratio:     ratio,
		MostSteps: mostSteps,
		Better:    func(score, than float64) bool { return s.gains(score, than, leastGain) },
	}
	value, err := walk.From(*setting(&s.best), func(value float64) (float64, error) {
		c := s.best
		*setting(&c) = value
		trial, err := s.try(ctx, c)
		return trial.NDCG, err
	})
	*setting(&s.best) = value
	return err
}

// offer makes a candidate the best one if it gains at least the given share on it, and says whether it did.
func (s *rankingSearch) offer(ctx context.Context, c candidate, share float64) (bool, error) {
	best, err := s.try(ctx, s.best)
	if err != nil {
		return false, err
	}
	other, err := s.try(ctx, c)
	if err != nil || !s.gains(other.NDCG, best.NDCG, share) {
		return false, err
	}
	s.best = c
	return true, nil
}

// gains says whether one NDCG is above another by a share of it, and by more than one lucky hit would give.
func (s *rankingSearch) gains(ndcg, than, share float64) bool {
	const luckyHit = 0.25 // about what a hit adds to one user's NDCG
	return ndcg > than+max(share*than, luckyHit/float64(s.judge.Users()))
}

// settings returns a candidate's settings for all the training rows.
func (s *rankingSearch) settings(c candidate) RankingSettings {
	settings := RankingSettings{Features: c.features, HalfLife: cmp.Or(s.Given.HalfLife, tune.Round(c.halfLife))}
	if c.features > 0 {
		lambda := c.strength * NoiseLambda(&s.Train.Table.ByUser, 1) * math.Pow(1+c.confidence, confidenceExponent)
		settings.Lambda = cmp.Or(s.Given.Lambda, tune.Round(lambda))
		settings.Confidence = cmp.Or(s.Given.Confidence, tune.Round(c.confidence))
	}
	return settings
}

// try returns a candidate's trial, which it runs unless it has been run before.
func (s *rankingSearch) try(ctx context.Context, c candidate) (RankingTrial, error) {
	settings := s.settings(c)
	trials := &s.loop.Ranking.Trials
	done := slices.IndexFunc(*trials, func(t RankingTrial) bool { return t.RankingSettings == settings })
	if done >= 0 {
		return (*trials)[done], nil
	}
	ndcg, err := s.score(ctx, settings)
	if err != nil {
		return RankingTrial{}, errors.Join(err, s.loop.save(state{}))
	}
	trial := RankingTrial{RankingSettings: settings, NDCG: ndcg}
	*trials = append(*trials, trial)
	s.loop.Report(&s.loop.Progress)
	return trial, s.loop.saveIfDue(state{})
}

// score fits the settings to the trials' rows, and returns the NDCG on the validation rows.
func (s *rankingSearch) score(ctx context.Context, settings RankingSettings) (float64, error) {
	settings.Lambda *= NoiseLambda(&s.fit.Table.ByUser, 1) / NoiseLambda(&s.Train.Table.ByUser, 1) // for fewer rows
	m, _, err := fitRanking(s.fit, settings, s.Seed, func(r solver) error {
		for iteration := 0; iteration < RankingIterations && ctx.Err() == nil; iteration++ {
			r.step(iteration)
		}
		return ctx.Err()
	})
	if err != nil {
		return 0, err
	}
	index := topn.NewIndex(m.Factors.Rank, m.Factors.Items, nil)
	scores, err := s.judge.WithPopularity(m.Popularity).Score(ctx, index, m.Factors.User, validationTop)
	if err != nil {
		return 0, err
	}
	return scores.NDCG, nil
}
