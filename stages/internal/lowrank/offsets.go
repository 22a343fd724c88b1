package lowrank

import (
	"math"

	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// The kinds of offsets.
const (
	Baseline = "baseline"  // the mean, and a damped bias for each user and item
	ItemMean = "item-mean" // each item's plain mean
	None     = "none"
)

// baselinePasses of alternating means bring the biases' RMSE within 0.0001 of its limit.
const baselinePasses = 4

// FitOffsets learns offsets of the given kind from ratings held both ways.
func FitOffsets(kind string, damping float64, byUser, byItem *ratings.Matrix) Offsets {
	mean := float32(byUser.Summarize().Mean)
	o := Offsets{Kind: kind, Mean: mean, Damping: damping}
	if kind == None {
		o = Offsets{Kind: kind, Unrated: mean}
	}
	return o.Refit(o.Dampings(), byUser, byItem, tune.Held{})
}

// Refit returns the offsets of the same kind and mean that the ratings give without the held ones.
func (o Offsets) Refit(dampings Dampings, byUser, byItem *ratings.Matrix, held tune.Held) Offsets {
	o.Damping = dampings.Users // it is kept for new users
	o.Users = make([]float32, byUser.Rows())
	passes := 1
	if o.Learned() {
		passes = baselinePasses
	}
	for range passes {
		o = o.Alternate(dampings, byUser, byItem, held)
	}
	return o
}

// Alternate fits the items' offsets to the users', and then the users' to those, leaving out the held ratings.
func (o Offsets) Alternate(dampings Dampings, byUser, byItem *ratings.Matrix, held tune.Held) Offsets {
	switch o.Kind {
	case None:
		o.Items = make([]float32, byItem.Rows())
	case ItemMean:
		o.Items = o.means(byItem, held.ByItem, o.Users, 0)
	case Baseline:
		o.Items = o.means(byItem, held.ByItem, o.Users, dampings.Items)
		o.Users = o.means(byUser, held.ByUser, o.Items, dampings.Users)
	}
	return o
}

// Learned says whether a fit goes on refining the offsets.
func (o *Offsets) Learned() bool { return o.Kind == Baseline }

// means returns for each row the damped mean of what the columns' offsets leave of its ratings.
func (o *Offsets) means(m *ratings.Matrix, held tune.HeldRows, columns []float32, damping float64) []float32 {
	means, mean := make([]float32, m.Rows()), o.Mean
	sum := func(index []int32, values []float32) (sum float64) {
		for j, c := range index {
			sum += float64(values[j] - mean - columns[c])
		}
		return sum
	}
	m.EachRow(func(r int) {
		heldIndex, heldValues := held.Row(r)
		count := m.Count(r) - len(heldIndex)
		if count > 0 {
			means[r] = float32((sum(m.Row(r)) - sum(heldIndex, heldValues)) / (float64(count) + damping))
		}
	})
	return means
}

// Squares sums the squares of one user's ratings less their offsets.
func (o *Offsets) Squares(byUser *ratings.Matrix, u int) (sum float64) {
	index, values := byUser.Row(u)
	offset := o.Mean + o.Users[u]
	for j, i := range index {
		residual := float64(values[j] - offset - o.Items[i])
		sum += residual * residual
	}
	return sum
}

// Spread is the root mean square of the ratings less their offsets, or 1 if nothing is left.
func (o *Offsets) Spread(byUser *ratings.Matrix) float64 {
	squares := byUser.Sum(func(u int) float64 { return o.Squares(byUser, u) })
	if squares == 0 {
		return 1
	}
	return math.Sqrt(squares / float64(len(byUser.Value)))
}
