package lowrank

import (
	"github.com/cofipipe/cofipipe/stages/internal/tune"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	dampingRatio     = 3
	mostDampingSteps = 6
	// A damping that is one step away, or larger, must lower the squared errors by this share.
	leastDampingGain = 0.01
)

// Dampings has a β for each side.
type Dampings struct{ Users, Items float64 }

// Dampings returns the offsets' one damping for both sides.
func (o *Offsets) Dampings() Dampings { return Dampings{Users: o.Damping, Items: o.Damping} }

// BetterDampings keeps the offsets' damping for each side, unless another is clearly better. It predicts each
// rating from all the others of its row. That takes one pass for all dampings, and unlike a sample of
// validation rows it misses none of the few largest rows.
func (o *Offsets) BetterDampings(byUser, byItem *ratings.Matrix) Dampings {
	return Dampings{
		Users: betterDamping(o.Damping, o.momentsOf(byUser, o.Items)),
		Items: betterDamping(o.Damping, o.momentsOf(byItem, o.Users)),
	}
}

func betterDamping(usual float64, rows []moments) float64 {
	walk := tune.Walk{
		Ratio:     1.0 / dampingRatio,
		MostSteps: mostDampingSteps,
		Better:    func(score, than float64) bool { return score < than },
	}
	best, _ := walk.From(usual, func(damping float64) (float64, error) { return leftOutSquares(rows, damping), nil })
	// Factors take up what too much damping leaves of large offsets, which harms them more than the baseline.
	farTooMuch := best < usual/(2*dampingRatio)
	if farTooMuch || leftOutSquares(rows, best) < (1-leastDampingGain)*leftOutSquares(rows, usual) {
		return tune.Round(best)
	}
	return usual
}

// moments sum up a row's ratings, less the mean and the other side's offsets.
type moments struct{ count, sum, squares float64 }

func (o *Offsets) momentsOf(m *ratings.Matrix, columns []float32) []moments {
	all := make([]moments, m.Rows())
	m.EachRow(func(r int) {
		index, values := m.Row(r)
		row := moments{count: float64(len(index))}
		for j, c := range index {
			residual := float64(values[j] - o.Mean - columns[c])
			row.sum += residual
			row.squares += residual * residual
		}
		all[r] = row
	})
	return all
}

// leftOutSquares sums the squared error of each rating e under the offset that the rest of its row gives:
//
//	e − share · (sum − e),    share = 1 / (count − 1 + damping)
func leftOutSquares(rows []moments, damping float64) (total float64) {
	for _, row := range rows {
		share := 1 / (row.count - 1 + damping)
		own, rest := 1+share, share*row.sum
		total += own*own*row.squares - 2*own*rest*row.sum + row.count*rest*rest
	}
	return total
}
