package sweep_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

var shape = testkit.Shape{Users: 100, Items: 80, Density: 0.4, Noise: 0.5}

func newProject(t *testing.T) *stages.Project {
	return stages.Open(filepath.Join(t.TempDir(), "test.db"))
}

func sixCellsOnThreeFolds(split string) sweep.Request {
	settings := stages.Settings{"lambda": []float64{1, 3, 30}, "features": []int{1, 4}, "split": split}
	return sweep.Request{Ratings: shape.Ratings(), Folds: 3, Settings: settings}
}

func TestTestRatingsChangeNoCell(t *testing.T) {
	for _, rule := range []string{"random", "per-user", "time"} {
		p := newProject(t)
		request := sixCellsOnThreeFolds(rule)
		first := testkit.Must(sweep.Run(t.Context(), p, request))
		held := testkit.Pairs(testkit.Must(stages.Load(t.Context(), p, first.Best, split.Test)))
		for j, r := range request.Ratings {
			if _, isHeld := held[[2]string{r.User, r.Item}]; isHeld {
				request.Ratings[j].Value = -r.Value
			}
		}
		second := testkit.Must(sweep.Run(t.Context(), newProject(t), request))
		if !reflect.DeepEqual(first.Verdict, second.Verdict) || first.Best.Metrics.RMSE == second.Best.Metrics.RMSE {
			t.Errorf("%s: the winner was %v, and then %v", rule, first.Winner(), second.Winner())
		}
		if features := first.Winner().Params["features"]; features != 4.0 {
			t.Errorf("%s: %v features won on ratings that have three", rule, features)
		}
	}
}

func TestAStoppedSweepDoesOnlyWhatIsMissing(t *testing.T) {
	const fits, beforeTheStop = 18, 7
	p := newProject(t)
	ctx, cancel := context.WithCancel(t.Context())
	stopped := sixCellsOnThreeFolds("random")
	stopped.Progress = func(e stages.Event) {
		if e.Stage == "sweep" && e.Done == beforeTheStop {
			cancel()
		}
	}
	if _, err := sweep.Run(ctx, p, stopped); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, err := p.Prune(t.Context(), stages.Pruning{}); err != nil {
		t.Fatal(err)
	}
	got := testkit.Must(sweep.Run(t.Context(), p, sixCellsOnThreeFolds("random")))
	want := testkit.Must(sweep.Run(t.Context(), newProject(t), sixCellsOnThreeFolds("random")))
	if want.Fitted != fits || got.Fitted > fits-beforeTheStop || !reflect.DeepEqual(got.Verdict, want.Verdict) {
		t.Errorf("%d fits after the stop, and %d unbroken", got.Fitted, want.Fitted)
	}
}

func TestADivergedCellFailsAlone(t *testing.T) {
	start := filepath.Join(t.TempDir(), "huge.csv")
	if err := os.WriteFile(start, []byte("item,f1\n1,1e30\n2,1e30\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	request := sweep.Request{Ratings: shape.Ratings(), Settings: stages.Settings{"init": []any{start, "svd"}, "lambda": 3}}
	result := testkit.Must(sweep.Run(t.Context(), newProject(t), request))
	if failed := result.Cells[0]; failed.Failed == "" || failed.Value != nil || failed.Tied {
		t.Errorf("the first cell is %+v", failed)
	}
	if result.Best.Params["init"] != "svd" {
		t.Errorf("the winner is %v", result.Best.Params)
	}
}
