package input

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/table"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A grid is a matrix in a table. Whether its first row and column are labels shows only at the end,
// so they are kept as text, and the other cells are stored under their positions until then.
type grid struct {
	*matrix
	notation notation
	named    bool // the format says that the first row holds labels

	width int      // of the table's rows
	kept  []int    // the table's column for each of the grid's
	top   []string // starts with the corner
	left  []string // so does this
	rows  []gridRow
}

type gridRow struct {
	place table.Place
	empty bool
}

func (r *reading) readGrid(t table.Table) error {
	head := t.Head(hasTwoFields)
	rows := head.Records
	if !head.Named {
		rows = ratingsKind.skipNotes(rows)
	}
	if len(rows) == 0 {
		return whyNoRows(t, head)
	}
	if top := rows[0].Fields; userRole.in(top) != nil && itemRole.in(top) != nil {
		return fmt.Errorf("has the columns %s, so it is a list and not a matrix; leave out --rows", source.SomeOf(top))
	}
	if len(rows) < len(head.Records) {
		t.StartAt(rows[0])
	}
	m, err := r.newMatrix(r.options.rows)
	if err != nil {
		return err
	}
	g := &grid{matrix: m, named: head.Named}
	g.notation.missing = m.missing
	g.notation.decimalComma = slices.ContainsFunc(rows, func(row table.Record) bool {
		return slices.ContainsFunc(row.Fields, showsDecimalComma)
	})
	// R gives the corner no field.
	lacksCorner := len(rows) > 1 && len(rows[1].Fields) == len(rows[0].Fields)+1 && distinct(rows[0].Fields)
	err = t.Each(func(row *table.Row) error {
		if g.top == nil {
			return g.readTop(row, lacksCorner)
		}
		return g.readRow(row)
	})
	if err != nil {
		return err
	}
	if err := g.finish(); err != nil {
		return err
	}
	r.describe(head.Format+" matrix", g.columns)
	return nil
}

func (g *grid) readTop(row *table.Row, lacksCorner bool) error {
	if row.Blank() && len(row.Fields) <= 1 {
		return nil
	}
	names := row.Record().Fields
	if lacksCorner {
		names = append([]string{""}, names...)
	}
	g.width = len(names)
	if err := g.chooseColumns(names); err != nil {
		return err
	}
	for _, at := range g.kept {
		g.top = append(g.top, g.label(names[at]))
	}
	g.left = append(g.left, g.top[0])
	g.rows = append(g.rows, gridRow{place: row.Place})
	return nil
}

// chooseColumns leaves out the columns of --ignore, and an index or a form's timestamp before the ids.
// Parquet has the ids last, so there they move to the front.
func (g *grid) chooseColumns(names []string) error {
	for at := range names {
		g.kept = append(g.kept, at)
	}
	for _, entry := range g.reading.options.ignore {
		ignored := slices.Index(names, entry) // labels may be numbers, and then come before positions
		if ignored == absent {
			ignored = findColumn(entry, names)
		}
		if ignored < 0 || ignored >= len(names) {
			return fmt.Errorf("--ignore names %s, but the columns are %s", table.Quote(entry), source.SomeOf(names))
		}
		g.kept = slices.DeleteFunc(g.kept, func(at int) bool { return at == ignored })
	}
	if len(g.kept) == 0 {
		return errors.New("--ignore leaves no column")
	}
	first, last := names[g.kept[0]], names[g.kept[len(g.kept)-1]]
	switch {
	case len(g.kept) == 1:
	case (isIndexName(first) || timeRole.isNamed(first)) && g.namesRowIDs(names[g.kept[1]]):
		g.kept = g.kept[1:]
	case g.named && !g.namesRowIDs(first) && (last == "" || g.namesRowIDs(last)):
		g.kept = slices.Concat(g.kept[len(g.kept)-1:], g.kept[:len(g.kept)-1])
	}
	return nil
}

// namesRowIDs reports whether a name is a usual one for the ids of the rows.
func (g *grid) namesRowIDs(name string) bool {
	if len(name) == 1 {
		return false
	}
	if g.rowsAreUsers {
		return userRole.isNamed(name) || slices.Contains([]string{"name", "email", "emailaddress"}, plainName(name))
	}
	return itemRole.isNamed(name)
}

// label returns a cell of an edge. The word for no rating must not make it look like a label.
func (g *grid) label(cell string) string {
	if cell != "" && g.missing.isWord([]byte(cell)) {
		return "NA"
	}
	return cell
}

