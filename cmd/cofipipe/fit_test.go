package main

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// onAllRows fits all.csv, with nothing held out.
const onAllRows = " --input all.csv --test-fraction 0"

func TestAFitMinimisesTheDocumentedObjective(t *testing.T) {
	t.Parallel()
	cases := []struct {
		flags   string
		penalty penalty
	}{
		{flags: "--solver als --damping 7", penalty: penalty{lambda: 2, exponent: 0.5, damping: 7}},
		{flags: "--solver lbfgs --damping 0.5", penalty: penalty{lambda: 1, exponent: 2, damping: 0.5}},
		{flags: "--solver als --normalize item-mean", penalty: penalty{lambda: 3, exponent: 1}},
		{flags: "--solver lbfgs --normalize none", penalty: penalty{lambda: 0.5, exponent: 0}},
	}
	for _, c := range cases {
		t.Run(c.flags, func(t *testing.T) {
			t.Parallel()
			f, data := newDataFolder(t)
			weights := fmt.Sprint(" --lambda ", c.penalty.lambda, " --lambda-exponent ", c.penalty.exponent)
			r := f.run("run all --features 2 --tolerance 0 --iterations 300 " + c.flags + weights + onAllRows)
			model := f.exported(r)
			objective := func() float64 { return model.objective(data.all, c.penalty) }
			f.expectNear("J", r.Fit.Objective, objective(), rounding*objective())

			const flat = 0.02 // a wrong weight gives slopes near 1
			for _, rows := range []side{model.users, model.items} {
				for _, id := range slices.Sorted(maps.Keys(rows))[:5] {
					f.expectNear("the slope of J in "+id, slope(objective, &rows[id].vector[0]), 0, flat)
				}
			}
		})
	}
}

// slope is the derivative of a function in one of the numbers that it reads, by central differences.
func slope(function func() float64, x *float64) float64 {
	const step = 1e-4
	at := *x
	*x = at + step
	above := function()
	*x = at - step
	below := function()
	*x = at
	return (above - below) / (2 * step)
}

func TestEverySolverAndStartReachesTheSameMinimum(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	const line = "run all --features 2 --lambda 2 --tolerance 0 --iterations 200" + onAllRows
	least := f.run(line + " --solver lbfgs").Fit.Objective
	for _, flags := range []string{"--solver als", "--solver sgd", "--init random", "--init random --solver lbfgs"} {
		f.expectNear("J with "+flags, f.run(line+" "+flags).Fit.Objective, least, 0.01*least)
	}
}

func TestEachNormalizationHasItsOffsets(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	wanted := map[string]*reference{
		"--normalize baseline --damping 5": baselineModel(data.all, 5),
		"--normalize item-mean":            itemMeanModel(data.all),
		"--normalize none":                 {items: side{}},
	}
	for flags, want := range wanted {
		// So large a lambda leaves the offsets alone to predict.
		got := f.exported(f.run("run all --features 1 --lambda 1e9 --tolerance 0 --iterations 100 " + flags + onAllRows))
		for _, r := range data.all[:30] {
			f.expectNear(fmt.Sprint("with ", flags, ", the offset of ", r), got.score(r), want.score(r), 1e-3)
		}
	}
}

func TestTheStartIsATruncatedSVD(t *testing.T) {
	t.Parallel()
	const (
		features   = 2
		randomised = 0.01 // the program's SVD is an approximation
	)
	f, data := newDataFolder(t)
	start := f.exported(f.run(fmt.Sprint("run all --init svd --normalize item-mean --lambda 1 --iterations 0 --features ",
		features, onAllRows)))

	offsets := itemMeanModel(data.all)
	users := slices.Sorted(maps.Keys(start.users))
	items := slices.Sorted(maps.Keys(start.items))
	residuals := mat.NewDense(len(users), len(items), nil)
	for _, r := range data.all {
		residuals.Set(slices.Index(users, r.user), slices.Index(items, r.item), r.value-offsets.score(r))
	}
	want := truncated(t, residuals, features)
	for _, r := range data.all {
		product := want.At(slices.Index(users, r.user), slices.Index(items, r.item))
		f.expectNear(fmt.Sprint("the start for ", r), start.score(r), offsets.score(r)+product, randomised)
	}
}

// truncated returns the nearest matrix of the given rank, which is the matrix times V Vᵀ.
func truncated(t *testing.T, matrix *mat.Dense, rank int) *mat.Dense {
	var svd mat.SVD
	if !svd.Factorize(matrix, mat.SVDThin) {
		t.Fatal("the SVD failed")
	}
	var v, nearest mat.Dense
	svd.VTo(&v)
	leading := v.Slice(0, v.RawMatrix().Rows, 0, rank)
	nearest.Product(matrix, leading, leading.T())
	return &nearest
}

