package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// The constants of the step sizes were chosen on validation rows of real and generated sets.
const (
	// firstRate is about how many Newton steps the first epoch adds up to, on a typical row.
	firstRate = 3.5
	// flattestColumn bounds a column's steps: one near zero may grow within the epoch, and would then blow up.
	flattestColumn = 0.03
	// freedomWeight keeps one rating's step from overshooting in all the columns together.
	freedomWeight = 3
	// lateRate is the first rate of a fit that starts from a search's vectors, which a larger one would spoil.
	lateRate = 0.5
	// After each of the early epochs the rate falls as 1 / (1 + epoch). Later it falls only when J rises,
	// which shows that the noise of the steps outweighs their gain.
	earlyEpochs  = 2
	slowing      = 0.7
	mostMomentum = 0.9
	// J is noisy, so one small change can be chance. This many more must be small too, for the fit to have converged.
	sgdPatience = 2
)

const (
	// ratingsPerStep are taken together, to fill the kernel.
	ratingsPerStep = 16
	// A finer grid can use more cores, but leaves a user too few ratings in each block for a full step.
	coarsestGrid, finestGrid = 4, 32
	// usersAhead is how early a user's ratings are fetched from memory.
	usersAhead = 4
)

const (
	// An epoch that multiplies J by more than blownUp is taken back, at most mostRetries times.
	blownUp     = 1.2
	mostRetries = 30
	// If J before the epoch was already this much above what was assumed, the rate is not at fault.
	badStart = 1.1
)

// sgd minimises J by stochastic gradient descent. For a rating with the error e = prediction − rating,
//
//	θ_u = θ_u − e η_u ∘ x_i        x_i = x_i − e η_i ∘ θ_u
//
// where ∘ multiplies column by column. Each row and column has its own step size η, from an estimate of the
// Hessian's diagonal and a rate that they share. The penalty follows as the implicit step
// x = x / (1 + η ∘ ridge), which is stable at any λ. In the code η is a stepSizes.
//
// Steps that are small enough to be stable would take thousands of epochs along J's flat valleys. So each epoch
// begins at x + μ (x − the x of an epoch ago), for a momentum μ (Nesterov, 1983).
//
// The ratings are cut into a square grid of blocks, and blocks that share no user and no item run side by
// side (Gemulla, Nijkamp, Haas and Sismanis, 2011), in an order that the seed fixes.
type sgd struct {
	*objective
	grid                     int // blocks along each edge
	userCuts, itemCuts       []int
	starts                   [][]int32 // for each cut of the items, where it falls in each user's ratings
	ones                     []float32
	usersBefore, itemsBefore kernel.Matrix // the vectors that the last epoch was given
	rate                     float64       // of the next epoch
	value                    float64       // J after the last epoch
}

func newSGD(o *objective, rate float64) *sgd {
	fullSteps := int(o.users.meanCount() / ratingsPerStep)
	grid := min(max(fullSteps-fullSteps%2, coarsestGrid), finestGrid) // even, so that two cores share it equally
	s := &sgd{
		objective:   o,
		grid:        grid,
		userCuts:    parallel.Parts(o.users.ratings.Start, grid),
		itemCuts:    parallel.Parts(o.items.ratings.Start, grid),
		starts:      make([][]int32, grid+1),
		ones:        ones(o.users.vectors.Stride),
		usersBefore: kernel.NewMatrix(o.users.vectors.Rows, o.columns()),
		itemsBefore: kernel.NewMatrix(o.items.vectors.Rows, o.columns()),
		rate:        rate,
	}
	for cut := range s.starts {
		s.starts[cut] = make([]int32, o.users.vectors.Rows)
	}
	byUser := o.users.ratings
	byUser.EachRow(func(u int) {
		index, _ := byUser.Row(u)
		for cut, item := range s.itemCuts {
			at, _ := slices.BinarySearch(index, int32(item))
			s.starts[cut][u] = byUser.Start[u] + int32(at)
		}
	})
	return s
}

func (s *sgd) state() state {
	return state{
		matrices: []kernel.Matrix{s.users.vectors, s.items.vectors, s.usersBefore, s.itemsBefore},
		numbers:  []*float64{&s.rate, &s.value},
	}
}

// step runs an epoch. If that blows up, as a few outlying ratings can make it do, it is taken back and
// run again at half the rate.
func (s *sgd) step(epoch int) float64 {
	extrapolate(s.users.vectors, s.usersBefore, momentum(epoch))
	extrapolate(s.items.vectors, s.itemsBefore, momentum(epoch))
	if epoch == 0 {
		s.value = float64(len(s.users.ratings.Index)) / 2 // J without factors
	}
	for range mostRetries {
		value := s.runEpoch(epoch)
		if value <= blownUp*s.value+1 { // the 1 allows for noise in a J near zero
			s.slowDown(epoch, value)
			s.value = value
			return s.inRatingScale(value)
		}
		s.users.vectors.CopyFrom(s.usersBefore)
		s.items.vectors.CopyFrom(s.itemsBefore)
		before := s.exactValue()
		if before > badStart*s.value {
			s.value = before
		} else {
			s.rate /= 2
		}
	}
	return math.NaN()
}

