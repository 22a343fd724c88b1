package solver

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
)

// average is the running mean of the samples' prediction matrices. Factors cannot be averaged,
// since they rotate from sample to sample. So each sample is set beside the mean so far, and the
// product of the two sides is cut back to twice a sample's rank.
type average struct {
	rank         int
	users, items kernel.Matrix // the users' rows are followed by their prior's hints, which ride along
	offsets      kernel.Matrix // two rows, in the same order: users and hints, then items
	weights      [2][]float32  // the cut spares rows with many ratings

	noise, looseness, damping float64 // variance of a rating, and what the users' prior amounts to
}

func newAverage(o *objective) *average {
	users, items := o.users.vectors.Rows, o.items.vectors.Rows
	a := &average{rank: 2 * o.rank, users: kernel.NewMatrix(users+items+1, 3*o.rank), items: kernel.NewMatrix(items, 3*o.rank),
		offsets: kernel.NewMatrix(2, users+items+1)}
	for j, s := range []*side{&o.users, &o.items} {
		for r := range s.vectors.Rows {
			a.weights[j] = append(a.weights[j], float32(math.Sqrt(float64(s.ratings.Count(r))/s.meanCount())))
		}
	}
	return a
}

func (a *average) state() state {
	users, items := a.users, a.items
	users.Columns, items.Columns = a.rank, a.rank
	return state{[]kernel.Matrix{users, items, a.offsets}, []*float64{&a.noise, &a.looseness, &a.damping}}
}

// share is the weight of an iteration's sample in the mean so far. Later samples count for more,
// which forgets the start without a burn-in whose length would depend on the budget.
func share(iteration int) float32 { return 1.4 / (float32(iteration) + 1.4) }

// add sets a sample beside the mean. Truncate must follow.
func (a *average) add(g *gibbs, iteration int, noise float64) {
	share, users := share(iteration), g.expected.Rows
	scales := kernel.NewVector(a.users.Columns) // roots, since both sides are scaled
	for f := range scales {
		if scales[f] = float32(math.Sqrt(float64(share))); f < a.rank {
			scales[f] = float32(math.Sqrt(float64(1 - share)))
		}
	}
	blend := func(mean kernel.Matrix, offsets []float32, sample kernel.Matrix, offset int) {
		sample.EachRow(func(r int, row []float32) {
			both := mean.Row(r)
			copy(both[a.rank:], row[:g.rank])
			offsets[r] += share * (row[offset] - offsets[r])
			kernel.Multiply(both, both, scales)
		})
	}
	blend(a.users, a.offsets.Row(0), g.expected, g.users.offset)
	blend(a.users.From(users, 0), a.offsets.Row(0)[users:], g.userPrior.hints, g.users.offset)
	blend(a.items, a.offsets.Row(1), g.items.vectors, g.items.offset)

	looseness := 0.0 // the variance that the users' prior allows a prediction
	for f, squares := range g.users.curvature()[:g.rank] {
		looseness += float64(squares / g.userPrior.precisions.Data[f])
	}
	a.noise += float64(share) * (noise - a.noise)
	a.looseness += float64(share) * (looseness - a.looseness)
	a.damping += float64(share) * (float64(g.userPrior.precisions.Data[g.users.offset])/g.precision - a.damping)
}

func (a *average) truncate() {
	toUsers, toItems, _ := svd.Truncate(svd.Gram(a.users, len(a.weights[0]), a.weights[0]), svd.Gram(a.items, a.items.Rows, a.weights[1]), a.rank)
	svd.Transform(a.users, toUsers)
	svd.Transform(a.items, toItems)
}

// model returns the mean as an ordinary model. Its prior for new users is the ridge that allows
// predictions the same variance as the sampled one, made stiffer, and more so with each rating, for
// the doubt in the items that a mean leaves out. The amounts best reproduce known users' lists.
func (a *average) model(g *gibbs) *lowrank.Model {
	users, unit := g.expected.Rows, float32(g.unit)
	kernel.Scale(a.users.Data, float32(math.Sqrt(g.unit)), a.users.Data)
	kernel.Scale(a.items.Data, float32(math.Sqrt(g.unit)), a.items.Data)
	kernel.Scale(a.offsets.Data, unit, a.offsets.Data)
	left, offsets, hints := a.users, a.offsets.Row(0), a.users.From(users, 0)
	left.Rows = users
	hints.EachRow(func(j int, row []float32) { row[a.rank] = offsets[users+j] })
	length := svd.Gram(a.items, a.items.Rows, a.weights[1]).Trace() / float64(a.items.Rows)
	learned := g.problem.Offsets
	if learned.Learned() {
		learned.Users, learned.Items, learned.Damping = offsets[:users], a.offsets.Row(1)[:a.items.Rows], a.damping
	}
	return &lowrank.Model{
		Offsets: learned,
		Factors: lowrank.Factors{Rank: a.rank, Users: left.Pack(a.rank), Items: a.items.Pack(a.rank)},
		Prior:   lowrank.Prior{Lambda: 2.5 * a.noise * length / a.looseness, Exponent: 0.25, MeanCount: g.users.meanCount(), Implicit: hints.Pack(a.rank + 1)},
		Noise:   math.Sqrt(a.noise) * g.unit,
	}
}
