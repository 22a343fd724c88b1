package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// This file finds the shape of a set of cells: its axes, its edges, and a plane to show as a table.

// axesOf lists the settings in which the cells differ.
func axesOf(cells []*Cell) []string {
	cells = slices.DeleteFunc(slices.Clone(cells), func(c *Cell) bool { return c.Name != "" }) // they have no settings
	axes := []string{}
	for _, s := range stages.Schema {
		values := valuesOf(cells, s.Name)
		// A setting that is absent for want of a use is no difference, but a file that is absent is.
		lacks := func(c *Cell) bool { return c.Params[s.Name] == nil }
		someLackIt := s.Stage == ingest.Name && len(values) == 1 && slices.ContainsFunc(cells, lacks)
		differs := len(values) > 1 || someLackIt
		if s.Stage != export.Name && differs && !followsAnother(s, cells) {
			axes = append(axes, s.Name)
		}
	}
	return axes
}

// followsAnother says whether every cell has the default that another setting gives it, as a solver does its iterations.
func followsAnother(s settings.Setting, cells []*Cell) bool {
	if s.DefaultsBy == "" {
		return false
	}
	defaults := map[any]any{nil: s.Typed(stages.Schema.Resolve(nil)[s.Name])} // by the other setting's value
	for _, other := range valuesOf(cells, s.DefaultsBy) {
		resolved := stages.Schema.Resolve(settings.Values{s.DefaultsBy: fmt.Sprint(other)})
		defaults[other] = s.Typed(resolved[s.Name])
	}
	isOwn := func(c *Cell) bool {
		return c.Params[s.Name] != nil && c.Params[s.Name] != defaults[c.Params[s.DefaultsBy]]
	}
	return !slices.ContainsFunc(cells, isOwn)
}

// Values returns the distinct values that the cells have for a setting, numbers first and rising.
func (v *Verdict) Values(name string) []any { return valuesOf(v.Cells, name) }

func valuesOf(cells []*Cell, name string) (values []any) {
	seen := map[string]bool{}
	for _, cell := range cells {
		value, ok := cell.Params[name]
		if spelled := spell(value); ok && !seen[spelled] {
			seen[spelled] = true
			values = append(values, value)
		}
	}
	slices.SortStableFunc(values, func(a, b any) int { return cmp.Compare(number(a), number(b)) })
	return values
}

// spell makes any value comparable, a list of files included.
func spell(value any) string { return fmt.Sprintf("%#v ", value) }

// number sorts words after all numbers.
func number(value any) float64 {
	if n, ok := value.(float64); ok {
		return n
	}
	return math.Inf(1)
}

// placeApartFrom spells a cell's place on all the axes but some.
func (v *Verdict) placeApartFrom(c *Cell, some ...string) (place string) {
	for _, axis := range v.Axes {
		if !slices.Contains(some, axis) {
			place += spell(c.Params[axis])
		}
	}
	return place
}

// Edge is a setting whose best value is the least or greatest that was tried.
type Edge struct {
	Setting string
	Highest bool
}

// tunable lists the settings whose numbers lie on a scale that has a best point.
var tunable = []string{"lambda", "features", "lambda-exponent", "damping", "rank-lambda", "rank-features", "rank-confidence", "half-life"}

// Edges says in which directions a better cell may lie beyond the grid.
func (v *Verdict) Edges() (edges []Edge) {
	winner := v.Winner()
	for _, name := range tunable {
		var tried []float64 // on the line through the winner
		for _, c := range v.Cells {
			value, isNumber := c.Params[name].(float64)
			if isNumber && v.placeApartFrom(c, name) == v.placeApartFrom(winner, name) {
				tried = append(tried, value)
			}
		}
		best, isNumber := winner.Params[name].(float64)
		switch {
		case !isNumber || slices.Min(tried) == slices.Max(tried):
		case best == slices.Max(tried):
			edges = append(edges, Edge{Setting: name, Highest: true})
		case best == slices.Min(tried) && best > 0:
			edges = append(edges, Edge{Setting: name})
		}
	}
	return edges
}

