package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Reason is one of the user's own ratings, and how much it raised a pick's predicted rating.
type Reason struct {
	Item   string  `json:"item"`
	Title  string  `json:"title"`
	Rating float32 `json:"rating"`
	Raised float32 `json:"raised"`
}

// ridge returns the items' vectors as rows, with a column of ones if the user's offset is learned
// too, and the factorised Hessian of that user's regression on them.
func (m *Model) ridge(items []int32, withOffset bool) (*mat.Dense, *mat.Cholesky) {
	lambda := m.Prior.Lambda * lowrank.Weight(len(items), m.Prior.MeanCount, m.Prior.Exponent)
	penalties := slices.Repeat([]float64{lambda}, m.Factors.Rank)
	if withOffset {
		penalties = append(penalties, m.Offsets.Damping)
	}
	design := mat.NewDense(len(items), len(penalties), slices.Repeat([]float64{1}, len(items)*len(penalties)))
	for j, i := range items {
		copy(design.RawRowView(j), widen(m.Factors.Item(int(i))))
	}
	var hessian mat.SymDense
	hessian.SymOuterK(1, design.T())
	for f, penalty := range penalties { // the small terms keep λ = 0 solvable
		hessian.SetSym(f, f, hessian.At(f, f)*(1+1e-9)+penalty+1e-30)
	}
	var cholesky mat.Cholesky
	cholesky.Factorize(&hessian)
	return design, &cholesky
}

// hint returns a row of the prior's hints, or zeros if it has none.
func (m *Model) hint(row int) []float64 {
	width := m.Factors.Rank + 1
	if len(m.Prior.Implicit) == 0 {
		return make([]float64, width)
	}
	return widen(m.Prior.Implicit[row*width:][:width])
}

// foldIn fits a user to the trained items: the regression that training solves for each user.
func (m *Model) foldIn(items []int32, values []float32) lowrank.User {
	if len(items) == 0 {
		return lowrank.User{}
	}
	k, centre := m.Factors.Rank, m.hint(len(m.Items))
	for _, i := range items {
		floats.AddScaled(centre, 1/math.Sqrt(float64(len(items))), m.hint(int(i)))
	}
	asTaste := func() lowrank.User {
		t := lowrank.User{Vector: make([]float32, k), Offset: float32(centre[k])}
		for f := range t.Vector {
			t.Vector[f] = float32(centre[f])
		}
		return t
	}
	misses, expected := mat.NewVecDense(len(items), nil), asTaste()
	for j, i := range items {
		misses.SetVec(j, float64(values[j]-m.Score(expected, int(i))))
	}
	design, hessian := m.ridge(items, m.Offsets.Learned())
	var move mat.VecDense
	move.MulVec(design.T(), misses)
	_ = hessian.SolveVecTo(&move, &move) // the error only warns of a large condition number
	floats.Add(centre[:move.Len()], move.RawVector().Data)
	return asTaste()
}

// explain names the ratings that most raised each pick. A user's vector is linear in their
// ratings, so its product with an item falls into one term for each rating.
func (m *Model) explain(p person, items []candidate, picks []Pick) {
	const reasons = 3
	design, hessian := m.ridge(p.items, false)
	for n, c := range items {
		vector := widen(m.Factors.Item(int(c.item)))
		var solved, likeness mat.VecDense
		_ = hessian.SolveVecTo(&solved, mat.NewVecDense(len(vector), vector))
		likeness.MulVec(design, &solved)
		var all []Reason
		for j, i := range p.items {
			surprise := p.values[j] - m.Score(lowrank.User{Offset: p.Offset}, int(i))
			if raised := float32(likeness.AtVec(j)) * surprise; raised > 0 {
				all = append(all, Reason{m.Items[i], m.Titles.Name(m.Items[i]), p.values[j], raised})
			}
		}
		slices.SortStableFunc(all, func(a, b Reason) int { return cmp.Compare(b.Raised, a.Raised) })
		picks[n].Because = all[:min(reasons, len(all))]
	}
}

func widen(x []float32) []float64 {
	wide := make([]float64, len(x))
	for f, v := range x {
		wide[f] = float64(v)
	}
	return wide
}
