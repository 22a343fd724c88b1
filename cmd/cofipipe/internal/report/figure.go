package report

import (
	"html/template"
	"image/color"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// The size of a chart, and the margins that keep its outermost labels whole, in points.
const (
	figureWidth  = 300
	figureHeight = 230
	leftMargin   = 2
	rightMargin  = 8
	bottomMargin = 2
	topMargin    = 4
)

var sans = font.Font{Typeface: "Liberation", Variant: "Sans", Size: 10}

// These colours can be told apart with any common colour blindness (Okabe and Ito).
var (
	blue       = color.RGBA{R: 0, G: 114, B: 178, A: 255}
	orange     = color.RGBA{R: 230, G: 159, B: 0, A: 255}
	green      = color.RGBA{R: 0, G: 158, B: 115, A: 255}
	vermilion  = color.RGBA{R: 213, G: 94, B: 0, A: 255}
	purple     = color.RGBA{R: 204, G: 121, B: 167, A: 255}
	skyBlue    = color.RGBA{R: 86, G: 180, B: 233, A: 255}
	charcoal   = color.RGBA{R: 60, G: 60, B: 60, A: 255}
	lineColors = []color.RGBA{blue, orange, green, vermilion, purple, skyBlue, charcoal}
)

// figure is a chart. The zero value had nothing to show, and the page leaves it out.
type figure struct {
	Caption string
	plot    *plot.Plot
}

// SVG draws the chart as an element of a page. The canvas escapes all text.
func (f figure) SVG() (template.HTML, error) {
	canvas := vgsvg.New(figureWidth, figureHeight)
	f.plot.Draw(draw.Crop(draw.New(canvas), leftMargin, -rightMargin, bottomMargin, -topMargin))
	var document strings.Builder
	if _, err := canvas.WriteTo(&document); err != nil {
		return "", err
	}
	_, afterPrologue, _ := strings.Cut(document.String(), "<svg")
	return template.HTML("<svg" + afterPrologue), nil
}

func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	labelAxis(&p.X, xLabel)
	labelAxis(&p.Y, yLabel)
	p.Y.Tick.Marker = plot.TickerFunc(shortTicks)
	p.Legend.TextStyle.Font = sans
	p.Legend.Top = true
	p.Legend.Padding = 2
	return p
}

// series is one line of a chart. The legend lists it if it has a name.
type series struct {
	name   string
	points plotter.XYs
}

func (s *series) add(x, y float64) {
	s.points = append(s.points, plotter.XY{X: x, Y: y})
}

// lineFigure draws the series on p. It leaves out one that is empty or not finite.
func lineFigure(caption string, p *plot.Plot, all ...series) figure {
	const (
		mostDots       = 20   // more would hide the line
		legendRowShare = 0.09 // of the height of the chart
	)
	p.Add(horizontalRules())
	drawn := 0
	legendRows := 0
	for at, s := range all {
		line, dots, err := plotter.NewLinePoints(s.points)
		if err != nil || len(s.points) == 0 {
			continue
		}
		line.Color = lineColors[at%len(lineColors)]
		line.Width = 1.5
		p.Add(line)
		drawn++
		if len(s.points) <= mostDots {
			dots.GlyphStyle = draw.GlyphStyle{Color: line.Color, Shape: draw.CircleGlyph{}, Radius: 2.2}
			p.Add(dots)
		}
		if s.name != "" {
			p.Legend.Add(s.name, line)
			legendRows++
		}
	}
	if drawn == 0 {
		return figure{}
	}
	// Leave room for the legend above the lines.
	p.Y.Max += (p.Y.Max - p.Y.Min) * legendRowShare * float64(legendRows)
	return figure{Caption: caption, plot: p}
}

func horizontalRules() *plotter.Grid {
	rules := plotter.NewGrid()
	rules.Vertical.Color = nil
	rules.Horizontal.Color = color.Gray{Y: 230}
	return rules
}

// blend returns the colour that lies a share of the way from one to another.
func blend(from, to color.RGBA, share float64) color.NRGBA {
	share = min(max(share, 0), 1)
	channel := func(a, b uint8) uint8 {
		return uint8(float64(a) + share*(float64(b)-float64(a)) + 0.5)
	}
	return color.NRGBA{R: channel(from.R, to.R), G: channel(from.G, to.G), B: channel(from.B, to.B), A: 255}
}

// shareOf returns part / whole, or zero if the whole is.
func shareOf(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}
