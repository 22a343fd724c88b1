package stages_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

// A stored result is reused for as long as its stage's version stands. So if one of these figures
// moves, raise the version of the stage that moved it, and then write down both anew.
func TestStagesKeepTheirOutputsOrRaiseTheirVersions(t *testing.T) {
	for solver, want := range map[string][4]float64{
		"als":   {0.86937, 15.9625, 594.009, 0.63103},
		"lbfgs": {0.86937, 15.9625, 602.119, 0.62624},
		"sgd":   {0.86937, 15.9625, 617.100, 0.62408},
		"gibbs": {0.86937, 15.9625, 469.654, 0.63794},
	} {
		r := score(t, generated(small), stages.Settings{"solver": solver, "features": 6, "iterations": 8})
		for j, got := range []float64{r.Metrics.BaselineRMSE, r.Start.SingularValues[0], r.Fit.Objective, r.Metrics.RMSE} {
			testkit.Near(t, fmt.Sprint(solver, " at versions ", stages.Versions(), ": figure ", j), got, want[j], 3e-4*want[j])
		}
	}
	if got := stages.Versions(); !slices.Equal(got, []int{1, 1, 1, 1, 1, 1, 1}) {
		t.Errorf("the figures are those of other versions than %v", got)
	}
}

func TestDefaultsDoNotDependOnTheRatingScale(t *testing.T) {
	for _, solver := range solvers {
		want := score(t, generated(small), stages.Settings{"solver": solver, "iterations": 15}).Metrics.RMSE
		for _, scale := range []float32{1e-3, 1e4} {
			all := generated(small)
			for j := range all {
				all[j].Value = (all[j].Value - 10) * scale
			}
			got := score(t, all, stages.Settings{"solver": solver, "iterations": 15}).Metrics.RMSE
			testkit.Near(t, fmt.Sprint(solver, " at scale ", scale), got/float64(scale), want, 0.002*want)
		}
	}
}

func TestOutliersAndNoiseDoNoHarm(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	counts, noise := generated(small), generated(small)
	for j := range counts {
		if noise[j].Value, counts[j].Value = rng.Float32(), 1; rng.IntN(100) == 0 {
			counts[j].Value = 660
		}
	}
	for _, solver := range solvers[:3] {
		for name, all := range map[string][]stages.Rating{"mostly 1s": counts, "noise": noise} {
			r := score(t, all, stages.Settings{"solver": solver})
			if atMost(t, solver+" on "+name, r.Metrics.RMSE, 1.01*r.Metrics.BaselineRMSE); solver != "sgd" && !r.Fit.Converged {
				t.Errorf("%s on %s did not converge", solver, name)
			}
		}
	}
}

func TestAHugeLambdaGivesTheBaseline(t *testing.T) {
	for _, solver := range solvers[:3] {
		m := score(t, generated(small), stages.Settings{"solver": solver, "lambda": 1e6}).Metrics
		testkit.Near(t, solver, m.RMSE, m.BaselineRMSE, 0.002)
	}
}

func TestDegenerateFitsStayFinite(t *testing.T) {
	grid := func(value func(u, i int) float32) (all []stages.Rating) {
		for n := range 9 {
			all = append(all, stages.Rating{User: fmt.Sprint(n / 3), Item: fmt.Sprint(n % 3), Value: value(n/3, n%3)})
		}
		return all
	}
	for name, all := range map[string][]stages.Rating{
		"3 × 3":             grid(func(u, i int) float32 { return float32((u + 2*i) % 5) }),
		"no residuals":      grid(func(_, i int) float32 { return float32(i) }),
		"a one-rating user": append(generated(testkit.Shape{Users: 9, Items: 9, Density: 0.6}), stages.Rating{User: "x", Item: "1", Value: 5}),
		"two ratings":       {{User: "a", Item: "x", Value: 1}, {User: "b", Item: "y", Value: 2}},
	} {
		for _, solver := range solvers {
			for _, normalize := range []string{"baseline", "item-mean", "none"} {
				for _, lambda := range []any{0, "auto"} {
					settings := stages.Settings{"solver": solver, "features": 50, "normalize": normalize, "lambda": lambda, "iterations": 12}
					if solver == "gibbs" && lambda == 0 {
						continue
					}
					m, r, err := stages.Fit(t.Context(), all, settings)
					if err != nil {
						t.Fatalf("%s, %v: %v", name, settings, err)
					}
					picks, _, _ := m.RecommendFor([]model.Rating{{Item: all[0].Item, Value: 1}}, model.Options{Explain: true})
					if sum := *r.Metrics.TrainRMSE + float64(picks[0].Score); math.IsNaN(sum - sum) {
						t.Errorf("%s, %v: RMSE %v, picks %v", name, settings, *r.Metrics.TrainRMSE, picks)
					}
				}
			}
		}
	}
}

func TestADivergedFitStoresNoModel(t *testing.T) {
	p, start := newProject(t), filepath.Join(t.TempDir(), "huge.csv")
	if err := os.WriteFile(start, []byte("item,f1\n1,1e30\n2,1e30\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	r, err := p.Run(t.Context(), stages.Request{Ratings: generated(small), Settings: stages.Settings{"init": start, "lambda": 1}})
	if _, loading := p.Model(t.Context(), r); !errors.Is(err, stages.ErrDiverged) || r.Status != "failed" || loading == nil {
		t.Errorf("the run gives %v, is %s, and loading its model gives %v", err, r.Status, loading)
	}
}

func TestTestRatingsAndRowOrderChangeNoFit(t *testing.T) {
	for _, settings := range []stages.Settings{{"solver": "als"}, {"solver": "gibbs", "use-time": true, "iterations": 5}} {
		p, all := newProject(t), generated(small)
		first := testkit.Must(p.Run(t.Context(), stages.Request{Ratings: all, Settings: settings}))
		_, test, _ := p.Ratings(t.Context(), first)
		for j, r := range all {
			if u := slices.Index(test.Users, r.User); u >= 0 {
				if held, _ := test.ByUser.Row(u); slices.Contains(held, int32(slices.Index(test.Items, r.Item))) {
					all[j].Value = 100 - r.Value
				}
			}
		}
		slices.Reverse(all)
		second := testkit.Must(newProject(t).Run(t.Context(), stages.Request{Ratings: all, Settings: settings}))
		for at, same := range []bool{false, false, true, true, true, false} {
			if same != (first.Stages[at].Artifact == second.Stages[at].Artifact) {
				t.Errorf("%v: is the output of %s the same? Want %v", settings, first.Stages[at].Name, same)
			}
		}
	}
}

func TestSparseRatingsNeedNoDenseMatrix(t *testing.T) {
	rng, all := rand.New(rand.NewPCG(1, 0)), make([]stages.Rating, 300_000)
	for j := range all {
		all[j] = stages.Rating{User: fmt.Sprint(j % 100_000), Item: fmt.Sprint(rng.IntN(50_000)), Value: float32(rng.IntN(5))}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, _, err := stages.Fit(t.Context(), all, stages.Settings{"features": 8, "lambda": 5, "iterations": 2})
	if err != nil || len(m.Recommend("7", model.Options{})) != 10 {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	atMost(t, "the megabytes allocated, where a dense matrix takes 20,000", float64(after.TotalAlloc-before.TotalAlloc)/1e6, 400)
}
