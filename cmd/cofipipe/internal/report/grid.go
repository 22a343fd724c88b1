package report

import (
	"image/color"
	"slices"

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
	var gaps []float64
	for _, cell := range plane.Cells {
		gaps = append(gaps, cell.Behind())
	}
	slices.Sort(gaps)
	least, usual := gaps[0], gaps[len(gaps)/2]

	p := newPlot(columns, rows)
	for row, lambda := range lambdas {
		for column, features := range featureCounts {
			cell := plane.At(lambda, features)
			if cell == nil {
				continue
			}
			centre := plotter.XY{X: float64(column), Y: float64(row)}
			fill, ink := tileColors(cell, least, usual)
			p.Add(tile(centre, fill), tileLabel(centre, view.Mark(cell, view.Figure(plane.Metric(), cell.Value)), ink, fontSize))
		}
	}
	p.X.Tick.Marker = evenTicks(featureCounts)
	p.Y.Tick.Marker = evenTicks(lambdas)
	return figure{name: "grid", Caption: caption, plot: p}
}

// tileColors are half dark at the usual gap. So a cell that is far behind does not make all the others look alike.
func tileColors(cell *sweep.Cell, leastGap, usualGap float64) (fill, ink color.Color) {
	const tooDarkForBlack = 0.55
	if cell.Value == nil {
		return emptyTile, color.Black
	}
	behind := cell.Behind() - leastGap
	darkness := 1 - shareOf(behind, behind+usualGap-leastGap)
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
