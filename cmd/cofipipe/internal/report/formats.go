package report

import (
	"bytes"
	"html/template"
	"image"
	"strings"

	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgRepairs name fonts of the same widths for machines that lack ours, and stretch a picture to its axes.
var svgRepairs = strings.NewReplacer(
	`style="font-family:Liberation Sans;`, `style="font-family:Liberation Sans,Arial,Helvetica,sans-serif;`,
	`<image `, `<image preserveAspectRatio="none" image-rendering="pixelated" `,
)

func (f figure) svgFile() ([]byte, error) {
	canvas := vgsvg.New(figureWidth, figureHeight)
	f.drawOn(canvas)
	var file strings.Builder
	_, err := canvas.WriteTo(&file)
	return []byte(svgRepairs.Replace(file.String())), err
}

// SVG draws the chart as an element of a page. The canvas escapes all text.
func (f figure) SVG() (template.HTML, error) {
	file, err := f.svgFile()
	_, afterPrologue, _ := strings.Cut(string(file), "<svg")
	return template.HTML("<svg" + afterPrologue), err
}

func (f figure) pdfFile() ([]byte, error) {
	canvas := pdfCanvas{Canvas: vgpdf.New(figureWidth, figureHeight)}
	f.drawOn(canvas)
	var file bytes.Buffer
	_, err := canvas.WriteTo(&file)
	return file.Bytes(), err
}

// pdfCanvas corrects the two things that the library's canvas draws differently from an SVG.
type pdfCanvas struct {
	*vgpdf.Canvas
}

// DrawImage mirrors the picture, which the library draws upside down.
func (c pdfCanvas) DrawImage(place vg.Rectangle, picture image.Image) {
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{Y: place.Min.Y + place.Max.Y})
	c.Scale(1, -1)
	c.Canvas.DrawImage(place, picture)
}

// FillString writes Windows-1252, the encoding of the embedded font, with ? for any other character.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	var encoded []byte
	for _, r := range text {
		b, ok := charmap.Windows1252.EncodeRune(r)
		if !ok {
			b = '?'
		}
		encoded = append(encoded, b)
	}
	c.Canvas.FillString(face, at, string(encoded))
}
