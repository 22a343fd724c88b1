// Package solver fits models to ratings.
//
// A solver takes one step and exposes its state. One loop owns stopping, divergence, progress and
// checkpoints. Step n never depends on the iteration budget or the number of cores, so a fit that
// is resumed, or continued with a larger budget, ends with the same bytes as an unbroken one.
package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Problem is a rating model to fit, and how to fit it.
type Problem struct {
	ByUser, ByItem *ratings.Matrix
	Seconds        []uint32 // the ratings' times, if the fit is to use them
	Offsets        lowrank.Offsets
	Start          lowrank.Factors

	Solver           string
	Lambda, Exponent float64
	Freeze           string // "users" or "items", to keep that side as it starts
	Seed             int
	Iterations       int
	Tolerance        float64 // stop when an iteration lowers J by less than this share

	Search         *Search // nil to use Lambda
	ChooseDampings bool    // in place of the offsets' own
}

// Result is a finished fit. The model has no ids, counts or range yet.
type Result struct {
	Progress
	Model      *lowrank.Model
	Objective  float64
	Converged  bool
	Unfinished *Checkpoint // from which a larger budget would go on, if the fit has not converged
}

// ratingSolver is a solver of the rating model.
type ratingSolver interface {
	solver
	// finish returns the model and its objective. No step may follow.
	finish() (*lowrank.Model, float64)
}

// Fit solves the problem.
func Fit(ctx context.Context, p *Problem, driver Driver) (*Result, error) {
	l := newLoop(driver, Progress{Searching: p.Search != nil, Lambda: p.Lambda})
	result, err := fit(ctx, l, p)
	if errors.Is(err, ErrDiverged) {
		return nil, fmt.Errorf("%w at iteration %d: try another --lambda, --init or --solver", err, len(l.Objectives))
	}
	return result, err
}

func fit(ctx context.Context, l *loop, p *Problem) (*Result, error) {
	if !p.ChooseDampings {
		l.Dampings = p.Offsets.Dampings()
	} else if l.From == nil {
		l.Dampings = chooseDampings(p)
	}
	o := newObjective(p.withDampings(l.Dampings), l.Dampings)
	o.resize(cmp.Or(l.Rank, o.rank))
	if l.Searching {
		err := searchLambda(ctx, l, o)
		if err != nil {
			return nil, err
		}
		l.Searching = false
	}
	if l.Baseline {
		o.keepBaseline()
	}
	if p.Solver == "sgd" {
		l.patience = sgdPatience
	}
	o.setLambda(l.Lambda)
	s := newSolver(o, &l.Progress)
	err := l.iterate(ctx, s, p.Iterations, p.Tolerance)
	if err != nil {
		return nil, err
	}
	var unfinished *Checkpoint
	if !l.converged(p.Tolerance) && p.Iterations > 0 {
		unfinished = l.checkpoint(s.state())
	}
	model, objective := s.finish()
	err = checkFinite(objective)
	if err != nil {
		return nil, err
	}
	if model.Prior.Lambda == 0 { // only gibbs works out its own
		model.Prior.Lambda = l.Lambda
	}
	return &Result{
		Progress:   l.Progress,
		Model:      model,
		Objective:  objective,
		Converged:  l.converged(p.Tolerance),
		Unfinished: unfinished,
	}, nil
}

func newSolver(o *objective, progress *Progress) ratingSolver {
	switch o.problem.Solver {
	case "lbfgs":
		return newLBFGS(o)
	case "gibbs":
		return newGibbs(o, progress.unexplained(o.unit), 1-progress.Distrust)
	case "sgd":
		if len(progress.Trials) > 0 {
			return newSGD(o, lateRate)
		}
		return newSGD(o, firstRate)
	}
	return newALS(o)
}
