// Package model is a trained recommender: it predicts ratings, ranks items, and fits new users.
//
//	prediction(u, i) = Mean + user offset + item offset + user vector · item vector
//
// A Model never changes, and any number of goroutines may query one.
package model

import (
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Model is what a fit learned. Users and items are numbered by their place in the id lists.
type Model struct {
	lowrank.Model

	Titles *ratings.Titles // stored apart; never nil in a loaded model

	arranged sync.Once
	panels   kernel.Matrix // the items' vectors and offsets, laid out for ranking
}

// The parts of a model.
type (
	Offsets = lowrank.Offsets
	Factors = lowrank.Factors
)

// The kinds of offsets.
const (
	Baseline = lowrank.Baseline
	ItemMean = lowrank.ItemMean
	None     = lowrank.None
)

// FitOffsets learns offsets from ratings.
var FitOffsets = lowrank.FitOffsets

// Unknown stands for a user or item without training ratings.
const Unknown = lowrank.Unknown

// Prediction is a predicted rating, with whether it had to do without the user or the item.
type Prediction struct {
	Rating                   float32
	UnknownUser, UnknownItem bool
}

// Predict predicts a user's rating of an item.
func (m *Model) Predict(user, item string) Prediction { return m.PredictAt(user, item, 0) }

// PredictAt is Predict for a rating given at a Unix time, which matters to a fit that used times.
func (m *Model) PredictAt(user, item string, seconds uint32) Prediction {
	u, i := ratings.Find(m.Users, user), ratings.Find(m.Items, item)
	return Prediction{m.Rating(u, i, seconds), u == Unknown, i == Unknown}
}
