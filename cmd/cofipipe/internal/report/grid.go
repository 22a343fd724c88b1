package report

import (
	"cmp"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

func gridFigures(all *sweep.Verdict, measure string) []figure {
	v := all.Plane()
	if len(v.Axes) == 0 {
		return nil
	}
	which := view.PlaneWords(all) + " " + measure
	return []figure{heatMap(v, which+". Darker is better."), againstLambda(v, measure, which+", with a line for each feature count.")}
}

func heatMap(v *sweep.Verdict, caption string) figure {
	p, lambdas, features := newPlot("features", "lambda"), v.Values("lambda"), v.Values("features")
	worst := slices.MaxFunc(v.Cells, func(a, b *sweep.Cell) int { return cmp.Compare(a.Gap, b.Gap) }).Gap
	for row, lambda := range lambdas {
		for column, k := range features {
			cell, x, y := v.At(lambda, k), float64(column), float64(row)
			tile, _ := plotter.NewPolygon(plotter.XYs{{X: x - .5, Y: y - .5}, {X: x + .5, Y: y - .5}, {X: x + .5, Y: y + .5}, {X: x - .5, Y: y + .5}})
			label, _ := plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{{X: x, Y: y}}, Labels: []string{view.Mark(cell)}})
			style := &label.TextStyle[0]
			style.Font, style.XAlign, style.YAlign = sans, text.XCenter, text.YCenter
			style.Font.Size = min(10, 50/vg.Length(len(features)), 150/vg.Length(len(lambdas)))
			if tile.LineStyle.Color, tile.Color = color.White, (color.Gray{Y: 244}); cell != nil && cell.RMSE != nil {
				goodness := 1 - math.Sqrt(cell.Gap/max(worst, 1e-300)) // the root spreads out the cells near the best
				if tile.Color = shade(goodness); goodness > 0.55 {
					style.Color = color.White
				}
			}
			p.Add(tile, label)
		}
	}
	p.X.Tick.Marker, p.Y.Tick.Marker = nominal(features), nominal(lambdas)
	return figure{caption, p}
}

func nominal(values []any) plot.ConstantTicks {
	positions := make([]float64, len(values))
	for j := range positions {
		positions[j] = float64(j)
	}
	return ticks(12, positions, func(j int) string { return view.Brief(values[j]) })
}

func againstLambda(v *sweep.Verdict, measure, caption string) figure {
	p, lambdas := newPlot("lambda", measure), []float64{}
	for _, value := range v.Values("lambda") {
		if lambda, isNumber := value.(float64); isNumber {
			lambdas = append(lambdas, lambda)
		}
	}
	if len(lambdas) < 2 {
		return figure{}
	}
	var all []series
	for _, k := range v.Values("features") {
		line := series{name: view.Brief(k) + " features"}
		for _, lambda := range lambdas {
			if cell := v.At(lambda, k); cell != nil && cell.RMSE != nil {
				line.points = append(line.points, plotter.XY{X: lambda, Y: *cell.RMSE})
			}
		}
		all = append(all, line)
	}
	f := lineFigure(caption, p, all...)
	if p.X.Min < p.X.Max {
		logAxis(&p.X, lambdas)
	}
	return f
}

// sweepCurves draws the learning curves of the cells that share the winner's feature count.
func sweepCurves(v *sweep.Verdict) figure {
	var all []series
	for _, cell := range v.Cells {
		if cell.Params["features"] == v.Winner().Params["features"] && len(all) < len(colours) {
			all = append(all, series{view.Describe(v, cell), curve(cell.Objectives)})
		}
	}
	return lineFigure("Learning curves of the cells with the best feature count, on the first fold.", iterationPlot(), all...)
}
