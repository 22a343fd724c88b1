package solver

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// clubs describes generated choices. User u and item i are in the same club if they are equal modulo count.
type clubs struct {
	users, items, count int
	inside, outside     float64 // the chance of a row within the user's club, and outside it
	rated               bool    // rows have ratings from 1 to 5, and not all 1
	seasonal            bool    // an item's rows fall within about a month of 300 days, and not at any time
}

var twoClubs = clubs{users: 90, items: 40, count: 2, inside: 0.5, outside: 0.05}

func (c clubs) rows() ratings.Rows {
	rng := rand.New(rand.NewPCG(1, 0))
	var users, items []string
	var values []float32
	var seconds []uint32
	for u := range c.users {
		for i := range c.items {
			chance := c.outside
			if u%c.count == i%c.count {
				chance = c.inside
			}
			if rng.Float64() >= chance {
				continue
			}
			value := 1
			if c.rated {
				value += rng.IntN(5)
			}
			day := 300 * rng.Float64()
			if c.seasonal {
				day = 300*float64(i)/float64(c.items) + 30*rng.NormFloat64()
			}
			users = append(users, strconv.Itoa(u))
			items = append(items, strconv.Itoa(i))
			values = append(values, float32(value))
			seconds = append(seconds, uint32(1e9+day*secondsPerDay))
		}
	}
	data := testkit.Must(input.Build(users, items, values, seconds))
	return ratings.Rows{Table: data.Table, Times: &data.Times}
}

func rankingProblem(train ratings.Rows, given RankingSettings) *RankingProblem {
	return &RankingProblem{
		Train:      train,
		Given:      given,
		Rule:       ratings.Rule{Order: ratings.Random, Seed: 1},
		Iterations: RankingIterations,
		Seed:       1,
	}
}

func byTime(p *RankingProblem) *RankingProblem {
	p.Rule.Order = ratings.ByTime
	p.ChooseHalfLife = true
	return p
}

func ranked(t *testing.T, p *RankingProblem) *RankingResult {
	return testkit.Must(FitRanking(t.Context(), p, silent))
}

func TestTheRankingModelGivesTheSameBytesHoweverItIsRun(t *testing.T) {
	// Over a thousand users, so that sums are cut into tasks.
	rows := clubs{users: 1100, items: 24, count: 3, inside: 0.6, outside: 0.05, rated: true, seasonal: true}.rows()
	for name, p := range map[string]*RankingProblem{
		"given":    rankingProblem(rows, RankingSettings{Features: 5, Lambda: 3, Confidence: 2, HalfLife: 40}),
		"searched": byTime(rankingProblem(rows, RankingSettings{Confidence: 2})),
	} {
		t.Run(name, func(t *testing.T) {
			fit := func(ctx context.Context, iterations int, driver Driver) (any, *Checkpoint, error) {
				p.Iterations = iterations
				result, err := FitRanking(ctx, p, driver)
				return result, nil, err
			}
			checkContract(t, fit, false)
		})
	}
}

// textbookLoss is L straight from its formula, over every cell and in float64.
func textbookLoss(train *ratings.Table, s RankingSettings, f lowrank.Factors) float64 {
	n := float64(train.Len())
	var mean, variance float64
	for _, value := range train.ByUser.Value {
		mean += float64(value)
	}
	mean /= n
	for _, value := range train.ByUser.Value {
		variance += math.Pow(float64(value)-mean, 2) / n
	}
	loss := 0.0
	for u := range train.Users {
		own, values := train.ByUser.Row(u)
		for i := range train.Items {
			score := float64(kernel.PlainDot(f.User(u), f.Item(i)))
			weight, target := 0.0, 0.0
			if at := slices.Index(own, int32(i)); at >= 0 {
				userShare := float64(len(own)*len(train.Users)) / n
				itemShare := float64(train.ByItem().Count(i)*len(train.Items)) / n
				weight = s.Confidence / math.Sqrt(userShare*itemShare)
				target = 1
				if variance > 0 {
					target = min(max(0.55+0.25*(float64(values[at])-mean)/math.Sqrt(variance), 0), 1)
				}
			}
			loss += (1 + weight) * math.Pow(score-target, 2)
		}
	}
	for _, v := range slices.Concat(f.Users, f.Items) {
		loss += s.Lambda * float64(v*v)
	}
	return loss
}

