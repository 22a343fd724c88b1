package model_test

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/model"
)

var small = testkit.Shape{Users: 150, Items: 100, Density: 0.3, Noise: 0.5, Seed: 1}

// fit fits the rating model alone.
func fit(t *testing.T, all []stages.Rating, settings stages.Settings) *model.Recommender {
	t.Helper()
	settings["rank-by"] = "rating"
	m, _, err := stages.Fit(t.Context(), all, settings)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func items(picks []model.Pick) (ids []string) {
	for _, p := range picks {
		ids = append(ids, p.Item)
	}
	return ids
}

func ratingsOf(all []stages.Rating, user string) (own []model.Rating) {
	for _, r := range all {
		if r.User == user {
			own = append(own, model.Rating{Item: r.Item, Value: r.Value})
		}
	}
	return own
}

func TestRecommendationsAreTheBestUnseenPredictions(t *testing.T) {
	const users, top, minRatings = 40, 12, 4
	all := testkit.Shape{Users: users, Items: 700, Density: 0.2, Noise: 0.5}.Ratings()
	// A wide range, so that little is clipped.
	all = append(all, stages.Rating{User: "1", Item: "low", Value: -50}, stages.Rating{User: "2", Item: "high", Value: 50})
	m := fit(t, all, stages.Settings{"features": 7, "test-fraction": 0.3, "lambda": 2})
	counts := map[string]int{}
	for _, pick := range m.Recommend("nobody", model.Options{Top: 1000}) {
		counts[pick.Item] = pick.Ratings
	}
	expected := func(user string) []string {
		own := ratingsOf(all, user)
		unseen := slices.DeleteFunc(slices.Clone(m.Items()), func(item string) bool {
			return counts[item] < minRatings || slices.ContainsFunc(own, func(r model.Rating) bool { return r.Item == item })
		})
		slices.SortStableFunc(unseen, func(a, b string) int {
			return cmp.Compare(m.Predict(user, b).Rating, m.Predict(user, a).Rating)
		})
		return unseen[:top]
	}

	options := model.Options{Top: top, MinRatings: minRatings}
	served := 0
	var queries sync.WaitGroup
	err := m.RecommendAll(t.Context(), options, func(user string, picks []model.Pick) error {
		served++
		queries.Go(func() {
			want := expected(user)
			if !slices.Equal(items(picks), want) || !reflect.DeepEqual(picks, m.Recommend(user, options)) {
				t.Errorf("user %s gets %v, want %v", user, items(picks), want)
			}
		})
		return nil
	})
	queries.Wait()
	if err != nil || served != users {
		t.Errorf("%d users served, with error %v", served, err)
	}
}

func TestRecommendAllRefusesAndStops(t *testing.T) {
	m := fit(t, small.Ratings(), stages.Settings{"features": 2, "lambda": 3})
	ctx, cancel := context.WithCancel(t.Context())
	served := 0
	cancelAtOnce := func(string, []model.Pick) error {
		served++
		cancel()
		return nil
	}
	if err := m.RecommendAll(ctx, model.Options{Top: -1}, cancelAtOnce); !errors.Is(err, stages.ErrUsage) {
		t.Errorf("a negative length gives %v", err)
	}
	if err := m.RecommendAll(ctx, model.Options{}, cancelAtOnce); !errors.Is(err, context.Canceled) || served != 1 {
		t.Errorf("%d lists were passed on, and then %v", served, err)
	}
}

func TestANewUserGetsWhatTrainingWouldGive(t *testing.T) {
	all := small.Ratings()
	m := fit(t, all, stages.Settings{"features": 5, "lambda": 3, "tolerance": 1e-8})
	own := append(ratingsOf(all, "7"), model.Rating{Item: "no such item", Value: 1})
	picks, unknown, err := m.RecommendFor(own, model.Options{})
	if err != nil || !slices.Equal(unknown, []string{"no such item"}) {
		t.Fatalf("unknown %v, error %v", unknown, err)
	}
	if want := items(m.Recommend("7", model.Options{})); !slices.Equal(items(picks), want) {
		t.Fatalf("picks %v, want %v", items(picks), want)
	}
	testkit.Near(t, "the first prediction", picks[0].Score, float64(m.Predict("7", picks[0].Item).Rating), 0.005)
}

func TestOneRatingExplainsAllThatTheFactorsAdd(t *testing.T) {
	m := fit(t, small.Ratings(), stages.Settings{"features": 5, "lambda": 3, "normalize": "item-mean"})
	picks, _, _ := m.RecommendFor([]model.Rating{{Item: "1", Value: 5}}, model.Options{Top: 99, Explain: true})
	for _, pick := range picks {
		var raised float32
		for _, reason := range pick.Because {
			raised += reason.Raised
		}
		added := pick.Score - m.Predict("nobody", pick.Item).Rating
		testkit.Near(t, "the reason for "+pick.Item, raised, float64(max(added, 0)), 1e-4)
	}
}

func TestOneModelServesManyFilters(t *testing.T) {
	m := fit(t, small.Ratings(), stages.Settings{"features": 2, "lambda": 3})
	all := items(m.Recommend("1", model.Options{Top: 4}))
	for _, c := range []struct {
		options model.Options
		want    []string
	}{
		{options: model.Options{Except: all[:1]}, want: all[1:3]},
		{options: model.Options{Except: all[:2]}, want: all[2:]},
		{options: model.Options{Only: all[1:]}, want: all[1:3]},
		{options: model.Options{Only: all[2:]}, want: all[2:]},
	} {
		c.options.Top = 2
		if got := items(m.Recommend("1", c.options)); !slices.Equal(got, c.want) {
			t.Errorf("%+v gives %v, want %v", c.options, got, c.want)
		}
	}
}
