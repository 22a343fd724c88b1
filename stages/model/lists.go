package model

import (
	"cmp"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// Pick is one listed item.
type Pick struct {
	Item  string `json:"item"`
	Title string `json:"title"`
	// Score is what the list is ordered by: the interest, the predicted rating before clipping, the
	// number of training rows in a popular list, or the distance from Similar.
	Score     float32  `json:"score"`
	Predicted *float32 `json:"predicted,omitempty"` // the rating, if the model predicts ratings
	Ratings   int      `json:"ratings"`             // the item's training rows
	New       bool     `json:"new,omitempty"`       // it has none, and is placed by its attributes
	Fallback  string   `json:"fallback,omitempty"`  // UnknownUser, if the list is for people in general
	Because   []Reason `json:"because,omitempty"`
}

// Reason is one of the user's own rows, and how much it raised a pick's score.
type Reason struct {
	Item   string   `json:"item"`
	Title  string   `json:"title"`
	Rating *float32 `json:"rating,omitempty"` // nil if the user only chose the item
	Raised float32  `json:"raised"`
}

const (
	mostReasons   = 3
	peoplePerTask = 64
)

// person is someone to recommend to.
type person struct {
	asRanked lowrank.User // by the model that orders the list
	asRater  lowrank.User // by the rating model
	own      history
	seen     []int32 // the items of the history and the held-out ones, in rising order
}

// listsAtOnce is how many lists of a length to work on together: few enough to keep them small, and
// enough to fill the kernel on a few cores.
func listsAtOnce(top int) int {
	const picksAtOnce, fewestLists = 1 << 15, 64
	return max(picksAtOnce/top, fewestLists)
}

// lists returns each person's picks.
func (m *Model) lists(people []person, o Options) [][]Pick {
	r := m.ranker(o)
	var personal, general []int // places among the people
	for j, p := range people {
		if p.asRanked.Vector != nil {
			personal = append(personal, j)
		} else {
			general = append(general, j)
		}
	}
	selected := m.selection(o)
	best := make([][]topn.Candidate, len(people))
	search := func(x *topn.Index, places []int) {
		if len(places) == 0 {
			return
		}
		queries := make([]topn.Query, len(places))
		for q, j := range places {
			queries[q] = people[j].query(o)
		}
		for q, list := range selected.of(x).Best(queries, cmp.Or(o.Top, defaultTop)) {
			best[places[q]] = list
		}
	}
	search(r.personal, personal)
	search(r.general, general)

	lists := make([][]Pick, len(people))
	parallel.Ranges(len(people), peoplePerTask, func(from, to int) {
		for j := from; j < to; j++ {
			lists[j] = m.picks(r, people[j], best[j], o)
		}
	})
	return lists
}

func (p person) query(o Options) topn.Query {
	if o.IncludeRated {
		return topn.Query{Vector: p.asRanked.Vector}
	}
	return topn.Query{Vector: p.asRanked.Vector, Skip: p.seen}
}

func (m *Model) picks(r *ranker, p person, best []topn.Candidate, o Options) []Pick {
	for place, c := range best {
		best[place].Score = r.score(p.asRanked, c)
	}
	// The score shown can differ from the index's by rounding.
	slices.SortStableFunc(best, func(a, b topn.Candidate) int { return cmp.Compare(b.Score, a.Score) })

	picks := make([]Pick, len(best))
	items := make([]int32, len(best))
	for place, c := range best {
		items[place] = c.Item
		picks[place] = m.pick(c.Item, c.Score)
		if m.Predicts() {
			picks[place].Predicted = new(m.rating.Clip(m.rating.Score(p.asRater, int(c.Item))))
		}
		if len(p.own.items) == 0 {
			picks[place].Fallback = UnknownUser
		}
	}
	if o.Explain && p.asRanked.Vector != nil {
		for place, shares := range r.shares(p.asRanked, p.own, items) {
			picks[place].Because = m.reasons(p.own, shares)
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
		reason := Reason{Item: id, Title: m.Title(id), Raised: shares[j]}
		if own.values != nil {
			reason.Rating = new(own.values[j])
		}
		reasons = append(reasons, reason)
	}
	return reasons
}
