package parallel

import "sort"

const (
	// rowCost is the work of starting a sparse row, in values.
	rowCost = 8
	// taskCost is the least work, in values, that is worth handing to another core.
	taskCost  = 4096
	mostTasks = 1024
)

// Parts cuts sparse rows into n runs of about equal work. Row r has the values start[r] to start[r+1],
// and run p is the rows cuts[p] to cuts[p+1].
func Parts(start []int32, n int) (cuts []int) {
	rows := max(len(start)-1, 0)
	total := workBefore(start, rows)
	for p := range n + 1 {
		cuts = append(cuts, sort.Search(rows, func(r int) bool { return workBefore(start, r)*n >= total*p }))
	}
	return cuts
}

// Tasks is Parts in runs small enough to keep all cores busy.
func Tasks(start []int32) []int {
	total := workBefore(start, max(len(start)-1, 0))
	return Parts(start, min(1+total/taskCost, mostTasks))
}

func workBefore(start []int32, row int) int {
	if row == 0 {
		return 0
	}
	return int(start[row]) + rowCost*row
}
