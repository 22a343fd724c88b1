package input

import (
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// An edge is the first row or the first column of a grid.
type edge struct {
	name     string   // "row" or "column"
	cells    []string // the corner first
	labelled bool     // it holds ids
	counts   bool     // it holds the number of ratings in each row, as Jester's first column does
}

// size is the number of rows or columns that the edge takes from the ratings.
func (e edge) size() int {
	if e.labelled || e.counts {
		return 1
	}
	return 0
}

// manyLabels is more different whole numbers than a usual rating scale has.
const manyLabels = starScale + 2

// mustBeLabels reports whether cells hold words, or too many different whole numbers to be ratings.
func mustBeLabels(cells []string) bool {
	p := profileOf(cells)
	if p.numeric {
		return p.whole && len(cells) >= manyLabels && distinct(cells)
	}
	return countIf(cells, isBlank) < len(cells)
}

// couldBeLabels reports whether cells are all there, all different and no fractions.
func couldBeLabels(cells []string) bool {
	return len(cells) > 0 && distinct(cells) && !slices.ContainsFunc(cells, isBlank) && profileOf(cells).whole
}

// edges says what the first row and the first column hold.
func (g *grid) edges() (top, left edge) {
	top = edge{name: "row", cells: g.top}
	left = edge{name: "column", cells: g.left}
	top.labelled, left.labelled = g.labels()
	left.counts = !left.labelled && g.leftCountsRatings()
	return top, left
}

func (g *grid) labels() (top, left bool) {
	corner := g.top[0]
	across := g.top[1:max(table.Filled(g.top), 1)]
	var down []string
	for row := 1; row < len(g.rows); row++ {
		if !g.rows[row].empty {
			down = append(down, g.left[row])
		}
	}
	top = g.named || mustBeLabels(across)
	left = mustBeLabels(down)
	cornerIsWord := mustBeLabels([]string{corner})
	switch {
	case userRole.isNamed(corner), itemRole.isNamed(corner):
		return true, true
	case corner == "" && (top || couldBeLabels(across)) && (left || couldBeLabels(down)):
		return true, true
	case !top && !left && cornerIsWord && couldBeLabels(across): // the word must belong to some edge
		return true, couldBeLabels(down)
	case left && cornerIsWord && profileOf(down).numeric && couldBeLabels(across): // it is not one of those ids
		return true, true
	}
	return top, left
}

// checkEdges refuses a first row or column that is too short to be labels for certain, but is unlike the ratings.
func (g *grid) checkEdges(top, left edge) error {
	const fewRatings = 10 // too few to show a scale
	_, _, values := g.cells()
	if len(values) < fewRatings {
		return nil
	}
	highest := float64(slices.Max(values))
	for _, e := range []edge{top, left} {
		cells := e.cells[1:max(table.Filled(e.cells), 1)]
		if e.size() > 0 || len(cells) < 2 || !couldBeLabels(cells) {
			continue
		}
		largest := profileOf(cells).largest
		isCounting := countsFrom(0, cells) || countsFrom(1, cells) || countsFrom(2, cells)
		if largest > max(2*highest, starScale) || isCounting && largest > highest {
			return fmt.Errorf("its first %s, with %s, could be ids or ratings; if they are ids, "+
				`give the matrix a header and a column of ids, with "user" or "item" in the corner`,
				e.name, source.SomeOf(cells))
		}
	}
	return nil
}

func (g *grid) leftCountsRatings() bool {
	counts := make([]int, len(g.left))
	rows, _, _ := g.cells()
	for _, row := range rows {
		counts[row]++
	}
	for row := 1; row < len(counts); row++ {
		value, _ := number([]byte(g.left[row]))
		if value != float64(counts[row]) {
			return false
		}
	}
	return len(counts) > 1 && slices.Max(counts) >= manyLabels
}

// recode replaces positions along the edge by the codes of its labels or, without labels, of numbers from 1.
// before is how many positions come before the first ratings.
// With an error it returns the position of the label at fault.
func (e edge) recode(positions []int32, ids *gather.IDs, before int) (int, error) {
	codes := make([]int32, len(e.cells))
	done := make([]bool, len(e.cells))
	taken := map[int32]bool{}
	for i, at := range positions {
		if !done[at] {
			code, err := e.code(int(at), ids, before)
			if err != nil {
				return int(at), err
			}
			if taken[code] {
				return int(at), fmt.Errorf("the label %s is there twice; if this is a list of ratings, leave out --rows",
					table.Quote(ids.Name(code)))
			}
			codes[at] = code
			done[at] = true
			taken[code] = true
		}
		positions[i] = codes[at]
	}
	return 0, nil
}

func (e edge) code(at int, ids *gather.IDs, before int) (int32, error) {
	if !e.labelled {
		return ids.Number(int64(at - before + 1)), nil
	}
	id, err := cleanID(e.cells[at])
	if err != nil {
		return 0, fmt.Errorf("the %w", err)
	}
	return ids.Code(id), nil
}
