package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

// sgd steps a user and a few items at a time. The ratings are cut into a square grid of blocks,
// and blocks that share no user and no item run side by side, in an order that the seed fixes.
//
// Step sizes adapt to each row and column through the Hessian's estimated diagonal. The penalty
// is applied as a shrinkage after each block, which is stable at any λ.
type sgd struct {
	*objective
	grid               int
	userCuts, itemCuts []int
	starts             [][]int32 // for each cut of the items, where it falls in each user's ratings
	ones               []float32
	before             [2]kernel.Matrix // the vectors at the start of the epoch
	rate, value        float64          // the first epoch's rate, and the last epoch's J
}

func newSGD(o *objective) *sgd {
	// More blocks can use more cores, but leave a user too few ratings in each to fill the kernel.
	grid := min(max(int(o.users.meanCount()/16)&^1, 4), 32)
	s := &sgd{objective: o, grid: grid, userCuts: o.users.ratings.Parts(grid), itemCuts: o.items.ratings.Parts(grid),
		starts: make([][]int32, grid+1), ones: slices.Repeat([]float32{1}, len(o.isFactor)), rate: 3.5,
		before: [2]kernel.Matrix{kernel.NewMatrix(o.users.vectors.Rows, o.rank+2), kernel.NewMatrix(o.items.vectors.Rows, o.rank+2)}}
	for c := range s.starts {
		s.starts[c] = make([]int32, o.users.vectors.Rows)
	}
	m := o.users.ratings
	m.EachRow(func(u int) {
		index, _ := m.Row(u)
		for c, item := range s.itemCuts {
			at, _ := slices.BinarySearch(index, int32(item))
			s.starts[c][u] = m.Start[u] + int32(at)
		}
	})
	return s
}

func (s *sgd) state() state {
	return state{[]kernel.Matrix{s.users.vectors, s.items.vectors}, []*float64{&s.rate, &s.value}}
}

// pace gives one side's step sizes for an epoch: rows[r]·columns[f], negative for downhill.
type pace struct{ rows, columns []float32 }

// pace makes an epoch's steps on a typical row add up to rate Newton steps. The constants were
// chosen on validation rows of real and generated sets.
func (s *sgd) pace(of *side, rate float64) pace {
	p, mean := pace{make([]float32, of.vectors.Rows), of.curvature()}, of.meanCount()
	const flattest = 0.03 // a column near zero may grow within the epoch, and a huge step would then blow it up
	freedom := 0.0        // how many columns the penalty leaves free: one rating's step must not overshoot in all together
	for f, curvature := range p.columns {
		if p.columns[f] = 1 / max(curvature+(s.lambda*s.isFactor[f]+of.damping[f])/float32(mean), flattest); of.free[f] != 0 {
			freedom += float64(curvature * p.columns[f])
		}
	}
	for r := range p.rows {
		p.rows[r] = -float32(rate / (math.Sqrt(float64(of.ratings.Count(r))*mean) + 3*freedom))
	}
	return p
}

// step takes back an epoch that blew up, as a few outlying ratings can make one do, and goes on at half the rate.
func (s *sgd) step(epoch int) float64 {
	s.before[0].CopyFrom(s.users.vectors)
	s.before[1].CopyFrom(s.items.vectors)
	if epoch == 0 {
		s.value = float64(len(s.users.ratings.Index)) / 2 // J without factors
	}
	for range 30 {
		if value := s.epoch(epoch); value <= 1.2*s.value+1 {
			s.value = value
			return s.inRatings(value)
		}
		s.users.vectors.CopyFrom(s.before[0])
		s.items.vectors.CopyFrom(s.before[1])
		if value := s.exactly(); value > 1.1*s.value { // the fault lay in the start
			s.value = value
		} else {
			s.rate /= 2
		}
	}
	return math.NaN()
}

// epoch returns J with each error as it was met, which is a little above J at the end.
func (s *sgd) epoch(epoch int) float64 {
	rate := s.rate / float64(1+epoch)
	users, items, squares := s.pace(&s.users, rate), s.pace(&s.items, rate), make([]float64, s.grid)
	for _, shift := range random.New(s.problem.Seed, epoch).Perm(s.grid) {
		parallel.With(s.grid, s.newWork, func(w *work, row int) {
			squares[row] += s.block(w, row, (row+shift)%s.grid, users, items)
		})
	}
	return total(squares)/2 + s.penalty(&s.users) + s.penalty(&s.items)
}

// block descends on one block and returns the squared errors that it met.
func (s *sgd) block(w *work, row, column int, users, items pace) (squares float64) {
	const batch, ahead = 16, 4
	m, starts, ends, push := s.users.ratings, s.starts[column], s.starts[column+1], w.direction
	for u, last := s.userCuts[row], s.userCuts[row+1]; u < last; u++ {
		soon := starts[min(u+ahead, last-1)]
		kernel.Prefetch(m.Index[soon:], m.Value[soon:])
		vector := s.users.vectors.Row(u)
		for from := starts[u]; from < ends[u]; from += batch {
			to := min(from+batch, ends[u])
			clear(w.slope)
			kernel.Multiply(push, vector, items.columns)
			t := s.targets(m.Index[from:to:to], m.Value[from:to]) // capped, or the kernel would prefetch another worker's items
			squares += float64(kernel.Descend(w.slope, vector, s.items.vectors, t, items.rows, push))
			kernel.Multiply(w.slope, w.slope, users.columns)
			kernel.Add(vector, users.rows[u], w.slope)
		}
		if starts[u] < ends[u] {
			s.shrink(w, &s.users, u, users, float32(ends[u]-starts[u])/float32(m.Count(u)))
		}
	}
	for i := s.itemCuts[column]; i < s.itemCuts[column+1]; i++ {
		s.shrink(w, &s.items, i, items, 1/float32(s.grid))
	}
	return squares
}

// shrink applies a share of a row's penalty, as an implicit step.
func (s *sgd) shrink(w *work, of *side, r int, p pace, share float32) {
	s.stiffen(w, of, r)
	kernel.Multiply(w.product, w.stiffness, p.columns)
	kernel.Combine(w.product, -share*p.rows[r], w.product, 1, s.ones)
	kernel.Divide(of.vectors.Row(r), of.vectors.Row(r), w.product)
}
