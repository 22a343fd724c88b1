package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// byRating is what makes recommend and similar answer from the model of ratings.
const byRating = " --rank-by rating"

// newQueryFolder has a model without offsets or weights, in which a user is a plain ridge regression.
func newQueryFolder(t *testing.T) (folder, []rating, *reference) {
	f, data := newDataFolder(t)
	r := f.run(fmt.Sprint("run all --features 3 --normalize none --lambda-exponent 0 --tolerance 0 --iterations 100",
		" --lambda ", queryLambda, onAllRows))
	return f, data.all, f.exported(r)
}

const queryLambda = 2

// highest returns the ids with the highest scores, in order.
func highest(scores map[string]float64, n int) []string {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Compare(scores[b], scores[a]) })
	return ids[:min(n, len(ids))]
}

// scoresFor scores every item for a user, but those of the given ratings.
func (m *reference) scoresFor(user string, except []rating) map[string]float64 {
	scores := map[string]float64{}
	for item := range m.items {
		scores[item] = m.score(rating{user: user, item: item})
	}
	for _, r := range except {
		delete(scores, r.item)
	}
	return scores
}

func itemsOf(picks []pick) []string {
	var items []string
	for _, p := range picks {
		items = append(items, p.Item)
	}
	return items
}

// expectTop checks that a list has the n items with the highest scores.
func (f folder) expectTop(picks []pick, n int, scores map[string]float64) {
	f.Helper()
	if got, want := itemsOf(picks), highest(scores, n); !slices.Equal(got, want) {
		f.Errorf("the list is %v, want %v", got, want)
	}
	for _, p := range picks {
		f.expectNear("the score of "+p.Item, p.Score, scores[p.Item], 10*rounding)
	}
}

func TestRecommendListsTheHighestPredictions(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	model := f.exported(f.run("run all --features 3 --lambda 2" + onAllRows))
	byUser := groupBy(data.all, userOf)
	byItem := groupBy(data.all, itemOf)
	list := func(flags string) []pick { return ask[[]pick](f, "recommend "+flags+byRating) }

	f.expectTop(list("--user u1 --top 3"), 3, model.scoresFor("u1", byUser["u1"]))
	f.expectTop(list("--user u1 --include-rated"), 10, model.scoresFor("u1", nil))
	f.expectTop(list("--user stranger"), 10, model.scoresFor("stranger", nil))

	least := len(byItem["i1"]) // so that one item has just enough
	common := model.scoresFor("u1", nil)
	maps.DeleteFunc(common, func(item string, _ float64) bool { return len(byItem[item]) < least })
	f.expectTop(list(fmt.Sprint("--user u1 --include-rated --top 100 --min-ratings ", least)), 100, common)

	everyone := map[string][]pick{}
	for _, p := range list("--all --top 2") {
		everyone[p.User] = append(everyone[p.User], p)
		f.expectNear("the ratings of "+p.Item, float64(p.Ratings), float64(len(byItem[p.Item])), 0)
	}
	for user, rated := range byUser {
		f.expectTop(everyone[user], 2, model.scoresFor(user, rated))
	}
}

func TestAListLeavesOutHeldOutRatingsToo(t *testing.T) {
	t.Parallel()
	f, data := newDataFolder(t)
	model := f.exported(f.run("run all --input all.csv --test-fraction 0.5 --features 2 --lambda 2"))
	picks := ask[[]pick](f, "recommend --user u1 --top 100"+byRating)
	f.expectTop(picks, 100, model.scoresFor("u1", groupBy(data.all, userOf)["u1"]))
}

func TestListsInCSVAreThoseInJSON(t *testing.T) {
	t.Parallel()
	f, _, _ := newQueryFolder(t)
	for _, line := range []string{"recommend --user u2 --top 3", "recommend --all --top 3", "similar i2 --top 3"} {
		picks := ask[[]pick](f, line)
		records := f.parseCSV(f.must(line + " --csv"))
		if len(records) != len(picks) {
			t.Fatalf("%s: %d rows for %d picks", line, len(records), len(picks))
		}
		rank := map[string]float64{}
		for at, p := range picks {
			rank[p.User]++
			fields := records[at]
			if fields["user"] != p.User || fields["item"] != p.Item {
				t.Errorf("%s: the row is %v, and the pick %+v", line, fields, p)
			}
			f.expectNear(line+": rank", fields.number("rank"), rank[p.User], 0)
			f.expectNear(line+": score", fields.number("score"), p.Score, 0)
			f.expectNear(line+": ratings", fields.number("ratings"), float64(p.Ratings), 0)
		}
	}
}