func TestTheSeedDecidesAFitAndNotItsRows(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	f.write("features.csv", featurePerItem()) // a start that no seed changes
	for _, flags := range []string{
		"--init random --features 2 --lambda 2",
		"--init features.csv --solver sgd --lambda 2",
		"--init features.csv --solver gibbs",
	} {
		line := "run all --input all.csv --iterations 3 " + flags
		first := f.run(line + " --seed 7")
		again := f.run(line + " --seed 7 --force")
		other := f.run(line + " --seed 8")
		if again.modelHash() != first.modelHash() {
			t.Errorf("with %s, one seed gives two models", flags)
		}
		if other.Metrics.RMSE == first.Metrics.RMSE {
			t.Errorf("with %s, two seeds give one model", flags)
		}
		if other.artifacts()["split"] != first.artifacts()["split"] {
			t.Errorf("with %s, the seed changes the split", flags)
		}
	}
}

func TestAFitStopsAtItsTolerance(t *testing.T) {
	t.Parallel()
	const (
		line      = "run all --features 2 --lambda 2 --init random" + onAllRows
		tolerance = 1e-3
	)
	f, _ := newDataFolder(t)
	stopped := f.run(fmt.Sprint(line, " --tolerance ", tolerance)).Fit
	if !stopped.Converged {
		t.Fatalf("no convergence: %+v", stopped)
	}
	objectiveAfter := func(iterations int) float64 {
		fit := f.run(fmt.Sprint(line, " --tolerance 0 --iterations ", iterations)).Fit
		f.expectNear("iterations", float64(fit.Iterations), float64(iterations), 0)
		return fit.Objective
	}
	twoBefore := objectiveAfter(stopped.Iterations - 2)
	oneBefore := objectiveAfter(stopped.Iterations - 1)
	if change := 1 - oneBefore/twoBefore; change < tolerance {
		t.Errorf("the fit went on after a change of %v", change)
	}
	if change := 1 - stopped.Objective/oneBefore; change >= tolerance {
		t.Errorf("the fit stopped after a change of %v", change)
	}
}

func TestAFrozenSideStaysAndTheOtherIsARidgeRegression(t *testing.T) {
	t.Parallel()
	const (
		line     = "run all --normalize none --lambda-exponent 0 --tolerance 0 --iterations 60" + onAllRows
		lambda   = 4
		unsolved = 1e-3
	)
	f, data := newDataFolder(t)
	given := f.exported(f.run(line + " --features 3 --lambda 1"))
	f.must("run export --format mat --out given")
	refit := fmt.Sprint(line, " --init given/model.mat --lambda ", lambda)

	model := f.exported(f.run(refit + " --freeze items"))
	for id, ratings := range groupBy(data.all, userOf) {
		f.expectAllNear(id, model.users[id].vector, ridge(ratings, given.itemVector, lambda), unsolved)
	}
	for id, item := range given.items {
		f.expectAllNear("frozen "+id, model.items[id].vector, item.vector, 0)
	}

	model = f.exported(f.run(refit + " --freeze users"))
	for id, ratings := range groupBy(data.all, itemOf) {
		f.expectAllNear(id, model.items[id].vector, ridge(ratings, given.userVector, lambda), unsolved)
	}
	for id, user := range given.users {
		f.expectAllNear("frozen "+id, model.users[id].vector, user.vector, 0)
	}
}

func TestNoFitSeesATestRating(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.write("other.csv", ratingsCSV(mirrored(data.test)))
	for _, flags := range []string{"--lambda auto", "--solver gibbs --use-time --iterations 5"} {
		line := "run all --input train.csv --features 2 " + flags
		first := f.run(line + " --test test.csv")
		second := f.run(line + " --test other.csv --db other.db")
		if first.modelHash() != second.modelHash() || first.Metrics.RMSE == second.Metrics.RMSE {
			t.Errorf("with %s, other test ratings should change the score and not the model", flags)
		}
	}
}

func TestAutoReportsTheLambdaThatItUsed(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	r := f.run("run all --features 4 --lambda auto --lambda-exponent 0.5 --damping 3" + trainAndTest)
	lambda, _ := r.Params["lambda"].(float64)
	want := f.exported(r).objective(data.train, penalty{lambda: lambda, exponent: 0.5, damping: 3})
	f.expectNear("J at that lambda", r.Fit.Objective, want, rounding*want)
}
