package input

import (
	"errors"
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
)

// A matrix adds the cells of a matrix to a reading.
type matrix struct {
	reading *reading
	start   int    // the first of the reading's rows that is this matrix's
	columns string // what was understood, for people

	missing           missing
	rowsAreUsers      bool
	rowIDs, columnIDs *gather.IDs
	hasZero, hasBlank bool
}

func (r *reading) newMatrix(rows string) (*matrix, error) {
	if r.values != ratingRole && r.firstList != nil {
		return nil, errors.New("is a matrix, but the files before it are lists without ratings")
	}
	m := &matrix{reading: r, start: r.Len(), columns: "rows are " + rows, missing: r.options.missing}
	m.rowsAreUsers = rows == "users"
	m.rowIDs, m.columnIDs = &r.ItemIDs, &r.UserIDs
	if m.rowsAreUsers {
		m.rowIDs, m.columnIDs = m.columnIDs, m.rowIDs
	}
	return m, nil
}

// isRating reports whether a cell holds a rating. Blanks never do, and zeros only if --missing names something else.
func (m *matrix) isRating(value float64) bool {
	switch {
	case math.IsNaN(value):
		m.hasBlank = true
		return false
	case m.missing.given:
		return !m.missing.marks(value)
	case value == 0:
		m.hasZero = true
		return false
	}
	return true
}

// add stores a rating under the codes of its row and column.
func (m *matrix) add(row, column int32, value float64) error {
	if !usable(value) {
		return outOfRange(value)
	}
	if m.reading.Len() == m.reading.maxRows {
		return tooMany(m.reading.maxRows)
	}
	if m.rowsAreUsers {
		m.reading.Add(row, column, float32(value))
	} else {
		m.reading.Add(column, row, float32(value))
	}
	return nil
}

// cells returns the row, the column and the value of each rating so far.
func (m *matrix) cells() (rows, columns []int32, values []float32) {
	r := m.reading
	if m.rowsAreUsers {
		return r.Users[m.start:], r.Items[m.start:], r.Values[m.start:]
	}
	return r.Items[m.start:], r.Users[m.start:], r.Values[m.start:]
}

func (m *matrix) checkZeros() error {
	if m.hasZero && m.hasBlank && m.reading.options.feedback != FeedbackImplicit {
		return errors.New("has both zeros and empty or NaN cells; " +
			"give --missing NA if 0 is a rating, or --missing 0 if it is not")
	}
	return nil
}
