// Package parallel spreads numbered tasks over runtime.GOMAXPROCS workers.
//
// Callers cut their work by the data alone and combine results in task order, so the
// number of workers never shows in a result.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls do(task) for every task in [0, tasks) and returns when all are done.
func For(tasks int, do func(task int)) {
	With(tasks, func() struct{} { return struct{}{} }, func(_ struct{}, task int) { do(task) })
}

// With is For with scratch space that each worker makes once.
func With[S any](tasks int, newScratch func() S, do func(scratch S, task int)) {
	var next atomic.Int64
	work := func() {
		scratch := newScratch()
		for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
			do(scratch, task)
		}
	}
	var helpers sync.WaitGroup
	for range min(tasks, runtime.GOMAXPROCS(0)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
}

// Ranges calls do on consecutive pieces of [0, n), each at most size long.
func Ranges(n, size int, do func(from, to int)) {
	For((n+size-1)/size, func(task int) { do(task*size, min((task+1)*size, n)) })
}

// Sum adds up of(i) for i from the first cut to the last, with a task between each two cuts.
func Sum[S any](cuts []int, newScratch func() S, of func(scratch S, i int) float64) (total float64) {
	sums := make([]float64, len(cuts)-1)
	With(len(sums), newScratch, func(scratch S, task int) {
		sum := 0.0
		for i := cuts[task]; i < cuts[task+1]; i++ {
			sum += of(scratch, i)
		}
		sums[task] = sum
	})
	for _, sum := range sums {
		total += sum
	}
	return total
}
