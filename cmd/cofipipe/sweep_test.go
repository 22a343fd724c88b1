package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// onlyItemMeans sweeps cells whose factors are nothing, so that a test can work out each fold's predictions.
const onlyItemMeans = "sweep --normalize item-mean --features 1 --lambda 1e9,1e10"

func TestCrossValidationScoresEveryRowOnce(t *testing.T) {
	t.Parallel()
	// With a fold for each row, it does not matter which fold has which.
	f := newFolder(t)
	ratings := makeRatings(5, 4)
	f.write("few.csv", ratingsCSV(ratings))
	var errors []float64
	for at := range ratings {
		others := slices.Concat(ratings[:at], ratings[at+1:])
		errors = append(errors, itemMeanModel(others).errors(ratings[at:at+1])...)
	}
	result := ask[sweepResult](f, fmt.Sprint(onlyItemMeans, " --input few.csv --test-fraction 0 --folds ", len(ratings)))
	f.expectAllNear("the folds' RMSE", slices.Sorted(slices.Values(result.Cells[0].Folds)), sortedSizes(errors), rounding)
	f.expectNear("fits", float64(result.Fitted), float64(2*len(ratings)), 0)
}

func sortedSizes(errors []float64) (sizes []float64) {
	for _, err := range errors {
		sizes = append(sizes, math.Abs(err))
	}
	slices.Sort(sizes)
	return sizes
}

func TestFoldsByTimeLearnOnlyFromThePast(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.write("timed.csv", ratingsCSV(oldestFirst(data.all)[:500]))
	train := oldestFirst(data.all)[:400]
	const line = onlyItemMeans + " --input timed.csv --split time --test-fraction 0.2"

	want := rootMeanSquare(itemMeanModel(train[:320]).errors(train[320:]))
	f.expectNear("RMSE on the newest fifth", ask[sweepResult](f, line).Cells[0].RMSE, want, rounding)

	// Three folds cut four periods, of which the first is never scored.
	want = 0
	for _, start := range []int{100, 200, 300} {
		want += rootMeanSquare(itemMeanModel(train[:start]).errors(train[start:start+100])) / 3
	}
	f.expectNear("RMSE over three folds", ask[sweepResult](f, line+" --folds 3").Cells[0].RMSE, want, rounding)
	f.expectNear("the same in CSV", f.parseCSV(f.must(line + " --folds 3 --csv"))[0].number("rmse"), want, rounding)
}

func TestACellIsARunOnItsValidationRows(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	ratings := oldestFirst(data.all)[:500]
	f.write("timed.csv", ratingsCSV(ratings))
	f.write("earlier.csv", ratingsCSV(ratings[:400]))
	f.write("later.csv", ratingsCSV(ratings[400:]))
	result := ask[sweepResult](f, "sweep --input timed.csv --split time --test-fraction 0 --lambda 1,4 --features 1,2")
	f.expectNear("cells", float64(len(result.Cells)), 4, 0)
	for _, c := range result.Cells {
		flags := lambdaAndFeatures(c.Params)
		alone := f.run("run all --input earlier.csv --test later.csv" + flags)
		f.expectNear("the cell with"+flags, c.RMSE, alone.Metrics.RMSE, rounding)
	}
}

func lambdaAndFeatures(params map[string]any) string {
	return fmt.Sprint(" --lambda ", params["lambda"], " --features ", params["features"])
}

func bestOf(cells []cell) cell {
	return slices.MinFunc(cells, func(a, b cell) int { return cmp.Compare(a.RMSE, b.RMSE) })
}

func TestAPlainSweepRunsTheBestOfItsOwnGrid(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.must("run split" + trainAndTest)
	result := ask[sweepResult](f, "sweep")
	lambdas := map[any]bool{}
	featureCounts := map[any]bool{}
	best := bestOf(result.Cells)
	for _, c := range result.Cells {
		lambdas[c.Params["lambda"]] = true
		featureCounts[c.Params["features"]] = true
		f.expectNear("a cell's difference", c.Difference, c.RMSE-best.RMSE, 1e-12)
	}
	if len(lambdas) < 3 || len(featureCounts) < 2 {
		t.Errorf("the grid has lambdas %v and features %v", lambdas, featureCounts)
	}

	winner := result.Best
	isAuto := best.Params["lambda"] == "auto" // the winner then has the number that it stood for
	if got, want := lambdaAndFeatures(winner.Params), lambdaAndFeatures(best.Params); got != want && !isAuto {
		t.Errorf("the winner has%s, but the best cell%s", got, want)
	}
	alone := f.run("run all --db alone.db" + trainAndTest + lambdaAndFeatures(best.Params))
	f.expectNear("the winner's RMSE", winner.Metrics.RMSE, rootMeanSquare(f.exported(alone).errors(data.test)), rounding)
	if winner.Metrics.RMSE > 0.9*winner.Metrics.BaselineRMSE {
		t.Errorf("the grid misses the lambdas that suit the data: %+v", winner.Metrics)
	}
}

