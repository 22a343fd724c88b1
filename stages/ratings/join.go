package ratings

import (
	"math"
	"slices"
)

// Join adds the ratings of a table that shares none with t. The result has times only if t has.
// If the other table then has none, its ratings count as given at the latest of t's times.
func (t *Table) Join(times *Times, other *Table, otherTimes *Times) (*Table, *Times) {
	count := t.Len() + other.Len()
	joined := &Table{Users: Union(t.Users, other.Users), Items: Union(t.Items, other.Items)}
	m := Matrix{
		Columns: len(joined.Items),
		Start:   make([]int32, len(joined.Users)+1),
		Index:   make([]int32, count),
		Value:   make([]float32, count),
	}
	ours := newCursor(t, times.Seconds, joined)
	theirs := newCursor(other, otherTimes.Seconds, joined)
	var seconds []uint32
	if len(ours.seconds) > 0 {
		seconds = make([]uint32, count)
		if len(theirs.seconds) == 0 {
			theirs.seconds = slices.Repeat([]uint32{slices.Max(ours.seconds)}, other.Len())
		}
	}

	// Each user's row is the two tables' rows, merged in the order of their items.
	for user := range joined.Users {
		m.Start[user+1] = m.Start[user] + ours.startRow(user) + theirs.startRow(user)
		for j := m.Start[user]; j < m.Start[user+1]; j++ {
			next := ours
			if theirs.item < ours.item {
				next = theirs
			}
			m.Index[j] = next.item
			m.Value[j] = next.matrix.Value[next.at]
			if seconds != nil {
				seconds[j] = next.seconds[next.at]
			}
			next.moveTo(next.at + 1)
		}
	}
	joined.ByUser = m
	return joined, &Times{Seconds: seconds, Problem: times.Problem}
}

// cursor walks the rows of one table of a join, with users and items numbered as in the joined table.
type cursor struct {
	matrix     *Matrix
	seconds    []uint32
	rowOf      []int32 // for each joined user, the row here, or -1
	joinedItem []int32 // for each item here

	at, end int32 // the part of the current row that is left
	item    int32 // the joined item of the rating at at, or endOfRow
}

// endOfRow sorts after every item.
const endOfRow = math.MaxInt32

func newCursor(t *Table, seconds []uint32, joined *Table) *cursor {
	return &cursor{
		matrix:     &t.ByUser,
		seconds:    seconds,
		rowOf:      Positions(joined.Users, t.Users),
		joinedItem: Positions(t.Items, joined.Items),
		item:       endOfRow,
	}
}

// startRow moves from the end of a row to the first rating of a joined user, and counts that user's ratings.
func (c *cursor) startRow(user int) int32 {
	row := c.rowOf[user]
	if row < 0 {
		return 0
	}
	c.end = c.matrix.Start[row+1]
	c.moveTo(c.matrix.Start[row])
	return c.end - c.at
}

func (c *cursor) moveTo(at int32) {
	c.at = at
	c.item = endOfRow
	if at < c.end {
		c.item = c.joinedItem[c.matrix.Index[at]]
	}
}
