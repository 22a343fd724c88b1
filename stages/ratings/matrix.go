package ratings

import (
	"runtime"
	"sort"

	"github.com/cofipipe/cofipipe/stages/internal/large"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// Matrix is a sparse matrix in compressed rows (CSR).
// Row r is Index[Start[r]:Start[r+1]], in rising order, and the same part of Value.
type Matrix struct {
	Columns int
	Start   []int32   `msgpack:"-" array:"Start"`
	Index   []int32   `msgpack:"-" array:"Index"`
	Value   []float32 `msgpack:"-" array:"Value"`
}

// Rows is the number of rows.
func (m *Matrix) Rows() int { return max(len(m.Start)-1, 0) }

// Row returns the columns and values of one row.
func (m *Matrix) Row(r int) ([]int32, []float32) {
	from, to := m.Start[r], m.Start[r+1]
	return m.Index[from:to], m.Value[from:to]
}

// Count is the number of values in one row.
func (m *Matrix) Count(r int) int { return int(m.Start[r+1] - m.Start[r]) }

// Counts returns the number of values in each row.
func (m *Matrix) Counts() []int32 {
	counts := make([]int32, m.Rows())
	for r := range counts {
		counts[r] = int32(m.Count(r))
	}
	return counts
}

// ColumnCounts returns the number of values in each column.
func (m *Matrix) ColumnCounts() []int32 { return countColumns(m.Index, m.Columns) }

func countColumns(index []int32, columns int) []int32 {
	counts := make([]int32, columns)
	for _, c := range index {
		counts[c]++
	}
	return counts
}

// Work is counted in ratings.
const (
	rowWork   = 8    // what a row costs beside its ratings
	taskWork  = 4096 // the least that is worth handing to another core
	mostTasks = 1024
)

// Parts cuts the rows into n runs of about equal work. Run p is rows [cuts[p], cuts[p+1]).
func (m *Matrix) Parts(n int) (cuts []int) {
	workBefore := func(r int) int { return int(m.Start[r]) + rowWork*r }
	for p := range n + 1 {
		isPastCut := func(r int) bool { return workBefore(r)*n >= workBefore(m.Rows())*p }
		cuts = append(cuts, sort.Search(m.Rows(), isPastCut))
	}
	return cuts
}

// Tasks is Parts in pieces small enough to keep all cores busy. It depends on the data alone.
func (m *Matrix) Tasks() []int {
	work := len(m.Index) + rowWork*m.Rows()
	return m.Parts(min(1+work/taskWork, mostTasks))
}

// EachRow calls do on all rows, in parallel.
func (m *Matrix) EachRow(do func(r int)) {
	cuts := m.Tasks()
	parallel.For(len(cuts)-1, func(task int) {
		for r := cuts[task]; r < cuts[task+1]; r++ {
			do(r)
		}
	})
}

// Sum adds up a function of each row, in parallel but in a fixed order.
func (m *Matrix) Sum(of func(r int) float64) float64 { return parallel.SumRows(m.Tasks(), of) }

// Transposed returns the matrix with rows and columns swapped. It is a counting sort by column, in which
// each core takes one part of the rows.
func (m *Matrix) Transposed() Matrix {
	const columnWork = 4 // each part has a counter for every column
	parts := min(runtime.GOMAXPROCS(0), 1+len(m.Index)/(columnWork*m.Columns+taskWork))
	cuts := m.Parts(parts)
	t := Matrix{
		Columns: m.Rows(),
		Start:   make([]int32, m.Columns+1),
		Index:   large.Make[int32](len(m.Index)),
		Value:   large.Make[float32](len(m.Index)),
	}

	// places[p][c] first counts part p's values in column c, and then says where in t the next one goes.
	places := make([][]int32, parts)
	parallel.For(parts, func(p int) {
		places[p] = countColumns(m.Index[m.Start[cuts[p]]:m.Start[cuts[p+1]]], m.Columns)
	})
	filled := int32(0)
	for c := range m.Columns {
		for p := range parts {
			count := places[p][c]
			places[p][c] = filled
			filled += count
		}
		t.Start[c+1] = filled
	}

	parallel.For(parts, func(p int) {
		place := places[p]
		for r := cuts[p]; r < cuts[p+1]; r++ {
			columns, values := m.Row(r)
			for j, c := range columns {
				at := place[c]
				place[c] = at + 1
				t.Index[at] = int32(r)
				t.Value[at] = values[j]
			}
		}
	})
	return t
}

// Select returns the values whose mark is the one wanted. Rows and columns keep their numbers.
func (m *Matrix) Select(marks []bool, wanted bool) Matrix {
	selected := Matrix{Columns: m.Columns, Start: make([]int32, m.Rows()+1)}
	m.EachRow(func(r int) {
		selected.Start[r+1] = countMarks(marks[m.Start[r]:m.Start[r+1]], wanted)
	})
	for r := range m.Rows() { // from counts to starts
		selected.Start[r+1] += selected.Start[r]
	}
	count := int(selected.Start[m.Rows()])
	selected.Index = large.Make[int32](count)
	selected.Value = large.Make[float32](count)
	m.EachRow(func(r int) {
		from := m.Start[r]
		columns, values := selected.Row(r)
		pick(columns, m.Index[from:], marks[from:], wanted)
		pick(values, m.Value[from:], marks[from:], wanted)
	})
	return selected
}

func countMarks(marks []bool, wanted bool) int32 {
	count := int32(0)
	for _, mark := range marks {
		if mark == wanted {
			count++
		}
	}
	return count
}

// pick fills picked with the first values whose mark is the one wanted.
func pick[T any](picked, values []T, marks []bool, wanted bool) {
	to := 0
	for from := 0; to < len(picked); from++ {
		picked[to] = values[from] // always stored, because the marks are too random to branch on
		if marks[from] == wanted {
			to++
		}
	}
}
