package stages_test

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// onFold adds one of MovieLens 100K's official folds to the settings.
func onFold(t *testing.T, n int, settings stages.Settings) stages.Settings {
	settings["input"] = testkit.RealFile(t, fmt.Sprintf("ml-100k/u%d.base", n))
	settings["test"] = testkit.RealFile(t, fmt.Sprintf("ml-100k/u%d.test", n))
	return settings
}

func recommender(t *testing.T, p *stages.Project, r *stages.Run) *model.Recommender {
	return testkit.Must(p.Recommender(t.Context(), r))
}

// obscure are the films with one to three ratings, all of them 5, that the course's list starts with.
var obscure = strings.Fields("814 1122 1189 1201 1293 1467 1500 1536 1599 1653")

func courseSettings(t *testing.T) stages.Settings {
	return stages.Settings{
		"input":         testkit.RealFile(t, "ex8/ex8_movies.mat"),
		"my-ratings":    testkit.RealFile(t, "ex8/my_ratings.csv"),
		"test-fraction": 0,
	}
}

func TestTheCourseExercise(t *testing.T) {
	p := newProject(t)
	settings := courseSettings(t)
	settings["preset"] = "ex8"
	r := run(t, p, settings)
	testkit.Near(t, "J", r.Fit.Objective, 34037.69025, 0.5)
	for f, want := range []float64{69.6499, 50.4627, 43.3418} {
		testkit.Near(t, "a singular value", r.Start.SingularValues[f], want, 0.005*want)
	}
	want := map[string]float64{
		"1449": 4.64, "64": 4.60, "313": 4.54, "119": 4.52, "12": 4.50, "1594": 4.50, "1398": 4.49, "1642": 4.49, "318": 4.48,
	}
	for _, item := range obscure {
		want[item] = 5
	}
	for _, pick := range recommender(t, p, r).Recommend(ingest.Me, model.Options{Top: len(want)}) {
		testkit.Near(t, "the prediction for item "+pick.Item, pick.Score, want[pick.Item], 0.015)
	}

	delete(settings, "my-ratings")
	settings["iterations"] = 0
	unfitted := recommender(t, p, run(t, p, settings))
	testkit.Near(t, "the mean of item 1", unfitted.Predict("nobody", "1").Rating, 3.8783185840707963, 1e-5)
}

func TestTheDefaultsRecommendNothingObscure(t *testing.T) {
	p := newProject(t)
	m := recommender(t, p, run(t, p, courseSettings(t)))
	for _, item := range items(m.Recommend(ingest.Me, model.Options{Top: 20})) {
		if slices.Contains(obscure, item) {
			t.Errorf("the defaults recommend the obscure item %s", item)
		}
	}
}

func TestTheCostOfTheCoursesOwnParameters(t *testing.T) {
	r := run(t, newProject(t), stages.Settings{
		"input":         testkit.RealFile(t, "ex8/ex8_movies.mat"),
		"init":          testkit.RealFile(t, "ex8/ex8_movieParams.mat"),
		"test-fraction": 0, "iterations": 0, "normalize": "none", "lambda": 10, "lambda-exponent": 0,
	})
	testkit.Near(t, "J", r.Fit.Objective, 73939.06338, 0.05)
}

func TestMovieLensFolds(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	rmse := func(fold int, settings stages.Settings) float64 {
		return rate(t, p, onFold(t, fold, settings)).Metrics.RMSE
	}
	for j, want := range []float64{0.9528, 0.9455, 0.9355, 0.9347, 0.9450} {
		testkit.Near(t, "the preset's RMSE", rmse(j+1, stages.Settings{"preset": "ex8"}), want, 0.001)
	}
	mean := 0.0
	for j := range 5 {
		mean += rmse(j+1, stages.Settings{}) / 5
	}
	atMost(t, "the mean RMSE", mean, 0.9093)
	for limit, settings := range map[float64]stages.Settings{
		0.921: {"solver": "sgd"},
		0.886: {"solver": "gibbs"},
		0.873: {"solver": "gibbs", "use-time": true},
	} {
		atMost(t, fmt.Sprint("the RMSE on u1 with ", settings), rmse(1, settings), limit)
	}
	if cold := rate(t, p, onFold(t, 1, stages.Settings{})).Metrics.Cold; cold != 32 {
		t.Errorf("u1 has %d cold rows, want 32", cold)
	}
	atMost(t, "the RMSE of genres alone", rmse(2, stages.Settings{"init": "genres", "freeze": "items"}), 0.935)
}

func TestMovieLensMillion(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	settings := stages.Settings{"input": testkit.RealFile(t, "ml-1m/train.tsv"), "test": testkit.RealFile(t, "ml-1m/test.tsv")}
	atMost(t, "the RMSE of als", rate(t, p, settings).Metrics.RMSE, 0.844)
	settings["solver"] = "gibbs"
	settings["iterations"] = 25
	atMost(t, "the RMSE of gibbs", rate(t, p, settings).Metrics.RMSE, 0.820)
}

