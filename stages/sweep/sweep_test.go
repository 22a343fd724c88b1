package sweep

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
)

// Users differ in how many rows they have and how hard they are, and each model suits some of them
// better, so treating rows as independent would give far too narrow an interval.
func TestTheIntervalCoversZeroForEqualModels(t *testing.T) {
	const trials, users = 400, 150
	rng, covered := rand.New(rand.NewPCG(1, 0)), 0
	for range trials {
		pools := []stages.Pools{{Squares: make([]float64, users)}, {Squares: make([]float64, users)}}
		for u := range users {
			rows, spread, misfits := 1+rng.IntN(30), 0.5+rng.Float64(), [2]float64{0.4 * rng.NormFloat64(), 0.4 * rng.NormFloat64()}
			for range rows {
				noise := spread * rng.NormFloat64()
				for m, misfit := range misfits {
					pools[m].Squares[u] += (noise + misfit) * (noise + misfit)
				}
			}
			pools[0].Rows = append(pools[0].Rows, float64(rows))
		}
		pools[1].Rows = pools[0].Rows
		v := judge([]*Cell{{}, {}}, pools)
		if v.Cells[0].Interval[0] <= 0 && v.Cells[1].Interval[0] <= 0 {
			covered++
		}
	}
	t.Logf("covered %d of %d", covered, trials)
	testkit.Near(t, "the share of intervals that cover zero", float64(covered)/trials, 0.95, 0.025)
}

func generated() (all []stages.Rating) {
	testkit.Shape{Users: 100, Items: 80, Density: 0.4, Noise: 0.5}.Each(func(user, item string, value float32, seconds uint32) {
		all = append(all, stages.Rating{User: user, Item: item, Value: value, Seconds: seconds})
	})
	return all
}

func newProject(t *testing.T) *stages.Project {
	return stages.Open(filepath.Join(t.TempDir(), "test.db"))
}

func request(split string) Request {
	return Request{Ratings: generated(), Folds: 3, Settings: stages.Settings{"lambda": []any{1, 3, 30}, "features": []any{1, 4}, "split": split}}
}

func TestTestRatingsChangeNoCell(t *testing.T) {
	for _, split := range []string{"random", "per-user", "time"} {
		p, changed := newProject(t), request(split)
		first := testkit.Must(Run(t.Context(), p, changed))
		_, test, _ := p.Ratings(t.Context(), first.Best)
		held := map[[2]string]bool{}
		for u, user := range test.Users {
			index, _ := test.ByUser.Row(u)
			for _, i := range index {
				held[[2]string{user, test.Items[i]}] = true
			}
		}
		for j, r := range changed.Ratings {
			if held[[2]string{r.User, r.Item}] {
				changed.Ratings[j].Value = -r.Value
			}
		}
		second := testkit.Must(Run(t.Context(), newProject(t), changed))
		if !reflect.DeepEqual(first.Verdict, second.Verdict) || first.Best.Metrics.RMSE == second.Best.Metrics.RMSE || first.Winner().Params["features"] != 4.0 {
			t.Errorf("%s: the winner was %v, and then %v", split, first.Winner(), second.Winner())
		}
	}
}

func TestAStoppedSweepDoesOnlyWhatIsMissing(t *testing.T) {
	p, stopped := newProject(t), request("random")
	ctx, cancel := context.WithCancel(t.Context())
	stopped.Progress = func(e stages.Event) {
		if e.Stage == "sweep" && e.Done == 7 {
			cancel()
		}
	}
	if _, err := Run(ctx, p, stopped); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if _, _, err := p.Prune(t.Context(), stages.Pruning{}); err != nil {
		t.Fatal(err)
	}
	got, want := testkit.Must(Run(t.Context(), p, request("random"))), testkit.Must(Run(t.Context(), newProject(t), request("random")))
	if want.Fitted != 18 || got.Fitted > 11 || !reflect.DeepEqual(got.Verdict, want.Verdict) {
		t.Errorf("%d fits after the stop, and %d unbroken", got.Fitted, want.Fitted)
	}
}

func TestADivergedCellFailsAlone(t *testing.T) {
	start := filepath.Join(t.TempDir(), "huge.csv")
	if err := os.WriteFile(start, []byte("item,f1\n1,1e30\n2,1e30\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	result := testkit.Must(Run(t.Context(), newProject(t), Request{Ratings: generated(), Settings: stages.Settings{"init": []any{start, "svd"}, "lambda": 3}}))
	if failed := result.Cells[0]; failed.Failed == "" || failed.RMSE != nil || failed.Tied || result.Best.Params["init"] != "svd" {
		t.Errorf("the first cell is %+v, and the winner %v", failed, result.Best.Params)
	}
}
