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
	history, err := stages.Load(ctx, project, run, optimize.Records)
	if err != nil {
		return section{}, err
	}
	errors, err := stages.Load(ctx, project, run, evaluate.Details)
	if err != nil {
		return section{}, err
	}
	return section{
		Title:   "Run " + view.Name(run) + ": " + view.ModelWords(run),
		Figures: []figure{learningCurve(history.Objectives), searchCurve(history.Trials), errorByPopularity(errors)},
	}, nil
}

func iterationPlot() *plot.Plot {
	p := newPlot("iteration", "objective")
	p.X.Tick.Marker = plot.TickerFunc(iterationTicks)
	return p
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
	return lineFigure(caption, iterationPlot(), objectiveSeries("", objectives))
}

func searchCurve(trials []optimize.Trial) figure {
	byLambda := func(a, b optimize.Trial) int { return cmp.Compare(a.Lambda, b.Lambda) }
	var line series
	var lambdas []float64
	for _, trial := range slices.SortedFunc(slices.Values(trials), byLambda) {
		line.add(trial.Lambda, trial.RMSE)
		lambdas = append(lambdas, trial.Lambda)
	}
	p := newPlot("lambda", "RMSE within the training rows")
	scaleForLambdas(&p.X, lambdas)
	return lineFigure("The search for lambda, on a tenth of the training rows.", p, line)
}

// errorByPopularity has a point for the items with 0 training ratings, with 1, with 2 or 3, with 4 to 7, and so on.
func errorByPopularity(errors *evaluate.Breakdown) figure {
	const (
		mostTicks   = 9
		trustedRows = 20 // fewer would show only noise, unless the data are small
	)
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
	p := newPlot("training ratings of the item, at least", "RMSE")
	p.X.Tick.Marker = thinned(ticks, mostTicks)
	return lineFigure("Error by how many ratings an item has.", p, model, baseline)
}
