package view

import (
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// A test RMSE between these multiples of the baseline's counts as the same.
const (
	betterThanBaseline = 0.999
	worseThanBaseline  = 1.002
)

// Notes are what a reader should know before trusting a run's figures.
func Notes(run *stages.Run) []string {
	var notes []string
	for _, path := range run.Changed {
		notes = append(notes, path+" has changed since it was read, and this run used the stored copy; "+
			"name the file again to read it anew")
	}
	if run.Leak != "" {
		notes = append(notes, run.Leak+"; so its test figures are too good, and it is ranked with no other run")
	}
	if run.PendingTag != "" {
		notes = append(notes, "the tag "+run.PendingTag+" stays on its earlier run until this one is done")
	}
	if run.StoppedEarly() {
		notes = append(notes, "the fit has not converged; a larger --iterations continues it")
	}
	if note := scoreNote(run); note != "" {
		notes = append(notes, note)
	}
	if note := listsNote(run); note != "" {
		notes = append(notes, note)
	}
	return notes
}

func listsNote(run *stages.Run) string {
	switch {
	case run.Metrics == nil:
	case run.Data.IsImplicit() && run.Data.Test == 0:
		return "nothing was held out, so the lists have not been scored"
	case run.Has(metric.NDCG) && run.Rank == nil && run.Metrics.NDCG < run.Metrics.Popular.NDCG:
		return "lists by predicted rating find fewer hits than the most popular items; --rank-by interest is made for that"
	}
	return ""
}

func scoreNote(run *stages.Run) string {
	if !run.Has(metric.RMSE) {
		return ""
	}
	metrics := run.Metrics
	mostlyCold := 2*metrics.Cold > run.Data.Test
	switch {
	case mostlyCold:
		return "most held-out ratings are cold, so the RMSE says little about the factors"
	case metrics.RMSE <= betterThanBaseline*metrics.BaselineRMSE:
	case metrics.RMSE > worseThanBaseline*metrics.BaselineRMSE:
		return "the baseline scores better; " + harmAdvice(run)
	case isLambdaGiven(run):
		return "the factors add nothing to the baseline: lambda is too large, or the ratings are too sparse"
	default:
		return "the factors add nothing to the baseline: the ratings are too sparse or too noisy"
	}
	return ""
}

func isLambdaGiven(run *stages.Run) bool { return run.Settings().Has("lambda") }

// harmAdvice names what the user can change about a fit that is worse than the baseline.
func harmAdvice(run *stages.Run) string {
	given := run.Settings()
	if isLambdaGiven(run) {
		return "try --lambda auto, which also chooses the damping"
	}
	for _, name := range []string{"normalize", "damping", "freeze", "init", "iterations", "solver"} {
		if given.Has(name) {
			return "try without --" + name
		}
	}
	return "the held-out ratings are too few to tell, or unlike the training rows"
}
