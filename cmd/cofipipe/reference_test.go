package main

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// This file has the formulas of docs/models.md in float64. It shares no code with the program.

// reference is a model: one that an export describes, or one of offsets that a test has worked out.
type reference struct {
	Mean    float64 `json:"mean"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	Unrated float64 `json:"unrated_item_offset"`

	users  side
	items  side
	visits []visit
}

// side is the users or the items of a model, by id.
type side map[string]row

type row struct {
	offset float64
	vector []float64
}

type visit struct {
	user    string
	start   float64
	seconds float64
	shift   float64
}

// score is a prediction before clipping.
func (m *reference) score(r rating) float64 {
	user, knownUser := m.users[r.user]
	item, knownItem := m.items[r.item]
	if !knownItem {
		item.offset = m.Unrated
	}
	score := m.Mean + user.offset + item.offset
	if knownUser && knownItem {
		score += floats.Dot(user.vector, item.vector)
	}
	for _, v := range m.visits {
		sinceStart := float64(r.time) - v.start
		if v.user == r.user && sinceStart >= 0 && sinceStart < v.seconds {
			score += v.shift
		}
	}
	return score
}

func (m *reference) clip(score float64) float64 {
	return min(max(score, m.Min), m.Max)
}

func (m *reference) predict(r rating) float64 {
	return m.clip(m.score(r))
}

// errors returns each prediction less its rating.
func (m *reference) errors(ratings []rating) []float64 {
	var errors []float64
	for _, r := range ratings {
		errors = append(errors, m.predict(r)-r.value)
	}
	return errors
}

func rootMeanSquare(errors []float64) float64 {
	return math.Sqrt(floats.Dot(errors, errors) / float64(len(errors)))
}

func meanAbsolute(errors []float64) float64 {
	return floats.Norm(errors, 1) / float64(len(errors))
}

func valuesOf(ratings []rating) []float64 {
	var values []float64
	for _, r := range ratings {
		values = append(values, r.value)
	}
	return values
}

func meanOf(ratings []rating) float64 {
	return floats.Sum(valuesOf(ratings)) / float64(len(ratings))
}

// meanModel predicts the mean for every pair.
func meanModel(train []rating) *reference {
	values := valuesOf(train)
	return &reference{Mean: meanOf(train), Min: floats.Min(values), Max: floats.Max(values), users: side{}, items: side{}}
}

// itemMeanModel predicts an item's mean rating, or the mean of all for an item that has none.
func itemMeanModel(train []rating) *reference {
	model := meanModel(train)
	for item, ratings := range groupBy(train, itemOf) {
		model.items[item] = row{offset: meanOf(ratings) - model.Mean}
	}
	return model
}

// baselineModel has the biases that minimise ½ Σ error² + ½ damping Σ bias². It solves for each side in turn.
func baselineModel(train []rating, damping float64) *reference {
	const roundsToSettle = 200
	model := meanModel(train)
	refit := func(rows side, groups map[string][]rating) {
		for id, ratings := range groups {
			rows[id] = row{}
			residuals := 0.0
			for _, r := range ratings {
				residuals += r.value - model.score(r)
			}
			rows[id] = row{offset: residuals / (float64(len(ratings)) + damping)}
		}
	}
	for range roundsToSettle {
		refit(model.items, groupBy(train, itemOf))
		refit(model.users, groupBy(train, userOf))
	}
	return model
}

// penalty is the settings that enter the objective.
type penalty struct {
	lambda   float64
	exponent float64
	damping  float64 // zero unless the offsets are the baseline's
}

// objective is J.
func (m *reference) objective(train []rating, p penalty) float64 {
	squares := 0.0
	for _, r := range train {
		squares += math.Pow(m.score(r)-r.value, 2)
	}
	penalise := func(rows side, groups map[string][]rating) {
		meanCount := float64(len(train)) / float64(len(groups))
		for id, ratings := range groups {
			weight := math.Pow(float64(len(ratings))/meanCount, p.exponent)
			squares += p.lambda * weight * floats.Dot(rows[id].vector, rows[id].vector)
			squares += p.damping * rows[id].offset * rows[id].offset
		}
	}
	penalise(m.users, groupBy(train, userOf))
	penalise(m.items, groupBy(train, itemOf))
	return squares / 2
}

// ridge solves (XᵀX + λI) θ = Xᵀy, where X has the other side's vector for each rating, and y the ratings.
func ridge(ratings []rating, vectorOf func(rating) []float64, lambda float64) []float64 {
	features := len(vectorOf(ratings[0]))
	gram := mat.NewDense(features, features, nil)
	for f := range features {
		gram.Set(f, f, lambda)
	}
	target := mat.NewVecDense(features, nil)
	for _, r := range ratings {
		x := mat.NewVecDense(features, vectorOf(r))
		gram.RankOne(gram, 1, x, x)
		target.AddScaledVec(target, r.value, x)
	}
	var solution mat.VecDense
	if err := solution.SolveVec(gram, target); err != nil {
		panic(err) // a positive lambda rules that out
	}
	return solution.RawVector().Data
}

func (m *reference) itemVector(r rating) []float64 { return m.items[r.item].vector }
func (m *reference) userVector(r rating) []float64 { return m.users[r.user].vector }
