// Package lowrank holds the two trained models in the form in which they are stored, and the
// arithmetic that turns their numbers into scores. Users and items are numbered by their place in
// a model's id lists. A model never changes, so any number of goroutines may use one.
package lowrank

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
)

// Unknown stands for a user or item without training ratings.
const Unknown = -1

// Model is the rating model:
//
//	prediction(u, i) = Mean + user offset + item offset + user vector · item vector
type Model struct {
	Users, Items []string // sorted by ratings.CompareIDs
	Counts       []int32  `msgpack:"-" array:"Counts"` // training ratings of each item
	Min, Max     float32  // range of the training ratings
	Offsets      Offsets
	Factors      Factors
	Prior        Prior
	Noise        float64  // estimated standard deviation of a rating; zero if the solver has none
	Visits       []Visits // empty unless the fit used times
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
	// Implicit, if not empty, centres the prior on what the user chose to rate: the sum of those items'
	// rows over the root of their number, plus the last row. A row is a vector and then an offset.
	Implicit []float32 `msgpack:"-" array:"Implicit"`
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

// shift returns the shift of the window that holds a time, or zero if the user rated nothing in it.
func (v *Visits) shift(u int, seconds uint32) float32 {
	first, end := v.Start[u], v.Start[u+1]
	j, found := slices.BinarySearch(v.Window[first:end], seconds/v.Seconds)
	if !found {
		return 0
	}
	return v.Shift[int(first)+j]
}

// User is all that a prediction needs of a user. The zero value is a user without ratings.
type User struct {
	Vector []float32
	Offset float32
}

// User returns the user of the given number, which may be Unknown.
func (m *Model) User(u int) User {
	if u == Unknown {
		return User{}
	}
	return User{Vector: m.Factors.User(u), Offset: m.Offsets.Users[u]}
}

// Score is the prediction for an item, which may be Unknown, before clipping.
func (m *Model) Score(user User, i int) float32 {
	if i == Unknown {
		return m.Offsets.Mean + user.Offset + m.Offsets.Unrated
	}
	return m.Offsets.Mean + user.Offset + m.Offsets.Items[i] + kernel.PlainDot(user.Vector, m.Factors.Item(i))
}

// Clip brings a score into the range of the training ratings.
func (m *Model) Clip(score float32) float32 { return min(max(score, m.Min), m.Max) }

// Rating predicts a rating given at a Unix time, or at an unknown time if seconds is zero.
// The user and the item may be Unknown.
func (m *Model) Rating(u, i int, seconds uint32) float32 {
	score := m.Score(m.User(u), i)
	if u != Unknown && seconds != 0 {
		for v := range m.Visits {
			score += m.Visits[v].shift(u, seconds)
		}
	}
	return m.Clip(score)
}
