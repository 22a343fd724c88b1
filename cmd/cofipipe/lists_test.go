package main

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// makeChoices returns ratings by users who mostly choose from one of four shelves, and like it best.
func makeChoices() (all []rating) {
	const users, items, shelves = 120, 60, 4
	rng := rand.New(rand.NewPCG(3, 4))
	for u := range users {
		for i := range items {
			chance, stars := 0.05, 1+rng.IntN(3)
			if u%shelves == i%shelves {
				chance, stars = 0.9-float64(i)/100, 2+rng.IntN(4)
			}
			if rng.Float64() < chance {
				user, item := fmt.Sprint(u+1), fmt.Sprint(i+1)
				all = append(all, rating{user: user, item: item, value: float64(stars), time: 1e9 + len(all)})
			}
		}
	}
	return all
}

func pairsCSV(rows []rating) string {
	var text strings.Builder
	text.WriteString("user,item\n")
	for _, r := range rows {
		fmt.Fprintf(&text, "%s,%s\n", r.user, r.item)
	}
	return text.String()
}

// newChoicesFolder writes train.csv and test.csv. The test rows have a user and an item without training rows.
func newChoicesFolder(t *testing.T, format func([]rating) string) (folder, testData) {
	data := testData{all: makeChoices()}
	rng := rand.New(rand.NewPCG(5, 6))
	for _, r := range data.all {
		if rng.IntN(4) == 0 {
			data.test = append(data.test, r)
		} else {
			data.train = append(data.train, r)
		}
	}
	data.test = append(data.test, rating{user: "stranger", item: "1", value: 5}, rating{user: "1", item: "novelty", value: 5})
	f := newFolder(t)
	f.write("train.csv", format(data.train))
	f.write("test.csv", format(data.test))
	return f, data
}

type listMetrics struct {
	NDCG      float64 `json:"ndcg"`
	Recall    float64 `json:"recall"`
	Precision float64 `json:"precision"`
	HitRate   float64 `json:"hit_rate"`
	Coverage  float64 `json:"coverage"`
}

func (m listMetrics) values() []float64 {
	return []float64{m.NDCG, m.Recall, m.Precision, m.HitRate, m.Coverage}
}

type rankedRun struct {
	Metrics struct {
		listMetrics
		Top         int         `json:"top"`
		RankedUsers int         `json:"ranked_users"`
		Popular     listMetrics `json:"popular"`
	} `json:"metrics"`
}

// scoring gives a user's score for an item.
type scoring func(user, item string) float64

// topItems sorts the training items, apart from the user's rows among seen, by falling score and then by id.
func topItems(data testData, seen []rating, score scoring, user string, top int) []string {
	items := slices.Collect(maps.Keys(groupBy(data.train, itemOf)))
	items = slices.DeleteFunc(items, func(item string) bool {
		return slices.ContainsFunc(seen, func(r rating) bool { return r.user == user && r.item == item })
	})
	slices.SortFunc(items, func(a, b string) int {
		return cmp.Or(cmp.Compare(score(user, b), score(user, a)), cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
	})
	return items[:top]
}

func popularity(data testData) scoring {
	byItem := groupBy(data.train, itemOf)
	return func(_, item string) float64 { return float64(len(byItem[item])) }
}

// exportedScoring reads vectors from two CSV files. A user who is not there gets the popular list.
func (f folder) exportedScoring(data testData, prefix string) scoring {
	rows := func(side string) map[string]record {
		byID := map[string]record{}
		for _, r := range f.parseCSV(f.read("out/" + prefix + side + "s.csv")) {
			byID[r[side]] = r
		}
		return byID
	}
	users, items, popular := rows("user"), rows("item"), popularity(data)
	return func(user, item string) (score float64) {
		if users[user] == nil {
			return popular(user, item)
		}
		if prefix == "" {
			score = items[item].number("offset")
		}
		for column := range users[user] {
			if strings.HasPrefix(column, "f") {
				score += users[user].number(column) * items[item].number(column)
			}
		}
		return score
	}
}

// scoreLists follows the definitions in the docs.
func scoreLists(data testData, score scoring, liked float64, top int) (mean listMetrics, users int) {
	hits := slices.DeleteFunc(slices.Clone(data.test), func(r rating) bool { return r.value < liked })
	byUser := groupBy(hits, userOf)
	listed := map[string]bool{}
	share := 1 / float64(len(byUser))
	for user, own := range byUser {
		var found, gain, perfect float64
		for place, item := range topItems(data, data.train, score, user, top) {
			listed[item] = true
			discount := 1 / math.Log2(float64(place)+2)
			if slices.ContainsFunc(own, func(r rating) bool { return r.item == item }) {
				found++
				gain += discount
			}
			if place < len(own) {
				perfect += discount
			}
		}
		mean.NDCG += share * gain / perfect
		mean.Recall += share * found / float64(len(own))
		mean.Precision += share * found / float64(top)
		mean.HitRate += share * min(found, 1)
	}
	mean.Coverage = float64(len(listed)) / float64(len(groupBy(data.train, itemOf)))
	return mean, len(byUser)
}

func TestListMetricsMatchAnIndependentScorer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		flags, prefix string
		format        func([]rating) string
		liked         float64
		top           int
	}{
		{prefix: "rank_", format: ratingsCSV, liked: 4, top: 10}, // the mean is a little above 3
		{flags: " --top 4 --liked 5 --ranked-users 0", prefix: "rank_", format: ratingsCSV, liked: 5, top: 4},
		{flags: " --rank-by rating", format: ratingsCSV, liked: 4, top: 10},
		{prefix: "rank_", format: pairsCSV, top: 10},
	} {
		f, data := newChoicesFolder(t, c.format)
		got := ask[rankedRun](f, "run all --out out"+trainAndTest+c.flags).Metrics
		own, users := scoreLists(data, f.exportedScoring(data, c.prefix), c.liked, c.top)
		popular, _ := scoreLists(data, popularity(data), c.liked, c.top)
		f.expectAllNear("the metrics with"+c.flags, got.values(), own.values(), 1e-9)
		f.expectAllNear("those of the popular list", got.Popular.values(), popular.values(), 1e-9)
		if got.Top != c.top || got.RankedUsers != users {
			t.Errorf("%s: the top %d of %d users, want %d of %d", c.flags, got.Top, got.RankedUsers, c.top, users)
		}
		if c.prefix != "" && got.NDCG < 2*got.Popular.NDCG {
			t.Errorf("%s: NDCG is %v, and that of the popular list %v", c.flags, got.NDCG, got.Popular.NDCG)
		}
	}
}

