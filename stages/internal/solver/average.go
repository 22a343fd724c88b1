package solver

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
)

// recency makes later samples count for more: 1 would give the plain mean. That forgets the start
// without a burn-in, whose length would have to depend on the budget.
const recency = 1.4

// A new user's regression has a stronger ridge than the sampled prior amounts to, and more so with each rating,
// to allow for the doubt in the items that a mean leaves out. These values best reproduce known users' lists.
const (
	newUserRidge    = 2.5
	newUserExponent = 0.25
)

// average is the running mean of the samples' prediction matrices. Factors cannot be averaged, since they
// rotate from sample to sample. So with s the share of a new sample U′V′ᵀ, the mean UVᵀ becomes
//
//	[√(1−s) U, √s U′] · [√(1−s) V, √s V′]ᵀ
//
// and a truncated SVD cuts that product back to twice a sample's rank.
type average struct {
	rank  int
	users kernel.Matrix // U, followed by the implicit vectors of the users' prior, which are transformed with it
	items kernel.Matrix // V
	// offsets has two rows, for the rows of users and of items.
	offsets kernel.Matrix
	// The weights make the cut spare rows with many ratings.
	userWeights, itemWeights []float32

	// Running means, from which a new user's regression is made.
	noiseVariance float64 // of a rating
	priorVariance float64 // of a prediction, under the users' prior
	damping       float64 // the β that the prior of the users' offsets amounts to
}

func newAverage(o *objective) *average {
	rank := 2 * o.rank
	items := o.items.vectors.Rows
	usersAndImplicit := o.users.vectors.Rows + items + 1
	return &average{
		rank:        rank,
		users:       kernel.NewMatrix(usersAndImplicit, rank+o.rank),
		items:       kernel.NewMatrix(items, rank+o.rank),
		offsets:     kernel.NewMatrix(2, usersAndImplicit),
		userWeights: countWeights(&o.users),
		itemWeights: countWeights(&o.items),
	}
}

func countWeights(s *side) []float32 {
	weights := make([]float32, s.vectors.Rows)
	for r := range weights {
		weights[r] = float32(math.Sqrt(float64(s.ratings.Count(r)) / s.meanCount()))
	}
	return weights
}

func (a *average) userOffsets() []float32 { return a.offsets.Row(0) }

func (a *average) itemOffsets() []float32 { return a.offsets.Row(1) }

func (a *average) state() state {
	// The columns beyond the rank are zero between steps.
	users, items := a.users, a.items
	users.Columns = a.rank
	items.Columns = a.rank
	return state{
		matrices: []kernel.Matrix{users, items, a.offsets},
		numbers:  []*float64{&a.noiseVariance, &a.priorVariance, &a.damping},
	}
}

// sampleShare is the weight of an iteration's sample in the mean so far.
func sampleShare(iteration int) float32 { return recency / (float32(iteration) + recency) }

// add sets a sample beside the mean. A call of truncate must follow.
func (a *average) add(g *gibbs, iteration int, noiseVariance float64) {
	share := sampleShare(iteration)
	scales := kernel.NewVector(a.users.Columns)
	for f := range scales {
		if f < a.rank {
			scales[f] = sqrt32(1 - share)
		} else {
			scales[f] = sqrt32(share)
		}
	}
	blend := func(mean kernel.Matrix, offsets []float32, sample kernel.Matrix, offsetColumn int) {
		sample.EachRow(func(r int, row []float32) {
			both := mean.Row(r)
			copy(both[a.rank:], row[:g.rank])
			kernel.Multiply(both, both, scales)
			offsets[r] += share * (row[offsetColumn] - offsets[r])
		})
	}
	users := g.userMeans.Rows
	blend(a.users, a.userOffsets(), g.userMeans, g.users.offsetColumn)
	blend(a.users.From(users, 0), a.userOffsets()[users:], g.userPrior.implicit, g.users.offsetColumn)
	blend(a.items, a.itemOffsets(), g.items.vectors, g.items.offsetColumn)

	precisions := g.userPrior.deviationPrecisions()
	priorVariance := 0.0
	for f, meanSquare := range g.users.curvature()[:g.rank] {
		priorVariance += float64(meanSquare / precisions[f])
	}
	damping := float64(precisions[g.users.offsetColumn]) / g.precision
	a.noiseVariance += float64(share) * (noiseVariance - a.noiseVariance)
	a.priorVariance += float64(share) * (priorVariance - a.priorVariance)
	a.damping += float64(share) * (damping - a.damping)
}

