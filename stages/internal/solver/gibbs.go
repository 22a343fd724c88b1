package solver

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// userPrecisionShape is the shape and the rate of the Gamma prior on a user's precision. It is worth 16 ratings.
const userPrecisionShape = 8

// The draws of an iteration, each with random streams of its own.
const (
	drawUsers = iota
	drawItems
	drawUserPrior
	drawItemPrior
	drawNoise
	drawVisits
)

// gibbs samples the posterior of a Bayesian factorisation (Salakhutdinov and Mnih, 2008), and averages
// the samples' predictions. It borrows the objective's layout, but has no λ: every precision is sampled.
//
//	rating ~ Normal(user's row · item's row + shifts of its visits, 1 / (τ τ_u))
//	τ_u    ~ Gamma(8, 8)
//	row    ~ the prior of its side
//
// An iteration draws each unknown in turn, given all the others. In the code τ is precision, and τ_u is
// userPrecisions. A sampler draws the rows, a prior its own parameters, and visits the shifts.
type gibbs struct {
	*objective
	userPrior, itemPrior *prior
	visits               *visits
	average              *average
	trust                float64 // see samplerTrust
	precision            float64
	userPrecisions       kernel.Matrix // one row

	// Scratch, made anew in each step.
	weightedUsers   kernel.Matrix // each row times √τ_u
	weightedTargets []float32     // likewise, in the order by item
	userMeans       kernel.Matrix // the users' conditional means, which average with less noise than their samples
	userSquares     []float64     // each user's squared errors
}

func newGibbs(o *objective, unexplained, trust float64) *gibbs {
	o.turn(o.principalAxes()) // each column has a prior of its own
	users := o.users.vectors.Rows
	g := &gibbs{
		objective:       o,
		userPrior:       newPrior(&o.users, unexplained),
		itemPrior:       newPrior(&o.items, unexplained),
		visits:          newVisits(o),
		average:         newAverage(o),
		trust:           trust,
		precision:       1 / unexplained,
		userPrecisions:  kernel.NewMatrix(1, users),
		weightedUsers:   kernel.NewMatrix(users, o.columns()),
		weightedTargets: make([]float32, len(o.items.ratings.Index)),
		userMeans:       kernel.NewMatrix(users, o.columns()),
		userSquares:     make([]float64, users),
	}
	copy(g.userPrecisions.Data, ones(users))
	return g
}

func (g *gibbs) state() state {
	own := state{
		matrices: []kernel.Matrix{g.users.vectors, g.items.vectors, g.userPrecisions},
		numbers:  []*float64{&g.precision},
	}
	return joined(own, g.userPrior.state(), g.itemPrior.state(), g.visits.state(), g.average.state())
}

// step returns half the sample's squared errors.
func (g *gibbs) step(iteration int) float64 {
	stream := func(draw int) *random.Stream { return random.New(g.problem.Seed, iteration, draw) }
	byUser, byItem := g.visits.remainders()
	count := float64(len(byUser))
	g.sampleItems(iteration, byItem)
	weightedSquares := g.sampleUsers(iteration, byUser)
	g.precision = samplePrecision(stream(drawNoise), count, weightedSquares)
	squares := total(g.userSquares)
	g.average.add(g, iteration, squares/count)
	// These share nothing that changes, and each has a part that only one core can do.
	rest := []func(){
		g.average.truncate,
		func() { g.userPrior.sample(stream(drawUserPrior)) },
		func() { g.itemPrior.sample(stream(drawItemPrior)) },
		func() { g.visits.sample(g, iteration) },
	}
	parallel.For(len(rest), func(task int) { rest[task]() })
	return g.inRatingScale(squares / 2)
}

// precisionOf returns τ τ_u.
func (g *gibbs) precisionOf(u int) float64 { return g.precision * float64(g.userPrecisions.Data[u]) }

// sampleItems draws each item. It weights a rating by τ_u, by scaling the user's row and the target by its root.
func (g *gibbs) sampleItems(iteration int, values []float32) {
	roots := make([]float32, g.weightedUsers.Rows)
	g.weightedUsers.EachRow(func(u int, row []float32) {
		roots[u] = sqrt32(g.userPrecisions.Data[u])
		kernel.Scale(row, roots[u], g.users.vectors.Row(u))
	})
	byItem := g.items.ratings
	parallel.EachWith(g.items.tasks, g.newSampler, func(s *sampler, i int) {
		from, to := byItem.Start[i], byItem.Start[i+1]
		plain := g.targets(byItem.Index[from:to], values[from:to])
		weighted := kernel.Targets{Index: plain.Index, Values: g.weightedTargets[from:to], Scale: 1}
		for j, u := range plain.Index {
			weighted.Values[j] = plain.At(j) * roots[u]
		}
		s.stream.At(g.problem.Seed, iteration, drawItems, i)
		s.sample(g.itemPrior, i, g.weightedUsers, weighted, g.precision, nil)
	})
}

// sampleUsers draws each user's row and τ_u, and returns the squared errors weighted by τ_u.
func (g *gibbs) sampleUsers(iteration int, values []float32) float64 {
	byUser := g.users.ratings
	return parallel.Sum(g.users.tasks, g.newSampler, func(s *sampler, u int) float64 {
		from, to := byUser.Start[u], byUser.Start[u+1]
		targets := g.targets(byUser.Index[from:to], values[from:to])
		s.stream.At(g.problem.Seed, iteration, drawUsers, u)
		s.sample(g.userPrior, u, g.items.vectors, targets, g.precisionOf(u), g.userMeans.Row(u))

		squares := float64(kernel.Squares(g.users.vectors.Row(u), g.items.vectors, targets))
		shape := userPrecisionShape + float64(to-from)/2
		rate := userPrecisionShape + g.precision*squares/2
		g.userPrecisions.Data[u] = float32(sampleGamma(s.stream, shape, rate))
		g.userSquares[u] = squares
		return float64(g.userPrecisions.Data[u]) * squares
	})
}

// finish returns the mean of the samples, and half its squared errors.
func (g *gibbs) finish() (*lowrank.Model, float64) {
	m := g.average.model(g)
	m.Visits = g.visits.model()
	m.Min, m.Max = -math.MaxFloat32, math.MaxFloat32 // an objective counts errors before clipping
	byUser := g.users.ratings
	halfSquares := parallel.SumRows(g.users.tasks, func(u int) float64 {
		sum := 0.0
		for j := byUser.Start[u]; j < byUser.Start[u+1]; j++ {
			var seconds uint32
			if g.problem.Seconds != nil {
				seconds = g.problem.Seconds[j]
			}
			residual := float64(m.Rating(u, int(byUser.Index[j]), seconds) - byUser.Value[j])
			sum += residual * residual / 2
		}
		return sum
	})
	return m, halfSquares
}
