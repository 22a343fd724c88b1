package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/topn"
)

// ratingScorer scores items by their predicted rating.
type ratingScorer struct{ *lowrank.Model }

// newRatingRanker needs one index: without a user's vector, the items' offsets order the general list.
func newRatingRanker(m *lowrank.Model) *ranker {
	items := topn.NewIndex(m.Factors.Rank, m.Factors.Items, m.Offsets.Items)
	return &ranker{scorer: ratingScorer{m}, personal: items, general: items}
}

func (s ratingScorer) factors() *lowrank.Factors { return &s.Factors }

func (s ratingScorer) trained(user int) lowrank.User { return s.User(user) }

func (s ratingScorer) score(user lowrank.User, c topn.Candidate) float32 {
	return s.Score(user, int(c.Item))
}

// foldIn fits a new user to the trained items, by the ridge regression that training solves for each user.
// It starts at the mean of the prior, and one Newton step reaches the minimum.
func (s ratingScorer) foldIn(own history) lowrank.User {
	if len(own.values) == 0 {
		return lowrank.User{}
	}
	weights := s.priorMean(own.items)
	expected := asUser(weights)
	residuals := mat.NewVecDense(len(own.items), nil)
	for j, item := range own.items {
		residuals.SetVec(j, float64(own.values[j]-s.Score(expected, int(item))))
	}
	design, hessian := s.ridge(own.items, s.Offsets.Learned())
	var step mat.VecDense
	step.MulVec(design.T(), residuals)
	_ = hessian.SolveVecTo(&step, &step) // the error only warns of a large condition number
	floats.Add(weights[:step.Len()], step.RawVector().Data)
	return asUser(weights)
}

// shares rests on a user's vector being linear in their ratings: its product with an item falls into
// one term for each rating.
func (s ratingScorer) shares(user lowrank.User, own history, picks []int32) (shares [][]float32) {
	design, hessian := s.ridge(own.items, false)
	for _, pick := range picks {
		vector := widen(s.Factors.Item(int(pick)))
		var solved, similarity mat.VecDense
		_ = hessian.SolveVecTo(&solved, mat.NewVecDense(len(vector), vector))
		similarity.MulVec(design, &solved)
		terms := make([]float32, len(own.items))
		for j, item := range own.items {
			residual := own.values[j] - s.Score(lowrank.User{Offset: user.Offset}, int(item))
			terms[j] = float32(similarity.AtVec(j)) * residual
		}
		shares = append(shares, terms)
	}
	return shares
}

// ridge returns the items' vectors as rows, with a column of ones if the user's offset is learned
// too, and the factorised Hessian of that user's regression on them.
func (s ratingScorer) ridge(items []int32, withOffset bool) (*mat.Dense, *mat.Cholesky) {
	// These keep λ = 0 solvable.
	const relativeJitter, absoluteJitter = 1e-9, 1e-30

	lambda := s.Prior.Lambda * lowrank.Weight(len(items), s.Prior.MeanCount, s.Prior.Exponent)
	penalties := slices.Repeat([]float64{lambda}, s.Factors.Rank)
	if withOffset {
		penalties = append(penalties, s.Offsets.Damping)
	}
	ones := slices.Repeat([]float64{1}, len(items)*len(penalties))
	design := mat.NewDense(len(items), len(penalties), ones)
	for j, item := range items {
		copy(design.RawRowView(j), widen(s.Factors.Item(int(item))))
	}
	var hessian mat.SymDense
	hessian.SymOuterK(1, design.T())
	for f, penalty := range penalties {
		hessian.SetSym(f, f, hessian.At(f, f)*(1+relativeJitter)+penalty+absoluteJitter)
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(&hessian)
	return design, &cholesky
}

// priorMean returns the vector, and then the offset, that the choice of these items alone suggests.
func (s ratingScorer) priorMean(items []int32) []float64 {
	width := s.Factors.Rank + 1
	if len(s.Prior.Implicit) == 0 {
		return make([]float64, width)
	}
	row := func(r int) []float64 { return widen(s.Prior.Implicit[r*width:][:width]) }
	mean := row(len(s.Prior.Implicit)/width - 1)
	for _, item := range items {
		floats.AddScaled(mean, 1/math.Sqrt(float64(len(items))), row(int(item)))
	}
	return mean
}

// asUser reads a vector that is followed by an offset.
func asUser(weights []float64) lowrank.User {
	rank := len(weights) - 1
	user := lowrank.User{Vector: make([]float32, rank), Offset: float32(weights[rank])}
	for f := range user.Vector {
		user.Vector[f] = float32(weights[f])
	}
	return user
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for f, v := range x {
		wide[f] = float64(v)
	}
	return wide
}
