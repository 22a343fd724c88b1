package report

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/optimize"
)

// fitSection shows how a run's fit went, and where its errors lie.
func fitSection(ctx context.Context, project *stages.Project, run *stages.Run) (section, error) {
	if run.Fit == nil {
		return section{}, nil
	}
	history, err := stages.Load(ctx, project, run, optimize.Records)
	if err != nil {
		return section{}, err
	}
	errors, err := stages.Load(ctx, project, run, evaluate.Details)
	if err != nil {
		return section{}, err
	}
	s := section{Title: "The fit of run " + view.Name(run)}
	byPopularity := errorByPopularity(errors, run.Data.Test > 0)
	return s.withFigures("fit", learningCurve(history.Objectives), searchCurve(history.Trials), byPopularity), nil
}

func iterationChart(caption string) figure {
	p := newPlot("iteration", "objective")
	p.X.Tick.Marker = plot.TickerFunc(wholeTicks)
	return figure{name: "learning-curve", Caption: caption, plot: p}
}

// objectiveSeries keeps every early iteration, and fewer and fewer of the later ones.
func objectiveSeries(name string, objectives []float64) series {
	const keptInFull = 100
	line := series{name: name}
	for at := 0; at < len(objectives); at += 1 + at/keptInFull {
		line.add(float64(at+1), objectives[at])
	}
	return line
}

func learningCurve(objectives []float64) figure {
	const caption = "The learning curve: the objective after each iteration."
	return iterationChart(caption).withLines(objectiveSeries("", objectives))
}

func searchCurve(trials []optimize.Trial) figure {
	byLambda := func(a, b optimize.Trial) int { return cmp.Compare(a.Lambda, b.Lambda) }
	trials = slices.SortedFunc(slices.Values(trials), byLambda)
	var lambdas []float64
	for _, trial := range trials {
		lambdas = append(lambdas, trial.Lambda)
	}
	p := newPlot("lambda", "validation RMSE")
	position := byRatio(&p.X, lambdas)
	var line series
	for _, trial := range trials {
		line.add(position(trial.Lambda), trial.RMSE)
	}
	return figure{name: "search", Caption: "The search for lambda, within the training rows.", plot: p}.withLines(line)
}

// errorByPopularity has a point for the items with 0 training ratings, with 1, with 2 or 3, with 4 to 7, and so on.
func errorByPopularity(errors *evaluate.Breakdown, heldOut bool) figure {
	const trustedRows = 20 // fewer would show only noise, unless the data are small
	fullest := 0
	for _, tally := range errors.ByPopularity {
		fullest = max(fullest, tally.Rows)
	}
	enoughRows := min(trustedRows, 1+fullest/10)

	model := series{name: "model"}
	baseline := series{name: "baseline"}
	var ticks []plot.Tick
	for bin, tally := range errors.ByPopularity {
		if tally.Rows < enoughRows {
			continue
		}
		x := float64(bin)
		model.add(x, tally.RMSE())
		baseline.add(x, errors.Baseline[bin].RMSE())
		leastRatings := (1 << bin) / 2
		ticks = append(ticks, plot.Tick{Value: x, Label: strconv.Itoa(leastRatings)})
	}
	measure := "training RMSE"
	caption := "Error by how many ratings an item has, on rows that the fit has seen. It is larger on new ones."
	if heldOut {
		measure = "test RMSE"
		caption = "Error by how many ratings an item has."
	}
	p := newPlot("training ratings of the item, at least", measure)
	p.X.Tick.Marker = spaced(ticks)
	chart := figure{name: "popularity", Caption: caption, plot: p}
	return chart.withLines(model, baseline)
}
