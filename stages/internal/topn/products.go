package topn

import (
	"runtime"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	lanes = kernel.Lanes
	// stretch is how many items are multiplied at a time, so that they and their products stay in the cache.
	stretch = 16 * lanes
	// mostQueriesPerTask share each fetch of a stretch from memory.
	mostQueriesPerTask = 16 * lanes
	// spares are kept beyond a list's end, since a matrix product rounds otherwise than score does.
	spares = 2
)

// layOut lays out each item's vector and then its offset.
func (x *Index) layOut() kernel.Panels {
	panels := kernel.NewPanels(len(x.items), x.rank+1)
	parallel.Ranges(len(x.items), stretch, func(from, to int) {
		for at := from; at < to; at++ {
			panels.Set(at, 0, x.vector(x.items[at])...)
			panels.Set(at, x.rank, x.offset(x.items[at]))
		}
	})
	return panels
}

// fillByProducts finds the lists from the product of the queries with all the items.
func (x *Index) fillByProducts(lists [][]Candidate, queries []Query, n int) {
	items := x.panels()
	perTask := min(kernel.Padded(1+len(queries)/(2*runtime.GOMAXPROCS(0))), mostQueriesPerTask)
	parallel.Ranges(len(queries), perTask, func(from, to int) {
		for q, best := range x.bestProducts(items, queries[from:to], n+spares) {
			list := x.rescore(best, queries[from+q]).sorted()
			lists[from+q] = list[:min(n, len(list))]
		}
	})
}

func (x *Index) bestProducts(itemPanels kernel.Panels, queries []Query, n int) []shortlist {
	best := make([]shortlist, len(queries))
	panels := kernel.NewPanels(len(queries), x.rank+1)
	for q, query := range queries {
		panels.Set(q, 0, query.Vector...)
		panels.Set(q, x.rank, 1)
		best[q] = newShortlist(n)
	}
	products := kernel.NewMatrix(lanes, stretch)
	for from := 0; from < len(x.items); from += stretch {
		items := x.items[from:min(from+stretch, len(x.items))]
		for first := 0; first < len(queries); first += lanes {
			kernel.Products(products, panels, first, itemPanels, from, len(items))
			for q := first; q < min(first+lanes, len(queries)); q++ {
				offer(best[q], queries[q], items, products.Row(q-first))
			}
		}
	}
	return best
}

// rescore gives the candidates their scores, after which they are no longer a heap.
func (x *Index) rescore(candidates shortlist, query Query) shortlist {
	for j, c := range candidates {
		if c != vacant {
			candidates[j] = x.score(query.Vector, c.Item)
		}
	}
	return candidates
}

// offer puts on the list the items whose values beat its worst. The values are padded like a row.
func offer(best shortlist, query Query, items []int32, values []float32) {
	for at := 0; at < len(items); {
		at += kernel.FirstAbove(values[at:], best.worst().Score)
		for end := min(at+lanes, len(items)); at < end; at++ {
			if values[at] > best.worst().Score && !query.skips(items[at]) {
				best.replaceWorst(Candidate{Item: items[at], Score: values[at]})
			}
		}
	}
}
