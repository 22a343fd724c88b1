// Package gather turns ratings in any order into a canonical ratings.Table.
//
// It sorts in place, so the arrays that were filled while reading become the table's own.
package gather

import "slices"

// Rows are ratings in the order of their file, with a slice for each column.
type Rows struct {
	Users, Items []int32 // codes
	Values       []float32
	Seconds      []uint32 // empty if unknown
}

// List is Rows with the ids that their codes stand for.
type List struct {
	Rows
	UserIDs, ItemIDs IDs
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Users) }

// Add appends one rating that has no time.
func (r *Rows) Add(user, item int32, value float32) {
	r.Users = append(r.Users, user)
	r.Items = append(r.Items, item)
	r.Values = append(r.Values, value)
}

// Append adds more. If that needs room, it makes room for the expected total at once.
func (r *Rows) Append(more *Rows, expected int) {
	r.Users = extend(r.Users, more.Users, expected)
	r.Items = extend(r.Items, more.Items, expected)
	r.Values = extend(r.Values, more.Values, expected)
	r.Seconds = extend(r.Seconds, more.Seconds, expected)
}

// extend avoids slices.Grow, which clears the spare room and so makes it resident.
func extend[T any](all, more []T, expected int) []T {
	need := len(all) + len(more)
	if need > cap(all) {
		all = append(make([]T, 0, max(expected, need+need/2)), all...)
	}
	return append(all, more...)
}

// Resize makes room for n rows, whose content is then undefined.
func (r *Rows) Resize(n int, hasTimes bool) {
	r.Users = resize(r.Users, n)
	r.Items = resize(r.Items, n)
	r.Values = resize(r.Values, n)
	r.Seconds = r.Seconds[:0]
	if hasTimes {
		r.Seconds = resize(r.Seconds, n)
	}
}

func resize[T any](column []T, n int) []T { return slices.Grow(column[:0], n)[:n] }

// Drop removes the rows for which unwanted is true. It asks about each row before it moves another into its place.
func (r *Rows) Drop(unwanted func(row int) bool) {
	kept := 0
	for row := range r.Len() {
		if unwanted(row) {
			continue
		}
		r.Users[kept] = r.Users[row]
		r.Items[kept] = r.Items[row]
		r.Values[kept] = r.Values[row]
		if len(r.Seconds) > 0 {
			r.Seconds[kept] = r.Seconds[row]
		}
		kept++
	}
	r.truncate(kept)
}

// truncate keeps the first n rows.
func (r *Rows) truncate(n int) {
	r.Users = r.Users[:n]
	r.Items = r.Items[:n]
	r.Values = r.Values[:n]
	r.Seconds = r.Seconds[:min(n, len(r.Seconds))]
}
