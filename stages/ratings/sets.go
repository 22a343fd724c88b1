package ratings

import (
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// Select returns the ratings whose mark is the one wanted, and their times.
func (t *Table) Select(times *Times, marks []bool, wanted bool) (*Table, *Times) {
	if !slices.Contains(marks, !wanted) {
		return t, times
	}
	m := t.ByUser.Select(marks, wanted)
	s := &Table{}
	for u, id := range t.Users {
		if m.Count(u) > 0 {
			s.Users = append(s.Users, id)
		}
	}
	m.Start = slices.Compact(m.Start)
	position := m.ColumnCounts()
	for i, count := range position {
		if position[i] = int32(len(s.Items)); count > 0 {
			s.Items = append(s.Items, t.Items[i])
		}
	}
	if m.Columns = len(s.Items); m.Columns < len(t.Items) {
		for j, old := range m.Index {
			m.Index[j] = position[old]
		}
	}
	s.ByUser = m
	selected := &Times{Problem: times.Problem}
	if len(times.Seconds) > 0 {
		selected.Seconds = make([]uint32, s.Len())
		pick(selected.Seconds, times.Seconds, marks, wanted)
	}
	return s, selected
}

// Positions returns where each of the sorted ids stands among the sorted known ones, or -1.
func Positions(ids, known []string) []int32 {
	positions, at := make([]int32, len(ids)), 0
	for j, id := range ids {
		for at < len(known) && CompareIDs(known[at], id) < 0 {
			at++
		}
		if positions[j] = -1; at < len(known) && known[at] == id {
			positions[j] = int32(at)
		}
	}
	return positions
}

// Union returns the sorted ids that are in either list.
func Union(a, b []string) []string {
	all := slices.Clone(a)
	for j, at := range Positions(b, a) {
		if at < 0 {
			all = append(all, b[j])
		}
	}
	slices.SortFunc(all, CompareIDs)
	return all
}

// Shared marks the ratings whose user and item also have a rating in other.
func (t *Table) Shared(other *Table) []bool {
	marks := make([]bool, t.Len())
	users, items := Positions(other.Users, t.Users), Positions(other.Items, t.Items)
	other.ByUser.EachRow(func(r int) {
		if users[r] < 0 {
			return
		}
		theirs, _ := other.ByUser.Row(r)
		at, end := t.ByUser.Start[users[r]], t.ByUser.Start[users[r]+1]
		for _, i := range theirs {
			for at < end && t.ByUser.Index[at] < items[i] {
				at++
			}
			if at < end && t.ByUser.Index[at] == items[i] {
				marks[at] = true
			}
		}
	})
	return marks
}

// Join adds the ratings of a table that shares none with t. Where t has times and the other has
// none, its ratings count as given at the latest of them.
func (t *Table) Join(times *Times, other *Table, otherTimes *Times) (*Table, *Times) {
	all := &Table{Users: Union(t.Users, other.Users), Items: Union(t.Items, other.Items)}
	n, seconds := t.Len()+other.Len(), [2][]uint32{times.Seconds, otherTimes.Seconds}
	m := Matrix{len(all.Items), []int32{0}, make([]int32, 0, n), make([]float32, 0, n)}
	joined, timed := &Times{Problem: times.Problem}, len(times.Seconds) > 0
	if timed && len(seconds[1]) == 0 {
		seconds[1] = slices.Repeat([]uint32{slices.Max(times.Seconds)}, other.Len())
	}
	parts := [2]*Matrix{&t.ByUser, &other.ByUser}
	rows := [2][]int32{Positions(all.Users, t.Users), Positions(all.Users, other.Users)}
	items := [2][]int32{Positions(t.Items, all.Items), Positions(other.Items, all.Items)}
	for u := range all.Users {
		var at, end [2]int32
		for p, part := range parts {
			if r := rows[p][u]; r >= 0 {
				at[p], end[p] = part.Start[r], part.Start[r+1]
			}
		}
		next := func(p int) int32 { return items[p][parts[p].Index[at[p]]] }
		for at != end {
			p := 0
			if at[0] == end[0] || at[1] < end[1] && next(1) < next(0) {
				p = 1
			}
			m.Index, m.Value = append(m.Index, next(p)), append(m.Value, parts[p].Value[at[p]])
			if timed {
				joined.Seconds = append(joined.Seconds, seconds[p][at[p]])
			}
			at[p]++
		}
		m.Start = append(m.Start, int32(len(m.Index)))
	}
	all.ByUser = m
	return all, joined
}

// Summary describes the values of a set of ratings.
type Summary struct {
	Ratings  int
	Min, Max float32
	Mean     float64
}

// Summarize describes the values of a matrix that is not empty.
func (m *Matrix) Summarize() Summary {
	const size = 1 << 18
	parts := make([]Summary, (len(m.Value)+size-1)/size)
	parallel.Ranges(len(m.Value), size, func(from, to int) {
		low, high, sum := m.Value[from], m.Value[from], 0.0
		for _, v := range m.Value[from:to] {
			if sum += float64(v); v < low {
				low = v
			} else if v > high {
				high = v
			}
		}
		parts[from/size] = Summary{to - from, low, high, sum / float64(to-from)}
	})
	for _, part := range parts[1:] {
		parts[0] = parts[0].With(part)
	}
	return parts[0]
}

// With describes both sets together.
func (s Summary) With(other Summary) Summary {
	n := s.Ratings + other.Ratings
	return Summary{n, min(s.Min, other.Min), max(s.Max, other.Max),
		(s.Mean*float64(s.Ratings) + other.Mean*float64(other.Ratings)) / float64(n)}
}
