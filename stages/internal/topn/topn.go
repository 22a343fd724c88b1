// Package topn finds, exactly, the items whose vectors have the largest products with a query's.
package topn

import (
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

const (
	lanes = kernel.Lanes
	// stretch is how many items are scored at a time, so that their scores stay in the cache.
	stretch = 16 * lanes
)

// Index holds items laid out for ranking. Any number of goroutines may use one.
type Index struct {
	rank             int
	vectors, offsets []float32
	items            []int32
	// panels holds the items in groups of lanes. A group has a column for each item, a row for each
	// feature, and a last row of offsets.
	panels kernel.Matrix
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
	depth := x.rank + 1
	panels := kernel.NewMatrix(kernel.Padded(len(items))/lanes*depth, lanes)
	parallel.Ranges(len(items), stretch, func(from, to int) {
		for at := from; at < to; at++ {
			item := int(items[at])
			var offset float32
			if x.offsets != nil {
				offset = x.offsets[item]
			}
			setColumn(panels.From(at/lanes*depth, at%lanes), x.vectors[item*x.rank:][:x.rank], offset)
		}
	})
	return &Index{rank: x.rank, vectors: x.vectors, offsets: x.offsets, items: items, panels: panels}
}

func setColumn(m kernel.Matrix, vector []float32, last float32) {
	for f, v := range vector {
		m.Data[f*m.Stride] = v
	}
	m.Data[len(vector)*m.Stride] = last
}

// Best returns each query's n best items, best first, and the lower item first between equal scores.
// A score is the query's vector times the item's, plus the item's offset. It does not depend on the other queries.
func (x *Index) Best(queries []Query, n int) [][]Candidate {
	lists := make([][]Candidate, len(queries))
	n = min(n, len(x.items))
	if n <= 0 {
		return lists
	}
	parallel.With(kernel.Padded(len(queries))/lanes, x.newRanker, func(r *ranker, task int) {
		from, to := task*lanes, min((task+1)*lanes, len(queries))
		r.fill(lists[from:to], queries[from:to], n)
	})
	return lists
}

// ranker is one worker's space for ranking up to lanes queries at once, as a matrix product.
type ranker struct {
	*Index
	queries kernel.Matrix // laid out like a group of panels, with ones in the last row
	scores  kernel.Matrix // of a stretch of items, with a row for each query
	rows    []int32       // of a group
}

func (x *Index) newRanker() *ranker {
	return &ranker{
		Index:   x,
		queries: kernel.NewMatrix(x.rank+1, lanes),
		scores:  kernel.NewMatrix(lanes, stretch),
		rows:    kernel.Sequence(x.rank + 1),
	}
}

func (r *ranker) fill(lists [][]Candidate, queries []Query, n int) {
	for q, query := range queries {
		if query.Vector == nil {
			query.Vector = make([]float32, r.rank)
		}
		setColumn(r.queries.From(0, q), query.Vector, 1)
		lists[q] = newShortlist(n)
	}
	for from := 0; from < len(r.items); from += stretch {
		items := r.items[from:min(from+stretch, len(r.items))]
		clear(r.scores.Data)
		for at := 0; at < len(items); at += lanes {
			kernel.Outer(r.scores.From(0, at), r.queries, r.panels.From((from+at)/lanes*len(r.rows), 0), r.rows)
		}
		for q, query := range queries {
			offer(lists[q], items, r.scores.Row(q), query.Skip)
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
			if scores[at] <= best.worst().Score {
				continue
			}
			if _, skipped := slices.BinarySearch(skip, items[at]); !skipped {
				best.replaceWorst(Candidate{Item: items[at], Score: scores[at]})
			}
		}
	}
}
