package gather

import (
	"context"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// A Rule says which of several rows for one user and item counts. Of those with equal times, or none, it is the last.
type Rule int

// The rules.
const (
	Newest Rule = iota
	Earliest
)

// Sorted is a list in the canonical order.
type Sorted struct {
	Table   *ratings.Table
	Seconds []uint32 // in the table's order

	// Undecided counts the repeats of a pair that have another value, where one of the two times is 0.
	Undecided int
}

// Sort uses the list up.
func (l *List) Sort(ctx context.Context, keep Rule) (*Sorted, error) {
	table := new(ratings.Table)
	parallel.For(2, func(task int) {
		if task == 0 {
			table.Users = l.UserIDs.Rank(l.Users)
		} else {
			table.Items = l.ItemIDs.Rank(l.Items)
		}
	})
	start := l.groupByUser(ctx, len(table.Users))
	kept, undecided := l.sortGroups(ctx, start, len(table.Items), keep)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	l.closeGaps(start, kept)
	table.ByUser = ratings.Matrix{
		Columns: len(table.Items),
		Start:   start,
		Index:   slices.Clip(l.Items),
		Value:   slices.Clip(l.Values),
	}
	return &Sorted{Table: table, Seconds: slices.Clip(l.Seconds), Undecided: undecided}, nil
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
	next := slices.Clone(start)
	places := r.Users // start now says all that they did
	for at, user := range r.Users {
		places[at] = next[user]
		next[user]++
	}
	r.moveTo(ctx, places)
	return start
}

// moveTo puts each row's item, value and time in its place. One spare column serves all three, to keep the peak low.
func (r *Rows) moveTo(ctx context.Context, places []int32) {
	const rowsPerTask = 1 << 18
	spare := make([]uint32, len(places))
	inPieces := func(n int, do func(from, to int)) {
		parallel.Ranges(n, rowsPerTask, func(from, to int) {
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
}

func scatter[T int32 | uint32](to []uint32, from []T, places []int32) {
	for at, place := range places {
		to[place] = uint32(from[at])
	}
}

// sortGroups sorts each user's rows by item and moves those that count to the front. It returns how many they are.
func (r *Rows) sortGroups(ctx context.Context, start []int32, items int, keep Rule) (kept []int32, undecided int) {
	const usersPerTask = 256
	kept = make([]int32, len(start)-1)
	var allUndecided atomic.Int64
	newSorter := func() *sorter {
		return &sorter{keep: keep, seen: make([]uint64, (items+63)/64), winner: make([]int32, items)}
	}
	parallel.With((len(kept)+usersPerTask-1)/usersPerTask, newSorter, func(s *sorter, task int) {
		if ctx.Err() != nil {
			return
		}
		s.undecided = 0
		for user := task * usersPerTask; user < min((task+1)*usersPerTask, len(kept)); user++ {
			from, to := start[user], start[user+1]
			var seconds []uint32
			if len(r.Seconds) > 0 {
				seconds = r.Seconds[from:to]
			}
			kept[user] = s.sort(r.Items[from:to], r.Values[from:to], seconds)
		}
		allUndecided.Add(int64(s.undecided))
	})
	return kept, int(allUndecided.Load())
}

// A sorter orders one user's rows by marking their items in a bit set and reading it back.
type sorter struct {
	keep      Rule
	undecided int

	seen    []uint64 // all zero between calls
	winner  []int32  // for each seen item, the row that counts
	values  []float32
	seconds []uint32
}

func (s *sorter) sort(items []int32, values []float32, seconds []uint32) int32 {
	seen, winner := s.seen, s.winner
	distinct := 0
	for row, item := range items {
		bit := uint64(1) << (item & 63)
		if seen[item>>6]&bit == 0 {
			seen[item>>6] |= bit
			items[distinct] = item
			distinct++
		} else if seconds != nil && !s.beats(row, int(winner[item]), values, seconds) {
			continue
		}
		winner[item] = int32(row)
	}
	items = items[:distinct]
	s.takeSeen(items)
	s.values = pick(values, items, winner, s.values)
	if seconds != nil {
		s.seconds = pick(seconds, items, winner, s.seconds)
	}
	return int32(distinct)
}

// beats reports whether a row replaces an earlier one for the same item.
func (s *sorter) beats(row, earlier int, values []float32, seconds []uint32) bool {
	if values[row] != values[earlier] && min(seconds[row], seconds[earlier]) == 0 {
		s.undecided++
	}
	if s.keep == Earliest {
		return seconds[row] <= seconds[earlier]
	}
	return seconds[row] >= seconds[earlier]
}

// takeSeen sorts the items, which are those in the bit set, and empties the set.
func (s *sorter) takeSeen(items []int32) {
	const wordsPerItem = 32 // with fewer items, a walk over the set costs more than a sort
	if len(s.seen) > wordsPerItem*len(items) {
		slices.Sort(items)
		for _, item := range items {
			s.seen[item>>6] = 0
		}
		return
	}
	at := 0
	for w, word := range s.seen {
		for ; word != 0; word &= word - 1 {
			items[at] = int32(w<<6 | bits.TrailingZeros64(word))
			at++
		}
	}
	clear(s.seen)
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
		from := start[user]
		if from != end {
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
	r.truncate(int(end))
}
