package input

import (
	"errors"
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/input/gather"
)

// A matrix adds the cells of a matrix to a reading.
type matrix struct {
	*reading
	missing           missing
	rowIDs, columnIDs *gather.IDs
	rowsAreUsers      bool
	hasZero, hasBlank bool
}

func (r *reading) newMatrix(rows string, missing missing) *matrix {
	r.columns = "rows are " + rows
	if rows == "users" {
		return &matrix{reading: r, missing: missing, rowIDs: &r.UserIDs, columnIDs: &r.ItemIDs, rowsAreUsers: true}
	}
	return &matrix{reading: r, missing: missing, rowIDs: &r.ItemIDs, columnIDs: &r.UserIDs}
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
	if len(m.Users) == maxRatings {
		return errTooMany
	}
	if m.rowsAreUsers {
		m.Add(row, column, float32(value))
	} else {
		m.Add(column, row, float32(value))
	}
	return nil
}

// codes returns the row and the column of each rating so far.
func (m *matrix) codes() (rows, columns []int32) {
	if m.rowsAreUsers {
		return m.Users, m.Items
	}
	return m.Items, m.Users
}

func (m *matrix) checkZeros() error {
	if m.hasZero && m.hasBlank {
		return errors.New("has both zeros and empty or NaN cells; give --missing NA if 0 is a rating, or --missing 0 if it is not")
	}
	return nil
}
