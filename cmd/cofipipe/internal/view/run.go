package view

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/storage"
)

// Summary ends a run with what it found and what to try next.
func Summary(w io.Writer, r *stages.Run, shell Shell) {
	fmt.Fprintln(w)
	outcome(w, r)
	fmt.Fprintln(w, "\nNext:")
	nextSteps(r, shell).Write(w)
}

// Details prints all that is known of a run.
func Details(w io.Writer, r *stages.Run, shell Shell) {
	outcome(w, r)
	fmt.Fprintln(w)
	for _, step := range r.Stages {
		writeStep(w, r, step)
	}
	fmt.Fprintln(w)
	settings := &Table{}
	for _, s := range stages.Schema.Settings {
		if value, ok := r.Params[s.Name]; ok {
			settings.add(s.Name, value)
		}
	}
	settings.Write(w)
	if r.Status != storage.StatusDone && r.Status != storage.StatusRunning {
		fmt.Fprintln(w, "\nTo go on:", shell.Command("resume", strconv.Itoa(r.Number)))
	}
	fmt.Fprintln(w, "\nTo make it again:", Printable(Reproduce(r), ""))
}

// Reproduce returns the command that makes a run again from its files.
func Reproduce(r *stages.Run) string {
	args, settings := []string{"run", "all"}, r.Settings()
	for _, s := range stages.Schema.Settings {
		if value, ok := settings[s.Name]; ok && s.Kind == reflect.Bool {
			args = append(args, "--"+s.Name)
		} else if ok {
			args = append(args, "--"+s.Name, value)
		}
	}
	return Shell{}.Command(args...)
}

func outcome(w io.Writer, r *stages.Run) {
	fmt.Fprintf(w, "Run %s: %s\n", Printable(Name(r), ""), status(r))
	t := &Table{}
	if r.Problem != "" {
		t.add("  Problem", r.Problem)
	}
	if r.Data != nil {
		t.add("  Data", r.Data.Source)
	}
	if r.Fit != nil && len(r.Stages) > slices.Index(stages.Names, "optimize") {
		t.add("  Model", ModelWords(r))
		t.add("  Fit", fitWords(r))
	}
	if m := r.Metrics; r.Scored() {
		t.add("  Test RMSE", fmt.Sprintf("%s: the typical error on %s (MAE %s)", Score(m.RMSE), Count(r.Data.Test, "held-out rating"), Score(m.MAE)))
		t.add("  Baseline", fmt.Sprintf("%s: the same with offsets alone, and no factors", Score(m.BaselineRMSE)))
		if m.Cold > 0 {
			t.add("  Cold", fmt.Sprintf("%s (%.1f%%) whose user or item has no training rating; they are scored too",
				Count(m.Cold, "held-out rating"), 100*float64(m.Cold)/float64(r.Data.Test)))
		}
	} else if m != nil {
		t.add("  Training RMSE", Score(*m.TrainRMSE)+": nothing was held out, so this says nothing of new ratings")
	}
	if r.Export != nil {
		t.add("  Exported to", r.Export.Folder)
	}
	for _, note := range Notes(r) {
		t.add("  Note", note)
	}
	t.Write(w)
}

// Name is a run's number and tags.
func Name(r *stages.Run) string {
	return strings.TrimSuffix(fmt.Sprintf("%d (%s)", r.Number, strings.Join(r.Tags, ", ")), " ()")
}

func status(r *stages.Run) string {
	switch {
	case r.Status == storage.StatusPartial:
		return "done as far as " + r.Stages[len(r.Stages)-1].Name
	case r.Status != storage.StatusDone && r.Fit != nil && r.Fit.Iterations > 0:
		return fmt.Sprintf("%s, with %s saved", r.Status, Count(r.Fit.Iterations, "iteration"))
	}
	return r.Status
}

// ModelWords names a fitted run's solver, features and lambda.
func ModelWords(r *stages.Run) string {
	words := fmt.Sprintf("%v, %s", r.Params["solver"], Count(r.Start.Features, "feature"))
	if lambda, ok := r.Params["lambda"]; ok {
		words += ", lambda " + Brief(lambda)
	}
	if r.Fit.Trials > 0 {
		words += " (chosen within the training rows)"
	}
	return words
}

func fitWords(r *stages.Run) string {
	switch f := r.Fit; {
	case f.Noise > 0:
		return fmt.Sprintf("the mean of %s; estimated noise in a rating %s", Count(f.Iterations, "sample"), Score(f.Noise))
	case f.Converged:
		return fmt.Sprintf("converged after %s, objective J = %s", Count(f.Iterations, "iteration"), objective(f.Objective))
	}
	return fmt.Sprintf("stopped after %s, objective J = %s", Count(r.Fit.Iterations, "iteration"), objective(r.Fit.Objective))
}

