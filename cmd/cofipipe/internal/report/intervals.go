package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// otherAxesChart draws a sweep's choices apart from lambda and features, each at its best.
func otherAxesChart(verdict *sweep.Verdict, measure string) figure {
	axes := verdict.OtherAxes()
	label := func(cell *sweep.Cell) string {
		var values []string
		for _, axis := range axes {
			if value, ok := cell.Params[axis]; ok {
				values = append(values, view.AxisValue(axis, value))
			}
		}
		return strings.Join(values, ", ")
	}
	caption := "By " + strings.Join(axes, ", ")
	if len(axes) < len(verdict.Axes) {
		caption += ", each at its best"
	}
	chart := intervalChart(verdict.BestOfPlanes(), label, measure, caption+".")
	if chart.plot != nil {
		chart.plot.Y.Label.Text = strings.Join(axes, ", ")
	}
	return chart
}

func runsChart(group *sweep.Group, measure string) figure {
	return intervalChart(group.Cells, cellLabel, measure, "Each run.")
}

// intervalChart draws a row for each cell, given the best first: its value, and how sure its distance from the best is.
func intervalChart(cells []*sweep.Cell, label func(*sweep.Cell) string, measure, caption string) figure {
	const (
		mostRows    = 14
		mostLetters = 24
	)
	if len(cells) < fewestPoints {
		return figure{}
	}
	if len(cells) > mostRows {
		cells = cells[:mostRows]
		caption += fmt.Sprintf(" Only the best %d are shown.", mostRows)
	}
	p := newPlot(measure, "")
	p.Add(rules(true))
	best := *cells[0].Value
	top := float64(len(cells)) - 0.5
	reference := draw.LineStyle{Color: charcoal, Width: 0.75, Dashes: []vg.Length{3, 2}}
	p.Add(&plotter.Line{XYs: plotter.XYs{{X: best, Y: -0.5}, {X: best, Y: top}}, LineStyle: reference})

	var ticks plot.ConstantTicks
	for _, cell := range slices.Backward(cells) {
		y := float64(len(ticks))
		ticks = append(ticks, plot.Tick{Value: y, Label: runewidth.Truncate(view.Printable(label(cell)), mostLetters, "…")})
		ends := plotter.XYs{{X: best + cell.Interval[0], Y: y}, {X: best + cell.Interval[1], Y: y}}
		dot := draw.GlyphStyle{Color: blue, Shape: draw.CircleGlyph{}, Radius: 3}
		p.Add(
			&plotter.Line{XYs: ends, LineStyle: draw.LineStyle{Color: blue, Width: 1.5}},
			&plotter.Scatter{XYs: plotter.XYs{{X: *cell.Value, Y: y}}, GlyphStyle: dot},
		)
	}
	p.Y.Tick.Marker = ticks
	p.X.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick { return spaced(roundTicks(from, to)) })
	widen(&p.X)
	caption += " A bar is the 95% interval of the difference from the best, which the dashed line marks."
	return figure{name: "intervals", Caption: caption, plot: p}
}
