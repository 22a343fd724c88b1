package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// gibbs samples the posterior of a Bayesian factorisation, and averages the samples' predictions.
// It borrows the objective's layout, but has no λ: every precision is sampled.
//
//	rating ~ Normal(user·item + visits, 1 / (precision · trust of the user))
//	row    ~ the prior of its side
type gibbs struct {
	*objective
	userPrior, itemPrior *prior
	visits               *visits
	average              *average
	precision            float64
	trust                kernel.Matrix // one row: how much more precise than others each user is

	// Scratch, made anew in each step.
	trusted     kernel.Matrix
	itemTargets []float32
	expected    kernel.Matrix // the users' conditional means, which average with less noise than their samples
	squares     []float64     // each user's squared errors
}

// trustShape is the shape and rate of the Gamma prior on a user's trust: worth 16 ratings.
const trustShape = 8

// The draws of an iteration, each with streams of its own.
const (
	drawUsers = iota
	drawItems
	drawUserPrior
	drawItemPrior
	drawNoise
	drawVisits
)

func newGibbs(o *objective) *gibbs {
	users := o.users.vectors
	g := &gibbs{objective: o, userPrior: newPrior(&o.users), itemPrior: newPrior(&o.items), visits: newVisits(o),
		average: newAverage(o), precision: 1, trust: kernel.NewMatrix(1, users.Rows),
		trusted: kernel.NewMatrix(users.Rows, users.Columns), expected: kernel.NewMatrix(users.Rows, users.Columns),
		itemTargets: make([]float32, len(o.items.ratings.Index)), squares: make([]float64, users.Rows)}
	copy(g.trust.Data, slices.Repeat([]float32{1}, users.Rows))
	return g
}

func (g *gibbs) state() state {
	own := state{[]kernel.Matrix{g.users.vectors, g.items.vectors, g.trust}, []*float64{&g.precision}}
	return joined(own, g.userPrior.state(), g.itemPrior.state(), g.visits.state(), g.average.state())
}

func (g *gibbs) step(iteration int) float64 {
	byUser, byItem := g.visits.remainders()
	g.sampleItems(iteration, byItem)
	count := float64(len(byUser))
	g.precision = samplePrecision(random.New(g.problem.Seed, iteration, drawNoise), count, g.sampleUsers(iteration, byUser))
	squares := total(g.squares)
	g.average.add(g, iteration, squares/count)
	// These share nothing that changes, and each has a part that only one core can do.
	rest := []func(){
		g.average.truncate,
		func() { g.userPrior.sample(random.New(g.problem.Seed, iteration, drawUserPrior), iteration) },
		func() { g.itemPrior.sample(random.New(g.problem.Seed, iteration, drawItemPrior), iteration) },
		func() { g.visits.sample(g, iteration) },
	}
	parallel.For(len(rest), func(task int) { rest[task]() })
	return g.inRatings(squares / 2)
}

// sampleItems weights each rating by its user's trust, by scaling the user and the target by its root.
func (g *gibbs) sampleItems(iteration int, values []float32) {
	m, roots := g.items.ratings, make([]float32, g.trusted.Rows)
	g.trusted.EachRow(func(u int, row []float32) {
		roots[u] = float32(math.Sqrt(float64(g.trust.Data[u])))
		kernel.Scale(row, roots[u], g.users.vectors.Row(u))
	})
	parallel.Sum(g.items.tasks, g.newSampler, func(s *sampler, i int) float64 {
		from, to := m.Start[i], m.Start[i+1]
		plain, scaled := g.targets(m.Index[from:to], values[from:to]), g.itemTargets[from:to]
		for j, u := range plain.Index {
			scaled[j] = (plain.Values[j]*plain.Scale - plain.Shift) * roots[u]
		}
		s.stream.At(g.problem.Seed, iteration, drawItems, i)
		s.sample(g.itemPrior, i, g.trusted, kernel.Targets{Index: plain.Index, Values: scaled, Scale: 1}, g.precision, nil)
		return 0
	})
}

// sampleUsers draws each user and their trust, and returns the squared errors weighted by it.
func (g *gibbs) sampleUsers(iteration int, values []float32) float64 {
	m, trust := g.users.ratings, g.trust.Data
	return parallel.Sum(g.users.tasks, g.newSampler, func(s *sampler, u int) float64 {
		from, to := m.Start[u], m.Start[u+1]
		t := g.targets(m.Index[from:to], values[from:to])
		s.stream.At(g.problem.Seed, iteration, drawUsers, u)
		s.sample(g.userPrior, u, g.items.vectors, t, g.precision*float64(trust[u]), g.expected.Row(u))
		g.squares[u] = float64(kernel.Squares(g.users.vectors.Row(u), g.items.vectors, t))
		trust[u] = float32(gamma(s.stream, trustShape+float64(to-from)/2, trustShape+g.precision*g.squares[u]/2))
		return float64(trust[u]) * g.squares[u]
	})
}

func (g *gibbs) finish() (*lowrank.Model, float64) {
	m := g.average.model(g)
	m.Visits = g.visits.model()
	m.Min, m.Max = -math.MaxFloat32, math.MaxFloat32
	byUser, seconds := g.users.ratings, g.problem.Seconds
	return m, byUser.Sum(func(u int) (sum float64) {
		for j := byUser.Start[u]; j < byUser.Start[u+1]; j++ {
			var when uint32
			if seconds != nil {
				when = seconds[j]
			}
			miss := float64(m.Rating(u, int(byUser.Index[j]), when) - byUser.Value[j])
			sum += miss * miss / 2
		}
		return sum
	})
}
