package model

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
)

// noiseFloor is the count of training rows below which a vector is taken for noise, and is no neighbour.
type noiseFloor struct {
	usual   int
	highest int // which still leaves enough to choose a list from
}

// newNoiseFloor leaves out the rarest, which hold a tenth of the rows, within 3 to 20. It sorts the counts.
func newNoiseFloor(counts []int32, top int) noiseFloor {
	const fewest, most, enoughToChoose = 3, 20, 20
	enough := max(enoughToChoose, top+1)
	if len(counts) < enough {
		return noiseFloor{}
	}
	slices.Sort(counts)
	rows := 0
	for _, count := range counts {
		rows += int(count)
	}
	firstKept, leftOut := 0, 0
	for leftOut+int(counts[firstKept]) < rows/10 {
		leftOut += int(counts[firstKept])
		firstKept++
	}
	highest := int(counts[len(counts)-enough])
	return noiseFloor{usual: min(max(int(counts[firstKept]), fewest), most, highest), highest: highest}
}

// beside is the floor for the neighbours, by interest, of an item with the given count. Among thousands of rare
// items, some were chosen only by a popular item's users, by chance, and their vectors point exactly its way.
// The floor is a power of two, so that all items share a few.
func (f noiseFloor) beside(count int32) int {
	const mostTimesRarer = 20
	powerOfTwo := 1 << bits.Len32(uint32(count/mostTimesRarer)) >> 1
	return min(max(f.usual, powerOfTwo), f.highest)
}

// similarityFloors returns the least count of a neighbour, as a function of an item's own count.
func (m *Model) similarityFloors(o Options) func(count int32) int {
	if o.MinRatings != 0 {
		return func(int32) int { return o.MinRatings }
	}
	var counts []int32
	for _, item := range m.selection(o).items {
		counts = append(counts, m.counts[item])
	}
	floor := newNoiseFloor(counts, o.Top)
	if cmp.Or(o.RankBy, m.Order()) == ByInterest {
		return floor.beside
	}
	return func(int32) int { return floor.usual }
}

// MinSimilarRatings is the count of training rows below which an item is no neighbour of the one with the given id.
// For an id that the model lacks, it is the lowest such count.
func (m *Model) MinSimilarRatings(item string, o Options) int {
	var count int32
	if at := m.catalogue.Find(item); at != lowrank.Unknown {
		count = m.counts[at]
	}
	return m.similarityFloors(o)(count)
}
