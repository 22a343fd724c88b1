package model

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Rating is one of a user's own ratings, of an item given by id or whole title.
type Rating struct {
	Item    string
	Value   float32
	Unrated bool // the user only chose the item, as in a basket
}

// Recommender is a model with the rows of its users, which their lists leave out.
type Recommender struct {
	*Model
	train, test *ratings.Table
	testItems   []int32 // the model's number for each
}

// NewRecommender joins a model to the rows that it was fitted on, and those held out.
func NewRecommender(m *Model, train, test *ratings.Table) *Recommender {
	return &Recommender{Model: m, train: train, test: test, testItems: m.catalogue.Positions(test.Items)}
}

// Recommend lists the items that suit a user best. Held-out rows count as seen.
// Options that Check refuses give an empty list.
func (r *Recommender) Recommend(user string, o Options) []Pick {
	if r.Check(o) != nil {
		return []Pick{}
	}
	return r.lists([]person{r.person(canonicalID(user, r.users, r.test.Users), o)}, o)[0]
}

// RecommendAll passes every user's list to yield, in the order of their ids, and holds few at a time.
func (r *Recommender) RecommendAll(ctx context.Context, o Options, yield func(user string, picks []Pick) error) error {
	if err := r.Check(o); err != nil {
		return err
	}
	usersAtOnce := listsAtOnce(cmp.Or(o.Top, defaultTop))
	for users := range slices.Chunk(ratings.Union(r.users, r.test.Users), usersAtOnce) {
		people := make([]person, len(users))
		parallel.Ranges(len(users), peoplePerTask, func(from, to int) {
			for j := from; j < to; j++ {
				people[j] = r.person(users[j], o)
			}
		})
		for j, picks := range r.lists(people, o) {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := yield(users[j], picks); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Recommender) person(user string, o Options) (p person) {
	if u := ratings.Find(r.users, user); u != lowrank.Unknown {
		p.asRanked = r.ranker(o).trained(u)
		p.own.items, p.own.values = r.train.ByUser.Row(u)
		if r.Predicts() {
			p.asRater = r.rating.User(u)
		} else {
			p.own.values = nil
		}
	}
	p.seen = p.own.items
	if u := ratings.Find(r.test.Users, user); u != lowrank.Unknown {
		p.seen = r.withHeldOut(p.own.items, u)
	}
	return p
}

// withHeldOut returns a user's training items and held-out items, in rising order.
func (r *Recommender) withHeldOut(items []int32, testUser int) []int32 {
	held, _ := r.test.ByUser.Row(testUser)
	var known []int32
	for _, testItem := range held {
		if item := r.testItems[testItem]; item != lowrank.Unknown {
			known = append(known, item)
		}
	}
	slices.Sort(known) // new items are numbered last
	seen := make([]int32, 0, len(items)+len(known))
	for _, item := range known {
		before, _ := slices.BinarySearch(items, item)
		seen = append(seen, items[:before]...)
		seen = append(seen, item)
		items = items[before:]
	}
	return append(seen, items...)
}

// RecommendFor lists items for a new user, without retraining. It also returns the entries that
// it could not use, because no such item has training rows. An ambiguous title is an error.
func (m *Model) RecommendFor(rated []Rating, o Options) (picks []Pick, unknown []string, err error) {
	if err := m.Check(o); err != nil {
		return nil, nil, err
	}
	own, seen, unknown, err := m.history(rated)
	if err != nil {
		return nil, nil, err
	}
	if own.values == nil && len(own.items) > 0 && cmp.Or(o.RankBy, m.Order()) == ByRating {
		return nil, nil, errors.New("a list by rating needs a rating beside each item")
	}
	p := person{asRanked: m.ranker(o).foldIn(own), own: own, seen: seen}
	if m.Predicts() {
		p.asRater = m.rankers[ByRating].foldIn(own)
	}
	return m.lists([]person{p}, o)[0], unknown, nil
}

// history finds the items of a new user's ratings. Of two ratings of an item, the later counts.
// If one has no value, they are all taken as a basket. A new item is seen, but teaches nothing.
func (m *Model) history(rated []Rating) (own history, seen []int32, unknown []string, err error) {
	values := map[int32]float32{}
	for _, r := range rated {
		id, err := m.finder.FindWhole(r.Item)
		if err != nil && !errors.Is(err, ErrNoItem) {
			return history{}, nil, nil, err
		}
		item := m.catalogue.Find(id)
		if item != lowrank.Unknown {
			seen = append(seen, int32(item))
		}
		if m.catalogue.IsTrained(item) {
			values[int32(item)] = r.Value
		} else {
			unknown = append(unknown, r.Item)
		}
	}
	slices.Sort(seen)
	own.items = slices.Sorted(maps.Keys(values))
	if !m.Predicts() || slices.ContainsFunc(rated, func(r Rating) bool { return r.Unrated }) {
		return own, seen, unknown, nil
	}
	for _, item := range own.items {
		own.values = append(own.values, values[item])
	}
	return own, seen, unknown, nil
}
