package topn_test

import (
	"cmp"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// catalogue holds seeded items and queries.
type catalogue struct {
	rank             int
	vectors, offsets []float32
	queries          []topn.Query
}

func newCatalogue(rng *rand.Rand, items, rank int, number func() float32) catalogue {
	numbers := func(n int) []float32 {
		values := make([]float32, n)
		for j := range values {
			values[j] = number()
		}
		return values
	}
	c := catalogue{rank: rank, vectors: numbers(items * rank), offsets: numbers(items)}
	for q := range 40 {
		query := topn.Query{Skip: someItems(rng, items, 0.2)}
		if q%7 != 0 {
			query.Vector = numbers(rank)
		}
		c.queries = append(c.queries, query)
	}
	return c
}

func someItems(rng *rand.Rand, items int, share float64) (some []int32) {
	for item := range int32(items) {
		if rng.Float64() < share {
			some = append(some, item)
		}
	}
	return some
}

// sortedList finds a list by scoring and sorting all the items.
func (c catalogue) sortedList(query topn.Query, items []int32, n int) (list []topn.Candidate) {
	for _, item := range items {
		if slices.Contains(query.Skip, item) {
			continue
		}
		score := c.offsets[item]
		for f, v := range query.Vector {
			score += v * c.vectors[int(item)*c.rank+f]
		}
		list = append(list, topn.Candidate{Item: item, Score: score})
	}
	slices.SortStableFunc(list, func(a, b topn.Candidate) int { return cmp.Compare(b.Score, a.Score) })
	return list[:min(n, len(list))]
}

// Small whole numbers give exact scores, and many ties.
func TestListsAreThoseOfAFullSort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	for _, size := range []struct{ items, rank, n int }{
		{items: 1, rank: 1, n: 5}, {items: 30, rank: 0, n: 4}, {items: 17, rank: 3, n: 30},
		{items: 700, rank: 16, n: 10}, {items: 300, rank: 37, n: 1},
	} {
		c := newCatalogue(rng, size.items, size.rank, func() float32 { return float32(rng.IntN(5) - 3) })
		whole := topn.NewIndex(c.rank, c.vectors, c.offsets)
		for _, share := range []float64{1, 0.3} {
			items := someItems(rng, size.items, share)
			for q, got := range whole.Subset(items).Best(c.queries, size.n) {
				want := c.sortedList(c.queries[q], items, size.n)
				if !slices.Equal(got, want) {
					t.Fatalf("%+v, query %d: %v, want %v", size, q, got, want)
				}
			}
		}
	}
}

func TestAListDoesNotDependOnTheOtherQueries(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 0))
	c := newCatalogue(rng, 900, 70, func() float32 { return float32(rng.NormFloat64()) })
	for _, offsets := range [][]float32{c.offsets, nil} {
		index := topn.NewIndex(c.rank, c.vectors, offsets)
		for q, together := range index.Best(c.queries, 12) {
			alone := index.Best(c.queries[q:q+1], 12)[0]
			if !reflect.DeepEqual(alone, together) {
				t.Fatalf("query %d gets %v alone, and %v among others", q, alone, together)
			}
		}
	}
}

// Lengths and offsets that span many sizes let most stretches be ruled out.
func TestBoundsLoseNoItem(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 0))
	for _, offsetSize := range []float32{0, 0.1, 30} {
		c := newCatalogue(rng, 5000, 2, func() float32 { return float32(rng.NormFloat64() * rng.ExpFloat64()) })
		for item := range c.offsets {
			c.offsets[item] *= offsetSize
		}
		index := topn.NewIndex(c.rank, c.vectors, c.offsets)
		for q, together := range index.Best(c.queries, 150) {
			if alone := index.Best(c.queries[q:q+1], 150)[0]; !slices.Equal(alone, together) {
				t.Fatalf("with offsets of size %v, query %d gets another list among others", offsetSize, q)
			}
		}
	}
}
