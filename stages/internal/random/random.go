// Package random gives each piece of work its own seeded stream, so that no result depends on
// which worker does the piece, or on a resume.
package random

import "math/rand/v2"

// increment is that of SplitMix64. It keeps a path of zeros from staying at the state zero.
const increment = 0x9e3779b97f4a7c15

// Mix scrambles the bits of x, with the finaliser of SplitMix64.
func Mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// Stream is a source of random numbers that is cheap to move to another path.
type Stream struct {
	*rand.Rand
	source rand.PCG
}

// New returns the stream that a path of numbers names, such as seed, iteration, row.
func New(path ...int) *Stream {
	s := &Stream{}
	s.Rand = rand.New(&s.source)
	return s.At(path...)
}

// At restarts s as the stream of another path.
func (s *Stream) At(path ...int) *Stream {
	var state uint64
	for _, n := range path {
		state = Mix(state + uint64(n) + increment)
	}
	s.source.Seed(state, Mix(state+1))
	return s
}

// Normal fills x with independent normal numbers of mean zero.
func (s *Stream) Normal(x []float32, deviation float64) {
	for f := range x {
		x[f] = float32(deviation * s.NormFloat64())
	}
}