func TestTheRankingModelIsAMinimumOfTheTextbookLoss(t *testing.T) {
	for _, rated := range []bool{false, true} {
		shape := twoClubs
		shape.rated = rated
		p := rankingProblem(shape.rows(), RankingSettings{Features: 3, Lambda: 2, Confidence: 4})
		p.Iterations = 150
		r := ranked(t, p)
		factors := r.Model.Factors
		loss := textbookLoss(p.Train.Table, p.Given, factors)
		testkit.Near(t, "the reported L", r.Objective, loss, 1e-4*loss)
		testkit.Near(t, "the last iteration's L", r.Objectives[len(r.Objectives)-1], loss, 1e-4*loss)
		for _, x := range []*float32{&factors.Users[0], &factors.Users[14], &factors.Items[1], &factors.Items[30]} {
			gradient := centralDifference(x, func() float64 { return textbookLoss(p.Train.Table, p.Given, factors) })
			testkit.Near(t, "the gradient of L", gradient, 0, 0.02)
		}
	}
}

func TestFoldInGivesAKnownUsersVectorAndExplainAddsUpToTheirScores(t *testing.T) {
	shape := twoClubs
	shape.rated = true
	shape.seasonal = true
	for _, halfLife := range []float64{0, 30} {
		p := rankingProblem(shape.rows(), RankingSettings{Features: 19, Lambda: 2, Confidence: 4, HalfLife: halfLife})
		p.Iterations = 100
		m := ranked(t, p).Model
		picks := []int32{0, 7, 39}
		for u := range 5 {
			own, values := p.Train.Table.ByUser.Row(u)
			vector := m.FoldIn(own, values)
			for f, want := range m.Factors.User(u) {
				testkit.Near(t, "the new user's vector", vector[f], float64(want), 3e-3)
			}
			for j, shares := range m.Explain(own, values, picks) {
				var sum float32
				for _, share := range shares {
					sum += share
				}
				score := kernel.PlainDot(vector, m.Factors.Item(int(picks[j])))
				testkit.Near(t, "the sum of the shares", sum, float64(score), 1e-4)
			}
		}
	}
}

func TestTheSearchFindsTheClubsAndItsSettingsGiveTheSameModelAgain(t *testing.T) {
	rows := twoClubs.rows()
	r := ranked(t, rankingProblem(rows, RankingSettings{}))
	if r.Model.Popular || r.NDCG < 1.3*r.PopularNDCG {
		t.Fatalf("the search gave %+v", r.RankingChoice)
	}
	basket := r.Model.FoldIn([]int32{0, 2, 4}, nil)
	var scores [2]float32 // of each club's other items
	for item := 6; item < twoClubs.items; item++ {
		scores[item%2] += kernel.PlainDot(basket, r.Model.Factors.Item(item))
	}
	if scores[0] < 2*scores[1] {
		t.Errorf("a basket from the first club scores the clubs %v", scores)
	}
	again := ranked(t, rankingProblem(rows, r.Chosen))
	if len(again.Trials) > 0 || !reflect.DeepEqual(again.Model, r.Model) {
		t.Errorf("%+v took %d trials, or gave another model", r.Chosen, len(again.Trials))
	}
}

func TestFeaturesGrowWithTheNumberOfTastes(t *testing.T) {
	few := ranked(t, rankingProblem(clubs{users: 600, items: 300, count: 4, inside: 0.2}.rows(), RankingSettings{}))
	many := ranked(t, rankingProblem(clubs{users: 1000, items: 1000, count: 100, inside: 0.6, outside: 0.004}.rows(), RankingSettings{}))
	if few.Chosen.Features != 32 || many.Chosen.Features < 64 {
		t.Errorf("4 clubs get %+v, and 100 get %+v", few.Chosen, many.Chosen)
	}
}

func TestWithoutTastesTheModelIsThePopularListAndTheSearchIsShort(t *testing.T) {
	rows := clubs{users: 300, items: 3000, count: 1, inside: 0.002}.rows()
	r := ranked(t, rankingProblem(rows, RankingSettings{}))
	m := r.Model
	if !m.Popular || len(r.Trials) > 2 {
		t.Fatalf("%d trials gave %+v", len(r.Trials), r.RankingChoice)
	}
	for item, count := range rows.Table.ByUser.ColumnCounts() {
		testkit.Near(t, "a known user's score", kernel.PlainDot(m.Factors.User(3), m.Factors.Item(item)), float64(count), 0)
		testkit.Near(t, "a new user's", kernel.PlainDot(m.FoldIn([]int32{1}, nil), m.Factors.Item(item)), float64(count), 0)
	}
}