// cellScores sweeps, and returns each cell's RMSE by its settings.
func (f folder) cellScores(line string) map[string]float64 {
	f.Helper()
	scores := map[string]float64{}
	for _, c := range ask[sweepResult](f, line).Cells {
		scores[lambdaAndFeatures(c.Params)] = c.RMSE
	}
	return scores
}

func TestNoCellSeesATestRating(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.write("other.csv", ratingsCSV(mirrored(data.test)))
	const line = "sweep --input train.csv --lambda 1,4 --features 2 --folds 2"
	first := f.cellScores(line + " --test test.csv")
	second := f.cellScores(line + " --test other.csv --db other.db")
	if len(first) != 2 || !maps.Equal(first, second) {
		t.Errorf("other test ratings change the cells from %v to %v", first, second)
	}
}

func TestShardsShareOutTheCells(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	const line = "sweep --input all.csv --lambda 1,2,4 --features 1,2"
	together := map[string]float64{}
	for shard := 1; shard <= 3; shard++ {
		scores := f.cellScores(fmt.Sprintf("%s --shard %d/3 --db %d.db", line, shard, shard))
		f.expectNear("cells in a shard", float64(len(scores)), 2, 0)
		maps.Copy(together, scores)
	}
	if whole := f.cellScores(line); !maps.Equal(together, whole) {
		t.Errorf("the shards give %v, and the whole sweep %v", together, whole)
	}
}

func TestCompareGivesThePairedInterval(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	worse := f.run("run all --features 2 --lambda 9" + trainAndTest)
	better := f.run("run all --features 2 --lambda 1" + trainAndTest)
	same := f.run("run all --features 2 --lambda 1.001" + trainAndTest)
	cells := map[int]cell{}
	for _, c := range ask[comparison](f, "compare").Groups[0].Cells {
		cells[c.Run.Number] = c
	}
	if !cells[better.Number].Tied || !cells[same.Number].Tied || cells[worse.Number].Tied {
		t.Errorf("only the two close lambdas should be tied: %+v", cells)
	}

	got := cells[worse.Number]
	gap := worse.Metrics.RMSE - min(better.Metrics.RMSE, same.Metrics.RMSE)
	f.expectNear("the difference", got.Difference, gap, rounding)
	margin := 1.96 * pairedStandardError(f.exported(worse), f.exported(better), data.test)
	const resampling = 0.12 // of the margin: a bootstrap only comes near the normal approximation
	f.expectNear("half the interval", (got.Interval[1]-got.Interval[0])/2, margin, resampling*margin)
	f.expectNear("the middle of the interval", (got.Interval[1]+got.Interval[0])/2, gap, resampling*margin)
}

// pairedStandardError is that of the difference of two RMSEs when users are sampled, by the delta method.
func pairedStandardError(a, b *reference, test []rating) float64 {
	influence := func(model *reference, usersRatings []rating) float64 {
		rmse := rootMeanSquare(model.errors(test))
		errors := model.errors(usersRatings)
		excess := floats.Dot(errors, errors) - rmse*rmse*float64(len(errors))
		return excess / (2 * rmse * float64(len(test)))
	}
	variance := 0.0
	for _, ratings := range groupBy(test, userOf) {
		variance += math.Pow(influence(a, ratings)-influence(b, ratings), 2)
	}
	return math.Sqrt(variance)
}

func TestBestAndPruneGoByTestRMSE(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	f.must("run all --features 2 --lambda 100 --tag worst" + trainAndTest)
	best := f.run("run all --features 2 --lambda 1")
	f.must("run all --features 2 --lambda 9")
	f.expectNear("the best run", float64(f.run("show best").Number), float64(best.Number), 0)

	remaining := func() []int {
		var numbers []int
		for _, r := range ask[[]run](f, "runs") {
			numbers = append(numbers, r.Number)
		}
		return numbers
	}
	f.must("prune --keep-best 1")
	if got := remaining(); !slices.Equal(got, []int{1, best.Number}) {
		t.Errorf("prune has left runs %v, not the tagged and the best", got)
	}
	f.must("prune --keep-best 1 --tagged")
	if got := remaining(); !slices.Equal(got, []int{best.Number}) {
		t.Errorf("prune --tagged has left runs %v, not the best", got)
	}
}
