// Package solver fits a model to ratings.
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
	"math"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// ErrDiverged is the error of a fit whose numbers grew without bound.
var ErrDiverged = errors.New("the fit diverged")

// Problem is what to fit, and how.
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

	// Holdout, if set, makes the fit choose Lambda. It returns the same problem on part of the
	// ratings, with offsets and start made from that part alone, and the rest by user.
	Holdout func() (*Problem, *ratings.Matrix, error)
}

// Progress is the course of a fit so far.
type Progress struct {
	Trials     []Trial   // of the search for λ
	Searching  bool      // the search is not over
	Lambda     float64   // in use, once the search is over
	Objectives []float64 // after each iteration
}

// Checkpoint is all that a fit needs to go on.
type Checkpoint struct {
	Progress
	Matrices []packed
	Numbers  []float64
}

type packed struct {
	Values []float32 `msgpack:"-" array:"Values"`
}

// Driver connects a fit to its caller.
type Driver struct {
	From   *Checkpoint             // where to continue, if not from the start
	Save   func(*Checkpoint) error // called now and then, and when cancelled
	Report func(*Progress)         // called after each step
}

// Result is a finished fit. The model has no ids, counts or range yet.
type Result struct {
	Progress
	Model      *lowrank.Model
	Objective  float64
	Converged  bool
	Unfinished *Checkpoint // from which a larger budget would go on, if the fit has not converged
}

type solver interface {
	// step does the iteration of the given number, from zero, and returns the objective.
	step(iteration int) float64
	state() state
	// finish returns the model and its objective.
	finish() (*lowrank.Model, float64)
}

// state points to all that a solver carries from one step to the next.
type state struct {
	matrices []kernel.Matrix
	numbers  []*float64
}

func joined(parts ...state) (all state) {
	for _, s := range parts {
		all = state{append(all.matrices, s.matrices...), append(all.numbers, s.numbers...)}
	}
	return all
}

type fit struct {
	Driver
	Progress
	nextSave time.Time
}

// Fit solves the problem.
func Fit(ctx context.Context, p *Problem, driver Driver) (*Result, error) {
	f := &fit{driver, Progress{Searching: p.Holdout != nil, Lambda: p.Lambda}, time.Now().Add(time.Second)}
	if f.From != nil {
		f.Progress = f.From.Progress
	}
	if f.Searching {
		if err := f.search(ctx, p); err != nil {
			return nil, err
		}
	}
	s := newSolver(p, f.Lambda)
	converged := func() bool {
		n := len(f.Objectives)
		return n > 1 && p.Tolerance > 0 && math.Abs(f.Objectives[n-2]-f.Objectives[n-1]) <= p.Tolerance*f.Objectives[n-1]
	}
	err := f.loop(ctx, s.state(), func() bool { return converged() || len(f.Objectives) >= p.Iterations }, func() float64 {
		f.Objectives = append(f.Objectives, s.step(len(f.Objectives)))
		return f.Objectives[len(f.Objectives)-1]
	})
	if err != nil {
		return nil, err
	}
	var unfinished *Checkpoint
	if !converged() && p.Iterations > 0 {
		unfinished = f.checkpoint(s.state())
	}
	m, objective := s.finish()
	if !finite(objective) {
		return nil, f.diverged()
	}
	m.Prior.Lambda = cmp.Or(m.Prior.Lambda, f.Lambda)
	return &Result{f.Progress, m, objective, converged(), unfinished}, nil
}

func newSolver(p *Problem, lambda float64) solver {
	o := newObjective(p)
	o.setLambda(lambda)
	switch p.Solver {
	case "lbfgs":
		return newLBFGS(o)
	case "gibbs":
		return newGibbs(o)
	case "sgd":
		return newSGD(o)
	}
	return newALS(o)
}

// loop steps until done, from the checkpoint if there is one.
func (f *fit) loop(ctx context.Context, s state, done func() bool, step func() float64) error {
	if f.From != nil {
		for j, m := range s.matrices {
			m.Unpack(f.From.Matrices[j].Values)
		}
		for j, n := range s.numbers {
			*n = f.From.Numbers[j]
		}
		f.From = nil
	}
	for !done() {
		if ctx.Err() != nil {
			return errors.Join(ctx.Err(), f.save(s))
		}
		if time.Now().After(f.nextSave) {
			if err := f.save(s); err != nil {
				return err
			}
		}
		if !finite(step()) {
			return f.diverged()
		}
		f.Report(&f.Progress)
	}
	return nil
}

func (f *fit) checkpoint(s state) *Checkpoint {
	c := &Checkpoint{Progress: f.Progress}
	for _, m := range s.matrices {
		c.Matrices = append(c.Matrices, packed{m.Pack(m.Columns)})
	}
	for _, n := range s.numbers {
		c.Numbers = append(c.Numbers, *n)
	}
	return c
}

// save spaces checkpoints so that they cost a twentieth of the time, but lose three seconds at most.
func (f *fit) save(s state) error {
	began := time.Now()
	err := f.Save(f.checkpoint(s))
	f.nextSave = time.Now().Add(min(max(20*time.Since(began), time.Second), 3*time.Second))
	return err
}

func (f *fit) diverged() error {
	return fmt.Errorf("%w at iteration %d: try another --lambda, --init or --solver", ErrDiverged, len(f.Objectives))
}

func finite(x float64) bool { return !math.IsNaN(x - x) }
