package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// The colours of a heat map's tiles.
var (
	worstTile = color.RGBA{R: 222, G: 235, B: 247, A: 255}
	bestTile  = color.RGBA{R: 8, G: 69, B: 148, A: 255}
	emptyTile = color.Gray{Y: 244}
)

// gridFigures draws the cells that differ only in lambda and features.
func gridFigures(verdict *sweep.Verdict, measure string) []figure {
	plane := verdict.Plane()
	if len(plane.Axes) == 0 {
		return nil
	}
	subject := view.GridTitle(verdict) + " " + measure
	return []figure{
		heatMap(plane, subject+". Darker is better."),
		againstLambda(plane, measure, subject+", with a line for each feature count."),
	}
}

func heatMap(plane *sweep.Verdict, caption string) figure {
	// A label fits its tile if the font's size, times the number of columns or rows, stays within these.
	const (
		pointsAcross = 50
		pointsDown   = 150
	)
	rows, columns := plane.PlaneAxes()
	lambdas := plane.Values(rows)
	featureCounts := plane.Values(columns)
	fontSize := min(sans.Size, pointsAcross/vg.Length(len(featureCounts)), pointsDown/vg.Length(len(lambdas)))
	widestGap := 0.0
	for _, cell := range plane.Cells {
		widestGap = max(widestGap, cell.Behind())
	}

	p := newPlot(columns, rows)
	for row, lambda := range lambdas {
		for column, features := range featureCounts {
			cell := plane.At(lambda, features)
			if cell == nil {
				continue
			}
			centre := plotter.XY{X: float64(column), Y: float64(row)}
			fill, ink := tileColors(cell, widestGap)
			p.Add(tile(centre, fill), tileLabel(centre, view.Mark(cell, view.Figure(plane.Metric(), cell.Value)), ink, fontSize))
		}
	}
	p.X.Tick.Marker = evenTicks(featureCounts)
	p.Y.Tick.Marker = evenTicks(lambdas)
	return figure{Caption: caption, plot: p}
}

func tileColors(cell *sweep.Cell, widestGap float64) (fill, ink color.Color) {
	const tooDarkForBlack = 0.55
	if cell == nil || cell.Value == nil {
		return emptyTile, color.Black
	}
	darkness := 1 - math.Sqrt(shareOf(cell.Behind(), widestGap)) // the root spreads out the cells near the best
	fill = blend(worstTile, bestTile, darkness)
	if darkness > tooDarkForBlack {
		return fill, color.White
	}
	return fill, color.Black
}

// tile is a square whose sides are 1.
func tile(centre plotter.XY, fill color.Color) *plotter.Polygon {
	square, _ := plotter.NewPolygon(plotter.XYs{ // it fails only for points that are not finite
		{X: centre.X - 0.5, Y: centre.Y - 0.5},
		{X: centre.X + 0.5, Y: centre.Y - 0.5},
		{X: centre.X + 0.5, Y: centre.Y + 0.5},
		{X: centre.X - 0.5, Y: centre.Y + 0.5},
	})
	square.Color = fill
	square.LineStyle.Color = color.White
	return square
}

func tileLabel(centre plotter.XY, words string, ink color.Color, size vg.Length) *plotter.Labels {
	label, _ := plotter.NewLabels(plotter.XYLabels{XYs: plotter.XYs{centre}, Labels: []string{words}})
	style := &label.TextStyle[0]
	style.Color = ink
	style.Font = sans
	style.Font.Size = size
	style.XAlign = text.XCenter
	style.YAlign = text.YCenter
	return label
}

func againstLambda(plane *sweep.Verdict, measure, caption string) figure {
	rows, columns := plane.PlaneAxes()
	var lambdas []float64
	for _, value := range plane.Values(rows) {
		if lambda, isNumber := value.(float64); isNumber {
			lambdas = append(lambdas, lambda)
		}
	}
	if len(lambdas) < 2 {
		return figure{}
	}
	var lines []series
	for _, features := range plane.Values(columns) {
		line := series{name: view.Brief(features) + " features"}
		for _, lambda := range lambdas {
			if cell := plane.At(lambda, features); cell != nil && cell.Value != nil {
				line.add(lambda, *cell.Value)
			}
		}
		lines = append(lines, line)
	}
	p := newPlot(rows, measure)
	chart := lineFigure(caption, p, lines...)
	if p.X.Min < p.X.Max {
		scaleForLambdas(&p.X, lambdas)
	}
	return chart
}

// sweepCurves draws the learning curves of the cells that share the winner's feature count, while colours last.
func sweepCurves(verdict *sweep.Verdict) figure {
	bestFeatures := verdict.Winner().Params["features"]
	var lines []series
	for _, cell := range verdict.Cells {
		if cell.Params["features"] == bestFeatures && len(lines) < len(lineColors) {
			lines = append(lines, objectiveSeries(view.Describe(cell, verdict.Axes), cell.Objectives))
		}
	}
	const caption = "Learning curves of the cells with the best feature count, on the first fold."
	return lineFigure(caption, iterationPlot(), lines...)
}
