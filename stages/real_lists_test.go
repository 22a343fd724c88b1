package stages_test

import (
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

// Gowalla takes too long for a test, so the benchmark measures it.
func TestListsReachThePublishedFigures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		train, test string
		top         int
		leastNDCG   float64
	}{
		{train: "ml-100k/u2.base", test: "ml-100k/u2.test", top: 10, leastNDCG: 0.43},
		{train: "ml-1m/train.tsv", test: "ml-1m/test.tsv", top: 10, leastNDCG: 0.30},
		{train: "implicit/ml-1m/train.tsv.gz", test: "implicit/ml-1m/test.tsv.gz", top: 20, leastNDCG: 0.265},
		{train: "implicit/lastfm/train.tsv.gz", test: "implicit/lastfm/test.tsv.gz", top: 20, leastNDCG: 0.284},
	} {
		r := run(t, newProject(t), stages.Settings{
			"input":        testkit.RealFile(t, c.train),
			"test":         testkit.RealFile(t, c.test),
			"top":          c.top,
			"ranked-users": 0,
		})
		atMost(t, "the least NDCG on "+c.train, c.leastNDCG, r.Metrics.NDCG)
	}
}

func TestListsAreNeverClearlyBelowThePopularOne(t *testing.T) {
	t.Parallel()
	for _, settings := range []stages.Settings{
		{"input": "ml-100k/u.data", "split": "time"},
		{"input": "ml-1m-head/ratings.dat", "split": "per-user"},
		{"input": "other/amazon.csv"},
		{"input": "other/book-crossing.csv"},
		{"input": "other/book-crossing-cr.csv"},
		{"input": "other/small_movies_Y.csv", "rows": "items"},
		{"input": "implicit/retailrocket.tsv.gz"},
	} {
		name := settings["input"].(string)
		settings["input"] = testkit.RealFile(t, name)
		r := run(t, newProject(t), settings)
		atMost(t, "most of the popular list's NDCG on "+name, 0.97*r.Metrics.Popular.NDCG, r.Metrics.NDCG)
	}
}

func TestAHalfLifePaysOnAShopsLog(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	settings := stages.Settings{"input": testkit.RealFile(t, "implicit/online-retail.csv.gz"), "split": "time"}
	with := run(t, p, settings).Metrics.NDCG
	settings["half-life"] = "none"
	without := run(t, p, settings).Metrics.NDCG
	atMost(t, "1.1 times the NDCG without a half-life", 1.1*without, with)
}

func TestAHorrorFanGetsHorrorFilms(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	m := recommender(t, p, run(t, p, stages.Settings{"input": testkit.RealFile(t, "ml-latest-small.zip")}))
	own := testkit.Must(ingest.ReadMyRatings(t.Context(), testkit.RealFile(t, "cases/horror-fan.csv"), m.Model))
	picks, _, _ := m.RecommendFor(own, model.Options{})
	horror, _, _ := m.RecommendFor(own, model.Options{Genre: "horror"})
	picked := slices.DeleteFunc(items(horror), func(item string) bool { return !slices.Contains(items(picks), item) })
	if len(picked) < 7 {
		t.Errorf("only %v of the ten picks %v are horror films", picked, items(picks))
	}
}

func TestABlockbustersNeighboursAreNotChance(t *testing.T) {
	t.Parallel()
	p := newProject(t)
	m := recommender(t, p, run(t, p, stages.Settings{"input": testkit.RealFile(t, "movietweetings/ratings.dat")}))
	const ironMan, ironMan2 = "0371746", "1228705"
	nearest := items(testkit.Must(m.Similar("iron man 3", model.Cosine, model.Options{Top: 10})))
	if !slices.Contains(nearest, ironMan) || !slices.Contains(nearest, ironMan2) {
		t.Errorf("the nearest to Iron Man 3 are %v", nearest)
	}
}
