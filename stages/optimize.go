package stages

import (
	"context"
	"math"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// The artifacts of optimize.
const (
	fitted    = "model"
	fitCourse = "course"
)

// Trial is a value of lambda that the search tried, and its RMSE on rows held out from the training rows.
type Trial = solver.Trial

// Course is how a fit went.
type Course struct {
	Trials     []Trial
	Objectives []float64 // after each iteration
}

// Fitting describes a fit.
type Fitting struct {
	Objective   float64 `json:"objective"` // J; for gibbs, half the squared training errors
	Iterations  int     `json:"iterations"`
	Converged   bool    `json:"converged"`
	ResumedFrom int     `json:"resumed_from"`
	Lambda      float64 `json:"-"`
	Trials      int     `json:"lambda_trials,omitempty"`
	Noise       float64 `json:"noise,omitempty"` // gibbs's estimate of a rating's standard deviation
}

func (j *job) optimize() pipeline.Stage {
	reads := []string{trainRows, baseOffsets, startingPoint}
	if j.settings.UseTime {
		reads = append(reads, trainTimes)
	}
	return pipeline.Stage{Name: "optimize", Version: 1, Settings: j.own("optimize"), Reads: reads, Budget: "iterations", Do: j.fit}
}

func (j *job) fit(ctx context.Context, w *pipeline.Work) (any, error) {
	s, train := j.settings, pipeline.Read[ratings.Table](w, trainRows)
	offsets, begin, times := pipeline.Read[model.Offsets](w, baseOffsets), pipeline.Read[start](w, startingPoint), &ratings.Times{}
	if s.UseTime {
		times = pipeline.Read[ratings.Times](w, trainTimes)
	}
	if w.Err != nil {
		return nil, w.Err
	}
	problem := &solver.Problem{ByUser: &train.ByUser, ByItem: train.ByItem(), Seconds: times.Seconds, Offsets: *offsets,
		Start: begin.Factors, Solver: s.Solver, Lambda: s.Lambda, Exponent: s.LambdaExponent, Freeze: s.Freeze,
		Seed: begin.Seed, Iterations: s.Iterations, Tolerance: s.Tolerance}
	if math.IsNaN(s.Lambda) {
		problem.Holdout = func() (*solver.Problem, *ratings.Matrix, error) { return holdout(ctx, *problem, train, begin) }
	}
	driver, err := j.driver(ctx, w)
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
	m := &model.Model{Model: *result.Model}
	label(m, train)
	w.Write(fitted, m)
	w.Write(fitCourse, &Course{result.Trials, result.Objectives})
	facts := Fitting{result.Objective, len(result.Objectives), result.Converged, 0, result.Lambda, len(result.Trials), m.Noise}
	if driver.From != nil {
		facts.ResumedFrom = len(driver.From.Objectives)
	}
	return facts, nil
}

// label gives a model the ids, counts and range of the ratings that it was fitted on.
func label(m *model.Model, train *ratings.Table) {
	summary := train.ByUser.Summarize()
	m.Users, m.Items, m.Counts, m.Min, m.Max = train.Users, train.Items, train.ByItem().Counts(), summary.Min, summary.Max
}

// driver connects a fit to its checkpoint and to the job's progress.
func (j *job) driver(ctx context.Context, w *pipeline.Work) (solver.Driver, error) {
	driver := solver.Driver{
		Save: func(c *solver.Checkpoint) error { return w.Checkpoint(len(c.Objectives), c) },
		Report: func(p *solver.Progress) {
			e := Event{Kind: Advanced, Stage: "optimize", Done: int64(len(p.Objectives)), Total: int64(j.settings.Iterations)}
			if p.Searching {
				e.Trial = &p.Trials[len(p.Trials)-1]
			} else {
				e.Objective = p.Objectives[len(p.Objectives)-1]
			}
			j.report(e)
		},
	}
	saved := &solver.Checkpoint{}
	found, err := w.Resume(j.settings.Iterations, saved)
	if found {
		if driver.From = saved; j.recorded {
			j.values[resumedNote] = strconv.Itoa(len(saved.Objectives))
			err = j.store.UpdateRun(ctx, &j.record)
		}
	}
	return driver, err
}

// holdout sets a tenth of the training rows aside for the search. The stages' own offsets and SVD
// have seen those rows, which would make a small lambda look better than it is, so it makes them anew.
func holdout(ctx context.Context, p solver.Problem, train *ratings.Table, begin *start) (_ *solver.Problem, _ *ratings.Matrix, err error) {
	marks := ratings.Rule{Order: ratings.Random, Seed: begin.Seed}.Mark(train, nil, 0, max(0.1, 1/float64(train.Len())))
	byUser, held := train.ByUser.Select(marks, false), train.ByUser.Select(marks, true)
	if len(byUser.Index) == 0 { // a single rating
		byUser = held
	}
	byItem := byUser.Transposed()
	p.ByUser, p.ByItem, p.Offsets = &byUser, &byItem, model.FitOffsets(p.Offsets.Kind, p.Offsets.Damping, &byUser, &byItem)
	if begin.FromSVD {
		p.Start, _, err = svd.Residuals(ctx, &byUser, &byItem, &p.Offsets, begin.Rank, begin.Seed)
	}
	return &p, &held, err
}
