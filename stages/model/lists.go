package model

import (
	"cmp"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// Pick is one listed item.
type Pick struct {
	Item    string   `json:"item"`
	Title   string   `json:"title"`
	Score   float32  `json:"score"` // the predicted rating, or the distance from Similar
	Ratings int      `json:"ratings"`
	Because []Reason `json:"because,omitempty"`
}

// Reason is one of the user's own rows, and how much it raised a pick's score.
type Reason struct {
	Item   string  `json:"item"`
	Title  string  `json:"title"`
	Rating float32 `json:"rating"`
	Raised float32 `json:"raised"`
}

const (
	mostReasons   = 3
	peoplePerTask = 64
)

// lists returns each person's picks.
func (m *Model) lists(people []person, o Options) [][]Pick {
	queries := make([]topn.Query, len(people))
	for j, p := range people {
		queries[j].Vector = p.Vector
		if !o.IncludeRated {
			queries[j].Skip = p.seen
		}
	}
	best := m.byRating.index(m.allowed(o)).Best(queries, cmp.Or(o.Top, defaultTop))
	lists := make([][]Pick, len(people))
	parallel.Ranges(len(people), peoplePerTask, func(from, to int) {
		for j := from; j < to; j++ {
			lists[j] = m.picks(people[j], best[j], o)
		}
	})
	return lists
}

func (m *Model) picks(p person, best []topn.Candidate, o Options) []Pick {
	picks := make([]Pick, len(best))
	items := make([]int32, len(best))
	for place, c := range best {
		items[place] = c.Item
		picks[place] = m.pick(c.Item, m.rating.Clip(m.rating.Score(p.User, int(c.Item))))
	}
	if o.Explain && len(p.items) > 0 {
		for place, shares := range m.byRating.scorer.shares(p, items) {
			picks[place].Because = m.reasons(p.history, shares)
		}
	}
	return picks
}

// reasons names the rows with the largest positive shares.
func (m *Model) reasons(own history, shares []float32) (reasons []Reason) {
	var raising []int
	for j, share := range shares {
		if share > 0 {
			raising = append(raising, j)
		}
	}
	slices.SortStableFunc(raising, func(a, b int) int { return cmp.Compare(shares[b], shares[a]) })
	for _, j := range raising[:min(mostReasons, len(raising))] {
		id := m.items[own.items[j]]
		reasons = append(reasons, Reason{Item: id, Title: m.Title(id), Rating: own.values[j], Raised: shares[j]})
	}
	return reasons
}
