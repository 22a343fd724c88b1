package input

import (
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A grid is a matrix of text. Whether its first row and column are labels shows only at the end,
// so they are kept as text, and the other cells are stored under their positions until then.
type grid struct {
	*matrix
	top, left    []string // both start with the corner
	lines        []int    // of each row
	emptyRows    []int
	decimalComma bool
}

func (r *reading) readGrid(text *delimited.Text, o options) error {
	sample, _ := text.Choose(func(fields []string) bool { return len(fields) > 1 })
	rows := skipNotes(sample)
	if len(rows) == 0 {
		return whyNoRows(text, sample)
	}
	if top := rows[0].Fields; userRole.in(top) != nil && itemRole.in(top) != nil {
		return fmt.Errorf("has the columns %s, so it is a list and not a matrix; leave out --rows", source.SomeOf(top))
	}
	if len(rows) < len(sample) {
		text.StartAt(rows[0])
	}
	r.format = text.Separator.Name() + "-separated matrix"
	g := &grid{matrix: r.newMatrix(o.rows, o.missing)}
	g.decimalComma = slices.ContainsFunc(rows, func(row delimited.Record) bool { return slices.ContainsFunc(row.Fields, showsDecimalComma) })
	if err := text.Each(g.readRow); err != nil {
		return err
	}
	return g.finish()
}

func (g *grid) readRow(s *delimited.Scanner) error {
	row := len(g.left)
	if s.Blank() && (len(s.Fields) == 1 || row > 0 && len(s.Fields) != len(g.top)) {
		return nil
	}
	g.left, g.lines = append(g.left, string(s.Fields[0])), append(g.lines, s.Line)
	if row == 0 {
		g.top = s.Record().Fields
		return nil
	}
	if row == 1 && len(s.Fields) == len(g.top)+1 && distinct(g.top) {
		g.top, g.left[0] = append([]string{""}, g.top...), "" // R gives the corner no field
	}
	if len(s.Fields) != len(g.top) {
		return fmt.Errorf("has %d fields, where the first row has %d", len(s.Fields), len(g.top))
	}
	fields := s.Fields
	if len(fields[len(fields)-1]) == 0 && g.top[len(fields)-1] == "" { // perhaps just a separator that ends each line
		fields = fields[:len(fields)-1]
	}
	if s.Blank() {
		g.emptyRows = append(g.emptyRows, row)
		return nil
	}
	for column := 1; column < len(fields); column++ {
		if err := g.readCell(row, column, fields[column]); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) readCell(row, column int, field []byte) error {
	value, err := rating(field, g.decimalComma)
	if err == nil && g.isRating(value) {
		err = g.add(int32(row), int32(column), value)
	}
	if err != nil {
		return fmt.Errorf("column %d: %w", column+1, err)
	}
	return nil
}

// manyLabels is more different whole numbers than a usual rating scale has.
const manyLabels = starScale + 2

// areLabels reports whether an edge of the matrix, corner aside, holds words or too many different whole numbers.
func areLabels(edge []string) bool {
	p := profileOf(edge)
	if p.numeric {
		return p.whole && len(edge) >= manyLabels && distinct(edge)
	}
	return slices.ContainsFunc(edge, func(field string) bool { return !isBlank(field) })
}

// labels says whether the first row and the first column are labels.
func (g *grid) labels() (top, left bool) {
	var down []string
	for row, label := range g.left[1:] {
		if _, empty := slices.BinarySearch(g.emptyRows, row+1); !empty {
			down = append(down, label)
		}
	}
	corner, across := g.top[:1], g.top[1:max(delimited.Filled(g.top), 1)]
	if userRole.in(corner) != nil || itemRole.in(corner) != nil {
		return true, true
	}
	couldBe := func(edge []string) bool {
		return len(edge) > 0 && distinct(edge) && !slices.ContainsFunc(edge, isBlank) && profileOf(edge).whole
	}
	top, left = areLabels(across), areLabels(down)
	if corner[0] == "" && (top || couldBe(across)) && (left || couldBe(down)) {
		return true, true
	}
	return top || !left && areLabels(corner) && couldBe(across), left || !top && areLabels(corner) && couldBe(across) && couldBe(down)
}

// finish adds the edges that are no labels, and turns positions into ids.
func (g *grid) finish() error {
	if err := checkNoTotals(g.top[len(g.top)-1], g.left[len(g.left)-1]); err != nil {
		return err
	}
	hasTop, hasLeft := g.labels()
	firstRow, firstColumn := 0, 0
	if hasTop {
		firstRow = 1
	}
	if hasLeft {
		firstColumn = 1
	} else if g.leftCountsRatings() {
		firstColumn, g.columns = 1, g.columns+", column 1 counts their ratings"
	}
	for column := firstColumn; !hasTop && column < delimited.Filled(g.top); column++ {
		if err := g.readCell(0, column, []byte(g.top[column])); err != nil {
			return delimited.AtLine(g.lines[0], err)
		}
	}
	for row := 1; firstColumn == 0 && row < len(g.left); row++ {
		if _, empty := slices.BinarySearch(g.emptyRows, row); empty {
			continue
		}
		if err := g.readCell(row, 0, []byte(g.left[row])); err != nil {
			return delimited.AtLine(g.lines[row], err)
		}
	}
	rows, columns := g.codes()
	if at, err := recode(rows, g.rowIDs, g.left, hasLeft, firstRow); err != nil {
		return delimited.AtLine(g.lines[at], err)
	}
	if at, err := recode(columns, g.columnIDs, g.top, hasTop, firstColumn); err != nil {
		return delimited.AtLine(g.lines[0], fmt.Errorf("column %d: %w", at+1, err))
	}
	if hasLeft {
		g.columns += ", ids from column 1"
	}
	if hasTop {
		g.columns += ", ids from the header"
	}
	return g.checkZeros()
}

// leftCountsRatings reports whether the first column gives the number of ratings in each row, as Jester's does.
func (g *grid) leftCountsRatings() bool {
	counts := make([]int, len(g.left))
	rows, _ := g.codes()
	for _, row := range rows {
		counts[row]++
	}
	for row := 1; row < len(counts); row++ {
		if value, _ := number([]byte(g.left[row])); value != float64(counts[row]) {
			return false
		}
	}
	return len(counts) > 1 && slices.Max(counts) >= manyLabels
}

// recode replaces positions along an edge by the codes of its labels, or of numbers that count from first.
// It returns the position of a label that is at fault.
func recode(positions []int32, ids *gather.IDs, edge []string, labelled bool, first int) (int, error) {
	codes, done, taken := make([]int32, len(edge)), make([]bool, len(edge)), map[int32]bool{}
	for i, at := range positions {
		if !done[at] {
			done[at], codes[at] = true, ids.Number(int64(int(at)-first+1))
			if labelled {
				id, err := cleanID(edge[at])
				if err != nil {
					return int(at), fmt.Errorf("the %w", err)
				}
				if codes[at] = ids.Code(id); taken[codes[at]] {
					return int(at), fmt.Errorf("the label %s is there twice; if this is a list of ratings, leave out --rows", quote(id))
				}
				taken[codes[at]] = true
			}
		}
		positions[i] = codes[at]
	}
	return 0, nil
}
