// Package model queries a trained recommender: it lists items, predicts ratings, finds similar
// items, and serves new users. Package stages fits and loads one.
//
// A Model holds a run's rating model, its ranking model, or both; see Order. It never changes, and
// any number of goroutines may query one.
package model

import (
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Model is what a run learned.
type Model struct {
	rating  *lowrank.Model // nil for data without ratings
	rankers map[Order]*ranker
	titles  *ratings.Titles
	finder  *Finder

	genres func() []string

	// Users and items are numbered by their place in these lists.
	users, items []string
	catalogue    lowrank.Catalogue // of the items
	counts       []int32           // training rows of each item

	recent recentSelections
	spaces spaces
}

// New puts a model together from a run's artifacts. One of the two models may be nil.
func New(rating *lowrank.Model, ranking *lowrank.Ranking, titles *ratings.Titles) *Model {
	m := &Model{rating: rating, rankers: map[Order]*ranker{}, titles: titles}
	if rating != nil {
		m.users, m.items, m.counts = rating.Users, rating.Items, rating.Counts
		m.rankers[ByRating] = newRatingRanker(rating)
	}
	if ranking != nil {
		m.users, m.items, m.counts = ranking.Users, ranking.Items, ranking.Counts
		m.rankers[ByInterest] = newInterestRanker(ranking)
	}
	m.catalogue = lowrank.CatalogueOf(m.items, m.counts)
	m.finder = NewFinder(titles, m.catalogue.Trained, m.catalogue.New)
	m.genres = sync.OnceValue(titles.AllGenres)
	return m
}

// Order returns the order of the model's lists, unless Options ask for the other.
func (m *Model) Order() Order {
	if m.rankers[ByInterest] != nil {
		return ByInterest
	}
	return ByRating
}

// Predicts says whether the model predicts ratings. One that learned from data without ratings does not.
func (m *Model) Predicts() bool { return m.rating != nil }

// Users lists the ids of the users who have training rows. The caller must not change it.
func (m *Model) Users() []string { return m.users }

// Items lists the ids of the items that the model knows, the new ones last. The caller must not change it.
func (m *Model) Items() []string { return m.items }

// Knows says whether the user has training rows. Anyone else gets what suits people in general.
func (m *Model) Knows(user string) bool { return m.findUser(user) != lowrank.Unknown }

func (m *Model) findUser(id string) int { return ratings.Find(m.users, canonicalID(id, m.users)) }

// canonicalID reads an id as a file's field would be read, so that 101.0 is 101, unless it is among
// some sorted ids as it stands.
func canonicalID(id string, known ...[]string) string {
	for _, ids := range known {
		if ratings.Find(ids, id) >= 0 {
			return id
		}
	}
	return input.ID(id)
}

// Genres lists the genres or categories of the titles. The caller must not change it.
func (m *Model) Genres() []string { return m.genres() }

// IsNew says whether an item has no training rows, and is placed by its attributes.
func (m *Model) IsNew(item string) bool {
	return ratings.Find(m.catalogue.New, item) != lowrank.Unknown
}

// Title returns an item's title, or "" if it has none.
func (m *Model) Title(item string) string { return m.titles.Name(item) }

// Find returns the id of the item that an id, a title or part of a title names.
func (m *Model) Find(text string) (string, error) { return m.finder.Find(text) }

// FindWhole is Find without parts of titles.
func (m *Model) FindWhole(text string) (string, error) { return m.finder.FindWhole(text) }

// Range returns the lowest and the highest training rating, or zeros if the model predicts none.
func (m *Model) Range() (lowest, highest float32) {
	if !m.Predicts() {
		return 0, 0
	}
	return m.rating.Min, m.rating.Max
}

func (m *Model) pick(item int32, score float32) Pick {
	id := m.items[item]
	return Pick{Item: id, Title: m.Title(id), Score: score, Ratings: int(m.counts[item]), New: m.counts[item] == 0}
}
