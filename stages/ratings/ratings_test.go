package ratings_test

import (
	"maps"
	"math"
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"

	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

type cell struct {
	value   float32
	seconds uint32
}

func cells(table *ratings.Table, times *ratings.Times) map[[2]string]cell {
	all := map[[2]string]cell{}
	for u, user := range table.Users {
		for j := table.ByUser.Start[u]; j < table.ByUser.Start[u+1]; j++ {
			all[[2]string{user, table.Items[table.ByUser.Index[j]]}] = cell{table.ByUser.Value[j], times.Seconds[j]}
		}
	}
	return all
}

func forSomeTables(t *testing.T, holds func(*ratings.Table, *ratings.Times, ratings.Rule) bool) {
	t.Helper()
	err := quick.Check(func(users, items, order uint8, seed uint16) bool {
		data := testkit.Shape{Users: 5 + int(users)%40, Items: 10 + int(items)%40, Density: 0.4, Seed: uint64(seed)}.Data()
		rule := ratings.Rule{Order: []string{ratings.Random, ratings.PerUser, ratings.ByTime}[order%3], Seed: int(seed)}
		return holds(data.Table, &data.Times, rule)
	}, &quick.Config{Rand: rand.New(rand.NewSource(1))})
	if err != nil {
		t.Error(err)
	}
}

func TestASplitHasTheRightSizeAndJoinsBack(t *testing.T) {
	forSomeTables(t, func(table *ratings.Table, times *ratings.Times, rule ratings.Rule) bool {
		marks := rule.Mark(table, times, 0.7, 1)
		train, trainTimes := table.Select(times, marks, false)
		test, testTimes := table.Select(times, marks, true)
		joined, joinedTimes := train.Join(trainTimes, test, testTimes)
		switch {
		case rule.Order == ratings.PerUser && len(train.Users) != len(table.Users):
			return false
		case rule.Order != ratings.PerUser && train.Len() != int(math.Round(0.7*float64(table.Len()))):
			return false
		case rule.Order == ratings.ByTime && slices.Max(trainTimes.Seconds) > slices.Min(testTimes.Seconds):
			return false
		}
		return reflect.DeepEqual(joined.ByUser, table.ByUser) && maps.Equal(cells(joined, joinedTimes), cells(table, times)) &&
			slices.Equal(table.Shared(test), marks)
	})
}

func TestFoldsHoldEachRatingOnce(t *testing.T) {
	forSomeTables(t, func(table *ratings.Table, times *ratings.Times, rule ratings.Rule) bool {
		held := make([]int, table.Len())
		for fold := range 4 {
			for j, mark := range rule.Mark(table, times, float64(fold)/4, float64(fold+1)/4) {
				if mark {
					held[j]++
				}
			}
		}
		for u := range table.Users { // a user's only rating stays in training
			if rule.Order == ratings.PerUser && table.ByUser.Count(u) == 1 {
				held[table.ByUser.Start[u]]++
			}
		}
		return slices.Min(held) == 1 && slices.Max(held) == 1
	})
}

func TestASplitIgnoresValuesButNotTheSeed(t *testing.T) {
	shape := testkit.Shape{Users: 30, Items: 30, Density: 0.5}
	quiet := shape.Data()
	shape.Noise = 2
	mark := func(table *ratings.Table, seed int) []bool { return ratings.Rule{Seed: seed}.Mark(table, nil, 0.8, 1) }
	if !slices.Equal(mark(quiet.Table, 1), mark(shape.Data().Table, 1)) || slices.Equal(mark(quiet.Table, 1), mark(quiet.Table, 2)) {
		t.Error("the split should change with the seed alone")
	}
}

func TestTransposingTwiceChangesNothing(t *testing.T) {
	table := testkit.Shape{Users: 500, Items: 60, Density: 0.5}.Data().Table
	if !reflect.DeepEqual(table.ByItem().Transposed(), table.ByUser) {
		t.Error("the matrix changed")
	}
}
