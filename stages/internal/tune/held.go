package tune

import (
	"slices"

	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Held is validation rows that stay among the training rows, and keep their numbers of users and items.
// A trial takes their terms out of each sum again, which costs less than a copy of all the other rows.
// The zero Held has no rows.
type Held struct{ ByUser, ByItem HeldRows }

// HeldRows is one side's view of Held. Its Matrix is nil if nothing is held.
type HeldRows struct{ *ratings.Matrix }

// Hold sets aside the rows that Cut would.
func Hold(train ratings.Rows, rule ratings.Rule, share float64) Held {
	byUser := train.Table.ByUser.Select(mark(train, rule, share), true)
	if len(byUser.Index) == 0 {
		return Held{}
	}
	return Held{ByUser: HeldRows{Matrix: &byUser}, ByItem: HeldRows{Matrix: new(byUser.Transposed())}}
}

// IsEmpty says whether nothing is held.
func (h Held) IsEmpty() bool { return h.ByUser.Matrix == nil }

// Row returns the held columns and values of one row.
func (h HeldRows) Row(r int) ([]int32, []float32) {
	if h.Matrix == nil {
		return nil, nil
	}
	return h.Matrix.Row(r)
}

// Others returns a copy of the rows that are not held, out of all the training rows.
func (h HeldRows) Others(all *ratings.Matrix) ratings.Matrix {
	isHeld := make([]bool, len(all.Index))
	all.EachRow(func(r int) {
		columns, _ := all.Row(r)
		held, _ := h.Row(r)
		for _, c := range held {
			at, _ := slices.BinarySearch(columns, c)
			isHeld[int(all.Start[r])+at] = true
		}
	})
	return all.Select(isHeld, false)
}