func objective(j float64) string {
	if j < 100 {
		return Score(j)
	}
	return fmt.Sprintf("%.2f", j)
}

// Notes are what a reader should know before trusting a run's figures.
func Notes(r *stages.Run) (notes []string) {
	for _, path := range r.Changed {
		notes = append(notes, path+" has changed since it was read, and this run used the stored copy; name the file again to read it anew")
	}
	if r.StoppedEarly() {
		notes = append(notes, "the fit has not converged; a larger --iterations continues it")
	}
	if !r.Scored() {
		return notes
	}
	switch m := r.Metrics; {
	case 2*m.Cold > r.Data.Test:
		notes = append(notes, "most held-out ratings are cold, so the RMSE says little about the factors")
	case m.RMSE > 1.002*m.BaselineRMSE:
		notes = append(notes, "the factors do harm: the baseline scores better; try a larger --lambda, or auto")
	case m.RMSE > 0.999*m.BaselineRMSE:
		notes = append(notes, "the factors add nothing to the baseline: lambda is too large, or the ratings are too sparse")
	}
	return notes
}

func nextSteps(r *stages.Run, shell Shell) *Table {
	t, number := &Table{}, strconv.Itoa(r.Number)
	add := func(why string, args ...string) { t.add("  "+shell.Command(args...), "# "+why) }
	if r.Status == storage.StatusPartial {
		add("the next stage", "run", stages.Names[len(r.Stages)])
		add("all the remaining stages", "resume")
	}
	if r.Metrics == nil {
		return t
	}
	user := r.Data.FirstUser
	if len(r.Data.Mine) > 0 {
		user = stages.Me
	}
	add("what this user should like", "recommend", "--user", user)
	if r.Params["solver"] != "gibbs" {
		add("compare lambdas and feature counts", "sweep")
		add("the most accurate solver", "run", "all", "--solver", "gibbs")
	}
	if r.Export == nil {
		add("the model as CSV files", "run", "export")
	}
	add("charts, in one HTML file", "report")
	if r.Scored() {
		add("refit on all the ratings", "run", "all", "--from", number, "--test-fraction", "0")
	}
	return t
}

// ByNumber returns the runs, oldest first.
func ByNumber(runs []*stages.Run) []*stages.Run {
	sorted := append([]*stages.Run{}, runs...)
	slices.SortFunc(sorted, func(a, b *stages.Run) int { return cmp.Compare(a.Number, b.Number) })
	return sorted
}

// Runs lists runs, given the latest first: briefly for a reader, or with every setting for export.
func Runs(runs []*stages.Run, export bool) *Table {
	if export {
		t := &Table{Header: runHeader()}
		for _, r := range ByNumber(runs) {
			t.add(runCells(r)...)
		}
		return t
	}
	t := &Table{Header: []string{"run", "status", "data", "solver", "features", "lambda", "test RMSE", "created", ""}}
	for _, r := range ByNumber(runs) {
		var rmse, latest any
		if r.Scored() {
			rmse = Score(r.Metrics.RMSE)
		}
		if r == runs[0] {
			latest = "latest"
		}
		data := cmp.Or(r.Params["dataset"], any(filepath.Base(r.Data.Source)))
		t.add(Name(r), r.Status, data, r.Params["solver"], r.Params["features"], Brief(r.Params["lambda"]), rmse,
			r.Created.Local().Format("2006-01-02 15:04"), latest)
	}
	return t
}

func runHeader() []string {
	header := []string{"run", "tags", "status", "rmse", "mae", "baseline_rmse", "cold", "objective", "converged", "fit_seconds"}
	for _, s := range stages.Schema.Settings {
		if s.Stage != "" {
			header = append(header, s.Name)
		}
	}
	return header
}

func runCells(r *stages.Run) []any {
	cells := []any{r.Number, strings.Join(r.Tags, " "), r.Status, nil, nil, nil, nil, nil, nil, nil}
	if m := r.Metrics; r.Scored() {
		copy(cells[3:], []any{m.RMSE, m.MAE, m.BaselineRMSE, m.Cold})
	}
	if r.Metrics != nil {
		copy(cells[7:], []any{r.Fit.Objective, r.Fit.Converged, fitSeconds(r)})
	}
	for _, name := range runHeader()[len(cells):] {
		cells = append(cells, r.Params[name])
	}
	return cells
}

func fitSeconds(r *stages.Run) float64 {
	return r.Stages[slices.Index(stages.Names, "optimize")].Seconds
}
