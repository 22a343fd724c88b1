package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// objective is J at the current vectors:
//
//	J = ½ Σ (prediction − rating)² + ½ λ Σ w ‖vector‖² + ½ β Σ offset²
//
// Offsets ride in two more columns, so that a prediction is one dot product: a user is
// [θ, offset, 1] and an item [x, 1, offset]. Ratings are counted in units of the typical residual,
// so no solver sees the rating scale.
type objective struct {
	users, items side
	rank         int
	unit         float64
	lambda       float32   // in units
	isFactor     []float32 // 1 in the columns of the factors
	usersFirst   bool      // they start at zero, so fitting the items to them would wipe the items out
	problem      *Problem
}

// side is the users or the items.
type side struct {
	ratings *ratings.Matrix
	tasks   []int
	vectors kernel.Matrix
	other   *side
	weights []float32 // w of each row
	offset  int       // the column of this side's offsets
	damping []float32 // β in that column
	free    []float32 // 1 in the columns that are learned
	frozen  bool
}

func newObjective(p *Problem) *objective {
	k := p.Start.Rank
	o := &objective{rank: k, unit: p.Offsets.Spread(p.ByUser), isFactor: kernel.NewVector(k + 2), problem: p}
	for f := range k {
		o.isFactor[f] = 1
	}
	o.users = side{ratings: p.ByUser, other: &o.items, offset: k, frozen: p.Freeze == "users"}
	o.items = side{ratings: p.ByItem, other: &o.users, offset: k + 1, frozen: p.Freeze == "items"}
	o.usersFirst = !slices.ContainsFunc(p.Start.Users, func(v float32) bool { return v != 0 })
	o.load(&o.users, p.Start.Users, p.Offsets.Users)
	o.load(&o.items, p.Start.Items, p.Offsets.Items)
	return o
}

func (o *objective) load(s *side, factors, offsets []float32) {
	rows, p := s.ratings.Rows(), o.problem
	s.tasks, s.vectors, s.weights = s.ratings.Tasks(), kernel.NewMatrix(rows, o.rank+2), make([]float32, rows)
	s.damping, s.free = kernel.NewVector(o.rank+2), kernel.NewVector(o.rank+2)
	s.damping[s.offset] = float32(p.Offsets.Damping)
	if !s.frozen {
		copy(s.free, o.isFactor)
		if p.Offsets.Learned() {
			s.free[s.offset] = 1
		}
	}
	s.vectors.EachRow(func(r int, row []float32) {
		copy(row, factors[r*o.rank:][:o.rank])
		kernel.Scale(row, float32(1/math.Sqrt(o.unit)), row)
		row[s.offset], row[s.other.offset] = offsets[r]/float32(o.unit), 1
		s.weights[r] = float32(lowrank.Weight(s.ratings.Count(r), s.meanCount(), p.Exponent))
	})
}

// unload is the reverse of load. What was not learned keeps its very bits.
func (o *objective) unload(s *side, factors, offsets []float32) ([]float32, []float32) {
	if !s.frozen {
		factors = make([]float32, len(factors))
		root := float32(math.Sqrt(o.unit))
		s.vectors.EachRow(func(r int, row []float32) {
			for f, v := range row[:o.rank] {
				factors[r*o.rank+f] = v * root
			}
		})
	}
	if s.free[s.offset] != 0 {
		offsets = make([]float32, len(offsets))
		for r := range offsets {
			offsets[r] = s.vectors.Row(r)[s.offset] * float32(o.unit)
		}
	}
	return factors, offsets
}

// finish returns the current vectors as a model, and J there.
func (o *objective) finish() (*lowrank.Model, float64) {
	p := o.problem
	m := &lowrank.Model{Offsets: p.Offsets, Factors: p.Start,
		Prior: lowrank.Prior{Exponent: p.Exponent, MeanCount: o.users.meanCount()}}
	m.Factors.Users, m.Offsets.Users = o.unload(&o.users, p.Start.Users, p.Offsets.Users)
	m.Factors.Items, m.Offsets.Items = o.unload(&o.items, p.Start.Items, p.Offsets.Items)
	return m, o.inRatings(o.exactly())
}

// exactly returns J from a pass over the ratings.
func (o *objective) exactly() float64 {
	return o.squares(o.users.ratings)/2 + o.penalty(&o.users) + o.penalty(&o.items)
}

