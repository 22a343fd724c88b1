package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cofipipe/cofipipe/stages/internal/matfile"
)

// The course's names for the ratings and for the mask that says which cells are rated.
const (
	courseRatings = "Y"
	courseMask    = "R"
)

// ratingsVariable picks the variable that holds the ratings: the one named, Y, or the only one that could.
func (w *workspace) ratingsVariable(name string) (*matfile.Variable, error) {
	v := w.find(cmp.Or(name, courseRatings))
	if v != nil && v.Numeric {
		return v, nil
	}
	if name != "" {
		return nil, fmt.Errorf("--variable %s is not a matrix of real numbers in this file, which holds %s", name, w)
	}
	plausible := slices.DeleteFunc(slices.Clone(w.variables), func(v *matfile.Variable) bool {
		return !v.Numeric || v.Class == "logical" || v.Rows < 2 || v.Columns < 2
	})
	if len(plausible) == 0 {
		return nil, fmt.Errorf("has no matrix of ratings; it holds %s", w)
	}
	if len(plausible) > 1 {
		return nil, fmt.Errorf("holds %s; say which has the ratings with --variable NAME", w)
	}
	passedOver := slices.IndexFunc(w.variables, mayHideRatings)
	if passedOver >= 0 {
		return nil, fmt.Errorf("the only matrix is %s, but the ratings may be in %s, which cannot be read; "+
			"save them as a plain matrix, or give --variable %s", plausible[0], w.variables[passedOver],
			plausible[0].Name)
	}
	return plausible[0], nil
}

// mayHideRatings reports whether a variable is a container whose name speaks of ratings.
func mayHideRatings(v *matfile.Variable) bool {
	name := strings.ToLower(v.Name)
	isContainer := !v.Numeric && v.Class != "char"
	return isContainer && (strings.Contains(name, "rating") || strings.Contains(name, "train") || name == "data")
}

// readMAT reads a list or a matrix from a MAT file.
func (r *reading) readMAT(w *workspace) error {
	o := r.options
	v, err := w.ratingsVariable(o.variable)
	if err != nil {
		return err
	}
	v, mask, err := w.withMask(v, o.maskOf)
	if err != nil {
		return err
	}
	r.variable = v.Name
	const tall = 24 // rows; a course exercise has fewer items than that if it has so few users
	isY := v.Name == courseRatings
	isNarrow := !v.Sparse && mask == nil && v.Columns >= 2 && v.Columns <= mostInOrder
	switch {
	case o.rows != "":
	case o.columns.given() && !v.Sparse, isNarrow && !isY:
		return r.readMATList(w, v)
	case isNarrow && v.Rows > tall && v.Columns > 2:
		return fmt.Errorf("%s could be a matrix or a list; "+
			"give --rows items for a matrix, or --columns 1,2,3 for a list", v)
	case !isY:
		return fmt.Errorf("%s is a matrix; say what its rows are with --rows items or --rows users", v)
	}
	m, err := r.newMatrix(cmp.Or(o.rows, "items"))
	if err != nil {
		return err
	}
	if mask != nil {
		r.describe(w.describe(v), fmt.Sprintf("%s, %s says which cells are rated", m.columns, mask.Name))
		return m.readMasked(w, v, mask)
	}
	r.describe(w.describe(v), m.columns)
	err = w.values(v, func(row, column int, value float64) error {
		if !m.isRating(value) {
			return nil
		}
		return m.addAt(row, column, value)
	})
	if err != nil {
		return err
	}
	return m.checkZeros()
}

func (r *reading) readMATList(w *workspace, v *matfile.Variable) error {
	const maxColumns = 1000
	if v.Columns > maxColumns {
		return fmt.Errorf("%s has more than the %d columns that a list may have; %s", v, maxColumns, matrixHint)
	}
	if v.Rows == 0 || v.Columns == 0 {
		return errEmpty
	}
	if v.Rows > r.maxRows {
		return tooMany(r.maxRows)
	}
	t, err := w.asTable(v)
	if err != nil {
		return err
	}
	if err := r.readList(t); err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	return nil
}

