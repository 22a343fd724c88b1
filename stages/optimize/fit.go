package optimize

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/fitting"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

func (s Settings) fit(ctx context.Context, w *pipeline.Work) (any, error) {
	train := split.Train.Read(w)
	offsets := normalize.Offsets.Read(w)
	start := initialize.Start.Read(w)
	times := &ratings.Times{}
	if s.UseTime {
		times = split.TrainTimes.Read(w)
	}
	if err := w.Err(); err != nil {
		return nil, err
	}
	problem := &solver.Problem{
		ByUser:     &train.ByUser,
		ByItem:     train.ByItem(),
		Seconds:    times.Seconds,
		Offsets:    *offsets,
		Start:      start.Factors,
		Solver:     s.Solver,
		Lambda:     s.Lambda.Value,
		Exponent:   s.LambdaExponent,
		Freeze:     s.Freeze,
		Seed:       start.Seed,
		Iterations: s.Iterations,
		Tolerance:  s.Tolerance,
	}
	if s.Lambda.IsAuto() {
		problem.Holdout = func() (*solver.Problem, *ratings.Matrix, error) { return holdout(ctx, *problem, train, start) }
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
		history.Trials = append(history.Trials, Trial(trial))
	}
	Records.Write(w, history)
	facts := Facts{
		Objective:  result.Objective,
		Iterations: len(result.Objectives),
		Converged:  result.Converged,
		Lambda:     result.Lambda,
		Trials:     len(result.Trials),
		Noise:      result.Model.Noise,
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

// holdout sets a tenth of the training rows aside for the search. The stages' own offsets and SVD
// have seen those rows, which would make a small lambda look better than it is, so it makes them anew.
func holdout(ctx context.Context, p solver.Problem, train *ratings.Table, start *initialize.Vectors) (_ *solver.Problem, _ *ratings.Matrix, err error) {
	rule := ratings.Rule{Order: ratings.Random, Seed: start.Seed}
	marks := rule.Mark(train, nil, 0, max(0.1, 1/float64(train.Len())))
	byUser := train.ByUser.Select(marks, false)
	held := train.ByUser.Select(marks, true)
	if len(byUser.Index) == 0 { // a single rating
		byUser = held
	}
	byItem := byUser.Transposed()
	p.ByUser, p.ByItem = &byUser, &byItem
	p.Offsets = lowrank.FitOffsets(p.Offsets.Kind, p.Offsets.Damping, &byUser, &byItem)
	if start.FromSVD {
		p.Start, _, err = svd.Residuals(ctx, &byUser, &byItem, &p.Offsets, start.Rank, start.Seed)
	}
	return &p, &held, err
}