func (o *objective) setLambda(lambda float64) { o.lambda = float32(lambda / o.unit) }

// inRatings turns a value of J from units into the ratings' own scale.
func (o *objective) inRatings(value float64) float64 { return value * o.unit * o.unit }

func (s *side) meanCount() float64 { return float64(len(s.ratings.Index)) / float64(s.ratings.Rows()) }

// moving lists the sides that are learned.
func (o *objective) moving() (sides []*side) {
	order := []*side{&o.items, &o.users}
	if o.usersFirst {
		slices.Reverse(order)
	}
	for _, s := range order {
		if !s.frozen {
			sides = append(sides, s)
		}
	}
	return sides
}

// work is one worker's scratch vectors.
type work struct{ stiffness, slope, diagonal, scaled, direction, product []float32 }

func (o *objective) newWork() *work {
	m := kernel.NewMatrix(6, o.rank+2)
	return &work{m.Row(0), m.Row(1), m.Row(2), m.Row(3), m.Row(4), m.Row(5)}
}

// sum adds up a function of each row of a side, in parallel.
func (o *objective) sum(s *side, of func(w *work, r int) float64) float64 {
	return parallel.Sum(s.tasks, o.newWork, of)
}

func (o *objective) targets(index []int32, values []float32) kernel.Targets {
	scale := float32(1 / o.unit)
	return kernel.Targets{Index: index, Values: values, Scale: scale, Shift: o.problem.Offsets.Mean * scale}
}

// stiffen sets w.stiffness to the second derivatives of a row's penalty.
func (o *objective) stiffen(w *work, s *side, r int) {
	kernel.Combine(w.stiffness, o.lambda*s.weights[r], o.isFactor, 1, s.damping)
}

// rowPenalty returns a row's penalty. It leaves its gradient in slope, and w stiffened.
func (o *objective) rowPenalty(w *work, s *side, r int, slope []float32) float64 {
	o.stiffen(w, s, r)
	kernel.Multiply(slope, w.stiffness, s.vectors.Row(r))
	return float64(kernel.Dot(slope, s.vectors.Row(r))) / 2
}

func (o *objective) penalty(s *side) float64 {
	return o.sum(s, func(w *work, r int) float64 { return o.rowPenalty(w, s, r, w.slope) })
}

// squares sums the squared errors on any ratings by user.
func (o *objective) squares(byUser *ratings.Matrix) float64 {
	return o.sum(&o.users, func(_ *work, u int) float64 {
		return float64(kernel.Squares(o.users.vectors.Row(u), o.items.vectors, o.targets(byUser.Row(u))))
	})
}

// total adds in index order. gonum's order depends on the slice's address, which would show in the last bit.
func total(terms []float64) (sum float64) {
	for _, term := range terms {
		sum += term
	}
	return sum
}

// columnSquares returns each column's sum of squares, with the rows weighted.
func columnSquares(m kernel.Matrix, weight func(r int) float32) []float32 {
	const rowsPerTask = 2048
	sums := kernel.NewMatrix(1+m.Rows/rowsPerTask, m.Columns)
	parallel.Ranges(m.Rows, rowsPerTask, func(from, to int) {
		squares := kernel.NewVector(sums.Columns)
		for r := from; r < to; r++ {
			kernel.Multiply(squares, m.Row(r), m.Row(r))
			kernel.Add(sums.Row(from/rowsPerTask), weight(r), squares)
		}
	})
	for task := 1; task < sums.Rows; task++ {
		kernel.Add(sums.Row(0), 1, sums.Row(task))
	}
	return sums.Row(0)
}

// curvature returns what an average rating adds to the diagonal of a row's Hessian.
// It is infinite in the columns that are not learned, so that dividing by it leaves them alone.
func (s *side) curvature() []float32 {
	other, share := s.other, 1/float32(len(s.ratings.Index))
	mean := columnSquares(other.vectors, func(r int) float32 { return float32(other.ratings.Count(r)) * share })
	for f, free := range s.free {
		mean[f] = (mean[f] + 1e-9) / free
	}
	return mean
}

// setDiagonal estimates the diagonal of a row's Hessian, once w is stiffened for the row.
func (w *work) setDiagonal(count int, curvature []float32) {
	kernel.Combine(w.diagonal, float32(max(count, 1)), curvature, 1, w.stiffness)
}
