package ratings_test

import (
	"math"
	"math/rand"
	"reflect"
	"slices"
	"testing"
	"testing/quick"

	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// list spells out a table's ratings, in its order.
func list(rows ratings.Rows) []ratings.Rating {
	var all []ratings.Rating
	m := &rows.Table.ByUser
	for u, user := range rows.Table.Users {
		for j := m.Start[u]; j < m.Start[u+1]; j++ {
			rating := ratings.Rating{User: user, Item: rows.Table.Items[m.Index[j]], Value: m.Value[j]}
			if len(rows.Times.Seconds) > 0 {
				rating.Seconds = rows.Times.Seconds[j]
			}
			all = append(all, rating)
		}
	}
	return all
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// forSomeTables calls check with seeded random tables and rules, until it fails.
func forSomeTables(t *testing.T, check func(ratings.Rows, ratings.Rule)) {
	t.Helper()
	orders := []string{ratings.Random, ratings.PerUser, ratings.ByTime}
	holds := func(users, items, order uint8, seed uint16) bool {
		shape := testkit.Shape{Users: 5 + int(users)%40, Items: 10 + int(items)%40, Density: 0.4, Seed: uint64(seed)}
		check(shape.Data(), ratings.Rule{Order: orders[int(order)%len(orders)], Seed: int(seed)})
		return !t.Failed()
	}
	if err := quick.Check(holds, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestASplitHasTheRightSizeAndJoinsBack(t *testing.T) {
	forSomeTables(t, func(all ratings.Rows, rule ratings.Rule) {
		marks := rule.Mark(all.Table, all.Times, 0.7, 1)
		train := all.Where(marks, false)
		test := all.Where(marks, true)
		if rule.Order == ratings.PerUser {
			equal(t, "users in training", train.Table.Users, all.Table.Users)
		} else {
			equal(t, "training ratings", train.Table.Len(), int(math.Round(0.7*float64(all.Table.Len()))))
		}
		if rule.Order == ratings.ByTime && slices.Max(train.Times.Seconds) > slices.Min(test.Times.Seconds) {
			t.Error("a training rating is newer than a test rating")
		}
		joined := train.With(test)
		equal(t, "joined matrix", joined.Table.ByUser, all.Table.ByUser)
		equal(t, "joined ratings", list(joined), list(all))
		equal(t, "shared", all.Table.Shared(test.Table), marks)
	})
}

func TestFoldsHoldEachRatingOnce(t *testing.T) {
	const folds = 4
	forSomeTables(t, func(all ratings.Rows, rule ratings.Rule) {
		held := make([]int, all.Table.Len())
		for fold := range folds {
			for j, mark := range rule.Mark(all.Table, all.Times, float64(fold)/folds, float64(fold+1)/folds) {
				if mark {
					held[j]++
				}
			}
		}
		want := slices.Repeat([]int{1}, len(held))
		for u := range all.Table.Users {
			if rule.Order == ratings.PerUser && all.Table.ByUser.Count(u) == 1 {
				want[all.Table.ByUser.Start[u]] = 0 // a user's only rating stays in training
			}
		}
		equal(t, "folds that hold each rating", held, want)
	})
}

func TestASplitIgnoresValuesButNotTheSeed(t *testing.T) {
	shape := testkit.Shape{Users: 30, Items: 30, Density: 0.5}
	quiet := shape.Data()
	shape.Noise = 2
	noisy := shape.Data()
	mark := func(rows ratings.Rows, seed int) []bool {
		return ratings.Rule{Seed: seed}.Mark(rows.Table, nil, 0.8, 1)
	}
	equal(t, "marks with other values", mark(noisy, 1), mark(quiet, 1))
	if slices.Equal(mark(quiet, 1), mark(quiet, 2)) {
		t.Error("two seeds give the same split")
	}
}

func TestTransposingTwiceChangesNothing(t *testing.T) {
	table := testkit.Shape{Users: 500, Items: 60, Density: 0.5}.Data().Table
	if !reflect.DeepEqual(table.ByItem().Transposed(), table.ByUser) {
		t.Error("the matrix changed")
	}
}

// byHand has a user, b, and an item, y, with only one rating each.
func byHand() ratings.Rows {
	table := &ratings.Table{
		Users: []string{"a", "b", "c"},
		Items: []string{"x", "y", "z"},
		ByUser: ratings.Matrix{
			Columns: 3,
			Start:   []int32{0, 2, 3, 5},
			Index:   []int32{0, 2, 1, 0, 2},
			Value:   []float32{4, 1, 3, 5, 2},
		},
	}
	return ratings.Rows{Table: table, Times: &ratings.Times{Seconds: []uint32{20, 50, 30, 10, 40}}}
}

var ratingOfB = []bool{false, false, true, false, false}

func TestASelectionDropsUsersAndItemsWithoutRatings(t *testing.T) {
	selected := byHand().Where(ratingOfB, false)
	equal(t, "users", selected.Table.Users, []string{"a", "c"})
	equal(t, "items", selected.Table.Items, []string{"x", "z"})
	equal(t, "matrix", selected.Table.ByUser, ratings.Matrix{
		Columns: 2,
		Start:   []int32{0, 2, 4},
		Index:   []int32{0, 1, 0, 1},
		Value:   []float32{4, 1, 5, 2},
	})
	equal(t, "times", selected.Times.Seconds, []uint32{20, 50, 10, 40})
}

func TestRatingsWithoutTimesJoinAsTheLatest(t *testing.T) {
	timed := byHand().Where(ratingOfB, false)
	untimed := byHand().Where(ratingOfB, true)
	untimed.Times = &ratings.Times{}
	equal(t, "times", timed.With(untimed).Times.Seconds, []uint32{20, 50, 50, 10, 40})
	equal(t, "times when the first has none", untimed.With(timed).Times.Seconds, nil)
}

func TestSummaryOfSeveralTasks(t *testing.T) {
	values := slices.Concat(slices.Repeat([]float32{2}, 300_000), []float32{-1, 9, 4, 4})
	got := (&ratings.Matrix{Value: values}).Summarize()
	testkit.Near(t, "mean", got.Mean, 600_016.0/300_004, 1e-12)
	got.Mean = 0
	equal(t, "summary", got, ratings.Summary{Ratings: 300_004, Min: -1, Max: 9})
}

func TestIDsSortAsNumbersDo(t *testing.T) {
	known := []string{"2", "10", "ab", "100"}
	equal(t, "sorted", slices.IsSortedFunc(known, ratings.CompareIDs), true)
	equal(t, "position of 100", ratings.Find(known, "100"), 3)
	equal(t, "position of 3", ratings.Find(known, "3"), -1)
	others := []string{"1", "10", "100", "101"}
	equal(t, "positions", ratings.Positions(others, known), []int32{-1, 1, 3, -1})
	equal(t, "union", ratings.Union(known, others), []string{"1", "2", "10", "ab", "100", "101"})
}

func TestATableSortsIDsThatBeginAlike(t *testing.T) {
	var all []ratings.Rating
	for _, user := range []string{"customer-9", "customer-10", "customer-2", "7", "customer-5"} {
		all = append(all, ratings.Rating{User: user, Item: "tea"})
	}
	want := []string{"7", "customer-2", "customer-5", "customer-9", "customer-10"}
	equal(t, "the users", testkit.Tabulate(all).Table.Users, want)
}
