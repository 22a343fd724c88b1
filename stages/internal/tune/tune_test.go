package tune_test

import (
	"math"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func rows() ratings.Rows {
	data := testkit.Shape{Users: 400, Items: 50, Density: 0.4, Seed: 1}.Data()
	return ratings.Rows{Table: data.Table, Times: data.Times}
}

func TestValidationRowsByTimeAreTheNewest(t *testing.T) {
	all := rows()
	fit, validation := tune.Cut(all, ratings.Rule{Order: ratings.ByTime}, 0.15)
	if fit.Table.Len()+validation.Table.Len() != all.Table.Len() {
		t.Error("the parts do not add up to the rows")
	}
	testkit.Near(t, "the validation rows", float64(validation.Table.Len()), 0.15*float64(all.Table.Len()), 1)
	if slices.Max(fit.Times.Seconds) > slices.Min(validation.Times.Seconds) {
		t.Error("a validation row is older than a row to fit")
	}
}

func TestASampleKeepsAllTheRowsOfItsUsers(t *testing.T) {
	all := rows()
	sample := tune.SampleUsers(all, 0.25).Table
	testkit.Near(t, "the number of users", float64(len(sample.Users)), 100, 25)
	for u, id := range sample.Users {
		if sample.ByUser.Count(u) != all.Table.ByUser.Count(ratings.Find(all.Table.Users, id)) {
			t.Fatalf("user %s lost rows", id)
		}
	}
}

func TestAWalkEndsBesideThePeakAndRefineFindsIt(t *testing.T) {
	walk := tune.Walk{Ratio: 2, MostSteps: 4, Better: func(score, than float64) bool { return score > than }}
	for _, c := range []struct{ peak, end, refined float64 }{
		{peak: 1.2, end: 1, refined: 1.2},
		{peak: 7, end: 8, refined: 7},
		{peak: 0.3, end: 0.25, refined: 0.3},
		{peak: 1000, end: 16, refined: 16}, // the steps run out
	} {
		score := func(value float64) (float64, error) { return -math.Pow(math.Log(value/c.peak), 2), nil }
		end := testkit.Must(walk.From(1, score))
		testkit.Near(t, "the end of the walk", end, c.end, 0)
		testkit.Near(t, "the refined value", testkit.Must(walk.Refine(end, score)), c.refined, 1e-9)
	}
}

func TestRoundKeepsThreeDigits(t *testing.T) {
	for value, want := range map[float64]float64{0: 0, 12345: 12300, 0.0045678: 0.00457} {
		testkit.Near(t, "the rounded value", tune.Round(value), want, 0)
	}
}
