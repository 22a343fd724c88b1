package ratings

import (
	"runtime"
	"sort"

	"github.com/cofipipe/cofipipe/stages/internal/large"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// ByItem returns the ratings with a row for each item. It is built on first use.
func (t *Table) ByItem() *Matrix {
	t.transposed.Do(func() { t.byItem = t.ByUser.Transposed() })
	return &t.byItem
}

// Parts cuts the rows into n runs of about equal work. Run p is rows [cuts[p], cuts[p+1]).
func (m *Matrix) Parts(n int) (cuts []int) {
	const rowCost = 8 // in ratings
	work := func(rows int) int { return int(m.Start[rows]) + rowCost*rows }
	for p := range n + 1 {
		cuts = append(cuts, sort.Search(m.Rows(), func(r int) bool { return work(r)*n >= work(m.Rows())*p }))
	}
	return cuts
}

// Tasks is Parts in pieces small enough to keep all cores busy.
func (m *Matrix) Tasks() []int { return m.Parts(min(1+(len(m.Index)+8*m.Rows())/4096, 1024)) }

// EachRow calls do on all rows, in parallel.
func (m *Matrix) EachRow(do func(r int)) {
	m.Sum(func(r int) float64 { do(r); return 0 })
}

// Sum adds up a function of each row, in parallel but in a fixed order.
func (m *Matrix) Sum(of func(r int) float64) float64 {
	return parallel.Sum(m.Tasks(), func() struct{} { return struct{}{} }, func(_ struct{}, r int) float64 { return of(r) })
}

// Counts returns the number of values in each row.
func (m *Matrix) Counts() []int32 {
	counts := make([]int32, m.Rows())
	for r := range counts {
		counts[r] = int32(m.Count(r))
	}
	return counts
}

// ColumnCounts returns the number of values in each column.
func (m *Matrix) ColumnCounts() []int32 { return tally(m.Index, m.Columns) }

func tally(index []int32, columns int) []int32 {
	counts := make([]int32, columns)
	for _, c := range index {
		counts[c]++
	}
	return counts
}

// Transposed returns the matrix with rows and columns swapped.
func (m *Matrix) Transposed() Matrix {
	parts := min(runtime.GOMAXPROCS(0), 1+len(m.Index)/(4*m.Columns+4096))
	cuts, next := m.Parts(parts), make([][]int32, parts)
	parallel.For(parts, func(p int) { next[p] = tally(m.Index[m.Start[cuts[p]]:m.Start[cuts[p+1]]], m.Columns) })
	t := Matrix{m.Rows(), make([]int32, m.Columns+1), large.Make[int32](len(m.Index)), large.Make[float32](len(m.Index))}
	for c := range m.Columns {
		at := t.Start[c]
		for p := range parts {
			next[p][c], at = at, at+next[p][c]
		}
		t.Start[c+1] = at
	}
	parallel.For(parts, func(p int) {
		next := next[p]
		for r := cuts[p]; r < cuts[p+1]; r++ {
			index, values := m.Row(r)
			for j, c := range index {
				at := next[c]
				t.Index[at], t.Value[at], next[c] = int32(r), values[j], at+1
			}
		}
	})
	return t
}

// Select returns the values whose mark is the one wanted. Rows and columns keep their numbers.
func (m *Matrix) Select(marks []bool, wanted bool) Matrix {
	s := Matrix{Columns: m.Columns, Start: make([]int32, m.Rows()+1)}
	m.EachRow(func(r int) {
		kept := int32(0)
		for _, mark := range marks[m.Start[r]:m.Start[r+1]] {
			if mark == wanted {
				kept++
			}
		}
		s.Start[r+1] = kept
	})
	for r := range m.Rows() {
		s.Start[r+1] += s.Start[r]
	}
	n := int(s.Start[m.Rows()])
	s.Index, s.Value = large.Make[int32](n), large.Make[float32](n)
	m.EachRow(func(r int) {
		index, values := s.Row(r)
		pick(index, m.Index[m.Start[r]:], marks[m.Start[r]:], wanted)
		pick(values, m.Value[m.Start[r]:], marks[m.Start[r]:], wanted)
	})
	return s
}

// pick fills dst with the first values whose mark is the one wanted.
func pick[T any](dst, values []T, marks []bool, wanted bool) {
	for from, to := 0, 0; to < len(dst); from++ {
		dst[to] = values[from] // always stored, because the marks are too random to branch on
		if marks[from] == wanted {
			to++
		}
	}
}
