package stages_test

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/testkit"
	"github.com/cofipipe/cofipipe/stages/sweep"
)

var (
	shapeCount = flag.Int("shapes", 3, "how many generated shapes the defaults must suit")
	firstShape = flag.Int("first-shape", 1, "seed of the first of them")
)

// Shares of the baseline's RMSE.
const (
	behindBaseline = 0.005
	behindBest     = 0.03
)

// scoreShape fits only the rating model, with the shape's own split.
func scoreShape(t *testing.T, all []stages.Rating, shape testkit.World, settings stages.Settings) *stages.Run {
	t.Helper()
	if shape.Drift > 0 {
		settings["split"] = "time"
	}
	return score(t, all, settings)
}

func TestDefaultsSuitGeneratedShapes(t *testing.T) {
	for seed := *firstShape; seed < *firstShape+*shapeCount; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			shape := testkit.AnyWorld(uint64(seed))
			all := shape.Ratings()
			run := scoreShape(t, all, shape, stages.Settings{})
			rmse, baseline := run.Metrics.RMSE, run.Metrics.BaselineRMSE
			gaps := map[string]float64{"sweep": (rmse - bestByHand(t, all, shape, baseline)) / baseline}
			for _, solver := range solvers[1:] {
				gaps[solver] = (scoreShape(t, all, shape, stages.Settings{"solver": solver}).Metrics.RMSE - rmse) / baseline
			}
			t.Logf("%+v: %.4f of the baseline; gaps %v", shape, rmse/baseline, gaps)
			atMost(t, "the RMSE over the baseline's", rmse/baseline, 1+behindBaseline)
			for name, gap := range gaps {
				atMost(t, "the gap of "+name, gap, behindBest)
			}
		})
	}
}

// bestByHand returns the lowest test RMSE of a wide grid of lambdas and dampings.
func bestByHand(t *testing.T, all []stages.Rating, shape testkit.World, baseline float64) float64 {
	best := math.Inf(1)
	for _, damping := range []float64{0.1, 3} {
		for lambda := baseline / 8; lambda < 100*baseline; lambda *= 1.6 {
			rmse := scoreShape(t, all, shape, stages.Settings{"lambda": lambda, "damping": damping}).Metrics.RMSE
			best = min(best, rmse)
		}
	}
	return best
}

func TestDefaultsSuitTheReportedShapes(t *testing.T) {
	t.Parallel()
	for name, most := range map[string]float64{
		"clean": 0.05, "prices": 8.4, "drift": 0.738, "groups": 0.632, "midnoise": 0.653, "sparse": 0.152, "thin": 0.425,
	} {
		p := newProject(t)
		settings := stages.Settings{"input": testkit.RealFile(t, "shapes/"+name+".csv.gz")}
		if name == "drift" {
			settings["split"] = "time"
		}
		for _, solver := range []string{"als", "sgd"} {
			settings["solver"] = solver
			atMost(t, solver+" on "+name, rate(t, p, settings).Metrics.RMSE, most)
		}
	}
}

func TestAPlainSweepIsNoWorseThanARunWithNoSettings(t *testing.T) {
	t.Parallel()
	for name, shape := range map[string]testkit.World{
		"little noise":  {Users: 200, Items: 150, Count: 6000, Rank: 5, Noise: 0.2, Seed: 1},
		"large offsets": {Users: 200, Items: 150, Count: 12000, Rank: 2, Noise: 0.5, Prices: 1.2, Seed: 3},
	} {
		all := shape.Ratings()
		settings := stages.Settings{"rank-by": "rating", "test-fraction": 0.2}
		swept := testkit.Must(sweep.Run(t.Context(), newProject(t), sweep.Request{Ratings: all, Settings: settings}))
		plain := scoreShape(t, all, shape, stages.Settings{}).Metrics
		atMost(t, "the sweep's RMSE with "+name, swept.Best.Metrics.RMSE, plain.RMSE+behindBest*plain.BaselineRMSE)
		numbered := slices.DeleteFunc(swept.Cells, func(c *sweep.Cell) bool { return c.Params["lambda"] == "auto" })
		best := slices.MinFunc(numbered, func(a, b *sweep.Cell) int { return cmp.Compare(*a.Value, *b.Value) })
		if lambdas := (&sweep.Verdict{Cells: numbered}).Values("lambda"); best.Params["lambda"] == lambdas[0] {
			t.Errorf("with %s, the best of %v is the first", name, lambdas)
		}
	}
}

func TestTheDampingIsChosenWhereItemsDifferFarMoreThanTheNoise(t *testing.T) {
	shape := testkit.World{Users: 300, Items: 600, Count: 9000, Rank: 2, Noise: 0.5, Prices: 1.2, Seed: 3}
	chosen := scoreShape(t, shape.Ratings(), shape, stages.Settings{"lambda": 1e6, "damping": "auto"})
	usual := scoreShape(t, shape.Ratings(), shape, stages.Settings{"lambda": 1e6})
	atMost(t, "the RMSE with a chosen damping", chosen.Metrics.RMSE, 0.98*usual.Metrics.RMSE)
	if damping := chosen.Fit.ItemDamping; !(0 < damping && damping < 1) {
		t.Errorf("the items' damping is %v", damping)
	}
}
