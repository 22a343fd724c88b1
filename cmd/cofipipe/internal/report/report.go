// Package report renders a comparison as one HTML page that needs no network and no script.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

//go:embed page.html
var pageTemplate string

// page is what page.html shows.
type page struct {
	Run      *stages.Run // the one that the page leads with
	Facts    []fact
	Notes    []string
	Command  string
	Sections []section
}

// fact is a figure in large type.
type fact struct {
	Name  string
	Value string
}

type section struct {
	Title   string
	Text    []string
	Figures []figure
	Table   *view.Table
}

// Render reports on the named runs or, if there are none, on all runs and the latest sweep.
func Render(ctx context.Context, project *stages.Project, contest sweep.Contest) ([]byte, error) {
	comparison, err := sweep.Compare(ctx, project, contest)
	if err != nil {
		return nil, err
	}
	run, err := leadingRun(comparison)
	if err != nil {
		return nil, err
	}
	sections := comparisonSections(comparison)
	if run.Has(metric.NDCG) {
		sections = append(sections, listsSection(run))
	}
	if run.Fit != nil {
		fit, err := fitSection(ctx, project, run)
		if err != nil {
			return nil, err
		}
		sections = append(sections, fit)
	}
	data, err := dataSection(ctx, project, run)
	if err != nil {
		return nil, err
	}
	return page{
		Run:      run,
		Facts:    facts(run),
		Notes:    view.Notes(run),
		Command:  view.Reproduce(run),
		Sections: append(sections, data),
	}.html()
}

func (p page) html() ([]byte, error) {
	functions := template.FuncMap{"text": view.Text, "name": view.Name, "counts": view.Counts}
	layout := template.Must(template.New("").Funcs(functions).Parse(pageTemplate))
	var html bytes.Buffer
	if err := layout.Execute(&html, p); err != nil {
		return nil, err
	}
	return html.Bytes(), nil
}

// leadingRun is the best run of the first group, or else one that was evaluated without test rows.
func leadingRun(comparison *sweep.Comparison) (*stages.Run, error) {
	if len(comparison.Groups) > 0 {
		return comparison.Groups[0].Winner().Run, nil
	}
	for _, run := range comparison.Unscored {
		if run.Metrics != nil {
			return run, nil
		}
	}
	return nil, errors.New("no run has been evaluated, so there is nothing to report; make one with: cofipipe run all")
}

func facts(run *stages.Run) (all []fact) {
	metrics := run.Metrics
	if metrics.TrainRMSE != nil {
		all = append(all, fact{Name: "training RMSE; nothing was held out", Value: view.Score(*metrics.TrainRMSE)})
	}
	if metrics.HeldOut != nil {
		all = append(all,
			fact{Name: "test RMSE", Value: view.Score(metrics.RMSE)},
			fact{Name: "baseline RMSE", Value: view.Score(metrics.BaselineRMSE)},
			fact{Name: "MAE", Value: view.Score(metrics.MAE)},
		)
	}
	if metrics.Ranked != nil {
		all = append(all,
			fact{Name: view.MetricName(metric.NDCG, run), Value: view.Score(metrics.NDCG)},
			fact{Name: "of the most popular items", Value: view.Score(metrics.Popular.NDCG)},
		)
	}
	return all
}

func listsSection(run *stages.Run) section {
	text := []string{view.ListsTitle(run)}
	if run.Rank != nil {
		text = append(text, "The ranking model: "+view.RankingWords(run)+".")
	}
	return section{Title: "The lists of run " + view.Name(run), Text: text, Table: view.ListQuality(run, "")}
}

func comparisonSections(comparison *sweep.Comparison) []section {
	var sections []section
	if comparison.Sweep != nil {
		sections = append(sections, sweepSection(comparison.Sweep))
	}
	for _, group := range comparison.Groups {
		sections = append(sections, section{
			Title:   view.GroupTitle(comparison, group),
			Text:    []string{view.Legend},
			Figures: gridFigures(&group.Verdict, "test "+group.Metric().Label),
			Table:   view.Ranking(group),
		})
	}
	return sections
}

func sweepSection(result *sweep.Result) section {
	verdict := &result.Verdict
	text := []string{fmt.Sprintf("The sweep on %s that chose run %s.", result.Best.Data.Source, view.Name(result.Best))}
	text = append(text, view.Conclusions(result)...)
	text = append(text, view.Legend)
	return section{
		Title:   view.SweepTitle(result),
		Text:    text,
		Figures: append(gridFigures(verdict, "validation "+verdict.Metric().Label), sweepCurves(verdict)),
		Table:   view.Cells(verdict),
	}
}

// IsReplaceable says whether an existing file may be replaced by a report: it is an earlier one, or is empty.
func IsReplaceable(path string) (bool, error) {
	const (
		signature  = `<meta name="generator" content="cofipipe">`
		headLength = 512 // page.html has the signature well within this
	)
	info, err := os.Stat(path)
	if err != nil {
		return false, err
	}
	if !info.Mode().IsRegular() { // opening a FIFO would wait for ever
		return false, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, headLength))
	if err != nil {
		return false, err
	}
	return len(head) == 0 || bytes.Contains(head, []byte(signature)), nil
}
