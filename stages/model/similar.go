package model

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Metric is a way to measure how far apart two items are.
type Metric string

const (
	// Cosine is the distance between the items' vectors scaled to length one: from 0 to 2.
	Cosine Metric = "cosine"
	// Euclidean is the distance between the vectors as they are. It favours rarely rated items.
	Euclidean Metric = "euclidean"
)

// MinSimilarRatings is the count below which an item's vector is taken for noise. It leaves out
// the rarest items that hold a tenth of the rows, within 3 to 20, unless too few would be left.
func (m *Model) MinSimilarRatings() int {
	const fewest, most, enoughItems = 3, 20, 20
	if len(m.counts) < enoughItems {
		return 1
	}
	counts := slices.Sorted(slices.Values(m.counts))
	rows := 0
	for _, count := range counts {
		rows += int(count)
	}
	firstKept, leftOut := 0, 0
	for leftOut+int(counts[firstKept]) < rows/10 {
		leftOut += int(counts[firstKept])
		firstKept++
	}
	return int(min(max(counts[firstKept], fewest), most, counts[len(counts)-enoughItems]))
}

// Similar lists the items nearest to one given by id or title, nearest first. Options.RankBy
// says whose vectors to use: by interest, near items are chosen by the same people; by rating, rated alike.
func (m *Model) Similar(item string, metric Metric, o Options) ([]Pick, error) {
	if metric != Cosine && metric != Euclidean {
		return nil, settings.Usagef("the metric is %q, not %s or %s", metric, Cosine, Euclidean)
	}
	if err := m.Check(o); err != nil {
		return nil, err
	}
	id, err := m.Find(item)
	if err != nil {
		return nil, err
	}
	self := ratings.Find(m.items, id)
	if self == lowrank.Unknown {
		return nil, fmt.Errorf("item %s has no training ratings, so nothing is known to be like it", id)
	}
	factors, err := m.similarityFactors(o)
	if err != nil {
		return nil, err
	}
	o.MinRatings = cmp.Or(o.MinRatings, m.MinSimilarRatings())
	space := newSpace(factors.Rank, factors.Items, metric)
	picks := []Pick{}
	for _, c := range space.nearest([]int32{int32(self)}, m.allowed(o), cmp.Or(o.Top, defaultSimilar))[0] {
		picks = append(picks, m.pick(c.Item, c.Score))
	}
	return picks, nil
}

// similarityFactors returns the vectors to measure distances between. The popular list has none, so the
// rating model's stand in.
func (m *Model) similarityFactors(o Options) (*lowrank.Factors, error) {
	if factors := m.ranker(o).factors(); factors != nil {
		return factors, nil
	}
	if m.Predicts() {
		return &m.rating.Factors, nil
	}
	return nil, errors.New("no model beat the popular list on these data, so nothing is known to be alike; " +
		"to fit one anyway, give --rank-features, --rank-lambda and --rank-confidence")
}

// space holds vectors between which distances are measured.
type space struct {
	rank    int
	vectors []float32
	// Since ‖x − y‖² = ‖x‖² − 2 (x·y − ‖y‖²/2), the nearest y to x has the largest x·y + offset.
	offsets []float32
}

func newSpace(rank int, vectors []float32, metric Metric) *space {
	const tiny = 1e-37 // keeps a vector of zeros finite
	s := &space{rank: rank, vectors: vectors, offsets: make([]float32, len(vectors)/rank)}
	if metric == Cosine {
		s.vectors = slices.Clone(vectors)
	}
	for row := range s.offsets {
		x := s.vector(int32(row))
		if metric == Cosine {
			scale := float32(1 / math.Sqrt(float64(kernel.PlainDot(x, x))+tiny))
			for f := range x {
				x[f] *= scale
			}
		}
		s.offsets[row] = -kernel.PlainDot(x, x) / 2
	}
	return s
}

func (s *space) vector(row int32) []float32 { return s.vectors[int(row)*s.rank:][:s.rank] }

// nearest returns each row's n nearest among the allowed rows, or all if that is nil. A score is a distance.
func (s *space) nearest(rows, allowed []int32, n int) [][]topn.Candidate {
	index := topn.NewIndex(s.rank, s.vectors, s.offsets)
	if allowed != nil {
		index = index.Subset(allowed)
	}
	queries := make([]topn.Query, len(rows))
	for j, row := range rows {
		queries[j] = topn.Query{Vector: s.vector(row), Skip: rows[j : j+1]}
	}
	lists := index.Best(queries, n)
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
