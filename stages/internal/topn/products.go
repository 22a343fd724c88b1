package topn

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
)

// This file finds many lists at once. A matrix product screens the items, and only those that could enter
// a list are scored. A stretch of items is not even multiplied if the Cauchy–Schwarz inequality rules it out:
//
//	score ≤ ‖query‖ · the longest vector's length + the highest offset

const (
	lanes = kernel.Lanes
	// stretchItems are multiplied at a time, so that they and their products stay in the cache.
	stretchItems = 16 * lanes
	// mostQueriesPerTask share each fetch of a stretch from memory.
	mostQueriesPerTask = 16 * lanes
	// rounding is far more than the share of its terms by which a matrix product differs from score.
	rounding = 2e-5
)

// stretch is some items of about equal promise.
type stretch struct {
	items                       []int32
	longest                     float32
	highestOffset, widestOffset float32
	laidOut                     func() *laidOutItems // on first use
}

// cutStretches puts the most promising items first, since they raise the bar for the rest.
func (x *Index) cutStretches() (stretches []stretch) {
	type entry struct {
		item            int32
		length, promise float32
	}
	entries := make([]entry, len(x.items))
	var meanLength float32 // it stands in for a query's
	for j, item := range x.items {
		entries[j] = entry{item: item, length: kernel.Length(x.vector(item))}
		meanLength += entries[j].length / float32(len(entries))
	}
	for j, e := range entries {
		entries[j].promise = meanLength*e.length + x.offset(e.item)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.promise, a.promise) })
	for some := range slices.Chunk(entries, stretchItems) {
		s := stretch{highestOffset: vacant.Score}
		for _, e := range some {
			offset := x.offset(e.item)
			s.items = append(s.items, e.item)
			s.longest = max(s.longest, e.length)
			s.highestOffset = max(s.highestOffset, offset)
			s.widestOffset = max(s.widestOffset, offset, -offset)
		}
		s.laidOut = sync.OnceValue(func() *laidOutItems { return x.layOutItems(s.items, s.longest) })
		stretches = append(stretches, s)
	}
	return stretches
}

// search is one query on its way through the stretches.
type search struct {
	Query
	length float32
	best   shortlist
}

// bar is what an item of the stretch must exceed, before rounding, to enter the list or tie with its worst.
func (s *search) bar(in *stretch) float32 {
	slack := rounding*(s.length*in.longest+in.widestOffset) + math.SmallestNonzeroFloat32
	return s.best.worst().Score - slack
}

func (s *search) mayGain(from *stretch) bool {
	return s.length*from.longest+from.highestOffset > s.bar(from)
}

func (x *Index) fillByProducts(lists [][]Candidate, queries []Query, n int) {
	perTask := min(kernel.Padded(1+len(queries)/(2*runtime.GOMAXPROCS(0))), mostQueriesPerTask)
	parallel.Ranges(len(queries), perTask, func(from, to int) {
		for q, s := range x.searchAll(queries[from:to], n) {
			lists[from+q] = s.best.sorted()
		}
	})
}

func (x *Index) searchAll(queries []Query, n int) []search {
	searches := make([]search, len(queries))
	for q, query := range queries {
		searches[q] = search{Query: query, length: kernel.Length(query.Vector), best: newShortlist(n)}
	}
	laidOut := x.layOutQueries(queries)
	products := kernel.NewMatrix(lanes, stretchItems)
	for _, items := range x.stretches() {
		for first := 0; first < len(queries); first += lanes {
			group := searches[first:min(first+lanes, len(queries))]
			if !slices.ContainsFunc(group, func(s search) bool { return s.mayGain(&items) }) {
				continue
			}
			laidOut.multiply(products, first, items.laidOut())
			for q := range group {
				doubt := laidOut.doubt(first+q, group[q].length, items.laidOut())
				x.offer(&group[q], &items, products.Row(q), doubt)
			}
		}
	}
	return searches
}

// offer scores the items whose products come within the doubt of the bar. The products are padded like a row.
func (x *Index) offer(s *search, from *stretch, products []float32, doubt float32) {
	bar := s.bar(from) - doubt
	for at := 0; at < len(from.items); {
		at += kernel.FirstAbove(products[at:], bar)
		for end := min(at+lanes, len(from.items)); at < end; at++ {
			if products[at] > bar && x.consider(s.best, s.Query, from.items[at]) {
				bar = s.bar(from) - doubt
			}
		}
	}
}
