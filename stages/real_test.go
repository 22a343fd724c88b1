package stages_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

func items(picks []model.Pick) (ids []string) {
	for _, p := range picks {
		ids = append(ids, p.Item)
	}
	return ids
}

func fold(t *testing.T, n int, settings stages.Settings) stages.Settings {
	settings["input"] = testkit.RealFile(t, fmt.Sprintf("ml-100k/u%d.base", n))
	settings["test"] = testkit.RealFile(t, fmt.Sprintf("ml-100k/u%d.test", n))
	return settings
}

func TestTheCourseExercise(t *testing.T) {
	p, movies := newProject(t), testkit.RealFile(t, "ex8/ex8_movies.mat")
	settings := stages.Settings{"preset": "ex8", "input": movies, "my-ratings": testkit.RealFile(t, "ex8/my_ratings.csv"), "test-fraction": 0}
	r := run(t, p, settings)
	testkit.Near(t, "J", r.Fit.Objective, 34037.69025, 0.5)
	for f, want := range []float64{69.6499, 50.4627, 43.3418} {
		testkit.Near(t, "a singular value", r.Start.SingularValues[f], want, 0.005*want)
	}
	picks := testkit.Must(p.Recommender(t.Context(), r)).Recommend(stages.Me, model.Options{Top: 19})
	obscure := strings.Fields("814 1122 1189 1201 1293 1467 1500 1536 1599 1653")
	want := map[string]float64{"1449": 4.64, "64": 4.60, "313": 4.54, "119": 4.52, "12": 4.50, "1594": 4.50, "1398": 4.49, "1642": 4.49, "318": 4.48}
	for _, item := range obscure {
		want[item] = 5
	}
	for _, pick := range picks {
		testkit.Near(t, "the prediction for item "+pick.Item, pick.Score, want[pick.Item], 0.015)
	}

	delete(settings, "preset")
	for _, item := range items(testkit.Must(p.Recommender(t.Context(), run(t, p, settings))).Recommend(stages.Me, model.Options{Top: 20})) {
		if slices.Contains(obscure, item) {
			t.Errorf("the defaults recommend the obscure item %s", item)
		}
	}

	m := testkit.Must(p.Model(t.Context(), run(t, p, stages.Settings{"preset": "ex8", "input": movies, "test-fraction": 0, "iterations": 0})))
	testkit.Near(t, "the mean of item 1", m.Predict("nobody", "1").Rating, 3.8783185840707963, 1e-5)
	r = run(t, p, stages.Settings{"input": movies, "test-fraction": 0, "init": testkit.RealFile(t, "ex8/ex8_movieParams.mat"),
		"iterations": 0, "normalize": "none", "lambda": 10, "lambda-exponent": 0})
	testkit.Near(t, "J of the course's own parameters", r.Fit.Objective, 73939.06338, 0.05)
}

func TestMovieLensFolds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for n, want := range []float64{0.9528, 0.9455, 0.9355, 0.9347, 0.9450} {
		testkit.Near(t, "the preset's RMSE", run(t, p, fold(t, n+1, stages.Settings{"preset": "ex8"})).Metrics.RMSE, want, 0.001)
	}
	for limit, settings := range map[float64]stages.Settings{0.911: {}, 0.912: {"solver": "sgd"}, 0.882: {"solver": "gibbs"}, 0.874: {"solver": "gibbs", "use-time": true}} {
		mean := 0.0
		for n := 1; n <= 5; n++ {
			mean += run(t, p, fold(t, n, settings)).Metrics.RMSE / 5
		}
		atMost(t, fmt.Sprint("the mean RMSE with ", settings), mean, limit)
	}
	if cold := run(t, p, fold(t, 1, stages.Settings{})).Metrics.Cold; cold != 32 {
		t.Errorf("u1 has %d cold rows, want 32", cold)
	}
	atMost(t, "the RMSE of genres alone", run(t, p, fold(t, 2, stages.Settings{"init": "genres", "freeze": "items"})).Metrics.RMSE, 0.935)
}

func TestOtherRealSets(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	million := stages.Settings{"input": testkit.RealFile(t, "ml-1m/train.tsv"), "test": testkit.RealFile(t, "ml-1m/test.tsv")}
	atMost(t, "als on MovieLens 1M", run(t, p, million).Metrics.RMSE, 0.844)
	million["solver"], million["iterations"] = "gibbs", 25
	atMost(t, "gibbs on MovieLens 1M", run(t, p, million).Metrics.RMSE, 0.820)
	for name, gibbsWins := range map[string]bool{"ml-latest-small.zip": true, "movietweetings/ratings.dat": true, "other/amazon.csv": false, "other/book-crossing.csv": false} {
		fit := func(solver string) *stages.Metrics {
			return run(t, p, stages.Settings{"input": testkit.RealFile(t, name), "solver": solver}).Metrics
		}
		als := fit("als")
		atMost(t, "als on "+name, als.RMSE, 1.002*als.BaselineRMSE)
		atMost(t, "sgd on "+name, fit("sgd").RMSE, 1.003*als.RMSE)
		if gibbsWins {
			atMost(t, "gibbs on "+name, fit("gibbs").RMSE, als.RMSE)
		}
	}
}

func TestMovieLensInUse(t *testing.T) {
	p, ctx := newProject(t), t.Context()
	text := run(t, p, stages.Settings{"input": testkit.RealFile(t, "ml-100k/u.data")})
	matrix := run(t, p, stages.Settings{"input": testkit.RealFile(t, "ex8/ex8_movies.mat")})
	if !matrix.Stages[4].Cached || matrix.Metrics.RMSE != text.Metrics.RMSE {
		t.Errorf("the MAT file does not give the split and fit of u.data: %+v", matrix.Stages)
	}
	byTime := run(t, p, stages.Settings{"input": testkit.RealFile(t, "ml-100k/u.data"), "split": "time"})
	testkit.Near(t, "the cold share by time", float64(byTime.Metrics.Cold)/20000, 0.85, 0.02)

	for _, solver := range []string{"als", "gibbs"} {
		r := run(t, p, fold(t, 2, stages.Settings{"solver": solver}))
		m := testkit.Must(p.Recommender(ctx, r))
		for _, metric := range []model.Metric{model.Cosine, model.Euclidean} {
			if near := items(testkit.Must(m.Similar("star wars", metric, model.Options{}))); !slices.Contains(near, "172") || !slices.Contains(near, "181") {
				t.Errorf("%s, %s: the nearest to Star Wars are %v", solver, metric, near)
			}
		}
		train, test, _ := p.Ratings(ctx, r)
		squares := 0.0
		for u, user := range test.Users {
			index, values := test.ByUser.Row(u)
			for j, i := range index {
				squares += math.Pow(float64(m.Predict(user, test.Items[i]).Rating-values[j]), 2)
			}
		}
		testkit.Near(t, solver+": the RMSE of the predictions", math.Sqrt(squares/float64(test.Len())), r.Metrics.RMSE, 1e-6)

		shared, all := 0, model.Options{IncludeRated: true}
		for u := range 100 {
			var own []model.Rating
			index, values := train.ByUser.Row(u)
			for j, i := range index {
				own = append(own, model.Rating{Item: train.Items[i], Value: values[j]})
			}
			asNew, _, _ := m.RecommendFor(own, all)
			for _, item := range items(m.Recommend(train.Users[u], all)) {
				if slices.Contains(items(asNew), item) {
					shared++
				}
			}
		}
		if shared < 850 {
			t.Errorf("%s: known users given as new ones get only %d of their 1000 picks", solver, shared)
		}
	}
}
