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
	With(tasks, noScratch, func(_ struct{}, task int) { do(task) })
}

// With is For with scratch space that each worker makes once.
func With[S any](tasks int, newScratch func() S, do func(scratch S, task int)) {
	var claimed atomic.Int64
	claim := func() int { return int(claimed.Add(1)) - 1 }
	work := func() {
		scratch := newScratch()
		for task := claim(); task < tasks; task = claim() {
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

// EachWith calls do on each row from the first cut to the last, with a task between each two cuts.
func EachWith[S any](cuts []int, newScratch func() S, do func(scratch S, r int)) {
	With(len(cuts)-1, newScratch, func(scratch S, task int) {
		for r := cuts[task]; r < cuts[task+1]; r++ {
			do(scratch, r)
		}
	})
}

// Sum is EachWith that adds up a function of each row, in an order that the cuts fix.
func Sum[S any](cuts []int, newScratch func() S, of func(scratch S, r int) float64) float64 {
	sums := make([]float64, len(cuts)-1)
	With(len(sums), newScratch, func(scratch S, task int) {
		sum := 0.0
		for r := cuts[task]; r < cuts[task+1]; r++ {
			sum += of(scratch, r)
		}
		sums[task] = sum
	})
	total := 0.0
	for _, sum := range sums {
		total += sum
	}
	return total
}

// SumRows is Sum without scratch space.
func SumRows(cuts []int, of func(r int) float64) float64 {
	return Sum(cuts, noScratch, func(_ struct{}, r int) float64 { return of(r) })
}

func noScratch() struct{} { return struct{}{} }