// PlaneAxes names the settings of the rows and the columns of a table of the cells.
func (v *Verdict) PlaneAxes() (lambda, features string) {
	features = featuresOf(v.Metric())
	switch {
	case !v.Metric().OfLists():
		return "lambda", features
	case slices.Contains(v.Axes, "rank-confidence") && !slices.Contains(v.Axes, "rank-lambda"):
		return "rank-confidence", features
	}
	return "rank-lambda", features
}

// featuresOf names the setting that gives the size of the model which a metric scores.
func featuresOf(by *metric.Metric) string {
	if by.OfLists() {
		return "rank-features"
	}
	return "features"
}

// Plane returns the largest set of cells that differ only in the PlaneAxes; of equal sets, the better.
func (v *Verdict) Plane() *Verdict {
	lambda, features := v.PlaneAxes()
	planes := map[string][]*Cell{}
	for _, c := range v.Cells {
		if c.Params[lambda] != nil {
			place := v.placeApartFrom(c, lambda, features)
			planes[place] = append(planes[place], c)
		}
	}
	var largest []*Cell
	for _, c := range v.BestFirst() {
		if plane := planes[v.placeApartFrom(c, lambda, features)]; c.Value != nil && len(plane) > len(largest) {
			largest = plane
		}
	}
	return &Verdict{By: v.By, Cells: largest, Axes: axesOf(largest)}
}

// HasGrid says whether the cells of the Plane differ along both of its axes.
func (v *Verdict) HasGrid() bool {
	lambda, features := v.PlaneAxes()
	axes := v.Plane().Axes
	return slices.Contains(axes, lambda) && slices.Contains(axes, features)
}

// At returns the best cell with the given values of the PlaneAxes, or nil.
func (v *Verdict) At(lambda, features any) *Cell {
	row, column := v.PlaneAxes()
	there := slices.DeleteFunc(slices.Clone(v.Cells), func(c *Cell) bool {
		return c.Params[row] != lambda || c.Params[column] != features
	})
	if len(there) == 0 {
		return nil
	}
	return slices.MinFunc(there, byGap)
}

// BestFirst returns the cells from the best to the worst, and then the failed ones.
func (v *Verdict) BestFirst() []*Cell { return slices.SortedStableFunc(slices.Values(v.Cells), byGap) }

// byGap puts the best cell first, and failed ones last.
func byGap(a, b *Cell) int {
	gap := func(c *Cell) float64 {
		if c.Value == nil {
			return math.Inf(1)
		}
		return c.Behind()
	}
	return cmp.Compare(gap(a), gap(b))
}

// Line returns the fitted cells that differ from the best one only in a setting whose value is a number, in its order.
func (v *Verdict) Line(setting string) (line []*Cell) {
	if len(v.Cells) == 0 {
		return nil
	}
	place := v.placeApartFrom(slices.MinFunc(v.Cells, byGap), setting)
	for _, c := range v.Cells {
		_, isNumber := c.Params[setting].(float64)
		if isNumber && c.Value != nil && v.placeApartFrom(c, setting) == place {
			line = append(line, c)
		}
	}
	slices.SortStableFunc(line, func(a, b *Cell) int { return cmp.Compare(number(a.Params[setting]), number(b.Params[setting])) })
	return line
}

// OtherAxes lists the axes that are not the PlaneAxes.
func (v *Verdict) OtherAxes() []string {
	lambda, features := v.PlaneAxes()
	return slices.DeleteFunc(slices.Clone(v.Axes), func(axis string) bool { return axis == lambda || axis == features })
}

// BestOfPlanes returns the best cell for each choice on the OtherAxes, the best first.
func (v *Verdict) BestOfPlanes() (best []*Cell) {
	lambda, features := v.PlaneAxes()
	seen := map[string]bool{}
	for _, c := range v.BestFirst() {
		place := v.placeApartFrom(c, lambda, features)
		if c.Value != nil && !seen[place] {
			seen[place] = true
			best = append(best, c)
		}
	}
	return best
}
