// Package model queries a trained recommender: it predicts ratings, lists items, finds similar
// ones, and serves new users. Package stages fits and loads one.
//
// A Model never changes, and any number of goroutines may query one.
package model

import (
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Model is what a run learned.
type Model struct {
	rating *lowrank.Model
	titles *ratings.Titles
	finder *Finder

	// Users and items are numbered by their place in these sorted lists.
	users, items []string
	counts       []int32 // training rows of each item

	byRating *order
}

// New puts a model together from a run's artifacts.
func New(rating *lowrank.Model, titles *ratings.Titles) *Model {
	return &Model{
		rating:   rating,
		titles:   titles,
		finder:   NewFinder(titles, rating.Items),
		users:    rating.Users,
		items:    rating.Items,
		counts:   rating.Counts,
		byRating: &order{scorer: ratingScorer{rating}},
	}
}

// Users lists the ids of the users who have training rows. The caller must not change it.
func (m *Model) Users() []string { return m.users }

// Items lists the ids of the items that the model knows. The caller must not change it.
func (m *Model) Items() []string { return m.items }

// Knows says whether the user has training rows. Anyone else gets what suits people in general.
func (m *Model) Knows(user string) bool { return ratings.Find(m.users, user) != lowrank.Unknown }

// Title returns an item's title, or "" if it has none.
func (m *Model) Title(item string) string { return m.titles.Name(item) }

// Find returns the id of the item that an id, a title or part of a title names.
func (m *Model) Find(text string) (string, error) { return m.finder.Find(text) }

// Range returns the lowest and the highest training rating.
func (m *Model) Range() (lowest, highest float32) { return m.rating.Min, m.rating.Max }

func (m *Model) pick(item int32, score float32) Pick {
	id := m.items[item]
	return Pick{Item: id, Title: m.Title(id), Score: score, Ratings: int(m.counts[item])}
}
