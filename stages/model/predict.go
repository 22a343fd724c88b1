package model

import (
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Pair is a user and an item to predict for.
type Pair struct {
	User, Item string
	Seconds    uint32 // Unix time, which matters to a fit that used times; zero if unknown
}

// Prediction is a predicted rating, clipped to the range of the training ratings.
type Prediction struct {
	User     string  `json:"user"`
	Item     string  `json:"item"`
	Rating   float32 `json:"prediction"`
	Fallback string  `json:"fallback,omitempty"` // what the prediction had to do without
}

// The values of Fallback.
const (
	UnknownUser        = "unknown user"
	UnknownItem        = "unknown item"
	UnknownUserAndItem = "unknown user and item"
	NewItem            = "new item"   // it has no training rows, and its attributes served
	NoRatings          = "no ratings" // the model predicts none, and the rating is zero; see Model.Predicts
)

// Predict predicts a user's rating of an item.
func (m *Model) Predict(user, item string) Prediction {
	return m.predict(Pair{User: canonicalID(user, m.users), Item: canonicalID(item, m.catalogue.Trained, m.catalogue.New)})
}

// PredictAll predicts many pairs, on all cores.
func (m *Model) PredictAll(pairs []Pair) []Prediction {
	const pairsPerTask = 4096
	predictions := make([]Prediction, len(pairs))
	parallel.Ranges(len(pairs), pairsPerTask, func(from, to int) {
		for j := from; j < to; j++ {
			predictions[j] = m.predict(pairs[j])
		}
	})
	return predictions
}

func (m *Model) predict(pair Pair) Prediction {
	if !m.Predicts() {
		return Prediction{User: pair.User, Item: pair.Item, Fallback: NoRatings}
	}
	user, item := ratings.Find(m.users, pair.User), m.catalogue.Find(pair.Item)
	p := Prediction{User: pair.User, Item: pair.Item, Rating: m.rating.Rating(user, item, pair.Seconds)}
	switch {
	case user == lowrank.Unknown && item == lowrank.Unknown:
		p.Fallback = UnknownUserAndItem
	case user == lowrank.Unknown:
		p.Fallback = UnknownUser
	case item == lowrank.Unknown:
		p.Fallback = UnknownItem
	case !m.catalogue.IsTrained(item):
		p.Fallback = NewItem
	}
	return p
}