// momentum is μ. It rises as in Nesterov's method, once the early epochs are over.
func momentum(epoch int) float32 {
	late := float32(max(epoch-earlyEpochs, 0))
	return min(late/(late+2), mostMomentum)
}

// extrapolate sets before to the vectors, and moves them on by a share of the way that they came from there.
func extrapolate(vectors, before kernel.Matrix, share float32) {
	if share == 0 {
		before.CopyFrom(vectors)
		return
	}
	vectors.EachRow(func(r int, row []float32) {
		earlier := before.Row(r)
		for f, now := range row {
			row[f] += share * (now - earlier[f])
			earlier[f] = now
		}
	})
}

// slowDown sets the rate for the next epoch, after one that ended at the given J.
func (s *sgd) slowDown(epoch int, value float64) {
	switch {
	case epoch < earlyEpochs:
		s.rate *= float64(1+epoch) / float64(2+epoch)
	case value >= s.value:
		s.rate *= slowing
	}
}

// stepSizes holds one side's η for an epoch: rows[r]·columns[f], negative so that a step goes downhill.
type stepSizes struct{ rows, columns []float32 }

// stepSizes makes an epoch's steps on a typical row add up to as many Newton steps as the rate says.
func (s *sgd) stepSizes(of *side) stepSizes {
	sizes := stepSizes{rows: make([]float32, of.vectors.Rows), columns: s.newVector()}
	meanCount := of.meanCount()
	degreesOfFreedom := 0.0 // how many columns the penalty leaves free
	for f, curvature := range of.curvature() {
		ridge := s.lambda*s.isFactor[f] + of.damping[f]
		sizes.columns[f] = 1 / max(curvature+ridge/float32(meanCount), flattestColumn)
		if of.learns(f) {
			degreesOfFreedom += float64(curvature * sizes.columns[f])
		}
	}
	for r := range sizes.rows {
		count := math.Sqrt(float64(of.ratings.Count(r)) * meanCount) // between the row's own and the mean
		sizes.rows[r] = -float32(s.rate / (count + freedomWeight*degreesOfFreedom))
	}
	return sizes
}

// descent is one worker's part of an epoch.
type descent struct {
	*sgd
	userSteps, itemSteps     stepSizes
	gradient, push, divisors []float32
}

// runEpoch returns J with each error as it was met, which is a little above J at the end.
func (s *sgd) runEpoch(epoch int) float64 {
	userSteps := s.stepSizes(&s.users)
	itemSteps := s.stepSizes(&s.items)
	newDescent := func() *descent {
		scratch := kernel.NewMatrix(3, s.columns())
		return &descent{
			sgd:       s,
			userSteps: userSteps,
			itemSteps: itemSteps,
			gradient:  scratch.Row(0),
			push:      scratch.Row(1),
			divisors:  scratch.Row(2),
		}
	}
	squares := make([]float64, s.grid)
	for _, diagonal := range random.New(s.problem.Seed, epoch).Perm(s.grid) {
		parallel.With(s.grid, newDescent, func(d *descent, row int) {
			squares[row] += d.descend(row, (row+diagonal)%s.grid)
		})
	}
	return total(squares)/2 + s.penalty(&s.users) + s.penalty(&s.items)
}

// descend steps through one block of the grid, and returns the squared errors that it met.
func (d *descent) descend(row, column int) float64 {
	byUser := d.users.ratings
	starts, ends := d.starts[column], d.starts[column+1]
	endUser := d.userCuts[row+1]
	squares := 0.0
	for u := d.userCuts[row]; u < endUser; u++ {
		soon := starts[min(u+usersAhead, endUser-1)]
		kernel.Prefetch(byUser.Index[soon:], byUser.Value[soon:])
		if starts[u] == ends[u] {
			continue
		}
		vector := d.users.vectors.Row(u)
		for from := starts[u]; from < ends[u]; from += ratingsPerStep {
			to := min(from+ratingsPerStep, ends[u])
			// The index is capped, or the kernel would prefetch another worker's items.
			targets := d.targets(byUser.Index[from:to:to], byUser.Value[from:to])
			clear(d.gradient)
			kernel.Multiply(d.push, vector, d.itemSteps.columns)
			squares += float64(kernel.Descend(d.gradient, vector, d.items.vectors, targets, d.itemSteps.rows, d.push))
			kernel.Multiply(d.gradient, d.gradient, d.userSteps.columns)
			kernel.Add(vector, d.userSteps.rows[u], d.gradient)
		}
		d.shrink(&d.users, u, d.userSteps, float32(ends[u]-starts[u])/float32(byUser.Count(u)))
	}
	for i := d.itemCuts[column]; i < d.itemCuts[column+1]; i++ {
		d.shrink(&d.items, i, d.itemSteps, 1/float32(d.grid))
	}
	return squares
}

// shrink applies a share of a row's penalty.
func (d *descent) shrink(of *side, r int, sizes stepSizes, share float32) {
	d.setRidge(d.divisors, of, r)
	kernel.Multiply(d.divisors, d.divisors, sizes.columns)
	kernel.Combine(d.divisors, -share*sizes.rows[r], d.divisors, 1, d.ones)
	kernel.Divide(of.vectors.Row(r), of.vectors.Row(r), d.divisors)
}
