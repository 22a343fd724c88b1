package input

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/input/delimited"
	"github.com/cofipipe/cofipipe/stages/internal/matfile"
	"github.com/cofipipe/cofipipe/stages/internal/source"
)

// A workspace is a MAT file whose variables have been listed.
type workspace struct {
	ctx       context.Context
	source    *source.File
	format    string
	variables []*matfile.Variable // headers only
}

// find returns the variable with the name, or nil. As in MATLAB, the last of that name counts.
func (w *workspace) find(name string) *matfile.Variable {
	for _, v := range slices.Backward(w.variables) {
		if v.Name == name {
			return v
		}
	}
	return nil
}

// load makes a pass over the file for the content of one of its variables.
func (w *workspace) load(header *matfile.Variable, use func(*matfile.Variable) error) error {
	before := slices.Index(w.variables, header)
	return w.source.Read(w.ctx, func(c *source.Content) error {
		return matfile.Walk(c, func(v *matfile.Variable) error {
			if before--; before != -1 {
				return nil
			} else if v.String() != header.String() {
				return source.ErrChanged
			}
			return use(v)
		})
	})
}

// values visits the values of a variable, and says where an error of visit lies.
func (w *workspace) values(header *matfile.Variable, visit matfile.Visitor) error {
	return w.load(header, func(v *matfile.Variable) error {
		return v.Values(func(row, column int, value float64) error {
			if err := visit(row, column, value); err != nil {
				return atCell(v, row, column, err)
			}
			return nil
		})
	})
}

func atCell(v *matfile.Variable, row, column int, err error) error {
	return fmt.Errorf("%s(%d,%d): %w", v.Name, row+1, column+1, err)
}

// String lists the variables.
func (w *workspace) String() string {
	names := make([]string, len(w.variables))
	for i, v := range w.variables {
		names[i] = v.String()
	}
	return cmp.Or(source.SomeOf(names), "no variables")
}

// ratings picks the variable that holds the ratings: the one named, Y, or the only one that could.
func (w *workspace) ratings(name string) (*matfile.Variable, error) {
	if v := w.find(cmp.Or(name, "Y")); v != nil && v.Numeric {
		return v, nil
	} else if name != "" {
		return nil, fmt.Errorf("--variable %s is not a matrix of real numbers in this file, which holds %s", name, w)
	}
	plausible := slices.DeleteFunc(slices.Clone(w.variables), func(v *matfile.Variable) bool {
		return !v.Numeric || v.Class == "logical" || v.Rows < 2 || v.Columns < 2
	})
	switch len(plausible) {
	case 0:
		return nil, fmt.Errorf("has no matrix of ratings; it holds %s", w)
	case 1:
		return plausible[0], nil
	}
	return nil, fmt.Errorf("holds %s; say which has the ratings with --variable NAME", w)
}

// readMAT reads the roles up to last from a MAT file.
func (r *reading) readMAT(w *workspace, o options, last role) error {
	v, err := w.ratings(o.variable)
	if err != nil {
		return err
	}
	r.format = w.format + ", " + v.String()
	mask := w.find("R")
	if mask != nil && (mask == v || v.Name != "Y" && (mask.Class != "logical" || mask.Rows != v.Rows || mask.Columns != v.Columns)) {
		mask = nil
	}
	narrow := !v.Sparse && mask == nil && v.Columns > int(last) && v.Columns <= len(nowhere)
	switch {
	case o.columns != nil && !v.Sparse, o.rows == "" && narrow && v.Name != "Y":
		return r.readMATList(w, v, o, last)
	case o.rows == "" && narrow && v.Rows > 2*manyLabels:
		return fmt.Errorf("%s could be a matrix or a list; give --rows items for a matrix, or --columns 1,2,3 for a list", v)
	case o.rows == "" && v.Name != "Y":
		return fmt.Errorf("%s is a matrix; say what its rows are with --rows items or --rows users", v)
	}
	m := r.newMatrix(cmp.Or(o.rows, "items"), o.missing)
	if mask != nil {
		return m.readMasked(w, v, mask)
	}
	err = w.values(v, func(row, column int, value float64) error {
		if !m.isRating(value) {
			return nil
		}
		return m.addAt(row, column, value)
	})
	return cmp.Or(err, m.checkZeros())
}

func (m *matrix) addAt(row, column int, value float64) error {
	return m.add(m.rowIDs.Number(int64(row)+1), m.columnIDs.Number(int64(column)+1), value)
}

