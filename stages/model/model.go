// Package model is a trained recommender: it predicts ratings, ranks items, and fits new users.
//
//	prediction(u, i) = Mean + user offset + item offset + user vector · item vector
//
// A Model never changes, and any number of goroutines may query one.
package model

import (
	"math"
	"slices"
	"sync"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Model is what a fit learned. Users and items are numbered by their place in the id lists.
type Model struct {
	Users, Items []string // sorted by ratings.CompareIDs
	Counts       []int32  `msgpack:"-" array:"Counts"` // training ratings of each item
	Min, Max     float32  // range of the training ratings
	Offsets      Offsets
	Factors      Factors
	Prior        Prior
	Noise        float64  // estimated standard deviation of a rating; zero if the solver has none
	Visits       []Visits // empty unless the fit used times

	Titles *ratings.Titles // stored apart; never nil in a loaded model

	arranged sync.Once
	panels   kernel.Matrix // the items' vectors and offsets, laid out for ranking
}

// Offsets are the part of a prediction that needs no factors.
type Offsets struct {
	Kind  string
	Mean  float32
	Users []float32 `msgpack:"-" array:"Users"`
	Items []float32 `msgpack:"-" array:"Items"`
	// Damping is the weight β that pulls Baseline offsets to zero.
	Damping float64
	// Unrated is the offset of an item that has no training ratings.
	Unrated float32
}

// Factors holds a vector of Rank floats for each user and each item, end to end.
type Factors struct {
	Rank  int
	Users []float32 `msgpack:"-" array:"Users"`
	Items []float32 `msgpack:"-" array:"Items"`
}

// User returns one user's vector.
func (f *Factors) User(u int) []float32 { return f.Users[u*f.Rank:][:f.Rank] }

// Item returns one item's vector.
func (f *Factors) Item(i int) []float32 { return f.Items[i*f.Rank:][:f.Rank] }

// Prior is what the fit assumed of a user before seeing the values of their ratings.
type Prior struct {
	Lambda, Exponent float64
	MeanCount        float64 // training ratings per user
	// Hints, if any, centre the prior on what the user chose to rate: the sum of those items' rows
	// over the root of their number, plus the last row. A row is a vector and then an offset.
	Hints []float32 `msgpack:"-" array:"Hints"`
}

// Weight is the factor w by which a row's rating count scales lambda.
func Weight(count int, meanCount, exponent float64) float64 {
	return math.Pow(float64(count)/meanCount, exponent)
}

// Visits shifts the ratings that a user gave within one window of time.
type Visits struct {
	Seconds uint32    // length of a window
	Start   []int32   `msgpack:"-" array:"Start"`  // user u has entries Start[u] to Start[u+1]
	Window  []uint32  `msgpack:"-" array:"Window"` // Unix time / Seconds, rising
	Shift   []float32 `msgpack:"-" array:"Shift"`
}

// Unknown stands for a user or item without training ratings.
const Unknown = -1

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

// Rating is PredictAt for a user and an item given by number, or as Unknown.
func (m *Model) Rating(u, i int, seconds uint32) float32 {
	score := m.score(m.taste(u), i)
	if u != Unknown && seconds != 0 {
		for v := range m.Visits {
			score += m.Visits[v].at(u, seconds)
		}
	}
	return m.clip(score)
}

// taste is all that a prediction needs of a user. The zero value is a user without ratings.
type taste struct {
	vector []float32
	offset float32
}

func (m *Model) taste(u int) taste {
	if u == Unknown {
		return taste{}
	}
	return taste{m.Factors.User(u), m.Offsets.Users[u]}
}

// score is the one prediction rule, before clipping.
func (m *Model) score(t taste, i int) float32 {
	if i == Unknown {
		return m.Offsets.Mean + t.offset + m.Offsets.Unrated
	}
	return m.Offsets.Mean + t.offset + m.Offsets.Items[i] + kernel.PlainDot(t.vector, m.Factors.Item(i))
}

func (m *Model) clip(score float32) float32 { return min(max(score, m.Min), m.Max) }

func (v *Visits) at(u int, seconds uint32) float32 {
	if j, found := slices.BinarySearch(v.Window[v.Start[u]:v.Start[u+1]], seconds/v.Seconds); found {
		return v.Shift[int(v.Start[u])+j]
	}
	return 0
}
