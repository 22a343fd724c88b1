package report

import (
	"fmt"
	"html/template"
	"image/color"
	"math"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// figure is a chart. One without a caption had nothing to show, and is left out.
type figure struct {
	Caption string
	plot    *plot.Plot
}

// SVG draws the chart. The canvas escapes all text.
func (f figure) SVG() (template.HTML, error) {
	canvas := vgsvg.New(300, 230)
	f.plot.Draw(draw.Crop(draw.New(canvas), 2, -8, 2, -4))
	var svg strings.Builder
	_, err := canvas.WriteTo(&svg)
	_, element, _ := strings.Cut(svg.String(), "<svg")
	return template.HTML("<svg" + element), err
}

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// colours can be told apart with any common colour blindness (Okabe and Ito).
var colours = []color.RGBA{{0, 114, 178, 255}, {230, 159, 0, 255}, {0, 158, 115, 255}, {213, 94, 0, 255},
	{204, 121, 167, 255}, {86, 180, 233, 255}, {60, 60, 60, 255}}

func newPlot(x, y string) *plot.Plot {
	p := plot.New()
	p.X.Label.Text, p.Y.Label.Text = x, y
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle.Font, axis.Tick.Label.Font, axis.Label.Padding = sans, sans, 4
	}
	p.Legend.TextStyle.Font, p.Legend.Top, p.Legend.Padding = sans, true, 2
	p.Y.Tick.Marker = plot.TickerFunc(func(from, to float64) []plot.Tick {
		all := plot.DefaultTicks{}.Ticks(from, to)
		for j := range all {
			all[j].Label = strings.TrimSuffix(all[j].Label, ".00")
		}
		return all
	})
	return p
}

// series is one line of a chart.
type series struct {
	name   string
	points plotter.XYs
}

func lineFigure(caption string, p *plot.Plot, all ...series) figure {
	grid, named := plotter.NewGrid(), 0
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 230}
	p.Add(grid)
	f := figure{plot: p}
	for s, one := range all {
		line, dots, err := plotter.NewLinePoints(one.points)
		if err != nil || len(one.points) == 0 {
			continue
		}
		line.Color, line.Width = colours[s%len(colours)], 1.5
		dots.Color, dots.Shape, dots.Radius = line.Color, draw.CircleGlyph{}, 2.2
		if p.Add(line); len(one.points) <= 20 {
			p.Add(dots)
		}
		if f.Caption = caption; one.name != "" {
			p.Legend.Add(one.name, line)
			named++
		}
	}
	// Leave room for the legend above the lines.
	p.Y.Max += (p.Y.Max - p.Y.Min) * 0.09 * float64(named)
	return f
}

// ticks labels the given positions, thinned to what fits.
func ticks(most int, positions []float64, label func(j int) string) (all plot.ConstantTicks) {
	for j := 0; j < len(positions); j += (len(positions) + most - 1) / most {
		all = append(all, plot.Tick{Value: positions[j], Label: label(j)})
	}
	return all
}

// logAxis spaces lambdas by ratio, unless one is zero, and labels them.
func logAxis(axis *plot.Axis, values []float64) {
	if len(values) > 1 && values[0] > 0 {
		axis.Scale = plot.LogScale{}
	}
	axis.Tick.Marker = ticks(7, values, func(j int) string { return fmt.Sprintf("%.3g", values[j]) })
}

// shade goes from pale at 0 to dark blue at 1.
func shade(x float64) color.Color {
	x = min(max(x, 0), 1)
	mix := func(pale, dark float64) uint8 { return uint8(math.Round(pale + x*(dark-pale))) }
	return color.RGBA{mix(222, 8), mix(235, 69), mix(247, 148), 255}
}
