// Package topn finds, exactly, the items whose vectors have the largest products with a query's.
package topn

import (
	"runtime"
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	lanes = kernel.Lanes
	// stretch is how many items are scored at a time, so that their scores stay in the cache.
	stretch = 16 * lanes
	// mostQueriesPerTask share each fetch of a stretch from memory.
	mostQueriesPerTask = 16 * lanes
)

// Index holds items for ranking. Any number of goroutines may use one.
type Index struct {
	rank             int
	vectors, offsets []float32
	items            []int32
	panels           func() kernel.Panels // of each item, its vector and then its offset; made on first use
}

// Query is someone to rank the items for.
type Query struct {
	Vector []float32 // nil stands for zeros
	Skip   []int32   // items to leave out, in rising order
}

// NewIndex indexes items that have rank floats each, end to end, and an offset each unless offsets is nil.
// It keeps both slices.
func NewIndex(rank int, vectors, offsets []float32) *Index {
	count := len(offsets)
	if rank > 0 {
		count = len(vectors) / rank
	}
	all := &Index{rank: rank, vectors: vectors, offsets: offsets}
	return all.Subset(kernel.Sequence(count))
}

// Subset returns an index of only the given items, which are in rising order and keep their numbers.
func (x *Index) Subset(items []int32) *Index {
	subset := &Index{rank: x.rank, vectors: x.vectors, offsets: x.offsets, items: items}
	subset.panels = sync.OnceValue(subset.layOut)
	return subset
}

func (x *Index) layOut() kernel.Panels {
	panels := kernel.NewPanels(len(x.items), x.rank+1)
	parallel.Ranges(len(x.items), stretch, func(from, to int) {
		for at := from; at < to; at++ {
			item := int(x.items[at])
			panels.Set(at, 0, x.vectors[item*x.rank:][:x.rank]...)
			if x.offsets != nil {
				panels.Set(at, x.rank, x.offsets[item])
			}
		}
	})
	return panels
}

// Best returns each query's n best items, best first, and the lower item first between equal scores.
// A score is the query's vector times the item's, plus the item's offset. It does not depend on the other queries.
func (x *Index) Best(queries []Query, n int) [][]Candidate {
	lists := make([][]Candidate, len(queries))
	n = min(n, len(x.items))
	if n <= 0 || len(queries) == 0 {
		return lists
	}
	if !slices.ContainsFunc(queries, func(q Query) bool { return q.Vector != nil }) {
		x.fillByOffset(lists, queries, n)
		return lists
	}
	x.panels() // on all cores, before the workers would wait for it
	perTask := min(kernel.Padded(1+len(queries)/(2*runtime.GOMAXPROCS(0))), mostQueriesPerTask)
	parallel.Ranges(len(queries), perTask, func(from, to int) { x.fill(lists[from:to], queries[from:to], n) })
	return lists
}

// fillByOffset finds the lists of queries without vectors. All are parts of one list, which is found once.
func (x *Index) fillByOffset(lists [][]Candidate, queries []Query, n int) {
	mostSkipped := 0
	for _, query := range queries {
		mostSkipped = max(mostSkipped, len(query.Skip))
	}
	shared := make([][]Candidate, 1)
	x.fill(shared, []Query{{}}, min(n+mostSkipped, len(x.items)))
	for q, query := range queries {
		lists[q] = make([]Candidate, 0, n)
		for _, candidate := range shared[0] {
			if len(lists[q]) == n {
				break
			}
			if !skips(query.Skip, candidate.Item) {
				lists[q] = append(lists[q], candidate)
			}
		}
	}
}

// fill finds the lists of some queries, as a matrix product.
func (x *Index) fill(lists [][]Candidate, queries []Query, n int) {
	panels := kernel.NewPanels(len(queries), x.rank+1)
	for q, query := range queries {
		panels.Set(q, 0, query.Vector...)
		panels.Set(q, x.rank, 1)
		lists[q] = newShortlist(n)
	}
	scores := kernel.NewMatrix(lanes, stretch)
	for from := 0; from < len(x.items); from += stretch {
		items := x.items[from:min(from+stretch, len(x.items))]
		for first := 0; first < len(queries); first += lanes {
			kernel.Products(scores, panels, first, x.panels(), from, len(items))
			for q := first; q < min(first+lanes, len(queries)); q++ {
				offer(lists[q], items, scores.Row(q-first), queries[q].Skip)
			}
		}
	}
	for q := range queries {
		lists[q] = shortlist(lists[q]).sorted()
	}
}

// offer puts on the list the items that beat its worst.
func offer(best shortlist, items []int32, scores []float32, skip []int32) {
	for at := 0; at < len(items); {
		at += kernel.FirstAbove(scores[at:], best.worst().Score)
		for end := min(at+lanes, len(items)); at < end; at++ {
			if scores[at] > best.worst().Score && !skips(skip, items[at]) {
				best.replaceWorst(Candidate{Item: items[at], Score: scores[at]})
			}
		}
	}
}

func skips(skip []int32, item int32) bool {
	_, found := slices.BinarySearch(skip, item)
	return found
}
