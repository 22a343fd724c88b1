package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// offsetColumns follow the factors in each row: the user's offset, then the item's.
const offsetColumns = 2

// leastCurvature keeps a column of zeros from causing a division by zero.
const leastCurvature = 1e-9

// objective is J at the current vectors:
//
//	J = ½ Σ (prediction − rating)² + ½ λ Σ w ‖vector‖² + ½ β Σ offset²
//
// The offsets are two more columns, so that a prediction is one dot product: a user's row is
// [θ, offset, 1] and an item's is [x, 1, offset]. Ratings are counted in units of the typical residual,
// so no solver sees the rating scale.
//
// In the code, λ is lambda, w is side.weights and β is side.damping. A row's ridge is the diagonal
// of its penalty's Hessian: λw in the columns of the factors, and β in that of its offset.
type objective struct {
	problem      *Problem
	users, items side
	rank         int
	unit         float64
	lambda       float32   // in units
	isFactor     []float32 // 1 in the columns of the factors
	usersFirst   bool      // they start at zero, so fitting the items to them would make the items zero too
}

// side is the users or the items.
type side struct {
	ratings      *ratings.Matrix
	held         tune.HeldRows // during a search, the ratings that als must not learn from
	tasks        []int
	vectors      kernel.Matrix
	other        *side
	weights      []float32 // w of each row
	offsetColumn int
	beta         float64
	damping      []float32 // β in that column
	isLearned    []float32 // 1 in the columns that the fit may change
	frozen       bool
}

func newObjective(p *Problem, dampings lowrank.Dampings) *objective {
	o := &objective{
		problem:    p,
		unit:       p.Offsets.Spread(p.ByUser),
		usersFirst: !slices.ContainsFunc(p.Start.Users, func(v float32) bool { return v != 0 }),
	}
	o.users = newSide(p.ByUser, p.Exponent, dampings.Users, p.Freeze == "users")
	o.items = newSide(p.ByItem, p.Exponent, dampings.Items, p.Freeze == "items")
	o.users.other, o.items.other = &o.items, &o.users
	o.layOut(p.Start.Rank)
	o.place(p.Start, p.Offsets)
	return o
}

func newSide(rows *ratings.Matrix, exponent, beta float64, frozen bool) side {
	s := side{ratings: rows, tasks: parallel.Tasks(rows.Start), weights: make([]float32, rows.Rows()), beta: beta, frozen: frozen}
	rows.EachRow(func(r int) { s.weights[r] = float32(lowrank.Weight(rows.Count(r), s.meanCount(), exponent)) })
	return s
}

// columns is the length of a row.
func (o *objective) columns() int { return o.rank + offsetColumns }

// layOut makes rows of zeros for a number of factors, and says what each column holds.
func (o *objective) layOut(rank int) {
	o.rank = rank
	o.isFactor = o.newVector()
	copy(o.isFactor, ones(rank))
	for j, s := range []*side{&o.users, &o.items} {
		s.vectors = kernel.NewMatrix(s.ratings.Rows(), o.columns())
		s.offsetColumn = rank + j
		s.damping = o.newVector()
		s.damping[s.offsetColumn] = float32(s.beta)
		s.isLearned = o.newVector()
		if s.frozen {
			continue
		}
		copy(s.isLearned, o.isFactor)
		if o.problem.Offsets.Learned() {
			s.isLearned[s.offsetColumn] = 1
		}
	}
}

// resize drops the last factors, or adds some that are zero.
func (o *objective) resize(rank int) {
	if rank == o.rank {
		return
	}
	before := *o
	o.layOut(rank)
	o.copyRows(&before)
}

// copyRows takes the offsets of another objective's rows, and as many of their factors as both have.
func (o *objective) copyRows(other *objective) {
	copySide := func(to, from kernel.Matrix) {
		to.EachRow(func(r int, row []float32) {
			clear(row)
			copy(row[:o.rank], from.Row(r)[:other.rank])
			copy(row[o.rank:], from.Row(r)[other.rank:][:offsetColumns])
		})
	}
	copySide(o.users.vectors, other.users.vectors)
	copySide(o.items.vectors, other.items.vectors)
}

// place lays out factors and offsets as the rows, in units.
func (o *objective) place(factors lowrank.Factors, offsets lowrank.Offsets) {
	scale := float32(1 / math.Sqrt(o.unit))
	placeSide := func(s *side, vector func(r int) []float32, offsets []float32) {
		s.vectors.EachRow(func(r int, row []float32) {
			copy(row[:o.rank], vector(r))
			kernel.Scale(row, scale, row)
			o.placeOffset(s, row, offsets[r])
		})
	}
	placeSide(&o.users, factors.User, offsets.Users)
	placeSide(&o.items, factors.Item, offsets.Items)
}

