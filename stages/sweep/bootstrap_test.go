package sweep

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// equalModels returns two models that are equally good. Users differ in how many rows they have and
// how hard they are, and each model suits some of them better, so treating rows as independent
// would give far too narrow an interval.
func equalModels(rng *rand.Rand) []*Cell {
	const users = 150
	cells := []*Cell{{sums: metric.NewSums()}, {sums: metric.NewSums()}}
	for user := range users {
		rows := 1 + rng.IntN(30)
		spread := 0.5 + rng.Float64()
		misfits := []float64{0.4 * rng.NormFloat64(), 0.4 * rng.NormFloat64()}
		for range rows {
			noise := spread * rng.NormFloat64()
			for j, cell := range cells {
				cell.sums.Add(strconv.Itoa(user), metric.RMSE.OfError(noise+misfits[j]), 1)
			}
		}
	}
	return cells
}

func TestTheIntervalCoversZeroForEqualModels(t *testing.T) {
	const trials = 400
	rng := rand.New(rand.NewPCG(1, 0))
	covered := 0
	for range trials {
		v := judge(metric.RMSE, equalModels(rng))
		if v.Cells[0].Interval[0] <= 0 && v.Cells[1].Interval[0] <= 0 {
			covered++
		}
	}
	testkit.Near(t, "the share of intervals that cover zero", float64(covered)/trials, 0.95, 0.025)
}

// Every user gives the second model 0.1 more, so every resampling does too.
func TestTheVerdictFollowsTheMetricsDirection(t *testing.T) {
	for by, wantBest := range map[*metric.Metric]int{metric.MAE: 0, metric.NDCG: 1} {
		cells := []*Cell{{sums: metric.NewSums()}, {sums: metric.NewSums()}}
		for user := range 50 {
			cells[0].sums.Add(strconv.Itoa(user), float64(user)/100, 1)
			cells[1].sums.Add(strconv.Itoa(user), float64(user)/100+0.1, 1)
		}
		v := judge(by, cells)
		other := cells[1-wantBest]
		wantGap := []float64{0.1, -0.1}[wantBest]
		if v.Winner() != cells[wantBest] || other.Tied {
			t.Errorf("by %s, the other cell is %+v", by.Name, other)
		}
		for _, gap := range []float64{other.Gap, other.Interval[0], other.Interval[1]} {
			testkit.Near(t, "the gap by "+by.Name, gap, wantGap, 1e-9)
		}
	}
}
