package model

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// Metric is a way to measure how far apart two items, or two users, are.
type Metric string

const (
	// Cosine is the distance between the vectors scaled to length one: from 0 to 2.
	Cosine Metric = "cosine"
	// Euclidean is the distance between the vectors as they are. It favours rarely rated items.
	Euclidean Metric = "euclidean"
)

// space holds vectors between which distances are measured. Since ‖x − y‖² = ‖x‖² − 2 (x·y − ‖y‖²/2),
// the nearest y to x has the largest x·y + offset, where the offset is −‖y‖²/2.
type space struct {
	rank    int
	vectors []float32
	index   *topn.Index
}

// spaces makes each space once.
type spaces struct{ made sync.Map }

func (all *spaces) get(rank int, vectors []float32, metric Metric) *space {
	type key struct {
		vectors *float32
		metric  Metric
	}
	build := sync.OnceValue(func() *space { return newSpace(rank, vectors, metric) })
	first, _ := all.made.LoadOrStore(key{vectors: &vectors[0], metric: metric}, build)
	return first.(func() *space)()
}

func newSpace(rank int, vectors []float32, metric Metric) *space {
	const (
		tiny        = 1e-37 // keeps a vector of zeros finite
		rowsPerTask = 2048
	)
	s := &space{rank: rank, vectors: vectors}
	offsets := make([]float32, len(vectors)/rank)
	if metric == Cosine {
		s.vectors = make([]float32, len(vectors))
	}
	parallel.Ranges(len(offsets), rowsPerTask, func(from, to int) {
		for row := from; row < to; row++ {
			x := vectors[row*rank:][:rank]
			squares := kernel.PlainDot(x, x)
			if metric == Cosine {
				scale := float32(1 / math.Sqrt(float64(squares)+tiny))
				for f, value := range x {
					s.vectors[row*rank+f] = value * scale
				}
				squares *= scale * scale
			}
			offsets[row] = -squares / 2
		}
	})
	s.index = topn.NewIndex(rank, s.vectors, offsets)
	return s
}

func (s *space) vector(row int32) []float32 { return s.vectors[int(row)*s.rank:][:s.rank] }

// nearest returns each row's n nearest among the candidates, without itself. A score is a distance.
func (s *space) nearest(rows []int32, candidates *topn.Index, n int) [][]topn.Candidate {
	queries := make([]topn.Query, len(rows))
	for j, row := range rows {
		queries[j] = topn.Query{Vector: s.vector(row), Skip: rows[j : j+1]}
	}
	lists := candidates.Best(queries, n)
	for j, list := range lists {
		for place, c := range list {
			list[place].Score = s.distance(rows[j], c.Item)
		}
		slices.SortStableFunc(list, func(a, b topn.Candidate) int { return cmp.Compare(a.Score, b.Score) })
	}
	return lists
}

func (s *space) distance(a, b int32) float32 {
	x, y := s.vector(a), s.vector(b)
	squares := 0.0
	for f := range x {
		gap := float64(x[f] - y[f])
		squares += gap * gap
	}
	return float32(math.Sqrt(squares))
}
