// Package gather turns ratings in any order into a canonical ratings.Table.
//
// It sorts in place, so the arrays that were filled while reading become the table's own.
package gather

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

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

// Add appends one rating that has no time.
func (r *Rows) Add(user, item int32, value float32) {
	r.Users, r.Items, r.Values = append(r.Users, user), append(r.Items, item), append(r.Values, value)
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
	if need := len(all) + len(more); need > cap(all) {
		all = append(make([]T, 0, max(expected, need+need/8)), all...)
	}
	return append(all, more...)
}

// Truncate keeps the first n rows.
func (r *Rows) Truncate(n int) {
	r.Users, r.Items, r.Values = r.Users[:n], r.Items[:n], r.Values[:n]
	r.Seconds = r.Seconds[:min(n, len(r.Seconds))]
}

// Table uses the list up, and returns its table with the times in the table's order.
// Of several ratings by one user for one item it keeps the newest, and of those the last.
func (l *List) Table(ctx context.Context) (*ratings.Table, []uint32, error) {
	table := new(ratings.Table)
	parallel.For(2, func(task int) {
		if task == 0 {
			table.Users = l.UserIDs.Rank(l.Users)
		} else {
			table.Items = l.ItemIDs.Rank(l.Items)
		}
	})
	start := l.groupByUser(ctx, len(table.Users))
	kept := l.sortGroups(ctx, start, len(table.Items))
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	l.closeGaps(start, kept)
	table.ByUser = ratings.Matrix{Columns: len(table.Items), Start: start, Index: slices.Clip(l.Items), Value: slices.Clip(l.Values)}
	return table, slices.Clip(l.Seconds), nil
}

// groupByUser is a stable counting sort. It returns where each user's rows start.
func (r *Rows) groupByUser(ctx context.Context, users int) []int32 {
	start := make([]int32, users+1)
	if slices.IsSorted(r.Users) {
		for at, user := range r.Users {
			start[user+1] = int32(at + 1)
		}
		return start
	}
	for _, user := range r.Users {
		start[user+1]++
	}
	for user := range users {
		start[user+1] += start[user]
	}
	next, places := slices.Clone(start), r.Users
	for at, user := range r.Users {
		places[at] = next[user]
		next[user]++
	}
	// One spare column serves all three, to keep the peak low.
	spare := make([]uint32, len(places))
	inPieces := func(n int, do func(from, to int)) {
		parallel.Ranges(n, 1<<18, func(from, to int) {
			if ctx.Err() == nil {
				do(from, to)
			}
		})
	}
	inPieces(len(r.Items), func(from, to int) { scatter(spare, r.Items[from:to], places[from:to]) })
	inPieces(len(r.Items), func(from, to int) {
		for at := from; at < to; at++ {
			r.Items[at] = int32(spare[at])
		}
	})
	inPieces(len(r.Values), func(from, to int) {
		for at := from; at < to; at++ {
			spare[places[at]] = math.Float32bits(r.Values[at])
		}
	})
	inPieces(len(r.Values), func(from, to int) {
		for at := from; at < to; at++ {
			r.Values[at] = math.Float32frombits(spare[at])
		}
	})
	inPieces(len(r.Seconds), func(from, to int) { scatter(spare, r.Seconds[from:to], places[from:to]) })
	r.Seconds = spare[:len(r.Seconds):len(r.Seconds)]
	return start
}

func scatter[T int32 | uint32](to []uint32, from []T, places []int32) {
	for at, place := range places {
		to[place] = uint32(from[at])
	}
}

// sortGroups sorts each user's rows by item and moves those that count to the front.
// It returns how many they are.
func (r *Rows) sortGroups(ctx context.Context, start []int32, items int) []int32 {
	const usersPerTask = 256
	kept := make([]int32, len(start)-1)
	newSorter := func() *sorter {
		return &sorter{seen: make([]uint64, (items+63)/64), winner: make([]int32, items)}
	}
	parallel.With((len(kept)+usersPerTask-1)/usersPerTask, newSorter, func(s *sorter, task int) {
		if ctx.Err() != nil {
			return
		}
		for user := task * usersPerTask; user < min((task+1)*usersPerTask, len(kept)); user++ {
			from, to := start[user], start[user+1]
			var seconds []uint32
			if len(r.Seconds) > 0 {
				seconds = r.Seconds[from:to]
			}
			kept[user] = s.sort(r.Items[from:to], r.Values[from:to], seconds)
		}
	})
	return kept
}

// A sorter orders one user's rows by marking their items in a bit set and reading it back.
type sorter struct {
	seen    []uint64 // all zero between calls
	winner  []int32  // for each seen item, the row that counts
	values  []float32
	seconds []uint32
}

func (s *sorter) sort(items []int32, values []float32, seconds []uint32) int32 {
	seen, winner, distinct := s.seen, s.winner, 0
	for row, item := range items {
		if bit := uint64(1) << (item & 63); seen[item>>6]&bit == 0 {
			seen[item>>6] |= bit
			items[distinct] = item
			distinct++
		} else if seconds != nil && seconds[row] < seconds[winner[item]] {
			continue
		}
		winner[item] = int32(row)
	}
	items = items[:distinct]
	if len(seen) > 32*distinct { // too few marks to be worth a walk over the set
		slices.Sort(items)
		for _, item := range items {
			seen[item>>6] = 0
		}
	} else {
		at := 0
		for w, word := range seen {
			for ; word != 0; word &= word - 1 {
				items[at] = int32(w<<6 | bits.TrailingZeros64(word))
				at++
			}
		}
		clear(seen)
	}
	s.values = pick(values, items, winner, s.values)
	if seconds != nil {
		s.seconds = pick(seconds, items, winner, s.seconds)
	}
	return int32(distinct)
}

// pick moves each item's winning row to the item's place, through spare, which it returns for reuse.
func pick[T any](column []T, items, winner []int32, spare []T) []T {
	spare = append(spare[:0], column...)
	for at, item := range items {
		column[at] = spare[winner[item]]
	}
	return spare
}

// closeGaps removes the rows that lost to a duplicate, and updates start.
func (r *Rows) closeGaps(start, kept []int32) {
	var end int32
	for user, count := range kept {
		if from := start[user]; from != end {
			copy(r.Items[end:], r.Items[from:from+count])
			copy(r.Values[end:], r.Values[from:from+count])
			if len(r.Seconds) > 0 {
				copy(r.Seconds[end:], r.Seconds[from:from+count])
			}
		}
		start[user] = end
		end += count
	}
	start[len(kept)] = end
	r.Truncate(int(end))
}