func (a *average) truncate() {
	userGram := svd.Gram(a.users, len(a.userWeights), a.userWeights)
	itemGram := svd.Gram(a.items, a.items.Rows, a.itemWeights)
	toUsers, toItems, _ := svd.Truncate(userGram, itemGram, a.rank)
	svd.Transform(a.users, toUsers)
	svd.Transform(a.items, toItems)
}

// centre moves what all users share into the items' offsets, which leaves their predictions as they are. The chain
// is free to put it on either side, but an unknown user gets the items' offsets alone.
func (a *average) centre() {
	users := a.users
	users.Rows = len(a.userWeights)
	shared := kernel.NewVector(users.Columns)
	for u := range users.Rows {
		kernel.Add(shared, 1/float32(users.Rows), users.Row(u))
	}
	sharedOffset := mean(a.userOffsets()[:users.Rows])
	takeOut := func(r int, row []float32) {
		kernel.Add(row, -1, shared)
		a.userOffsets()[r] -= sharedOffset
	}
	users.EachRow(takeOut)
	priorCentre := a.users.Rows - 1
	takeOut(priorCentre, a.users.Row(priorCentre))
	a.items.EachRow(func(i int, row []float32) { a.itemOffsets()[i] += sharedOffset + kernel.Dot(shared, row) })
}

// model returns the mean as an ordinary model, in the ratings' own scale, and as far from the baseline as it is trusted.
func (a *average) model(g *gibbs) *lowrank.Model {
	if g.problem.Offsets.Learned() {
		a.centre()
	}
	unit := g.unit * g.trust
	kernel.Scale(a.users.Data, float32(math.Sqrt(unit)), a.users.Data)
	kernel.Scale(a.items.Data, float32(math.Sqrt(unit)), a.items.Data)
	kernel.Scale(a.offsets.Data, float32(unit), a.offsets.Data)
	users := a.users
	users.Rows = g.userMeans.Rows
	offsets := g.problem.Offsets
	if offsets.Learned() {
		offsets.Users = addTo(a.userOffsets(), float32(1-g.trust), offsets.Users)
		offsets.Unrated = mean(a.itemOffsets()[:a.items.Rows])
		offsets.Items = addTo(a.itemOffsets(), float32(1-g.trust), offsets.Items)
		offsets.Damping = a.damping
	}
	return &lowrank.Model{
		Offsets: offsets,
		Factors: lowrank.Factors{Rank: a.rank, Users: users.Pack(a.rank), Items: a.items.Pack(a.rank)},
		Prior:   a.newUserPrior(g),
		Noise:   math.Sqrt(a.noiseVariance) * g.unit,
	}
}

// newUserPrior starts from the ridge that allows predictions the same variance as the sampled prior does.
func (a *average) newUserPrior(g *gibbs) lowrank.Prior {
	users := g.userMeans.Rows
	implicit := a.users.From(users, 0)
	implicit.EachRow(func(j int, row []float32) { row[a.rank] = a.userOffsets()[users+j] })
	meanSquaredLength := svd.Gram(a.items, a.items.Rows, a.itemWeights).Trace() / float64(a.items.Rows)
	return lowrank.Prior{
		Lambda:    newUserRidge * a.noiseVariance * meanSquaredLength / a.priorVariance / g.trust,
		Exponent:  newUserExponent,
		MeanCount: g.users.meanCount(),
		Implicit:  implicit.Pack(a.rank + 1),
	}
}
