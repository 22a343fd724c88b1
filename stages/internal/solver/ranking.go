package solver

import (
	"context"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// RankingIterations are enough for the ranking model: on validation rows of real sets, more gained 1% at most.
// Every trial of the search takes this many.
const RankingIterations = 5

// RankingSettings decide a ranking model.
type RankingSettings struct {
	Features           int // zero for the popular list, which has no Lambda or Confidence either
	Lambda, Confidence float64
	HalfLife           float64 // in days; zero for none
}

// RankingProblem is a ranking model to fit.
type RankingProblem struct {
	Train ratings.Rows // with times, if the half-life is given or to be chosen
	// Given holds the settings that are not to be chosen. The fit chooses Features, Lambda and Confidence
	// where they are zero, and HalfLife if ChooseHalfLife is set.
	Given          RankingSettings
	ChooseHalfLife bool
	Rule           ratings.Rule // cuts the validation rows
	Iterations     int
	Seed           int
}

// RankingTrial is settings that the search tried, and their NDCG on the validation rows.
type RankingTrial struct {
	RankingSettings
	NDCG float64
}

// RankingProgress is the ranking model's part of Progress.
type RankingProgress struct {
	Trials []RankingTrial
	RankingChoice
}

// RankingChoice is the outcome of the search. Without any trials, each NDCG is zero.
type RankingChoice struct {
	Chosen            RankingSettings
	NDCG, PopularNDCG float64 // of the best vectors, chosen or not, and of the best popular list
}

// RankingResult is a finished fit of the ranking model.
type RankingResult struct {
	RankingProgress
	Model      *lowrank.Ranking
	Objectives []float64 // L after each iteration
	Objective  float64   // L of the model, before any trend
}

// FitRanking solves the problem.
func FitRanking(ctx context.Context, p *RankingProblem, driver Driver) (*RankingResult, error) {
	allGiven := p.Given.Features > 0 && p.Given.Lambda > 0 && p.Given.Confidence > 0 && !p.ChooseHalfLife
	begin := Progress{Searching: !allGiven}
	begin.Ranking.Chosen = p.Given
	l := newLoop(driver, begin)
	if l.Searching {
		l.From = nil // a search has no state but its trials
		choice, err := searchRanking(ctx, l, p)
		if err != nil {
			return nil, err
		}
		l.Ranking.RankingChoice = choice
		l.Searching = false
	}
	model, objective, err := fitRanking(p.Train, l.Ranking.Chosen, p.Seed, func(s solver) error {
		return l.iterate(ctx, s, p.Iterations, 0)
	})
	if err != nil {
		return nil, err
	}
	return &RankingResult{RankingProgress: l.Ranking, Model: model, Objectives: l.Objectives, Objective: objective}, nil
}

// fitRanking returns the model of some settings, and its L. The caller's iterate steps the solver.
func fitRanking(train ratings.Rows, s RankingSettings, seed int, iterate func(solver) error,
) (*lowrank.Ranking, float64, error) {
	m := &lowrank.Ranking{
		Users:      train.Table.Users,
		Items:      train.Table.Items,
		Counts:     train.Table.ByItem().Counts(),
		Popularity: recentCounts(train, s.HalfLife),
		Popular:    s.Features == 0,
	}
	if m.Popular {
		m.Factors = lowrank.Factors{Rank: 1, Users: ones(len(m.Users)), Items: m.Popularity}
		return m, 0, nil
	}
	m.Loss = newLoss(train.Table, s.Lambda, s.Confidence)
	r := newRanker(train.Table, m.Loss, s.Features, seed)
	err := iterate(r)
	if err != nil {
		return nil, 0, err
	}
	var objective float64
	m.Factors, m.Gram, objective = r.finish()
	if s.HalfLife > 0 {
		applyTrend(m)
	}
	return m, objective, checkFinite(objective)
}
