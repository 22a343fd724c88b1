package stages_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/split"
)

func TestDefaultsDoNotDependOnTheRatingScale(t *testing.T) {
	for _, solver := range solvers {
		want := score(t, small.Ratings(), stages.Settings{"solver": solver, "iterations": 15}).Metrics.RMSE
		for _, scale := range []float32{1e-3, 1e4} {
			all := small.Ratings()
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
	outliers, noise := small.Ratings(), small.Ratings()
	for j := range outliers {
		noise[j].Value = rng.Float32()
		outliers[j].Value = 1
		if rng.IntN(100) == 0 {
			outliers[j].Value = 660
		}
	}
	for _, solver := range minimisers {
		for name, all := range map[string][]stages.Rating{"mostly 1s": outliers, "noise": noise} {
			r := score(t, all, stages.Settings{"solver": solver})
			atMost(t, solver+" on "+name, r.Metrics.RMSE, 1.01*r.Metrics.BaselineRMSE)
			if solver != "sgd" && !r.Fit.Converged {
				t.Errorf("%s on %s did not converge", solver, name)
			}
		}
	}
}

func TestAHugeLambdaGivesTheBaseline(t *testing.T) {
	for _, solver := range minimisers {
		m := score(t, small.Ratings(), stages.Settings{"solver": solver, "lambda": 1e6}).Metrics
		testkit.Near(t, solver, m.RMSE, m.BaselineRMSE, 0.002)
	}
}

func threeByThree(value func(user, item int) int) (all []stages.Rating) {
	for user := range 3 {
		for item := range 3 {
			all = append(all, stages.Rating{User: fmt.Sprint(user), Item: fmt.Sprint(item), Value: float32(value(user, item))})
		}
	}
	return all
}

func TestDegenerateFitsStayFinite(t *testing.T) {
	few := testkit.Shape{Users: 9, Items: 9, Density: 0.6}.Ratings()
	for name, all := range map[string][]stages.Rating{
		"3 × 3":             threeByThree(func(user, item int) int { return (user + 2*item) % 5 }),
		"no residuals":      threeByThree(func(_, item int) int { return item }),
		"a one-rating user": append(few, stages.Rating{User: "x", Item: "1", Value: 5}),
		"two ratings":       {{User: "a", Item: "x", Value: 1}, {User: "b", Item: "y", Value: 2}},
	} {
		t.Run(name, func(t *testing.T) {
			for _, normalize := range []string{"baseline", "item-mean", "none"} {
				staysFinite(t, all, stages.Settings{"normalize": normalize, "solver": "gibbs"})
				for _, solver := range minimisers {
					staysFinite(t, all, stages.Settings{"normalize": normalize, "solver": solver, "lambda": 0})
					staysFinite(t, all, stages.Settings{"normalize": normalize, "solver": solver, "lambda": "auto"})
				}
			}
		})
	}
}

func staysFinite(t *testing.T, all []stages.Rating, settings stages.Settings) {
	settings["features"] = 50
	settings["iterations"] = 12
	m, r, err := stages.Fit(t.Context(), all, settings)
	if err != nil {
		t.Fatalf("%v: %v", settings, err)
	}
	picks, _, _ := m.RecommendFor([]model.Rating{{Item: all[0].Item, Value: 1}}, model.Options{Explain: true})
	if sum := *r.Metrics.TrainRMSE + float64(picks[0].Score); math.IsNaN(sum) || math.IsInf(sum, 0) {
		t.Errorf("%v: RMSE %v, picks %v", settings, *r.Metrics.TrainRMSE, picks)
	}
}

func TestADivergedFitStoresNoModel(t *testing.T) {
	p := newProject(t)
	start := writeFile(t, "huge.csv", "item,f1\n1,1e30\n2,1e30\n")
	r, err := p.Run(t.Context(), stages.Request{Ratings: small.Ratings(), Settings: stages.Settings{"init": start, "lambda": 1}})
	if !errors.Is(err, stages.ErrDiverged) || r.Status != "failed" {
		t.Fatalf("the run gives %v, and is %s", err, r.Status)
	}
	if _, err := p.Model(t.Context(), r); err == nil {
		t.Error("it has a model")
	}
}

func TestTestRatingsAndRowOrderChangeNoFit(t *testing.T) {
	seeTestRows := []string{"ingest", "split", "evaluate", "export"}
	for _, settings := range []stages.Settings{{"solver": "als"}, {"solver": "gibbs", "use-time": true, "iterations": 5}} {
		p := newProject(t)
		request := stages.Request{Ratings: small.Ratings(), Settings: settings}
		first := testkit.Must(p.Run(t.Context(), request))
		held := testkit.Pairs(testkit.Must(stages.Load(t.Context(), p, first, split.Test)))
		for j, r := range request.Ratings {
			if _, isHeld := held[[2]string{r.User, r.Item}]; isHeld {
				request.Ratings[j].Value = 100 - r.Value
			}
		}
		slices.Reverse(request.Ratings)
		second := testkit.Must(newProject(t).Run(t.Context(), request))
		for _, step := range first.Stages {
			changed := step.Artifact != second.Step(step.Name).Artifact
			if step.Name != "export" && changed != slices.Contains(seeTestRows, step.Name) {
				t.Errorf("%v: has the output of %s changed? %v", settings, step.Name, changed)
			}
		}
	}
}

func TestSparseRatingsNeedNoDenseMatrix(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 0))
	all := make([]stages.Rating, 300_000)
	for j := range all {
		all[j] = stages.Rating{User: fmt.Sprint(j % 100_000), Item: fmt.Sprint(rng.IntN(50_000)), Value: float32(rng.IntN(5))}
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	m, _, err := stages.Fit(t.Context(), all, stages.Settings{
		"features": 8, "lambda": 5, "iterations": 2, "rank-features": 8, "rank-lambda": 5, "rank-confidence": 2,
	})
	if err != nil || len(m.Recommend("7", model.Options{})) != 10 {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	atMost(t, "the megabytes allocated, where a dense matrix takes 20,000", float64(after.TotalAlloc-before.TotalAlloc)/1e6, 400)
}
