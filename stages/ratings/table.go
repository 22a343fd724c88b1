// Package ratings holds sets of ratings in a canonical order, and the rules that split them.
//
// The same ratings give the same Table whatever the order or format of the file they came from.
// Tables are never changed once built.
package ratings

import (
	"cmp"
	"slices"
	"strings"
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

// Matrix is a sparse matrix in compressed rows.
// Row r is Index[Start[r]:Start[r+1]], in rising order, and the same part of Value.
type Matrix struct {
	Columns int
	Start   []int32   `msgpack:"-" array:"Start"`
	Index   []int32   `msgpack:"-" array:"Index"`
	Value   []float32 `msgpack:"-" array:"Value"`
}

// Times says when the ratings of a Table were given.
type Times struct {
	Seconds []uint32 `msgpack:"-" array:"Seconds"` // Unix time, in the order of ByUser.Value; empty if unknown
	Problem string   // why Seconds is empty although the file has a time column
}

// Titles names items. It may list items that nobody rated, and miss some that were.
type Titles struct {
	Items  []string // sorted by CompareIDs
	Names  []string
	Genres []string // for each item, its genres joined by "|"; empty if the file has none
}

// CompareIDs orders ids by length and then by bytes, which puts plain numbers in numeric order.
func CompareIDs(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Find returns the position of id in sorted ids, or -1.
func Find(ids []string, id string) int {
	if at, found := slices.BinarySearchFunc(ids, id, CompareIDs); found {
		return at
	}
	return -1
}

// Len is the number of ratings.
func (t *Table) Len() int { return len(t.ByUser.Index) }

// Rows is the number of rows.
func (m *Matrix) Rows() int { return max(len(m.Start)-1, 0) }

// Row returns the columns and values of one row.
func (m *Matrix) Row(r int) ([]int32, []float32) {
	from, to := m.Start[r], m.Start[r+1]
	return m.Index[from:to], m.Value[from:to]
}

// Count is the number of values in one row.
func (m *Matrix) Count(r int) int { return int(m.Start[r+1] - m.Start[r]) }