func TestANewUserIsARidgeRegression(t *testing.T) {
	t.Parallel()
	f, _, model := newQueryFolder(t)
	f.write("mine.csv", "i1,5\ni2,1\ni3,4\ni4,2.5\n")
	mine := []rating{{item: "i1", value: 5}, {item: "i2", value: 1}, {item: "i3", value: 4}, {item: "i4", value: 2.5}}
	model.users["me"] = row{vector: ridge(mine, model.itemVector, queryLambda)}
	picks := ask[[]pick](f, "recommend --my-ratings mine.csv --top 5"+byRating)
	f.expectTop(picks, 5, model.scoresFor("me", mine))
}

func TestExplainNamesTheLargestTermsOfTheRegression(t *testing.T) {
	t.Parallel()
	f, all, model := newQueryFolder(t)
	rated := groupBy(all, userOf)["u3"]
	p := ask[[]pick](f, "recommend --user u3 --top 1 --explain"+byRating)[0]

	// The regression is linear in the ratings, so one rating's term is the prediction with all the others at zero.
	terms := map[string]float64{}
	for at, r := range rated {
		alone := slices.Clone(rated)
		for other := range alone {
			alone[other].value = 0
		}
		alone[at] = r
		terms[r.item] = floats.Dot(ridge(alone, model.itemVector, queryLambda), model.items[p.Item].vector)
	}
	var named []string
	for _, reason := range p.Because {
		named = append(named, reason.Item)
		f.expectNear("the term of "+reason.Item, reason.Raised, terms[reason.Item], 10*rounding)
		f.expectNear("the rating of "+reason.Item, reason.Rating, groupBy(rated, itemOf)[reason.Item][0].value, 0)
	}
	if want := highest(terms, 3); !slices.Equal(named, want) {
		t.Errorf("the reasons are %v, want %v", named, want)
	}
}

func TestSimilarListsTheNearestVectors(t *testing.T) {
	t.Parallel()
	f, _, model := newQueryFolder(t)
	unit := func(vector []float64) []float64 {
		return floats.ScaleTo(make([]float64, len(vector)), 1/floats.Norm(vector, 2), vector)
	}
	distances := map[string]func(a, b []float64) float64{
		"--metric euclidean": func(a, b []float64) float64 { return floats.Distance(a, b, 2) },
		"--metric cosine":    func(a, b []float64) float64 { return floats.Distance(unit(a), unit(b), 2) },
	}
	for flag, distance := range distances {
		nearness := map[string]float64{}
		for id, item := range model.items {
			nearness[id] = -distance(model.items["i5"].vector, item.vector)
		}
		delete(nearness, "i5")
		picks := ask[[]pick](f, "similar i5 --min-ratings 0 "+flag+byRating)
		if got, want := itemsOf(picks), highest(nearness, 5); !slices.Equal(got, want) {
			t.Errorf("with %s, the nearest are %v, want %v", flag, got, want)
		}
		for _, p := range picks {
			f.expectNear("with "+flag+", the distance to "+p.Item, p.Score, -nearness[p.Item], 10*rounding)
		}
	}
}

func TestPredictFollowsTheExportsFormula(t *testing.T) {
	t.Parallel()
	for _, flags := range []string{"--lambda 0.5 --normalize none", "--solver gibbs --use-time --iterations 10"} {
		f, data := newDataFolder(t)
		model := f.exported(f.run("run all --features 3 " + flags + trainAndTest))
		f.must("run all --features 1 --lambda 50")

		records := f.parseCSV(f.must("predict --pairs test.csv --run 1"))
		if len(records) != len(data.test) {
			t.Fatalf("%d predictions for %d pairs", len(records), len(data.test))
		}
		for at, r := range data.test {
			fields := records[at]
			cold := r.user == "stranger" || r.item == "novelty"
			if fields["user"] != r.user || fields["item"] != r.item || (fields["fallback"] != "") != cold {
				t.Errorf("the row for %v is %v", r, fields)
			}
			f.expectNear(fmt.Sprint("the prediction for ", r), fields.number("prediction"), model.predict(r), rounding)
		}

		one := ask[[]prediction](f, "predict --user u2 --item i3 --run 1")[0]
		f.expectNear("one prediction", one.Prediction, model.predict(rating{user: "u2", item: "i3"}), rounding)
	}
}
