package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

// threeFolds are the flags for what writeFolds has written.
const threeFolds = " --fold 1.test --fold 2.test --fold 3.test"

// writeFolds writes N.base and N.test for folds of unequal sizes, whose mean is not the figure of all their rows.
// The last lists only pairs.
func (f folder) writeFolds(all []rating) (folds []testData) {
	for fold, every := range []int{3, 7, 20} {
		var data testData
		for at, r := range all {
			if at%every == fold {
				data.test = append(data.test, r)
			} else {
				data.train = append(data.train, r)
			}
		}
		f.write(fmt.Sprint(fold+1, ".base"), ratingsCSV(data.train))
		f.write(fmt.Sprint(fold+1, ".test"), ratingsCSV(data.test))
		folds = append(folds, data)
	}
	f.write("3.test", pairsCSV(folds[2].test))
	return folds
}

func meanAndSD(values []float64) (mean, sd float64) {
	n := float64(len(values))
	for _, value := range values {
		mean += value / n
	}
	for _, value := range values {
		sd += (value - mean) * (value - mean) / (n - 1)
	}
	return mean, math.Sqrt(sd)
}

func TestGivenFoldsAreSeparateRuns(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	folds := f.writeFolds(data.all)
	const line = "sweep --input all.csv --features 2 --iterations 8 --solver als,gibbs" + threeFolds
	result := ask[sweepResult](f, line)
	f.expectNear("the winner's test rows", float64(result.Best.Data.Test), 0, 0)
	rows := f.parseCSV(f.must(line + " --csv"))
	text := f.must(line)
	for at, c := range result.Cells {
		var held, trained []float64
		for fold, own := range folds {
			alone := fmt.Sprint("run all --db alone.db --test-fraction 0 --rank-by rating --features 2 --iterations 8",
				" --solver ", c.Params["solver"], " --input ", fold+1, ".base")
			model := f.exported(f.run(alone))
			held = append(held, rootMeanSquare(model.errors(own.test)))
			trained = append(trained, rootMeanSquare(model.errors(own.train)))
		}
		mean, sd := meanAndSD(held)
		training, _ := meanAndSD(trained)
		want := append([]float64{mean, sd, training}, held...)
		f.expectAllNear("a cell", append([]float64{c.RMSE, c.SD, c.TrainRMSE.(float64)}, c.Folds...), want, rounding)
		var inCSV []float64
		for _, column := range []string{"rmse", "sd", "train_rmse", "fold_1", "fold_2", "fold_3"} {
			inCSV = append(inCSV, rows[at].number(column))
		}
		f.expectAllNear("a cell in CSV", inCSV, want, rounding)
		f.expectMatch(text, `(?m)^%.4f ± %.4f[ *=]+%s`, c.RMSE, c.SD, c.Params["solver"])
		if c.Difference < c.Interval[0] || c.Difference > c.Interval[1] {
			t.Errorf("the difference %v lies outside its interval %v", c.Difference, c.Interval)
		}
	}
}

func TestTrainingRMSEKnowsTheVisits(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	folds := f.writeFolds(data.all)
	const flags = " --solver gibbs --use-time --iterations 5 --features 2"
	got := ask[sweepResult](f, "sweep --input all.csv --fold 1.test"+flags).Cells[0]
	model := f.exported(f.run("run all --input 1.base --test-fraction 0" + flags))
	f.expectNear("the training RMSE", got.TrainRMSE.(float64), rootMeanSquare(model.errors(folds[0].train)), rounding)
}

func TestFoldFilesEnterKeysByTheirBytes(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	folds := f.writeFolds(data.all)
	f.must("run split --input all.csv") // its fifth must not be inherited
	f.must(onlyItemMeans + threeFolds)
	f.write("renamed.csv", f.read("1.test"))
	f.write("2.test", ratingsCSV(folds[1].test[1:]))
	result := ask[sweepResult](f, onlyItemMeans+" --fold renamed.csv --fold 2.test")
	f.expectNear("fits for the changed fold", float64(result.Fitted), 2, 0)
	want := []float64{
		rootMeanSquare(itemMeanModel(folds[0].train).errors(folds[0].test)),
		rootMeanSquare(itemMeanModel(append(folds[1].train, folds[1].test[0])).errors(folds[1].test[1:])),
	}
	f.expectAllNear("the folds", result.Cells[0].Folds, want, rounding)
}

func TestGivenFoldsNeverHoldATestRow(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	fold := f.writeFolds(data.all)[0]
	isTestRow := func(r rating) bool { return slices.Contains(data.test, r) }
	train := slices.DeleteFunc(fold.train, isTestRow)
	want := rootMeanSquare(itemMeanModel(train).errors(slices.DeleteFunc(fold.test, isTestRow)))
	for _, flags := range []string{trainAndTest, ""} { // named, and then inherited
		result := ask[sweepResult](f, onlyItemMeans+" --fold 1.test"+flags)
		f.expectNear("RMSE", result.Cells[0].RMSE, want, rounding)
		f.expectNear("the winner's test rows", float64(result.Best.Data.Test), float64(len(data.test)), 0)
	}
}

