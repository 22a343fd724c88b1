package lists

import (
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/topn"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// tally adds up every metric of lists, one user at a time.
type tally struct {
	metrics  []*metric.Metric
	sums     []metric.Sums
	isListed []bool // for each item
	list     metric.List
}

func newTally(items, top int) *tally {
	t := &tally{isListed: make([]bool, items), list: metric.List{Top: top}}
	for _, m := range metric.All {
		if m.OfList != nil {
			t.metrics = append(t.metrics, m)
			t.sums = append(t.sums, metric.NewSums())
		}
	}
	return t
}

func (t *tally) add(u user, list []topn.Candidate) {
	t.list.Relevant = u.relevant
	t.list.Hits = t.list.Hits[:0]
	for _, pick := range list {
		_, isHit := slices.BinarySearch(u.hits, pick.Item)
		t.list.Hits = append(t.list.Hits, isHit)
		t.isListed[pick.Item] = true
	}
	for j, m := range t.metrics {
		t.sums[j].Add(u.id, m.OfList(t.list), 1)
	}
}

func (t *tally) scores() *Scores {
	scores := &Scores{Sums: map[*metric.Metric]metric.Sums{}}
	for j, m := range t.metrics {
		scores.Sums[m] = t.sums[j]
		*m.In(nil, &scores.Lists) = t.sums[j].Value(m)
	}
	listed := 0
	for _, isListed := range t.isListed {
		if isListed {
			listed++
		}
	}
	scores.Coverage = float64(listed) / float64(len(t.isListed))
	return scores
}