func TestAHalfLifeIsChosenWhereItemsHaveSeasons(t *testing.T) {
	shape := clubs{users: 300, items: 120, count: 3, inside: 0.4, outside: 0.03, seasonal: true}
	rows := shape.rows()
	chosen := ranked(t, byTime(rankingProblem(rows, RankingSettings{})))
	timeless := byTime(rankingProblem(rows, RankingSettings{}))
	timeless.ChooseHalfLife = false
	without := ranked(t, timeless)
	if chosen.Chosen.HalfLife == 0 || without.Chosen.HalfLife != 0 || chosen.NDCG < 1.5*without.NDCG {
		t.Errorf("the search gives %+v, and %+v without a half-life", chosen.RankingChoice, without.RankingChoice)
	}
}

// Item a has two rows of today, and b has rows of 10 and 20 days ago. Their weights 1, 1, ½ and ¼ have the mean 11/16.
func TestRecentCountsAndTrendsByHand(t *testing.T) {
	const today = 1e9
	data := testkit.Must(input.Build([]string{"1", "2", "1", "2"}, []string{"a", "a", "b", "b"}, []float32{1, 1, 1, 1},
		[]uint32{today, today, today - 10*secondsPerDay, today - 20*secondsPerDay}))
	rows := ratings.Rows{Table: data.Table, Times: &data.Times}
	settings := RankingSettings{Features: 1, Lambda: 0.1, Confidence: 1}
	plain := ranked(t, rankingProblem(rows, settings)).Model
	settings.HalfLife = 10
	m := ranked(t, rankingProblem(rows, settings)).Model
	for item, recent := range []float64{2 * 16.0 / 11, 0.75 * 16 / 11} {
		trend := (recent + 10) / (2 + 10)
		testkit.Near(t, "the recent count", m.Popularity[item], recent, 1e-6)
		testkit.Near(t, "the vector", m.Factors.Items[item], trend*float64(plain.Factors.Items[item]), 1e-6)
	}
}

func TestAWrongDateDoesNotAgeTheOtherRows(t *testing.T) {
	rows := twoClubs.rows()
	want := recentCounts(rows, 50)
	rows.Times.Seconds[0] = math.MaxUint32
	for item, got := range recentCounts(rows, 50) {
		testkit.Near(t, "a recent count", got, float64(want[item]), 5)
	}
}

func TestOddShapesAndExtremeSettingsGiveFiniteScores(t *testing.T) {
	for _, shape := range []clubs{
		{users: 1, items: 1, count: 1, inside: 1},
		{users: 1, items: 30, count: 1, inside: 1, rated: true},
		{users: 30, items: 1, count: 1, inside: 1},
		{users: 12, items: 9, count: 1, inside: 1},
		{users: 20, items: 20, count: 20, inside: 1, rated: true},
		twoClubs,
	} {
		rows := shape.rows()
		for _, given := range []RankingSettings{
			{},
			{Features: 50},
			{Features: 50, Lambda: 1e-3, Confidence: 1e6, HalfLife: 1e-3},
			{Features: 50, Lambda: 1e-3, Confidence: 1e-3},
			{Features: 2, Lambda: 1e9, Confidence: 1e-3, HalfLife: 1e6},
			{Features: 2, Lambda: 1e9, Confidence: 1e6},
		} {
			what := fmt.Sprintf("%+v on %+v", given, shape)
			p := rankingProblem(rows, given)
			if given.Lambda == 0 {
				p = byTime(p)
			}
			r, err := FitRanking(t.Context(), p, silent)
			if err != nil {
				t.Fatalf("%s: %v", what, err)
			}
			for _, v := range slices.Concat(r.Model.Factors.Users, r.Model.Factors.Items, r.Model.FoldIn([]int32{0}, nil)) {
				if checkFinite(float64(v)) != nil {
					t.Fatalf("%s: a vector holds %v", what, v)
				}
			}
		}
	}
}
