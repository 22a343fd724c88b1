package metric

import "github.com/zeebo/xxh3"

// pools is how many groups the users are hashed into. Users who share a pool are resampled
// together, which is as valid as resampling each.
const pools = 2048

// Sums adds up a metric's terms by a hash of the user's id. That lines up any two models, and any
// two folds, in a fixed space.
type Sums struct {
	Terms  []float64 `msgpack:"-" array:"Terms"` // how many there are in each pool
	Totals []float64 `msgpack:"-" array:"Totals"`
}

// NewSums returns sums of nothing.
func NewSums() Sums { return Sums{Terms: make([]float64, pools), Totals: make([]float64, pools)} }

// Add adds some of a user's terms, given their total.
func (s Sums) Add(user string, total float64, terms int) {
	pool := xxh3.HashString(user) % pools
	s.Totals[pool] += total
	s.Terms[pool] += float64(terms)
}

// Join adds all of other's terms.
func (s Sums) Join(other Sums) {
	for pool := range other.Terms {
		s.Totals[pool] += other.Totals[pool]
		s.Terms[pool] += other.Terms[pool]
	}
}

// Value returns the metric over all the terms.
func (s Sums) Value(m *Metric) float64 {
	var total, terms float64
	for pool := range s.Terms {
		total += s.Totals[pool]
		terms += s.Terms[pool]
	}
	return m.Of(total, terms)
}
