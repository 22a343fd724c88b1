package view

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/sweep"
	"github.com/cofipipe/cofipipe/storage"
)

// ByNumber returns the runs, oldest first.
func ByNumber(runs []*stages.Run) []*stages.Run {
	sorted := append([]*stages.Run{}, runs...) // never nil, which JSON would print as null
	slices.SortFunc(sorted, func(a, b *stages.Run) int { return cmp.Compare(a.Number, b.Number) })
	return sorted
}

// Runs lists runs briefly with their test figures, given the latest first.
func Runs(w io.Writer, runs []*stages.Run) {
	if len(runs) == 0 {
		fmt.Fprintln(w, "The store has no runs.")
		return
	}
	shown := []string{"solver", "features", "lambda"}
	table := &Table{Spare: 2}
	table.Header = slices.Concat([]string{"run"}, labels(stages.Headlines), []string{"status", "data"}, shown,
		[]string{"created", "at"})
	for _, run := range ByNumber(runs) {
		row := []any{Name(run)}
		for _, m := range stages.Headlines {
			row = append(row, MetricValue(m, run))
		}
		row = append(row, run.Status, dataName(run))
		for _, setting := range shown {
			row = append(row, Brief(run.Params[setting]))
		}
		created := run.Created.Local()
		table.add(append(row, created.Format(time.DateOnly), created.Format("15:04"))...)
	}
	table.writeWithinPage(w)
	fmt.Fprintf(w, "The latest is run %d.\n", runs[0].Number)
}

// UnfinishedSweeps lists sweeps, given the most recent first, with the way to finish each.
func UnfinishedSweeps(w io.Writer, sweeps []*sweep.Unfinished, shell Shell) {
	for at, u := range sweeps {
		fmt.Fprintf(w, "\nSweep %d: %s, with %d of %s done, since %s\n",
			at+1, u.Status, u.Done, Count(u.Total, "fit"), u.Asked.Local().Format("2006-01-02 15:04"))
		if u.Recipe == nil {
			fmt.Fprintln(w, "  An earlier release began it. To go on, repeat its command.")
			continue
		}
		args := sweepArgs(u.Recipe)
		if u.Shards > 0 {
			args = append(args, "--shard", fmt.Sprint(u.Shard, "/", u.Shards))
		}
		fmt.Fprintln(w, "  Asked as:", shell.Command(args...))
		if u.Status != storage.StatusRunning {
			fmt.Fprintln(w, "  To go on:", shell.Command("resume", "--sweep", strconv.Itoa(at+1)))
		}
	}
}

func dataName(run *stages.Run) string {
	if dataset, ok := run.Params["dataset"]; ok {
		return Text(dataset)
	}
	if files, isList := run.Params["input"].([]string); isList {
		return AxisValue("input", files)
	}
	return filepath.Base(run.Data.Source)
}

// RunsCSV lists runs with every setting, and figures with all their digits.
func RunsCSV(w io.Writer, runs []*stages.Run) error {
	table := &Table{Header: runColumns()}
	for _, run := range ByNumber(runs) {
		table.add(cellsOf(runValues(run), table.Header)...)
	}
	return table.writeCSV(w)
}

func runColumns() []string {
	var errors, lists []string
	for _, m := range metric.All {
		if m.OfLists() {
			lists = append(lists, m.Name, baselineColumn(m))
		} else {
			errors = append(errors, m.Name)
		}
	}
	fit := []string{baselineColumn(metric.RMSE), "cold", "objective", "converged", "fit_seconds"}
	return slices.Concat([]string{"run", "tags", "status"}, errors, fit, lists, stageSettings())
}

// baselineColumn names, in CSV, what there was to beat by a metric.
func baselineColumn(m *metric.Metric) string {
	if m.OfLists() {
		return "popular_" + m.Name
	}
	return "baseline_" + m.Name
}

// runValues has a value for each of runColumns that the run has one for.
func runValues(run *stages.Run) map[string]any {
	values := fitValues(run)
	for _, m := range metric.All {
		value, ok := run.Metrics.Value(m)
		if ok {
			values[m.Name] = value
		}
		if ok && m.OfLists() {
			values[baselineColumn(m)] = *m.In(nil, &run.Metrics.Popular)
		}
	}
	if run.Has(metric.RMSE) {
		values[baselineColumn(metric.RMSE)] = run.Metrics.BaselineRMSE
		values["cold"] = run.Metrics.Cold
	}
	return values
}

// fitValues are those of runValues that do not depend on the test rows.
func fitValues(run *stages.Run) map[string]any {
	values := map[string]any{"run": run.Number, "tags": strings.Join(run.Tags, " "), "status": run.Status}
	if run.Step(optimize.Name) != nil {
		values["objective"] = run.Fit.Objective
		values["converged"] = run.Fit.Converged
	}
	if run.Metrics != nil {
		values["fit_seconds"] = fitSeconds(run, metric.RMSE)
	}
	maps.Copy(values, run.Params)
	return values
}

func cellsOf(values map[string]any, columns []string) []any {
	var cells []any
	for _, column := range columns {
		cells = append(cells, values[column])
	}
	return cells
}

// stageSettings names the settings that a run keeps. A preset belongs to no stage, and only fills in others.
func stageSettings() []string {
	var names []string
	for _, setting := range stages.Schema {
		if setting.Stage != "" {
			names = append(names, setting.Name)
		}
	}
	return names
}
