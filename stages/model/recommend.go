package model

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Options shape a list of items.
type Options struct {
	Top          int  // most items to list; zero means 10 recommendations, or 5 similar items
	MinRatings   int  // leave out items with fewer training ratings; zero means none, or MinSimilarRatings
	IncludeRated bool // keep the items that the user has rated
	Explain      bool // fill in Pick.Because
}

// Pick is one listed item.
type Pick struct {
	Item    string   `json:"item"`
	Title   string   `json:"title"`
	Score   float32  `json:"score"` // the predicted rating, or the distance from Similar
	Ratings int      `json:"ratings"`
	Because []Reason `json:"because,omitempty"`
}

// Rating is one of a user's own ratings, of an item given by id or whole title.
type Rating struct {
	Item  string
	Value float32
}

// Recommender is a model with the ratings that its users gave.
type Recommender struct {
	*Model
	train, test *ratings.Table
	testItems   []int32
}

// NewRecommender joins a model to the ratings it was fitted on, and those held out.
func NewRecommender(m *Model, train, test *ratings.Table) *Recommender {
	return &Recommender{m, train, test, ratings.Positions(test.Items, m.Items)}
}

// Knows says whether the user has training ratings. Without any, only the offsets rank the items.
func (m *Model) Knows(user string) bool { return ratings.Find(m.Users, user) != Unknown }

// person is someone to recommend to.
type person struct {
	lowrank.User
	items  []int32 // rated, in rising order
	values []float32
	seen   []int32 // those items and the held-out ones, in rising order
}

func (r *Recommender) person(user string) (p person) {
	if u := ratings.Find(r.Users, user); u != Unknown {
		p.User = r.User(u)
		p.items, p.values = r.train.ByUser.Row(u)
	}
	p.seen = p.items
	if u := ratings.Find(r.test.Users, user); u != Unknown {
		held, _ := r.test.ByUser.Row(u)
		p.seen = make([]int32, 0, len(p.items)+len(held))
		rest := p.items
		for _, i := range held {
			if i = r.testItems[i]; i != Unknown {
				before, _ := slices.BinarySearch(rest, i)
				p.seen, rest = append(append(p.seen, rest[:before]...), i), rest[before:]
			}
		}
		p.seen = append(p.seen, rest...)
	}
	return p
}

// Recommend lists the items that a user should like best. Held-out ratings count as seen.
func (r *Recommender) Recommend(user string, o Options) []Pick {
	return r.newRanker().rank([]person{r.person(user)}, o)[0]
}

// RecommendAll passes every user's list to yield, in the order of their ids, and holds few at a time.
func (r *Recommender) RecommendAll(ctx context.Context, o Options, yield func(user string, picks []Pick) error) error {
	o.Top = min(cmp.Or(o.Top, defaultTop), len(r.Items))
	const picksAtOnce = 1 << 15
	for users := range slices.Chunk(ratings.Union(r.Users, r.test.Users), kernel.Padded(1+picksAtOnce/o.Top)) {
		lists := make([][]Pick, len(users))
		parallel.With((len(users)+kernel.Lanes-1)/kernel.Lanes, r.newRanker, func(ranker *ranker, task int) {
			var people []person
			for _, user := range users[task*kernel.Lanes : min((task+1)*kernel.Lanes, len(users))] {
				people = append(people, r.person(user))
			}
			copy(lists[task*kernel.Lanes:], ranker.rank(people, o))
		})
		for j, user := range users {
			if err := cmp.Or(ctx.Err(), yield(user, lists[j])); err != nil {
				return err
			}
		}
	}
	return nil
}

// RecommendFor lists items for a new user, without retraining. It also returns the entries that
// it could not use, because no such item has training ratings. An ambiguous title is an error.
func (m *Model) RecommendFor(rated []Rating, o Options) (picks []Pick, unknown []string, err error) {
	finder, values := ratings.NewFinder(m.Titles, m.Items), map[int32]float32{}
	for _, r := range rated {
		item, err := finder.FindWhole(r.Item)
		if err != nil && !errors.Is(err, ratings.ErrNoItem) {
			return nil, nil, err
		}
		if i := ratings.Find(m.Items, item); i != Unknown && err == nil {
			values[int32(i)] = r.Value
		} else {
			unknown = append(unknown, r.Item)
		}
	}
	p := person{items: slices.Sorted(maps.Keys(values))}
	for _, i := range p.items {
		p.values = append(p.values, values[i])
	}
	p.User, p.seen = m.foldIn(p.items, p.values), p.items
	return m.newRanker().rank([]person{p}, o)[0], unknown, nil
}

func (m *Model) pick(i int, score float32) Pick {
	return Pick{Item: m.Items[i], Title: m.Titles.Name(m.Items[i]), Score: score, Ratings: int(m.Counts[i])}
}
