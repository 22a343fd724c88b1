// Package ratings holds sets of ratings in a canonical order, and the rules that split them.
//
// The same ratings give the same Table whatever the order or format of the file they came from.
// Tables are never changed once built. A subset of a table is given by marks: a bool for each rating,
// in the order of the table's ByUser.Value.
package ratings

import (
	"slices"
	"sync"
)

// Table is a set of ratings with at most one for each user and item.
// Every user and item in it has at least one rating.
type Table struct {
	Users, Items []string // ids as the file spells them, sorted by CompareIDs
	ByUser       Matrix   // a row for each user, a column for each item

	transposed sync.Once
	byItem     Matrix
}

// Times says when the ratings of a Table were given.
type Times struct {
	// Seconds is Unix time, in the order of ByUser.Value. It is empty if the times are unknown.
	Seconds []uint32 `msgpack:"-" array:"Seconds"`
	Problem string   // why Seconds is empty although the file has a time column
}

// Len is the number of ratings.
func (t *Table) Len() int { return len(t.ByUser.Index) }

// ByItem returns the ratings with a row for each item. It is built on first use.
func (t *Table) ByItem() *Matrix {
	t.transposed.Do(func() { t.byItem = t.ByUser.Transposed() })
	return &t.byItem
}

// Select returns the ratings whose mark is the one wanted, and their times.
func (t *Table) Select(times *Times, marks []bool, wanted bool) (*Table, *Times) {
	if !slices.Contains(marks, !wanted) {
		return t, times
	}
	selected := &Table{ByUser: t.ByUser.Select(marks, wanted)}
	selected.Users = selected.ByUser.dropEmptyRows(t.Users)
	selected.Items = selected.ByUser.dropEmptyColumns(t.Items)
	selectedTimes := &Times{Problem: times.Problem}
	if len(times.Seconds) > 0 {
		selectedTimes.Seconds = make([]uint32, selected.Len())
		pick(selectedTimes.Seconds, times.Seconds, marks, wanted)
	}
	return selected, selectedTimes
}

// dropEmptyRows takes the ids of m's rows, and returns those of the rows that remain.
func (m *Matrix) dropEmptyRows(ids []string) (kept []string) {
	for r, id := range ids {
		if m.Count(r) > 0 {
			kept = append(kept, id)
		}
	}
	m.Start = slices.Compact(m.Start) // an empty row starts where the next one does
	return kept
}

// dropEmptyColumns takes the ids of m's columns, and returns those of the columns that remain.
func (m *Matrix) dropEmptyColumns(ids []string) (kept []string) {
	renumbered := make([]int32, m.Columns)
	for c, count := range m.ColumnCounts() {
		if count > 0 {
			renumbered[c] = int32(len(kept))
			kept = append(kept, ids[c])
		}
	}
	if len(kept) < m.Columns {
		for j, c := range m.Index {
			m.Index[j] = renumbered[c]
		}
	}
	m.Columns = len(kept)
	return kept
}

// Shared marks the ratings whose user and item also have a rating in other.
func (t *Table) Shared(other *Table) []bool {
	marks := make([]bool, t.Len())
	ourUser := Positions(other.Users, t.Users)
	ourItem := Positions(other.Items, t.Items)
	other.ByUser.EachRow(func(theirUser int) {
		user := ourUser[theirUser]
		if user < 0 {
			return
		}
		// Both rows are in rising order, so one pass over each finds the matches.
		at, end := t.ByUser.Start[user], t.ByUser.Start[user+1]
		theirItems, _ := other.ByUser.Row(theirUser)
		for _, theirItem := range theirItems {
			item := ourItem[theirItem]
			for at < end && t.ByUser.Index[at] < item {
				at++
			}
			if at < end && t.ByUser.Index[at] == item {
				marks[at] = true
			}
		}
	})
	return marks
}
