package report

import (
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// tuningCharts draw a metric against lambda and the feature count.
func tuningCharts(verdict *sweep.Verdict, measure string) []figure {
	lambda, features := verdict.PlaneAxes()
	charts := []figure{
		alongSetting(verdict, lambda, measure, "Too small a lambda fits the noise, and too large a one fits nothing."),
		alongSetting(verdict, features, measure, "More features fit the training rows better, but not always the others."),
	}
	plane := verdict.Plane()
	if !verdict.HasGrid() || len(plane.Cells) < fewestPoints {
		return charts
	}
	subject := view.GridTitle(verdict) + " " + measure
	return append(charts, heatMap(plane, subject+". Darker is better."), lambdaLines(plane, measure, subject))
}

// bestLine returns the cells that differ only in one setting from the best of those that have it.
func bestLine(verdict *sweep.Verdict, setting string) []*sweep.Cell {
	if line := verdict.Line(setting); len(line) >= fewestPoints {
		return line
	}
	return verdict.Plane().Line(setting)
}

// alongSetting draws the metric against a setting and, where the cells have it, the training error too.
// The lesson is what those two show together.
func alongSetting(verdict *sweep.Verdict, setting, measure, lesson string) figure {
	cells := bestLine(verdict, setting)
	if len(cells) < fewestPoints {
		return figure{}
	}
	var values []float64
	for _, cell := range cells {
		values = append(values, cell.Params[setting].(float64))
	}
	chart := figure{name: setting, plot: newPlot(setting, measure), Caption: "Against " + setting}
	if fixed := view.SettingWords(cells[0], without(verdict.Axes, setting)); fixed != "" {
		chart.Caption += ", with " + fixed
	}
	chart.Caption += "."
	position := byRatio(&chart.plot.X, values)
	var held, training series
	for at, cell := range cells {
		held.add(position(values[at]), *cell.Value)
		if cell.TrainRMSE != nil {
			training.add(position(values[at]), *cell.TrainRMSE)
		}
		if cell.Best {
			chart.plot.Add(ring(held.points[at]))
		}
	}
	lines := []series{held}
	if len(training.points) == len(cells) {
		held.name = "validation"
		training.name = "training"
		lines = []series{held, training}
		chart.plot.Y.Label.Text = verdict.Metric().Label
		chart.Caption += " " + lesson
	}
	return chart.withLines(lines...).notCrushedBy(position(0), lines)
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}

// ring marks the best point.
func ring(centre plotter.XY) *plotter.Scatter {
	style := draw.GlyphStyle{Color: charcoal, Shape: draw.RingGlyph{}, Radius: 5}
	return &plotter.Scatter{XYs: plotter.XYs{centre}, GlyphStyle: style}
}

// lambdaLines draws the metric against lambda, with a line for each feature count.
func lambdaLines(plane *sweep.Verdict, measure, subject string) figure {
	rows, columns := plane.PlaneAxes()
	var lambdas []float64
	for _, value := range plane.Values(rows) {
		if lambda, isNumber := value.(float64); isNumber {
			lambdas = append(lambdas, lambda)
		}
	}
	chart := figure{name: "lines", plot: newPlot(rows, measure), Caption: subject + ", with a line for each feature count."}
	position := byRatio(&chart.plot.X, lambdas)
	var lines []series
	for _, features := range plane.Values(columns) {
		line := series{name: view.Brief(features) + " features"}
		for _, lambda := range lambdas {
			if cell := plane.At(lambda, features); cell != nil && cell.Value != nil {
				line.add(position(lambda), *cell.Value)
			}
		}
		lines = append(lines, line)
	}
	return chart.withLines(lines...).notCrushedBy(position(0), lines)
}

// notCrushedBy lets the lines leave the chart at a lambda of 0, whose place on the axis is given,
// if they would flatten the rest.
func (f figure) notCrushedBy(zero float64, lines []series) figure {
	const leastShare = 0.4 // of the height, for the rest
	var rest []float64
	for _, line := range lines {
		for _, point := range line.points {
			if point.X > zero {
				rest = append(rest, point.Y)
			}
		}
	}
	if f.plot == nil || len(rest) == 0 {
		return f
	}
	lowest, highest := slices.Min(rest), slices.Max(rest)
	spread := highest - lowest
	axis := &f.plot.Y
	isFlat := spread <= flatShare*highest
	if isFlat || spread >= leastShare*(axis.Max-axis.Min) {
		return f
	}
	axis.Min = max(axis.Min, lowest-spread/2)
	axis.Max = min(axis.Max, highest+spread/2)
	f.Caption += " At " + f.plot.X.Label.Text + " 0, lines run off the chart."
	return f
}

// sweepCurves draws the learning curves of the best cell and those with other lambdas, while colours last.
func sweepCurves(verdict *sweep.Verdict) figure {
	var lines []series
	for _, cell := range bestLine(verdict, "lambda") {
		if cell.Params["lambda"] != 0.0 { // its long, low curve would crush the others
			lines = append(lines, objectiveSeries(view.Describe(cell, []string{"lambda"}), cell.Objectives))
		}
	}
	if len(lines) < 2 {
		return figure{}
	}
	chart := iterationChart("Learning curves of the best cell and those with other lambdas, on the first fold.")
	return chart.withLines(lines[:min(len(lines), len(lineColors))]...)
}
