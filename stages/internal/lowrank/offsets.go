package lowrank

import (
	"math"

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
	o := Offsets{Kind: kind, Users: make([]float32, byUser.Rows()), Items: make([]float32, byItem.Rows())}
	mean := float32(byUser.Summarize().Mean)
	switch kind {
	case None:
		o.Unrated = mean
	case ItemMean:
		o.Mean = mean
		dampedMeans(o.Items, byItem, mean, o.Users, 0)
	case Baseline:
		o.Mean, o.Damping = mean, damping
		for range baselinePasses {
			dampedMeans(o.Items, byItem, mean, o.Users, damping)
			dampedMeans(o.Users, byUser, mean, o.Items, damping)
		}
	}
	return o
}

// Learned says whether a fit goes on refining the offsets.
func (o *Offsets) Learned() bool { return o.Kind == Baseline }

func dampedMeans(dst []float32, m *ratings.Matrix, mean float32, columns []float32, damping float64) {
	m.EachRow(func(r int) {
		index, values := m.Row(r)
		sum := 0.0
		for j, c := range index {
			sum += float64(values[j] - mean - columns[c])
		}
		if len(index) > 0 {
			dst[r] = float32(sum / (float64(len(index)) + damping))
		}
	})
}

// Spread is the root mean square of the ratings less their offsets, or 1 if nothing is left.
func (o *Offsets) Spread(byUser *ratings.Matrix) float64 {
	squares := byUser.Sum(func(u int) (sum float64) {
		index, values := byUser.Row(u)
		offset := o.Mean + o.Users[u]
		for j, i := range index {
			residual := float64(values[j] - offset - o.Items[i])
			sum += residual * residual
		}
		return sum
	})
	if squares == 0 {
		return 1
	}
	return math.Sqrt(squares / float64(len(byUser.Value)))
}
