package report

import (
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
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

// fewestPoints is the least that a chart shows. A table says as much about one or two.
const fewestPoints = 3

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
	name    string // of its files
	Caption string
	plot    *plot.Plot
	legend  []legendEntry
}

type legendEntry struct {
	name   string
	sample plot.Thumbnailer
}

func (f figure) drawOn(canvas vg.CanvasSizer) {
	area := draw.Crop(draw.New(canvas), leftMargin, -rightMargin, bottomMargin, -topMargin)
	legendHeight := f.drawLegend(area)
	f.plot.Draw(draw.Crop(area, 0, 0, 0, -legendHeight))
}

// drawLegend draws the entries in rows along the top, where they can cover no curve. It returns their height.
func (f figure) drawLegend(area draw.Canvas) (height vg.Length) {
	const (
		indent      = 36 // about where the axis stands
		rowHeight   = 13
		sampleWidth = 14
		gap         = 4
	)
	if len(f.legend) == 0 {
		return 0
	}
	style := f.plot.X.Tick.Label
	style.XAlign = text.XLeft
	style.YAlign = text.YCenter
	x := area.Max.X // so that the first entry starts a row
	for _, entry := range f.legend {
		width := sampleWidth + gap + style.Width(entry.name)
		if x+width > area.Max.X {
			x = area.Min.X + indent
			height += rowHeight
		}
		y := area.Max.Y - height + rowHeight/2
		box := vg.Rectangle{Min: vg.Point{X: x, Y: y - gap}, Max: vg.Point{X: x + sampleWidth, Y: y + gap}}
		entry.sample.Thumbnail(&draw.Canvas{Canvas: area.Canvas, Rectangle: box})
		area.FillText(style, vg.Point{X: x + sampleWidth + gap, Y: y}, entry.name)
		x += width + 3*gap
	}
	return height + 2*gap
}

func newPlot(xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	labelAxis(&p.X, xLabel)
	labelAxis(&p.Y, yLabel)
	p.Y.Tick.Marker = plot.TickerFunc(roundTicks)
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

// withLines draws the series on the figure's plot. It leaves out one that is empty or not finite,
// and gives up the figure if none is long enough.
func (f figure) withLines(all ...series) figure {
	const mostDots = 20 // more would hide the line
	f.plot.Add(rules(false))
	longest := 0
	for at, s := range all {
		line, dots, err := plotter.NewLinePoints(s.points)
		if err != nil || len(s.points) == 0 {
			continue
		}
		line.Color = lineColors[at%len(lineColors)]
		line.Width = 1.5
		if at >= len(lineColors) {
			line.Dashes = []vg.Length{4, 2}
		}
		f.plot.Add(line)
		longest = max(longest, len(s.points))
		if len(s.points) <= mostDots {
			dots.GlyphStyle = draw.GlyphStyle{Color: line.Color, Shape: draw.CircleGlyph{}, Radius: 2.2}
			f.plot.Add(dots)
		}
		if s.name != "" {
			f.legend = append(f.legend, legendEntry{name: s.name, sample: line})
		}
	}
	if longest < fewestPoints {
		return figure{}
	}
	widen(&f.plot.Y)
	return f
}

// rules are faint lines at the ticks of one axis.
func rules(vertical bool) *plotter.Grid {
	faint := color.Gray{Y: 230}
	grid := plotter.NewGrid()
	grid.Vertical.Color = nil
	grid.Horizontal.Color = faint
	if vertical {
		grid.Vertical, grid.Horizontal = grid.Horizontal, grid.Vertical
	}
	return grid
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
