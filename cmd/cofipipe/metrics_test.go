package main

import (
	"fmt"
	"slices"
	"testing"
)

func TestTheCountsDescribeBothFiles(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	got := f.run("run split" + trainAndTest).Data
	both := slices.Concat(data.train, data.test)
	f.expectNear("ratings", float64(got.Ratings), float64(len(both)), 0)
	f.expectNear("users", float64(got.Users), testUsers+1, 0)
	f.expectNear("items", float64(got.Items), testItems+1, 0)
	f.expectNear("min", got.Min, 1, 0)
	f.expectNear("max", got.Max, 5, 0)
	f.expectNear("mean", got.Mean, meanOf(both), rounding)
	f.expectNear("train", float64(got.Train), float64(len(data.train)), 0)
	f.expectNear("test", float64(got.Test), float64(len(data.test)), 0)
}

func TestEveryViewOfARunHasTheSameFigures(t *testing.T) {
	t.Parallel()
	f, _ := newDataFolder(t)
	r := f.run("run all --features 2 --lambda 2" + trainAndTest)
	for _, line := range []string{"runs --csv", "compare --csv"} {
		fields := f.parseCSV(f.must(line))[0]
		f.expectNear(line+": rmse", fields.number("rmse"), r.Metrics.RMSE, 0)
		f.expectNear(line+": mae", fields.number("mae"), r.Metrics.MAE, 0)
		f.expectNear(line+": baseline_rmse", fields.number("baseline_rmse"), r.Metrics.BaselineRMSE, 0)
		f.expectNear(line+": cold", fields.number("cold"), float64(r.Metrics.Cold), 0)
		f.expectNear(line+": objective", fields.number("objective"), r.Fit.Objective, 0)
		f.expectNear(line+": lambda", fields.number("lambda"), 2, 0)
	}

	shown := f.must("show")
	f.expectMatch(shown, `Test RMSE +%.4f.*MAE %.4f`, r.Metrics.RMSE, r.Metrics.MAE)
	f.expectMatch(shown, `Baseline +%.4f`, r.Metrics.BaselineRMSE)
	f.expectMatch(f.must("runs"), ` %.4f `, r.Metrics.RMSE)
	f.expectMatch(f.must("compare"), `(?s)%.4f \*.* %.4f .*baseline.* %.4f`, r.Metrics.RMSE, r.Metrics.MAE, r.Metrics.BaselineRMSE)
	f.must("report")
	page := f.read("cofipipe-report.html")
	f.expectMatch(page, `test RMSE</dt><dd>%.4f`, r.Metrics.RMSE)
	f.expectMatch(page, `baseline RMSE</dt><dd>%.4f`, r.Metrics.BaselineRMSE)
}

func TestWithoutTestRowsTheTrainingRowsAreScored(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	r := f.run("run all --input all.csv --test-fraction 0 --features 2 --lambda 2")
	f.expectNear("training RMSE", r.Metrics.TrainRMSE, rootMeanSquare(f.exported(r).errors(data.all)), rounding)
	f.expectNear("test RMSE", r.Metrics.RMSE, 0, 0)
}

func TestTheBaselineIsTheOffsetsAlone(t *testing.T) {
	t.Parallel()
	const unsettled = 2e-3 // the program makes only a few rounds over the biases
	f, data := newDataFolder(t)
	baselineRMSE := func(flags string) float64 {
		return f.run("run all --features 2 --lambda 2 " + flags + trainAndTest).Metrics.BaselineRMSE
	}
	for _, damping := range []float64{1, 30} {
		want := rootMeanSquare(baselineModel(data.train, damping).errors(data.test))
		flags := fmt.Sprint("--normalize baseline --damping ", damping)
		f.expectNear("with "+flags+", the baseline", baselineRMSE(flags), want, unsettled)
	}

	want := rootMeanSquare(itemMeanModel(data.train).errors(data.test))
	f.expectNear("with item means, the baseline", baselineRMSE("--normalize item-mean"), want, rounding)
}

func TestTheSamplerFindsTheNoise(t *testing.T) {
	t.Parallel()
	// makeRatings adds noise of 0.2, and rounding to halves adds 0.14. A user's bias takes up the mean of
	// three moods of 0.4, which leaves 0.33 of them.
	const (
		withMoods    = 0.41
		withoutMoods = 0.25
		sampling     = 0.08
	)
	f, _ := newDataFolder(t)
	const line = "run all --input all.csv --test-fraction 0 --solver gibbs --features 3 --iterations 60"
	f.expectNear("noise", f.run(line).Fit.Noise, withMoods, sampling)
	f.expectNear("noise with visits", f.run(line+" --use-time").Fit.Noise, withoutMoods, sampling)
}