func TestOneConfigFileMakesATable(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.writeFolds(data.all)
	want := ask[sweepResult](f, "sweep --db typed.db --input all.csv --lambda 1,4 --features 2"+threeFolds)
	const settings = "input = '../all.csv'\nlambda = [1, 4]\nfeatures = 2\ntag = 'table'\n"
	f.write("paper/given.toml", settings+"fold = ['../1.test', '../2.test', '../3.test']\n")
	got := ask[sweepResult](f, "sweep --config paper/given.toml")
	f.expectAllNear("the cells", rmseOfCells(got), rmseOfCells(want), 0)
	f.expectMatch(fmt.Sprint(got.Best.Tags), `^\[table\]$`)
	overridden := ask[sweepResult](f, "sweep --config paper/given.toml --folds 2 --tag other")
	f.expectMatch(fmt.Sprint(len(overridden.Cells[0].Folds), overridden.Best.Tags), `^2 \[other\]$`)

	f.write("paper/shard.toml", settings+"folds = 4\nshard = '2/2'\n")
	shard := ask[sweepResult](f, "sweep --config paper/shard.toml")
	f.expectMatch(fmt.Sprint(len(shard.Cells), shard.Cells[0].Params["lambda"], shard.Fitted), `^1 4 4$`)
}

// stopSweep begins a sweep of twelve fits in the folder's store, and stops it at the first event that matches.
func (f folder) stopSweep(when func(stages.Event) bool) { f.stopShard(0, 0, when) }

func (f folder) stopShard(shard, shards int, when func(stages.Event) bool) {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	request := sweep.Request{
		Settings:  stages.Settings{"input": f.path("all.csv"), "lambda": []int{1, 4}, "features": []int{1, 2}},
		FoldFiles: []string{f.path("1.test"), f.path("2.test"), f.path("3.test")},
		Shard:     shard,
		Shards:    shards,
		Tag:       "chosen",
		Progress: func(e stages.Event) {
			if when(e) {
				cancel()
			}
		},
	}
	if _, err := sweep.Run(ctx, stages.Open(f.path("cofipipe.db")), request); !errors.Is(err, context.Canceled) {
		f.Fatalf("the sweep was not stopped: %v", err)
	}
}

func afterTheFirstFold(e stages.Event) bool { return e.Stage == "sweep" && e.Done == 4 }

func TestAStoppedSweepIsListedAndResumed(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]struct {
		when func(stages.Event) bool
		done int
	}{
		"among its cells": {when: afterTheFirstFold, done: 4},
		"in its winner":   {when: func(e stages.Event) bool { return e.Stage == "optimize" }, done: 12},
	} {
		t.Run(name, func(t *testing.T) {
			f, data := newDataFolder(t)
			f.writeFolds(data.all)
			want := ask[sweepResult](f, "sweep --db unbroken.db --input all.csv --lambda 1,4 --features 1,2"+threeFolds)
			f.must("run split" + trainAndTest) // resume must not take this one
			f.stopSweep(stop.when)
			f.must("prune")
			f.remove("all.csv")
			f.expectMatch(f.must("runs"), `Sweep 1: interrupted, with %d of 12 fits done`, stop.done)

			got := ask[sweepResult](f, "resume")
			f.expectAllNear("the cells", rmseOfCells(got), rmseOfCells(want), 0)
			f.expectNear("fits", float64(got.Fitted), float64(12-stop.done), 0)
			f.expectMatch(fmt.Sprint(got.Best.Tags, got.Best.modelHash()), `^\[chosen\]%s$`, want.Best.modelHash())
			f.expectMatch(f.must("runs"), `The latest is run 2.\n$`)
		})
	}
}

func TestMergedShardsAreUnfinishedOnlyWhileFitsAreMissing(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.writeFolds(data.all)
	const line = "sweep --input all.csv --lambda 1,4 --features 1,2" + threeFolds
	f.stopShard(1, 2, func(e stages.Event) bool { return e.Stage == "sweep" && e.Done == 2 })
	f.must(line + " --shard 2/2 --db second.db")
	f.must("merge cofipipe.db second.db --db merged.db")
	f.expectMatch(f.must("runs --db merged.db"), `^.*\n\nSweep 1: interrupted, with 2 of 6 fits.*\n.*--shard 1/2.*\n.*\n$`)
	for _, next := range []string{line, "run split --split-seed 2", "prune 1"} {
		f.must(next + " --db merged.db")
		f.expectMatch(f.must("runs --db merged.db"), `The latest is run \d.\n$`)
	}
}

func TestResumeTakesWhatWasAskedForLast(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	f.writeFolds(data.all)
	f.stopSweep(afterTheFirstFold)
	f.must("run split" + trainAndTest)
	f.expectMatch(f.run("resume").Status, "done")
	f.expectMatch(f.exits(0, "runs --json").stderr.String(), "cofipipe resume --sweep 1")
	f.exits(2, "resume --sweep 2")

	whole := f.read("3.test")
	f.write("3.test", f.read("3.base"))
	f.expectMatch(f.exits(3, "resume --sweep 1").stderr.String(), "3.test has changed")
	f.write("3.test", whole)
	f.expectNear("fits", float64(ask[sweepResult](f, "resume --sweep 1").Fitted), 8, 0)
}

func TestFormat1SweepsLackOnlyWhatTheyNeverHad(t *testing.T) {
	t.Parallel()
	f, _ := oldProject(t)
	f.expectMatch(f.must("runs"), `(?s)Sweep 1: interrupted, with \d of 6 fits.*repeat its command.\n$`)
	f.expectMatch(f.exits(1, "resume --sweep 1").stderr.String(), "repeat its command")
	for _, c := range ask[comparison](f, "compare").Sweep.Cells {
		if c.TrainRMSE != nil || c.Folds != nil {
			t.Errorf("a stored cell has figures that were never measured: %+v", c)
		}
	}
	repeated := ask[sweepResult](f, oldFinishedSweep)
	if c := repeated.Cells[0]; repeated.Fitted == 0 && (c.TrainRMSE != nil || len(c.Folds) != 2) {
		t.Errorf("a reused cell is %+v", c)
	}
}
