package optimize

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/fitting"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// startExponent is the lambda exponent of the search that gives gibbs its start.
const startExponent = 0.5

func (s Settings) fit(ctx context.Context, w *pipeline.Work) (any, error) {
	train := split.Train.Read(w)
	offsets := normalize.Offsets.Read(w)
	start := initialize.Start.Read(w)
	times := &ratings.Times{}
	if s.needsTimes() {
		times = split.TrainTimes.Read(w)
	}
	if err := w.Err(); err != nil {
		return nil, err
	}
	problem := &solver.Problem{
		ByUser:     &train.ByUser,
		ByItem:     train.ByItem(),
		Offsets:    *offsets,
		Start:      start.Factors,
		Solver:     s.Solver,
		Lambda:     s.Lambda.Value,
		Exponent:   s.LambdaExponent,
		Freeze:     s.Freeze,
		Seed:       start.Seed,
		Iterations: s.Iterations,
		Tolerance:  s.Tolerance,

		ChooseDampings: s.Damping.IsAuto(),
	}
	if s.UseTime {
		problem.Seconds = times.Seconds
	}
	if s.Solver == "gibbs" {
		problem.Exponent = startExponent
	}
	if s.searches() {
		problem.Search = &solver.Search{
			Held:    s.holdOut(ratings.Rows{Table: train, Times: times}, start.Seed),
			ByTime:  s.Split == ratings.ByTime,
			FromSVD: start.FromSVD,
		}
	}
	driver, err := fitting.Driver(w, s.Iterations)
	if err != nil {
		return nil, err
	}
	result, err := solver.Fit(ctx, problem, driver)
	if err != nil {
		return nil, err
	}
	if result.Unfinished != nil {
		w.Leave(len(result.Objectives), result.Unfinished)
	}
	label(result.Model, train)
	Model.Write(w, result.Model)

	history := &History{Objectives: result.Objectives}
	for _, trial := range result.Trials {
		history.Trials = append(history.Trials, Trial{Lambda: trial.Lambda, RMSE: trial.RMSE})
	}
	Records.Write(w, history)
	facts := Facts{
		Objective:  result.Objective,
		Iterations: len(result.Objectives),
		Converged:  result.Converged,
		Lambda:     result.Lambda,
		Baseline:   result.Baseline,
		Trials:     len(result.Trials),
		Noise:      result.Model.Noise,
	}
	if result.Dampings != offsets.Dampings() {
		facts.UserDamping = result.Dampings.Users
		facts.ItemDamping = result.Dampings.Items
	}
	if result.Rank < start.Rank {
		facts.FeaturesUsed = result.Rank
	}
	if driver.From != nil {
		facts.ResumedFrom = len(driver.From.Objectives)
	}
	return facts, nil
}

// label gives a model the ids, counts and range of the ratings that it was fitted on.
func label(m *lowrank.Model, train *ratings.Table) {
	summary := train.ByUser.Summarize()
	m.Users, m.Items = train.Users, train.Items
	m.Counts = train.ByItem().Counts()
	m.Min, m.Max = summary.Min, summary.Max
}

// The validation rows are a tenth of the training rows, but no more than it takes to tell close trials apart.
// By time they reach as far ahead as the test rows usually do, since errors grow with that distance.
const (
	validationShare     = 0.1
	timeValidationShare = 0.2
	enoughValidation    = 100_000
)

// holdOut sets validation rows aside by the split's own rule.
func (s Settings) holdOut(train ratings.Rows, seed int) tune.Held {
	share := validationShare
	switch s.Split {
	case ratings.ByTime:
		share = timeValidationShare
	case ratings.Random: // per user, a smaller share would leave out all users with few ratings
		share = min(share, enoughValidation/float64(train.Table.Len()))
	}
	return tune.Hold(train, ratings.Rule{Order: s.Split, Seed: seed}, share)
}