func sameShape(a, b *matfile.Variable) bool { return a.Rows == b.Rows && a.Columns == b.Columns }

// withMask returns the variable that holds the ratings, and the mask that says which of its cells count, if any.
// The mask is v itself if that holds only 0 and 1 and maskOf names another variable, and otherwise R.
func (w *workspace) withMask(v *matfile.Variable, maskOf string) (values, mask *matfile.Variable, err error) {
	if maskOf != "" && maskOf != v.Name {
		isMask, err := w.holdsOnlyZerosAndOnes(v)
		if err != nil {
			return nil, nil, err
		}
		if isMask {
			values = w.find(maskOf)
			if values == nil || !values.Numeric {
				return nil, nil, fmt.Errorf("%s holds only 0 and 1, so it is a mask, "+
					"but the ratings, %s, are not beside it", v, maskOf)
			}
			return values, v, nil
		}
	}
	mask = w.find(courseMask)
	if mask == nil || mask == v {
		return v, nil, nil
	}
	if v.Name == courseRatings || mask.Class == "logical" && sameShape(mask, v) {
		return v, mask, nil
	}
	return v, nil, nil
}

func (w *workspace) holdsOnlyZerosAndOnes(v *matfile.Variable) (bool, error) {
	errOther := errors.New("another value")
	err := w.values(v, func(_, _ int, value float64) error {
		if value != 0 && value != 1 {
			return errOther
		}
		return nil
	})
	if errors.Is(err, errOther) {
		return false, nil
	}
	return true, err
}

// addAt adds a rating whose ids are the numbers of its row and column.
func (m *matrix) addAt(row, column int, value float64) error {
	return m.add(m.rowIDs.Number(int64(row)+1), m.columnIDs.Number(int64(column)+1), value)
}

// readMasked takes the cells of v where mask is 1, zeros included.
func (m *matrix) readMasked(w *workspace, v, mask *matfile.Variable) error {
	if !mask.Numeric || !sameShape(mask, v) {
		return fmt.Errorf("the mask %s does not fit %s", mask, v)
	}
	cells, err := w.markedCells(mask, v, m.reading.maxRows)
	if err != nil {
		return err
	}
	values, err := w.valuesAt(v, cells)
	if err != nil {
		return err
	}
	for i, cell := range cells {
		row, column := cell%v.Rows, cell/v.Rows
		if m.missing.marks(values[i]) {
			m.reading.tally.skipped++
			continue
		}
		if err := m.addAt(row, column, values[i]); err != nil {
			return atCell(v, row, column, err)
		}
	}
	return nil
}

// markedCells returns the cells in which the mask for v is 1, counted down the columns and sorted.
func (w *workspace) markedCells(mask, v *matfile.Variable, limit int) ([]int, error) {
	var cells []int
	err := w.values(mask, func(row, column int, value float64) error {
		switch {
		case value == 0:
		case value != 1:
			return fmt.Errorf("%v is neither 0 nor 1, so %s is no mask for %s; "+
				"if it has the ratings, give --variable %[2]s",
				value, mask.Name, v.Name)
		case len(cells) == limit:
			return tooMany(limit)
		default:
			cells = append(cells, column*mask.Rows+row)
		}
		return nil
	})
	slices.Sort(cells)
	return cells, err
}

// valuesAt returns the values of v in some sorted cells.
func (w *workspace) valuesAt(v *matfile.Variable, cells []int) ([]float64, error) {
	values := make([]float64, len(cells))
	next := 0 // most files come in the order of cells, so this saves a search
	err := w.values(v, func(row, column int, value float64) error {
		if value == 0 {
			return nil
		}
		cell := column*v.Rows + row
		if next >= len(cells) || cells[next] != cell {
			var marked bool
			next, marked = slices.BinarySearch(cells, cell)
			if !marked {
				return nil
			}
		}
		values[next] = value
		next++
		return nil
	})
	return values, err
}
