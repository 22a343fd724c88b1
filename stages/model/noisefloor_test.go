package model

import (
	"slices"
	"testing"
)

func TestTheNoiseFloorRisesWithAnItemsOwnRows(t *testing.T) {
	// The items with 2 rows hold less than a tenth of all rows, and with those with 5 they hold more.
	counts := slices.Concat(slices.Repeat([]int32{2}, 100), slices.Repeat([]int32{5}, 200), slices.Repeat([]int32{100}, 20))
	floor := newNoiseFloor(counts, 5)
	for count, want := range map[int32]int{0: 5, 159: 5, 160: 8, 1500: 64, 1e6: 100} {
		if got := floor.beside(count); got != want {
			t.Errorf("beside an item with %d rows the floor is %d, want %d", count, got, want)
		}
	}
}
