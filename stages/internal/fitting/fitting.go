// Package fitting connects the solver's loop to a running stage: to its checkpoint and its progress.
package fitting

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// Driver returns a driver that goes on from the stage's checkpoint, if it has one within the budget of iterations.
func Driver(w *pipeline.Work, budget int) (solver.Driver, error) {
	driver := solver.Driver{
		Save:   func(c *solver.Checkpoint) error { return w.Checkpoint(len(c.Objectives), c) },
		Report: func(p *solver.Progress) { w.Report(progress(p, budget)) },
	}
	saved := &solver.Checkpoint{}
	found, err := w.Resume(budget, saved)
	if found {
		driver.From = saved
	}
	return driver, err
}

func progress(p *solver.Progress, budget int) pipeline.Progress {
	progress := pipeline.Progress{Done: int64(len(p.Objectives)), Total: int64(budget)}
	if !p.Searching {
		progress.Objective = p.Objectives[len(p.Objectives)-1]
		return progress
	}
	last := p.Trials[len(p.Trials)-1]
	progress.Trial = &pipeline.Trial{
		Settings: map[string]float64{"lambda": last.Lambda},
		Metric:   metric.RMSE.Label,
		Value:    last.RMSE,
	}
	return progress
}