func (g *grid) readRow(row *table.Row) error {
	blank := row.Blank()
	if blank && (len(row.Fields) <= 1 || len(row.Fields) != g.width) {
		return nil
	}
	if len(row.Fields) != g.width {
		return fmt.Errorf("has %d fields, where the first row has %d", len(row.Fields), g.width)
	}
	g.left = append(g.left, g.label(table.Decode(row.Fields[g.kept[0]])))
	g.rows = append(g.rows, gridRow{place: row.Place, empty: blank})
	if blank {
		return nil
	}
	columns := len(g.kept)
	if g.top[columns-1] == "" && len(row.Fields[g.kept[columns-1]]) == 0 { // perhaps just a separator that ends each line
		columns--
	}
	for column := 1; column < columns; column++ {
		if err := g.readCell(len(g.rows)-1, column, row.Fields[g.kept[column]]); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) readCell(row, column int, field []byte) error {
	value, err := g.notation.rating(field)
	if err != nil {
		return fmt.Errorf("column %d: %w; give %s if it stands for no rating, or %s if the column holds none",
			g.kept[column]+1, err, missingFlag(field), g.ignoreFlag(column))
	}
	if !g.isRating(value) {
		return nil
	}
	if err := g.add(int32(row), int32(column), value); err != nil {
		return fmt.Errorf("column %d: %w", g.kept[column]+1, err)
	}
	return nil
}

// ignoreFlag is the flag that leaves a column out.
func (g *grid) ignoreFlag(column int) string {
	if needsNoQuotes().MatchString(g.top[column]) && !isBlank(g.top[column]) {
		return "--ignore " + g.top[column]
	}
	return fmt.Sprint("--ignore ", g.kept[column]+1)
}

// finish adds the edges that are no labels, and turns positions into ids.
func (g *grid) finish() error {
	if g.top == nil {
		return errEmpty
	}
	if err := g.checkNoMargins(); err != nil {
		return err
	}
	top, left := g.edges()
	if g.reading.parts > 1 && !left.labelled {
		return errors.New("is one of several matrices, but its first column holds no ids, " +
			"so their rows would be mixed up")
	}
	if err := g.checkEdges(top, left); err != nil {
		return err
	}
	if err := g.readEdges(top, left); err != nil {
		return err
	}
	if top.labelled {
		if err := g.checkColumnsAreRatings(); err != nil {
			return err
		}
	}
	rows, columns, _ := g.cells()
	if at, err := left.recode(rows, g.rowIDs, top.size()); err != nil {
		return g.rows[at].place.Fault(err)
	}
	if at, err := top.recode(columns, g.columnIDs, left.size()); err != nil {
		return g.rows[0].place.Fault(fmt.Errorf("column %d: %w", g.kept[at]+1, err))
	}
	if left.counts {
		g.columns += ", column 1 counts their ratings"
	}
	if left.labelled {
		g.columns += fmt.Sprint(", ids from column ", g.kept[0]+1)
	}
	if top.labelled {
		g.columns += ", ids from the header"
	}
	return g.checkZeros()
}

// readEdges adds the ratings in the first row and the first column, where those hold ratings.
func (g *grid) readEdges(top, left edge) error {
	if top.size() == 0 {
		for column := left.size(); column < table.Filled(g.top); column++ {
			if err := g.readCell(0, column, []byte(g.top[column])); err != nil {
				return g.rows[0].place.Fault(err)
			}
		}
	}
	if left.size() > 0 {
		return nil
	}
	for row := 1; row < len(g.rows); row++ {
		if g.rows[row].empty {
			continue
		}
		if err := g.readCell(row, 0, []byte(g.left[row])); err != nil {
			return g.rows[row].place.Fault(err)
		}
	}
	return nil
}

// checkNoMargins refuses the totals of a spreadsheet, and the margins that pandas calls All.
func (g *grid) checkNoMargins() error {
	lastColumn, lastRow := g.top[len(g.top)-1], g.left[len(g.left)-1]
	if lastColumn == "All" || lastRow == "All" {
		return errTotals("All")
	}
	return checkNoTotals(lastColumn, lastRow)
}

// aboutPeople are the names of columns that a survey has beside its ratings.
var aboutPeople = []string{"age", "gender", "zip", "zipcode", "postcode", "birthyear", "yearofbirth", "timestamp"}

// checkColumnsAreRatings refuses a column that holds something else, as its name shows,
// or as its values do if they are all far above a scale of stars that the other columns keep to.
func (g *grid) checkColumnsAreRatings() error {
	lows := slices.Repeat([]float32{maxRating}, len(g.top))
	highs := make([]float32, len(g.top))
	counts := make([]int, len(g.top))
	_, columns, values := g.cells()
	for i, column := range columns {
		lows[column] = min(lows[column], values[i])
		highs[column] = max(highs[column], values[i])
		counts[column]++
	}
	const fewOthers = 3 // more columns than this above the scale are the scale
	above := len(slices.DeleteFunc(slices.Clone(highs), func(high float32) bool { return high <= starScale }))
	othersAreStars := above <= fewOthers && 2*above < len(g.top)-1
	for column, count := range counts {
		isNamed := count > 0 && slices.Contains(aboutPeople, plainName(g.top[column]))
		isAbove := othersAreStars && 2*count > len(g.rows) && lows[column] > starScale
		if isNamed || isAbove {
			return fmt.Errorf("the column %s, with values from %v to %v, does not look like ratings; "+
				"leave it out with %s",
				table.Quote(g.top[column]), lows[column], highs[column], g.ignoreFlag(column))
		}
	}
	return nil
}
