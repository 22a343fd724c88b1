package view

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/optimize"
)

// ByNumber returns the runs, oldest first.
func ByNumber(runs []*stages.Run) []*stages.Run {
	sorted := append([]*stages.Run{}, runs...) // never nil, which JSON would print as null
	slices.SortFunc(sorted, func(a, b *stages.Run) int { return cmp.Compare(a.Number, b.Number) })
	return sorted
}

// Runs lists runs briefly, given the latest first.
func Runs(runs []*stages.Run) *Table {
	table := &Table{Header: []string{"run", "status", "data", "solver", "features", "lambda", "test RMSE", "NDCG", "created", ""}}
	for _, run := range ByNumber(runs) {
		mark := ""
		if run == runs[0] {
			mark = "latest"
		}
		params := run.Params
		created := run.Created.Local().Format("2006-01-02 15:04")
		table.add(Name(run), run.Status, dataName(run), params["solver"], params["features"], Brief(params["lambda"]),
			MetricValue(metric.RMSE, run), MetricValue(metric.NDCG, run), created, mark)
	}
	return table
}

func dataName(run *stages.Run) string {
	if dataset, ok := run.Params["dataset"]; ok {
		return Text(dataset)
	}
	return filepath.Base(run.Data.Source)
}

// RunsCSV lists runs with every setting, and figures with all their digits.
func RunsCSV(w io.Writer, runs []*stages.Run) error {
	table := &Table{Header: runColumns()}
	for _, run := range ByNumber(runs) {
		table.add(runCells(run)...)
	}
	return table.writeCSV(w)
}

func runColumns() []string {
	var errors, lists []string
	for _, m := range metric.All {
		if m.OfLists() {
			lists = append(lists, m.Name, "popular_"+m.Name)
		} else {
			errors = append(errors, m.Name)
		}
	}
	fit := []string{"baseline_rmse", "cold", "objective", "converged", "fit_seconds"}
	return slices.Concat([]string{"run", "tags", "status"}, errors, fit, lists, stageSettings())
}

// runCells has a cell for each of runColumns, which is empty if the run has no such value.
func runCells(run *stages.Run) []any {
	values := map[string]any{"run": run.Number, "tags": strings.Join(run.Tags, " "), "status": run.Status}
	for _, m := range metric.All {
		value, ok := run.Metrics.Value(m)
		if ok {
			values[m.Name] = value
		}
		if ok && m.OfLists() {
			values["popular_"+m.Name] = *m.In(nil, &run.Metrics.Popular)
		}
	}
	if run.Has(metric.RMSE) {
		values["baseline_rmse"] = run.Metrics.BaselineRMSE
		values["cold"] = run.Metrics.Cold
	}
	if run.Step(optimize.Name) != nil {
		values["objective"] = run.Fit.Objective
		values["converged"] = run.Fit.Converged
	}
	if run.Metrics != nil {
		values["fit_seconds"] = fitSeconds(run, metric.RMSE)
	}
	for name, value := range run.Params {
		values[name] = value
	}
	return cellsOf(values, runColumns())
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