func (o *objective) placeOffset(s *side, row []float32, offset float32) {
	row[s.offsetColumn] = offset / float32(o.unit)
	row[s.other.offsetColumn] = 1
}

// unload is the reverse of place, and uses up the rows. Factors and offsets that were not learned are returned as given.
func (o *objective) unload(s *side, factors, offsets []float32) ([]float32, []float32) {
	if s.learns(s.offsetColumn) {
		offsets = make([]float32, len(offsets))
		for r := range offsets {
			offsets[r] = s.vectors.Row(r)[s.offsetColumn] * float32(o.unit)
		}
	}
	if s.frozen {
		return factors, offsets
	}
	root, rank := float32(math.Sqrt(o.unit)), o.problem.Start.Rank
	s.vectors.EachRow(func(_ int, row []float32) { kernel.Scale(row, root, row) })
	if o.rank == rank {
		return s.vectors.Compact(rank), offsets
	}
	factors = make([]float32, len(factors)) // the dropped ones are zero
	s.vectors.EachRow(func(r int, row []float32) { copy(factors[r*rank:], row[:o.rank]) })
	return factors, offsets
}

// finish returns the current vectors as a model, and J there.
func (o *objective) finish() (*lowrank.Model, float64) {
	p, value := o.problem, o.exactValue()
	m := &lowrank.Model{
		Offsets: p.Offsets,
		Factors: p.Start,
		Prior:   lowrank.Prior{Exponent: p.Exponent, MeanCount: o.users.meanCount()},
	}
	m.Factors.Users, m.Offsets.Users = o.unload(&o.users, p.Start.Users, p.Offsets.Users)
	m.Factors.Items, m.Offsets.Items = o.unload(&o.items, p.Start.Items, p.Offsets.Items)
	return m, o.inRatingScale(value)
}

// exactValue returns J, in units, from a pass over the ratings.
func (o *objective) exactValue() float64 {
	return o.squaredErrors()/2 + o.penalty(&o.users) + o.penalty(&o.items)
}

func (o *objective) setLambda(lambda float64) { o.lambda = float32(lambda / o.unit) }

// inRatingScale turns a value of J from units into the ratings' own scale.
func (o *objective) inRatingScale(value float64) float64 { return value * o.unit * o.unit }

// learnedSides lists the sides that are not frozen, in the order in which to update them.
func (o *objective) learnedSides() []*side {
	sides := []*side{&o.items, &o.users}
	if o.usersFirst {
		slices.Reverse(sides)
	}
	return slices.DeleteFunc(sides, func(s *side) bool { return s.frozen })
}

// targets turns ratings into what the rows' products should match: the ratings less their mean, in units.
func (o *objective) targets(index []int32, values []float32) kernel.Targets {
	scale := float32(1 / o.unit)
	return kernel.Targets{Index: index, Values: values, Scale: scale, Shift: o.problem.Offsets.Mean * scale}
}

// newVector returns zeros as long as a row.
func (o *objective) newVector() []float32 { return kernel.NewVector(o.columns()) }

// setRidge sets ridge to that of row r.
func (o *objective) setRidge(ridge []float32, s *side, r int) {
	kernel.Combine(ridge, o.lambda*s.weights[r], o.isFactor, 1, s.damping)
}

// rowPenalty returns the penalty of row r, and sets gradient to that penalty's.
func (o *objective) rowPenalty(gradient []float32, s *side, r int) float64 {
	o.setRidge(gradient, s, r)
	return ridgePenalty(gradient, gradient, s.vectors.Row(r))
}

// penalty sums the penalties of a side's rows.
func (o *objective) penalty(s *side) float64 {
	return parallel.Sum(s.tasks, o.newVector, func(scratch []float32, r int) float64 {
		return o.rowPenalty(scratch, s, r)
	})
}

// squaredErrors sums the squared errors on all the ratings.
func (o *objective) squaredErrors() float64 {
	byUser := o.users.ratings
	return parallel.SumRows(o.users.tasks, func(u int) float64 {
		return float64(kernel.Squares(o.users.vectors.Row(u), o.items.vectors, o.targets(byUser.Row(u))))
	})
}

func (s *side) meanCount() float64 { return float64(len(s.ratings.Index)) / float64(s.ratings.Rows()) }

func (s *side) learns(column int) bool { return s.isLearned[column] != 0 }

// curvature returns what an average rating adds to the diagonal of a row's Hessian.
// It is infinite in the columns that are not learned, so that dividing by it leaves them alone.
func (s *side) curvature() []float32 {
	curvature := meanSquares(s.other.vectors, s.other.ratings)
	for f, isLearned := range s.isLearned {
		curvature[f] = (curvature[f] + leastCurvature) / isLearned
	}
	return curvature
}
