package view

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/sweep"
	"github.com/cofipipe/cofipipe/storage"
)

// Summary ends a run with what it found and what to try next.
func Summary(w io.Writer, run *stages.Run, shell Shell) {
	fmt.Fprintln(w)
	writeOutcome(w, run, nil)
	writeHints(w, hintsAfterRun(run), shell)
}

// ExportedSplit says where a run's rows have been written.
func ExportedSplit(w io.Writer, run *stages.Run) {
	noun := rowNoun(run.Data)
	fmt.Fprintf(w, "The rows of run %s: %s to train on, %s held out.\n",
		Printable(Name(run)), Count(run.Data.Train, noun), Count(run.Data.Test, noun))
	fmt.Fprintf(w, "Exported to %s: %s\n", Printable(run.Export.Folder), strings.Join(run.Export.Files, ", "))
}

// Details prints all that is known of a run.
func Details(w io.Writer, run *stages.Run, shell Shell) {
	writeOutcome(w, run, nil)
	fmt.Fprintln(w)
	for _, step := range run.Stages {
		writeStep(w, run, step)
	}
	fmt.Fprintln(w)
	settingsTable(run).Write(w)
	if run.Status != storage.StatusDone && run.Status != storage.StatusRunning {
		fmt.Fprintln(w, "\nTo go on:", shell.Command("resume", strconv.Itoa(run.Number)))
	}
	fmt.Fprintln(w, "\nTo make it again:", Reproduce(run))
}

func settingsTable(run *stages.Run) *Table {
	table := &Table{}
	for _, setting := range stages.Schema {
		if value, ok := run.Params[setting.Name]; ok {
			table.add(setting.Name, Brief(value))
		}
	}
	return table
}

// writeOutcome prints a run's status, and a line for each thing that it has found.
// If the run has no test rows, the figure of a sweep that it has won stands in for its own.
func writeOutcome(w io.Writer, run *stages.Run, won *sweep.Result) {
	fmt.Fprintf(w, "Run %s: %s\n", Printable(Name(run)), status(run))
	table := &Table{}
	if run.Problem != "" {
		table.add("  Problem", run.Problem)
	}
	if run.Data != nil {
		table.add("  Data", run.Data.Source)
	}
	if run.Step(optimize.Name) != nil {
		table.add("  Model", ModelWords(run))
		table.add("  Fit", fitWords(run))
	}
	if won != nil && !run.Scored() {
		by := won.Metric()
		table.add("  Validation", MetricName(by, run)+" "+Value(by, won.Winner())+", "+FoldWords(won))
	} else if run.Metrics != nil {
		addErrors(table, run)
	}
	if run.Rank != nil {
		table.add("  Ranking", RankingWords(run))
	}
	if run.Export != nil {
		table.add("  Exported to", run.Export.Folder)
	}
	for _, note := range Notes(run) {
		table.add("  Note", note)
	}
	table.Write(w)
	if run.Has(metric.NDCG) {
		writeProse(w, "", ListsTitle(run))
		ListQuality(run, "  ").Write(w)
	}
}

func addErrors(table *Table, run *stages.Run) {
	metrics := run.Metrics
	if metrics.TrainRMSE != nil {
		const caveat = ": nothing was held out, so this says nothing of new ratings"
		table.add("  Training RMSE", Score(*metrics.TrainRMSE)+caveat)
	}
	if metrics.HeldOut == nil {
		return
	}
	table.add("  Test RMSE", fmt.Sprintf("%s: the typical error on %s (MAE %s)",
		Score(metrics.RMSE), Count(run.Data.Test, "held-out rating"), Score(metrics.MAE)))
	table.add("  Baseline", Score(metrics.BaselineRMSE)+": the same with offsets alone, and no factors")
	if metrics.Cold > 0 {
		percent := 100 * float64(metrics.Cold) / float64(run.Data.Test)
		table.add("  Cold", fmt.Sprintf("%s (%.1f%%) whose user or item has no training rating; they are scored too",
			Count(metrics.Cold, "held-out rating"), percent))
	}
}

// fitSeconds is how long the fit of the model that a metric scores took, whenever that was.
func fitSeconds(run *stages.Run, by *metric.Metric) float64 {
	step := run.Step(optimize.Name)
	if step == nil || by.OfLists() && run.Rank != nil {
		step = run.Step(rank.Name)
	}
	return step.Seconds
}

// Name is a run's number and tags.
func Name(run *stages.Run) string {
	if len(run.Tags) == 0 {
		return strconv.Itoa(run.Number)
	}
	return fmt.Sprintf("%d (%s)", run.Number, strings.Join(run.Tags, ", "))
}

func status(run *stages.Run) string {
	if run.Status == storage.StatusPartial {
		return "done as far as " + run.Stages[len(run.Stages)-1].Name
	}
	hasCheckpoint := run.Status != storage.StatusDone && run.Fit != nil && run.Fit.Iterations > 0
	if hasCheckpoint {
		return fmt.Sprintf("%s, with %s saved", run.Status, Count(run.Fit.Iterations, "iteration"))
	}
	return run.Status
}

const chosenWords = " (chosen within the training rows)"

// ModelWords names a fitted run's solver, features and lambda.
func ModelWords(run *stages.Run) string {
	words := fmt.Sprintf("%v, %s", run.Params["solver"], Count(run.Start.Features, "feature"))
	fit := run.Fit
	if fit.FeaturesUsed > 0 {
		words += fmt.Sprintf(" (%d in use)", fit.FeaturesUsed)
	}
	lambda, hasLambda := run.Params["lambda"]
	if hasLambda && fit.Baseline {
		return "the offsets alone, since no factors beat them within the training rows"
	}
	if hasLambda {
		words += ", lambda " + Brief(lambda)
	}
	if fit.UserDamping > 0 {
		words += fmt.Sprintf(", damping %s for users and %s for items", Brief(fit.UserDamping), Brief(fit.ItemDamping))
	}
	if hasLambda && fit.Trials > 0 {
		words += chosenWords
	}
	return words
}

func fitWords(run *stages.Run) string {
	fit := run.Fit
	sampled := fit.Noise > 0 // only gibbs estimates it
	if sampled {
		samples := Count(fit.Iterations, "sample")
		return fmt.Sprintf("the mean of %s; estimated noise in a rating %s", samples, Score(fit.Noise))
	}
	ending := "stopped"
	if fit.Converged {
		ending = "converged"
	}
	iterations := Count(fit.Iterations, "iteration")
	return fmt.Sprintf("%s after %s, objective J = %s", ending, iterations, objective(fit.Objective))
}

// objective gives a large J fewer decimal places.
func objective(j float64) string {
	if j < 100 {
		return Score(j)
	}
	return fmt.Sprintf("%.2f", j)
}