// readMasked takes the cells of v where mask is 1, zeros included.
func (m *matrix) readMasked(w *workspace, v, mask *matfile.Variable) error {
	if !mask.Numeric || mask.Rows != v.Rows || mask.Columns != v.Columns {
		return fmt.Errorf("the mask %s does not fit %s", mask, v)
	}
	m.columns += ", R says which cells are rated"
	var cells []int // counted down the columns
	err := w.values(mask, func(row, column int, value float64) error {
		switch {
		case value == 0:
		case value != 1:
			return fmt.Errorf("%s is neither 0 nor 1, so R is no mask for %s; if R has the ratings, give --variable R", spell(value), v.Name)
		case len(cells) == maxRatings:
			return errTooMany
		default:
			cells = append(cells, column*v.Rows+row)
		}
		return nil
	})
	if err != nil {
		return err
	}
	slices.Sort(cells)
	values, next := make([]float64, len(cells)), 0
	err = w.values(v, func(row, column int, value float64) error {
		if value == 0 {
			return nil
		}
		cell := column*v.Rows + row
		if next >= len(cells) || cells[next] != cell { // most files come in the order of cells
			var rated bool
			if next, rated = slices.BinarySearch(cells, cell); !rated {
				return nil
			}
		}
		values[next] = value
		next++
		return nil
	})
	if err != nil {
		return err
	}
	for i, cell := range cells {
		row, column := cell%v.Rows, cell/v.Rows
		if m.missing.marks(values[i]) {
			m.skipped++
		} else if err := m.addAt(row, column, values[i]); err != nil {
			return atCell(v, row, column, err)
		}
	}
	return nil
}

// readMATList reads a full matrix that has a row for each rating.
func (r *reading) readMATList(w *workspace, v *matfile.Variable, o options, last role) error {
	const sampleSize, maxColumns = 100, 1000
	if v.Rows == 0 || v.Columns == 0 {
		return errEmpty
	} else if v.Columns > maxColumns {
		return fmt.Errorf("%s has more than the %d columns that a list may have; %s", v, maxColumns, matrixHint)
	}
	sample := make([]delimited.Record, min(v.Rows, sampleSize))
	err := w.values(v, func(row, _ int, value float64) error {
		if row < len(sample) {
			sample[row].Fields = append(sample[row].Fields, spell(value))
		}
		return nil
	})
	if err != nil {
		return err
	}
	l, err := placeColumns(nil, sample, o.columns, last)
	if err != nil {
		return fmt.Errorf("%s: %w", v.Name, err)
	}
	r.columns, r.guessed = l.String(), l.guessed

	// The first pass has shown that the rows are really there.
	r.Users, r.Items, r.Values = make([]int32, v.Rows), make([]int32, v.Rows), make([]float32, v.Rows)
	if l.at[timeRole] != absent {
		r.Seconds = make([]uint32, v.Rows)
	}
	skip := make([]bool, v.Rows)
	err = w.values(v, func(row, column int, value float64) error {
		switch column {
		case l.at[userRole], l.at[itemRole]:
			if !isWhole(value) {
				return fmt.Errorf("the id %s is not a whole number below 2^53; %s; %s", spell(value), columnsHint, matrixHint)
			} else if column == l.at[userRole] {
				r.Users[row] = r.UserIDs.Number(int64(value))
			} else {
				r.Items[row] = r.ItemIDs.Number(int64(value))
			}
		case l.at[ratingRole]:
			if skip[row] = o.missing.marks(value); !skip[row] && !usable(value) {
				return unusable(value, spell(value))
			}
			r.Values[row] = float32(value)
		case l.at[timeRole]:
			if seconds, ok := unixSeconds(value); ok {
				r.Seconds[row] = seconds
			} else if r.timeFault == nil {
				r.timeFault = atCell(v, row, column, unreadableTime(spell(value)))
			}
		}
		return nil
	})
	r.Users, r.Items, r.Values, r.Seconds = without(r.Users, skip), without(r.Items, skip), without(r.Values, skip), without(r.Seconds, skip)
	r.skipped = v.Rows - len(r.Users)
	return err
}

// without removes the marked rows of a column in place.
func without[T any](column []T, skip []bool) []T {
	kept := column[:0]
	for row, value := range column {
		if !skip[row] {
			kept = append(kept, value)
		}
	}
	return kept
}