type rankedPick struct {
	pick
	Predicted *float64 `json:"predicted"`
	Fallback  string   `json:"fallback"`
}

func TestExportedVectorsGiveTheLists(t *testing.T) {
	t.Parallel()
	const top = 5
	f, data := newChoicesFolder(t, ratingsCSV)
	f.must("run all --out out" + trainAndTest)
	score := f.exportedScoring(data, "rank_")
	picks := ask[[]rankedPick](f, fmt.Sprint("recommend --all --top ", top))
	f.write("picks.csv", f.must(fmt.Sprint("recommend --all --top ", top)))
	predictions := ask[[]prediction](f, "predict --pairs picks.csv")
	for at, p := range picks {
		want := topItems(data, slices.Concat(data.train, data.test), score, p.User, top)[at%top]
		if p.Item != want || (p.Fallback != "") != (p.User == "stranger") {
			t.Fatalf("pick %d is %+v, want item %s", at, p, want)
		}
		f.expectNear("the score", p.Score, score(p.User, p.Item), rounding)
		f.expectNear("the predicted rating", *p.Predicted, predictions[at].Prediction, 0)
	}
}

func TestANewUserGetsTheirShelf(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]func([]rating) string{"ratings": ratingsCSV, "pairs": pairsCSV} {
		f, _ := newChoicesFolder(t, format)
		f.must("run all" + trainAndTest)
		f.write("rated.csv", "2,5\n6,4\n10,5\n")
		f.write("basket.txt", "2\n6\n10\n")
		shelf := strings.Fields("2 6 10 14 18 22 26 30 34 38 42 46 50 54 58")
		for _, file := range []string{"rated.csv", "basket.txt"} {
			for _, p := range ask[[]rankedPick](f, "recommend --explain --top 4 --my-ratings "+file) {
				isExplained := len(p.Because) > 0 && slices.Contains(shelf[:3], p.Because[0].Item)
				isPredicted := p.Predicted != nil
				if !slices.Contains(shelf, p.Item) || !isExplained || isPredicted != (name == "ratings") {
					t.Errorf("on %s, %s gets %+v", name, file, p)
				}
			}
		}
		for _, p := range ask[[]pick](f, "similar 2") {
			if !slices.Contains(shelf, p.Item) {
				t.Errorf("on %s, item %s is near to item 2", name, p.Item)
			}
		}
	}
}

func TestRankSweepsAndComparisonsGoByNDCG(t *testing.T) {
	t.Parallel()
	type ndcgCell struct {
		cell
		NDCG float64 `json:"ndcg"`
	}
	f, _ := newChoicesFolder(t, ratingsCSV)
	const fixed = " --rank-lambda 5 --rank-confidence 4"
	swept := ask[struct {
		Cells []ndcgCell
		Best  run
	}](f, "sweep --rank-features 1,4"+fixed+trainAndTest)
	one, four := swept.Cells[0], swept.Cells[1]
	if one.NDCG > 0.75*four.NDCG || one.Tied || swept.Best.Params["rank-features"] != 4.0 {
		t.Errorf("the cells are %+v, and the winner %v", swept.Cells, swept.Best.Params)
	}
	f.expectNear("the difference", one.Difference, one.NDCG-four.NDCG, 1e-12)

	worse := ask[rankedRun](f, "run evaluate --rank-features 1")
	cells := ask[struct{ Groups []struct{ Cells []ndcgCell } }](f, "compare --by ndcg").Groups[0].Cells
	if cells[0].Run.Number != 1 || cells[1].Interval[1] >= 0 || cells[0].RMSE != cells[1].RMSE {
		t.Errorf("the comparison is %+v", cells)
	}
	if best := f.run("show best").Number; best != 1 {
		t.Errorf("of two runs with one RMSE, run %d is the best", best)
	}
	f.expectNear("the worse run's NDCG", cells[1].NDCG, worse.Metrics.NDCG, 1e-12)
}
