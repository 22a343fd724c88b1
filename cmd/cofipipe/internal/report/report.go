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
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

//go:embed page.html
var pageTemplate string

// Report is what page.html shows.
type Report struct {
	Lead     *lead
	Sections []section
}

type section struct {
	Title   string
	Text    []string
	Command string
	Figures []figure
	Table   *view.Table
	Legend  string // under the table
	Samples []sample
}

// TableComesFirst says whether the table is short enough to stand above the charts.
func (s section) TableComesFirst() bool {
	const mostRows = 8
	return s.Table != nil && len(s.Table.Rows) <= mostRows
}

// withFigures adds those of the charts that have something to show, with a prefix to the names of their files.
func (s section) withFigures(prefix string, figures ...figure) section {
	for _, f := range figures {
		if f.plot != nil {
			f.name = prefix + "-" + f.name
			s.Figures = append(s.Figures, f)
		}
	}
	return s
}

// New reports on the named runs or, if there are none, on all runs and the latest sweep.
func New(ctx context.Context, project *stages.Project, contest sweep.Contest) (*Report, error) {
	comparison, err := sweep.Compare(ctx, project, contest)
	if err != nil {
		return nil, err
	}
	lead, err := chooseLead(ctx, project, comparison)
	if err != nil {
		return nil, err
	}
	lead.describe(comparison, contest.By)
	ofRun, err := runSections(ctx, project, lead.Run)
	if err != nil {
		return nil, err
	}
	sections := slices.Concat(comparisonSections(comparison, lead), ofRun)
	isEmpty := func(s section) bool { return s.Text == nil && s.Figures == nil && s.Table == nil && s.Samples == nil }
	return &Report{Lead: lead, Sections: slices.DeleteFunc(sections, isEmpty)}, nil
}

// runSections show one run's lists, its fit and its training rows.
func runSections(ctx context.Context, project *stages.Project, run *stages.Run) ([]section, error) {
	var lists, fit, data section
	var group errgroup.Group
	group.Go(func() (err error) {
		fit, err = fitSection(ctx, project, run)
		return err
	})
	train, err := stages.Load(ctx, project, run, split.Train)
	if err == nil {
		group.Go(func() (err error) {
			lists, err = listsSection(ctx, project, run, train)
			return err
		})
		data = dataSection(run, train)
	}
	err = errors.Join(err, group.Wait())
	return []section{lists, fit, data}, err
}

func comparisonSections(comparison *sweep.Comparison, lead *lead) (sections []section) {
	if lead.sweep != nil {
		sections = append(sections, sweepSection(lead.sweep))
	}
	for at, group := range comparison.Groups {
		repeatsTheLead := len(group.Cells) == 1 && group == lead.group
		if !repeatsTheLead {
			sections = append(sections, groupSection(comparison, group, fmt.Sprint("runs-", at+1)))
		}
	}
	if lead.sweep == nil && comparison.Sweep != nil {
		earlier := sweepSection(comparison.Sweep)
		earlier.Text = slices.Insert(earlier.Text, 0,
			fmt.Sprintf("The sweep on %s that chose run %s.", comparison.Sweep.Best.Data.Source, view.Name(comparison.Sweep.Best)))
		if recipe := comparison.Sweep.Recipe; recipe != nil {
			earlier.Command = view.ReproduceSweep(recipe)
		}
		sections = append(sections, earlier)
	}
	others := section{Title: "Runs that are not ranked"}
	for _, run := range comparison.Unscored {
		if run != lead.Run {
			others.Text = append(others.Text, view.NotRanked(comparison, run))
		}
	}
	return append(sections, others)
}

func sweepSection(result *sweep.Result) section {
	verdict := &result.Verdict
	measure := "validation " + view.MetricName(result.Metric(), result.Best)
	s := section{
		Title:  view.SweepTitle(result),
		Text:   []string{strings.Join(view.Conclusions(result), " ")},
		Table:  view.Cells(verdict, verdict.BestFirst()).Filled(),
		Legend: view.Legend,
	}
	charts := append([]figure{otherAxesChart(verdict, measure)}, tuningCharts(verdict, measure)...)
	return s.withFigures("sweep", append(charts, sweepCurves(verdict))...)
}

func groupSection(comparison *sweep.Comparison, group *sweep.Group, name string) section {
	measure := "test " + view.MetricName(group.Metric(), group.Run)
	s := section{
		Title:  view.GroupTitle(comparison, group),
		Text:   view.GroupRemarks(comparison, group),
		Table:  view.Ranking(group).Filled(),
		Legend: view.Legend,
	}
	return s.withFigures(name, append([]figure{runsChart(group, measure)}, tuningCharts(&group.Verdict, measure)...)...)
}

// HTML returns the page.
func (r *Report) HTML() ([]byte, error) {
	functions := template.FuncMap{"text": view.Text, "counts": view.Counts}
	layout := template.Must(template.New("").Funcs(functions).Parse(pageTemplate))
	var html bytes.Buffer
	if err := layout.Execute(&html, r); err != nil {
		return nil, err
	}
	return html.Bytes(), nil
}

// Figures returns each chart as an SVG and a PDF file, by the file's name.
func (r *Report) Figures() (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, s := range r.Sections {
		for _, f := range s.Figures {
			svg, err := f.svgFile()
			if err != nil {
				return nil, err
			}
			pdf, err := f.pdfFile()
			if err != nil {
				return nil, err
			}
			files[f.name+".svg"] = svg
			files[f.name+".pdf"] = pdf
		}
	}
	return files, nil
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
