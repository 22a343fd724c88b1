// Package fitting connects the solver's loop to a running stage: to its checkpoint and its progress.
package fitting

import (
	"maps"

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
	switch {
	case !p.Searching:
		progress.Objective = p.Objectives[len(p.Objectives)-1]
	case len(p.Ranking.Trials) > 0:
		progress.Trial = rankingTrial(p.Ranking.Trials[len(p.Ranking.Trials)-1])
	default:
		progress.Trial = ratingTrial(p.Trials[len(p.Trials)-1])
	}
	return progress
}

func ratingTrial(t solver.Trial) *pipeline.Trial {
	return &pipeline.Trial{Settings: map[string]float64{"lambda": t.Lambda}, Metric: metric.RMSE.Label, Value: t.RMSE}
}

// rankingTrial lists the settings that the trial used. The plain popular list uses none.
func rankingTrial(t solver.RankingTrial) *pipeline.Trial {
	used := map[string]float64{
		"rank-features":   float64(t.Features),
		"rank-lambda":     t.Lambda,
		"rank-confidence": t.Confidence,
		"half-life":       t.HalfLife,
	}
	maps.DeleteFunc(used, func(_ string, value float64) bool { return value == 0 })
	return &pipeline.Trial{Settings: used, Metric: metric.NDCG.Label, Value: t.NDCG}
}
