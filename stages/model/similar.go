package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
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

// Find returns the id of the item that an id, a title or part of a title names.
func (m *Model) Find(text string) (string, error) {
	return ratings.NewFinder(m.Titles, m.Items).Find(text)
}

// MinSimilarRatings is the count below which an item's vector is taken for noise. It leaves out
// the rarest items that hold a tenth of the ratings, within 3 to 20, unless too few would be left.
func (m *Model) MinSimilarRatings() int {
	const fewest, most, enough = 3, 20, 20
	counts, total := slices.Sorted(slices.Values(m.Counts)), 0
	if len(counts) < enough {
		return 1
	}
	for _, count := range counts {
		total += int(count)
	}
	at := 0
	for held := 0; held+int(counts[at]) < total/10; at++ {
		held += int(counts[at])
	}
	return int(min(max(counts[at], fewest), most, counts[len(counts)-enough]))
}

// Similar lists the items nearest to one given by id or title, nearest first.
func (m *Model) Similar(item string, metric Metric, o Options) ([]Pick, error) {
	if metric != Cosine && metric != Euclidean {
		return nil, fmt.Errorf("the metric is %q, not %s or %s", metric, Cosine, Euclidean)
	}
	id, err := m.Find(item)
	if err != nil {
		return nil, err
	}
	self := ratings.Find(m.Items, id)
	if self == Unknown {
		return nil, fmt.Errorf("item %s has no training ratings, so nothing is known to be like it", id)
	}
	scaleOf := func(x []float32) float32 {
		if metric == Cosine {
			return float32(1 / math.Sqrt(float64(kernel.PlainDot(x, x))+1e-37))
		}
		return 1
	}
	minRatings, x := cmp.Or(o.MinRatings, m.MinSimilarRatings()), m.Factors.Item(self)
	best, xScale := newShortlist(min(cmp.Or(o.Top, 5), len(m.Items))), scaleOf(x)
	for i, count := range m.Counts {
		if i == self || int(count) < minRatings {
			continue
		}
		y := m.Factors.Item(i)
		yScale, squares := scaleOf(y), 0.0
		for f := range x {
			gap := float64(x[f]*xScale - y[f]*yScale)
			squares += gap * gap
		}
		if c := (candidate{-float32(math.Sqrt(squares)), int32(i)}); c.beats(best[0]) {
			best.replaceWorst(c)
		}
	}
	picks := []Pick{}
	for _, c := range best.sorted() {
		picks = append(picks, m.pick(int(c.item), -c.score))
	}
	return picks, nil
}
