package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// featurePerItem is a table of item features in which each item has one feature of its own.
func featurePerItem() string {
	table := "item"
	for feature := 1; feature <= testItems; feature++ {
		table += fmt.Sprint(",f", feature)
	}
	for item := 1; item <= testItems; item++ {
		table += fmt.Sprint("\ni", item, strings.Repeat(",0", item-1), ",1", strings.Repeat(",0", testItems-item))
	}
	return table + "\n"
}

// heldOut fits all.csv, and returns the rows that the fit did not train on. The model gives them away:
// with a frozen feature for each item and no offsets, it learns nothing about any other pair.
func (f folder) heldOut(all []rating, flags string) []rating {
	f.Helper()
	f.write("features.csv", featurePerItem())
	r := f.run("run all --input all.csv --init features.csv --freeze items --normalize none --lambda 1 " + flags)
	model := f.exported(r)
	var held []rating
	for _, candidate := range all {
		if math.Abs(model.score(candidate)) < rounding {
			held = append(held, candidate)
		}
	}
	f.expectNear("the number of test rows", float64(r.Data.Test), float64(len(held)), 0)
	f.expectNear("the number of training rows", float64(r.Data.Train), float64(len(all)-len(held)), 0)
	f.expectNear("the RMSE on the test rows", r.Metrics.RMSE, rootMeanSquare(model.errors(held)), rounding)
	return held
}

func TestARandomSplitDependsOnItsSeedAlone(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	held := f.heldOut(data.all, "--split random --test-fraction 0.3 --split-seed 5")
	f.expectNear("rows held out", float64(len(held)), 0.3*float64(len(data.all)), 0.5)

	shared := 0
	for _, r := range f.heldOut(data.all, "--test-fraction 0.3 --split-seed 6") {
		if slices.Contains(held, r) {
			shared++
		}
	}
	f.expectNear("the share that another seed holds out too", float64(shared)/float64(len(held)), 0.3, 0.1)

	changed := mirrored(data.all)
	backwards := slices.Clone(changed)
	slices.Reverse(backwards)
	f.write("all.csv", ratingsCSV(backwards))
	if !slices.Equal(f.heldOut(changed, "--test-fraction 0.3 --split-seed 5"), mirrored(held)) {
		t.Error("the values or the order of the rows change the split")
	}
}

func TestASplitPerUserHoldsOutAShareOfEach(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	held := groupBy(f.heldOut(data.all, "--split per-user --test-fraction 0.25"), userOf)
	for user, ratings := range groupBy(data.all, userOf) {
		f.expectNear("rows held out of "+user, float64(len(held[user])), 0.25*float64(len(ratings)), 0.5)
	}
}

func TestASplitByTimeHoldsOutTheNewest(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	held := oldestFirst(f.heldOut(data.all, "--split time --test-fraction 0.1"))
	firstHeld := int(math.Round(0.9 * float64(len(data.all))))
	if want := oldestFirst(data.all)[firstHeld:]; !slices.Equal(held, want) {
		t.Errorf("held out %v, want %v", held, want)
	}
}
