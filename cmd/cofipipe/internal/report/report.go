// Package report renders a comparison as one HTML page that needs no network and no script.
package report

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"html/template"
	"slices"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// Signature stands near the top of every report.
const Signature = `<meta name="generator" content="cofipipe">`

//go:embed page.html
var pageTemplate string

type page struct {
	Run      *stages.Run
	Facts    [][2]string
	Notes    []string
	Command  string
	Sections []section
}

type section struct {
	Title   string
	Text    []string
	Figures []figure
	Table   *view.Table
}

// Render reports on the named runs or, if there are none, on all runs and the latest sweep.
func Render(ctx context.Context, project *stages.Project, names []string) ([]byte, error) {
	comparison, err := sweep.Compare(ctx, project, names...)
	if err != nil {
		return nil, err
	}
	p := &page{}
	if len(comparison.Groups) > 0 {
		p.Run = comparison.Groups[0].Winner().Run
	} else if at := slices.IndexFunc(comparison.Unscored, func(r *stages.Run) bool { return r.Metrics != nil }); at >= 0 {
		p.Run = comparison.Unscored[at]
	} else {
		return nil, errors.New("no run has been evaluated, so there is nothing to report; make one with: cofipipe run all")
	}
	p.Command, p.Notes, p.Facts = view.Reproduce(p.Run), view.Notes(p.Run), facts(p.Run)
	if s := comparison.Sweep; s != nil {
		text := append([]string{"The sweep on " + s.Best.Data.Source + " that chose run " + view.Name(s.Best) + "."}, view.Conclusions(&s.Verdict)...)
		figures := append(gridFigures(&s.Verdict, "validation RMSE"), sweepCurves(&s.Verdict))
		p.Sections = append(p.Sections, section{view.SweepTitle(s), append(text, view.Legend), figures, view.Cells(&s.Verdict)})
	}
	for _, group := range comparison.Groups {
		p.Sections = append(p.Sections, section{view.GroupTitle(&group), []string{view.Legend}, gridFigures(&group, "test RMSE"), view.Ranking(&group)})
	}
	if len(comparison.Unscored) > 0 {
		p.Sections = append(p.Sections, section{Title: "Runs without a test RMSE", Table: view.Runs(comparison.Unscored, false)})
	}
	if err := p.addRun(ctx, project); err != nil {
		return nil, err
	}
	var html bytes.Buffer
	functions := template.FuncMap{"text": view.Text, "name": view.Name, "counts": view.Counts}
	err = template.Must(template.New("").Funcs(functions).Parse(pageTemplate)).Execute(&html, p)
	return html.Bytes(), err
}

func facts(r *stages.Run) [][2]string {
	if m := r.Metrics; r.Scored() {
		return [][2]string{{"test RMSE", view.Score(m.RMSE)}, {"baseline RMSE", view.Score(m.BaselineRMSE)}, {"MAE", view.Score(m.MAE)}}
	}
	return [][2]string{{"training RMSE; nothing was held out", view.Score(*r.Metrics.TrainRMSE)}}
}

// addRun adds the figures of the best run and of its data.
func (p *page) addRun(ctx context.Context, project *stages.Project) error {
	course, err := project.Course(ctx, p.Run)
	if err != nil {
		return err
	}
	errors, err := project.Errors(ctx, p.Run)
	if err != nil {
		return err
	}
	train, _, err := project.Ratings(ctx, p.Run)
	if err != nil {
		return err
	}
	p.Sections = append(p.Sections,
		section{Title: "Run " + view.Name(p.Run) + ": " + view.ModelWords(p.Run),
			Figures: []figure{learningCurve(course), searchCurve(course), errorByPopularity(errors)}},
		section{Title: "The training ratings", Figures: []figure{ratingMatrix(train), histogram(train)}})
	return nil
}