func TestOtherRealSets(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	for name, gibbsShare := range map[string]float64{
		"ml-latest-small.zip":        0.97,
		"movietweetings/ratings.dat": 1,
		"other/amazon.csv":           1.002,
	} {
		fit := func(solver string) *stages.Run {
			settings := stages.Settings{"input": testkit.RealFile(t, name), "solver": solver}
			if solver == "gibbs" {
				settings["iterations"] = 25
				settings["features"] = 6
			}
			return rate(t, p, settings)
		}
		als := fit("als").Metrics
		atMost(t, "als on "+name, als.RMSE, 1.002*als.BaselineRMSE)
		atMost(t, "sgd on "+name, fit("sgd").Metrics.RMSE, 1.003*als.RMSE)
		atMost(t, "gibbs on "+name, fit("gibbs").Metrics.RMSE, gibbsShare*als.RMSE)
	}
}

func TestMovieLensSplits(t *testing.T) {
	p := newProject(t)
	text := rate(t, p, stages.Settings{"input": testkit.RealFile(t, "ml-100k/u.data"), "new-items": "none"})
	matrix := rate(t, p, stages.Settings{"input": testkit.RealFile(t, "ex8/ex8_movies.mat"), "new-items": "none"})
	if !matrix.Step("optimize").Cached || matrix.Metrics.RMSE != text.Metrics.RMSE {
		t.Errorf("the MAT file does not give the split and fit of u.data: %+v", matrix.Stages)
	}
	atMost(t, "the RMSE", text.Metrics.RMSE, 0.9106)
	byTime := rate(t, p, stages.Settings{"input": testkit.RealFile(t, "ml-100k/u.data"), "split": "time"})
	testkit.Near(t, "the cold share by time", float64(byTime.Metrics.Cold)/20000, 0.85, 0.02)
}

func TestMovieLensInUse(t *testing.T) {
	p := newProject(t)
	for _, solver := range []string{"als", "gibbs"} {
		r := rate(t, p, onFold(t, 2, stages.Settings{"solver": solver}))
		m := recommender(t, p, r)
		for _, metric := range []model.Metric{model.Cosine, model.Euclidean} {
			nearest := items(testkit.Must(m.Similar("star wars", metric, model.Options{})))
			if !slices.Contains(nearest, "172") || !slices.Contains(nearest, "181") {
				t.Errorf("%s, %s: the nearest to Star Wars are %v", solver, metric, nearest)
			}
		}

		squares := 0.0
		test := testkit.Pairs(testkit.Must(stages.Load(t.Context(), p, r, split.Test)))
		for pair, value := range test {
			squares += math.Pow(float64(m.Predict(pair[0], pair[1]).Rating-value), 2)
		}
		testkit.Near(t, solver+": the RMSE of the predictions", math.Sqrt(squares/float64(len(test))), r.Metrics.RMSE, 1e-6)

		if shared := picksKeptAsNewUsers(m, testkit.Must(stages.Load(t.Context(), p, r, split.Train))); shared < 850 {
			t.Errorf("%s: known users given as new ones get only %d of their 1000 picks", solver, shared)
		}
	}
}

// picksKeptAsNewUsers counts the picks of 100 users that they also get when their rows are given as a new user's.
func picksKeptAsNewUsers(m *model.Recommender, train *ratings.Table) (shared int) {
	options := model.Options{IncludeRated: true}
	for u, user := range train.Users[:100] {
		var own []model.Rating
		rated, values := train.ByUser.Row(u)
		for j, item := range rated {
			own = append(own, model.Rating{Item: train.Items[item], Value: values[j]})
		}
		asNew, _, _ := m.RecommendFor(own, options)
		for _, item := range items(m.Recommend(user, options)) {
			if slices.Contains(items(asNew), item) {
				shared++
			}
		}
	}
	return shared
}

func TestEveryTenthFilmAsANewItem(t *testing.T) {
	var train, test strings.Builder
	var newItems []string
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(testkit.RealFile(t, "ml-100k/u.data"))))) {
		if item := strings.Fields(line)[1]; strings.HasSuffix(item, "3") {
			newItems = append(newItems, item)
			test.WriteString(line)
		} else {
			train.WriteString(line)
		}
	}
	p := newProject(t)
	r := run(t, p, stages.Settings{
		"input":  writeFile(t, "train.tsv", train.String()),
		"test":   writeFile(t, "test.tsv", test.String()),
		"titles": testkit.RealFile(t, "ml-100k/u.item"),
	})
	atMost(t, "their RMSE", r.Metrics.RMSE, 1.025)

	m := recommender(t, p, r)
	held := testkit.Must(stages.Load(t.Context(), p, r, split.Test))
	values := testkit.Pairs(held)
	ndcg := metric.NewSums()
	for u, user := range held.Users {
		list := metric.List{Top: 10}
		_, own := held.ByUser.Row(u)
		list.Relevant = len(slices.DeleteFunc(slices.Clone(own), func(value float32) bool { return value < 4 }))
		for _, pick := range m.Recommend(user, model.Options{Only: newItems, IncludeRated: true}) {
			list.Hits = append(list.Hits, values[[2]string{user, pick.Item}] >= 4)
		}
		if list.Relevant > 0 {
			ndcg.Add(user, metric.NDCG.OfList(list), 1)
		}
	}
	atMost(t, "the least NDCG among them", 0.27, ndcg.Value(metric.NDCG))
}
