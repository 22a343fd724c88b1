package kernel

import (
	"math"
	"slices"
	"testing"
)

// NEON compares floats by the bits of their difference, so every kind of float meets every other here.
func TestFirstAboveComparesAsGoDoes(t *testing.T) {
	positive := []float32{
		0, math.SmallestNonzeroFloat32, 1, math.Nextafter32(1, 2), math.MaxFloat32,
		float32(math.Inf(1)), float32(math.NaN()),
	}
	var floats []float32
	for _, v := range positive {
		floats = append(floats, v, -v)
	}
	eachSet(t, func(set string) {
		for _, limit := range floats {
			for _, v := range floats {
				for at := range 2 * Lanes {
					x := slices.Repeat([]float32{limit}, 2*Lanes)
					x[at] = v
					want := len(x)
					if v > limit {
						want = groupStart(at)
					}
					if got := FirstAbove(x, limit); got != want {
						t.Fatalf("%s: with %v at %d and the limit %v: got %d, want %d", set, v, at, limit, got, want)
					}
				}
			}
		}
	})
}
