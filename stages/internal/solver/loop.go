package solver

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
)

// The gap between checkpoints is the most work that a killed process loses. It grows with the state, so that
// saving takes about a tenth of the time at most.
const (
	shortestSaveGap = time.Second
	saveGapPerFloat = 200 * time.Nanosecond
)

// ErrDiverged is the error of a fit whose numbers grew without bound.
var ErrDiverged = errors.New("the fit diverged")

// Progress is how far a fit has come.
type Progress struct {
	Trials     []Trial   // of the search for λ
	Searching  bool      // the search is not over
	Lambda     float64   // in use, once the search is over
	Objectives []float64 // after each iteration

	Dampings lowrank.Dampings // in use
	Rank     int              // how many factors are in use, or zero for all
	Baseline bool             // no trial beat the baseline
	Distrust float64          // how far the predictions of gibbs are to move back to the baseline, from 0 to 1

	Ranking RankingProgress // takes the place of Trials and Lambda in a fit of the ranking model
}

// Checkpoint is all that a fit needs to go on.
type Checkpoint struct {
	Progress
	Matrices []packed
	Numbers  []float64
}

// packed is a matrix without its padding.
type packed struct {
	Values []float32 `msgpack:"-" array:"Values"`
}

// Driver connects a fit to its caller.
type Driver struct {
	From   *Checkpoint             // where to continue, if not from the start
	Save   func(*Checkpoint) error // called now and then, and when cancelled
	Report func(*Progress)         // called after each step
}

// state points to all that a solver carries from one step to the next. Stored checkpoints depend on its order.
type state struct {
	matrices []kernel.Matrix
	numbers  []*float64
}

func joined(parts ...state) state {
	var all state
	for _, part := range parts {
		all.matrices = append(all.matrices, part.matrices...)
		all.numbers = append(all.numbers, part.numbers...)
	}
	return all
}

func (s state) restore(from *Checkpoint) {
	for j, m := range s.matrices {
		m.Unpack(from.Matrices[j].Values)
	}
	for j, number := range s.numbers {
		*number = from.Numbers[j]
	}
}

// solver improves a model one iteration at a time.
type solver interface {
	// step does the iteration of the given number, from zero, and returns the objective.
	step(iteration int) float64
	state() state
}

// loop runs the steps of a fit: first the trials of its search, if it has one, and then its iterations.
type loop struct {
	Driver
	Progress
	patience int // how many more iterations than the last must have changed the objective little, to converge
	lastSave time.Time
}

// newLoop begins with the given progress, unless the driver has a checkpoint to continue from.
func newLoop(driver Driver, begin Progress) *loop {
	if driver.From != nil {
		begin = driver.From.Progress
	}
	return &loop{Driver: driver, Progress: begin, lastSave: time.Now()}
}

// resume restores the state from the checkpoint, and says whether there was one.
func (l *loop) resume(s state) bool {
	if l.From == nil {
		return false
	}
	s.restore(l.From)
	l.From = nil
	return true
}

// run resumes, and steps until done.
func (l *loop) run(ctx context.Context, s state, done func() bool, step func() error) error {
	l.resume(s)
	for !done() {
		if ctx.Err() != nil {
			return l.interrupt(ctx, s)
		}
		err := l.saveIfDue(s)
		if err != nil {
			return err
		}
		err = step()
		if err != nil {
			return err
		}
		l.Report(&l.Progress)
	}
	return nil
}

// iterate steps a solver until it has converged or used its budget of iterations.
func (l *loop) iterate(ctx context.Context, s solver, budget int, tolerance float64) error {
	done := func() bool { return l.converged(tolerance) || len(l.Objectives) >= budget }
	return l.run(ctx, s.state(), done, func() error {
		objective := s.step(len(l.Objectives))
		l.Objectives = append(l.Objectives, objective)
		return checkFinite(objective)
	})
}

// converged says whether the last iterations changed the objective by no more than the given share of it.
func (l *loop) converged(tolerance float64) bool {
	for back := range min(l.patience, len(l.Objectives)) + 1 {
		if !isLevel(l.Objectives[:len(l.Objectives)-back], tolerance) {
			return false
		}
	}
	return true
}

// isLevel says whether the last objective is within the given share of the one before.
func isLevel(objectives []float64, tolerance float64) bool {
	n := len(objectives)
	if n < 2 || tolerance <= 0 {
		return false
	}
	before, after := objectives[n-2], objectives[n-1]
	return math.Abs(before-after) <= tolerance*after
}

func (l *loop) checkpoint(s state) *Checkpoint {
	c := &Checkpoint{Progress: l.Progress}
	for _, m := range s.matrices {
		c.Matrices = append(c.Matrices, packed{Values: m.Pack(m.Columns)})
	}
	for _, number := range s.numbers {
		c.Numbers = append(c.Numbers, *number)
	}
	return c
}

// interrupt saves the state of a fit whose context has ended, and returns the error with which to stop.
func (l *loop) interrupt(ctx context.Context, s state) error {
	return errors.Join(ctx.Err(), l.save(s))
}

func (l *loop) saveIfDue(s state) error {
	gap := shortestSaveGap
	for _, m := range s.matrices {
		gap += time.Duration(len(m.Data)) * saveGapPerFloat
	}
	if time.Since(l.lastSave) < gap {
		return nil
	}
	return l.save(s)
}

func (l *loop) save(s state) error {
	err := l.Save(l.checkpoint(s))
	l.lastSave = time.Now()
	return err
}

func checkFinite(x float64) error {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return ErrDiverged
	}
	return nil
}
