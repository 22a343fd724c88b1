// Package topn finds, exactly, the items whose vectors have the largest products with a query's.
package topn

import (
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

// Index holds items for ranking. Any number of goroutines may use one.
type Index struct {
	rank             int
	used             int // the columns beyond these are zero, as where a fit has dropped features
	vectors, offsets []float32
	items            []int32
	stretches        func() []stretch // cut on first use
}

// Query is someone to rank the items for.
type Query struct {
	Vector []float32 // nil stands for zeros
	Skip   []int32   // items to leave out, in rising order
}

func (q Query) skips(item int32) bool {
	_, found := slices.BinarySearch(q.Skip, item)
	return found
}

// NewIndex indexes items that have rank floats each, end to end, and an offset each unless offsets is nil.
// It keeps both slices.
func NewIndex(rank int, vectors, offsets []float32) *Index {
	count := len(offsets)
	if rank > 0 {
		count = len(vectors) / rank
	}
	all := &Index{rank: rank, used: usedColumns(vectors, rank), vectors: vectors, offsets: offsets}
	return all.Subset(kernel.Sequence(count))
}

func usedColumns(vectors []float32, rank int) (used int) {
	for from := 0; from < len(vectors) && used < rank; from += rank {
		for f := used; f < rank; f++ {
			if vectors[from+f] != 0 {
				used = f + 1
			}
		}
	}
	return used
}

// Subset returns an index of only the given items, which are in rising order and keep their numbers.
func (x *Index) Subset(items []int32) *Index {
	subset := &Index{rank: x.rank, used: x.used, vectors: x.vectors, offsets: x.offsets, items: items}
	subset.stretches = sync.OnceValue(subset.cutStretches)
	return subset
}

// Best returns each query's n best items, best first, and the lower item first between equal scores.
// A score is the query's vector times the item's, plus the item's offset. It does not depend on the other queries.
func (x *Index) Best(queries []Query, n int) [][]Candidate {
	lists := make([][]Candidate, len(queries))
	n = min(n, len(x.items))
	switch {
	case n <= 0:
	case !slices.ContainsFunc(queries, func(q Query) bool { return q.Vector != nil }):
		x.fillByOffset(lists, queries, n)
	case len(queries) == 1: // laying the items out would take longer than this
		lists[0] = x.scoreAll(queries[0], n)
	default:
		x.fillByProducts(lists, queries, n)
	}
	return lists
}

// score defines an item's score. All the quicker ways to a list only find the items that are worth scoring.
func (x *Index) score(vector []float32, item int32) Candidate {
	c := Candidate{Item: item}
	if vector != nil {
		c.Score = kernel.AnyDot(vector[:x.rank], x.vector(item))
	}
	c.Score += x.offset(item)
	return c
}

func (x *Index) vector(item int32) []float32 { return x.vectors[int(item)*x.rank:][:x.rank] }

func (x *Index) offset(item int32) float32 {
	if x.offsets == nil {
		return 0
	}
	return x.offsets[item]
}

func (x *Index) scoreAll(query Query, n int) []Candidate {
	best := newShortlist(n)
	for _, item := range x.items {
		x.consider(best, query, item)
	}
	return best.sorted()
}

// consider puts an item on the list if it beats the worst there, and says whether it did.
func (x *Index) consider(best shortlist, query Query, item int32) bool {
	c := x.score(query.Vector, item)
	if !c.beats(best.worst()) || query.skips(item) {
		return false
	}
	best.replaceWorst(c)
	return true
}

// fillByOffset finds the lists of queries without vectors. All are parts of one list, which is found once.
func (x *Index) fillByOffset(lists [][]Candidate, queries []Query, n int) {
	mostSkipped := 0
	for _, query := range queries {
		mostSkipped = max(mostSkipped, len(query.Skip))
	}
	shared := x.scoreAll(Query{}, min(n+mostSkipped, len(x.items)))
	for q, query := range queries {
		lists[q] = make([]Candidate, 0, n)
		for _, c := range shared {
			if len(lists[q]) == n {
				break
			}
			if !query.skips(c.Item) {
				lists[q] = append(lists[q], c)
			}
		}
	}
}
