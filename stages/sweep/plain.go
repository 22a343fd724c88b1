package sweep

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/split"
)

// This file makes the grid of a plain sweep: one that lists nothing.

// The first grid. Lambdas are multiples of a typical one.
var (
	defaultFeatures  = []string{"10", "20", "50", "100"}
	defaultMultiples = []float64{0.35, 0.5, 0.7, 1, 1.4, 2}

	defaultRankFeatures = []string{"16", "32", "64", "128"}
	defaultConfidences  = []string{"2", "8", "32"}
)

// addDefaultAxes gives a grid of one cell some lambdas and feature counts, where they have a use.
func (s *sweep) addDefaultAxes(ctx context.Context, grid axes) error {
	combinations := grid.combinations()
	if len(combinations) > 1 {
		return nil
	}
	if s.subject.metric == rankingModel.metric {
		s.addUnlessGiven(grid, "rank-features", defaultRankFeatures)
		s.addUnlessGiven(grid, "rank-confidence", defaultConfidences)
		return nil
	}
	values, err := request.Values(stages.Pipeline.Schema(), combinations[0])
	if err != nil {
		return err
	}
	if values.Has("features") {
		s.addUnlessGiven(grid, "features", defaultFeatures)
	}
	if !values.Has("lambda") || grid["lambda"] != nil {
		return nil
	}
	return s.addLambdas(ctx, grid, values.Has("damping"))
}

// addLambdas suits them to the training rows' size and scale. Where the usual damping clearly does not suit
// the rows, every cell chooses its own, as a run with no settings does.
func (s *sweep) addLambdas(ctx context.Context, grid axes, hasDamping bool) error {
	const usualDamping = 3
	train, err := split.Train.Get(ctx, s.chain)
	if err != nil {
		return err
	}
	offsets := lowrank.FitOffsets(lowrank.Baseline, usualDamping, &train.ByUser, train.ByItem())
	better := offsets.BetterDampings(&train.ByUser, train.ByItem())
	if hasDamping && better != offsets.Dampings() {
		s.addUnlessGiven(grid, "damping", []string{settings.Auto})
	}
	typical := solver.NoiseLambda(&train.ByUser, offsets.Spread(&train.ByUser))
	var lambdas []string
	for _, multiple := range defaultMultiples {
		lambdas = append(lambdas, settings.FormatNumber(twoDigits(multiple*typical)))
	}
	s.addUnlessGiven(grid, "lambda", lambdas)
	return nil
}

func (s *sweep) addUnlessGiven(grid axes, name string, values []string) {
	if grid[name] == nil {
		grid[name] = values
		s.own = append(s.own, name)
	}
}

func twoDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 2, 64), 64) // it parses whatever it formats
	return rounded
}

// ladder says how a list goes on beyond its ends.
type ladder struct {
	ratio float64
	round func(float64) float64
	// leastGain is the share by which the best cell must beat its neighbour, for another step to be worth a fit.
	leastGain float64
}

var ladders = map[string]ladder{
	"lambda":          {ratio: math.Sqrt2, round: twoDigits, leastGain: negligible / 100},
	"features":        {ratio: 2, round: math.Round, leastGain: negligible},
	"rank-confidence": {ratio: 4, round: twoDigits, leastGain: negligible},
	"rank-features":   {ratio: 2, round: math.Round, leastGain: 10 * negligible}, // NDCG is noisier, and the fits dearer
}

// longestList ends the widening on data without noise, where ever less lambda is better.
const longestList = 24

// search widens the sweep's own lists until the best cell is inside them, and then tries a run with no settings.
func (s *sweep) search(ctx context.Context, grid axes, result *Result) error {
	for s.widen(grid, &result.Verdict) {
		if err := s.addCells(ctx, grid); err != nil {
			return err
		}
		if err := s.scoreNewCells(ctx, result); err != nil {
			return err
		}
	}
	if !slices.Contains(s.own, "lambda") || result.Winner() == nil {
		return nil
	}
	return s.tryAuto(ctx, result)
}

// autoGain is the share by which the cell of tryAuto must beat the grid, to be worth a row and a column of its own.
const autoGain = 5 * negligible

// tryAuto adds the cell that leaves lambda to the fit, if that clearly beats the grid. It can, since that fit
// also finds how many of its features to use.
func (s *sweep) tryAuto(ctx context.Context, result *Result) error {
	before := *result
	best := slices.Index(result.Cells, result.Winner())
	if err := s.addCells(ctx, s.order.Grid); err != nil {
		return err
	}
	if err := s.scoreNewCells(ctx, result); err != nil {
		return err
	}
	if grid := result.Cells[best]; grid.Behind() < *grid.Value*autoGain {
		s.cells[len(before.Cells)].Close()
		s.cells = s.cells[:len(before.Cells)]
		*result = before
	}
	return nil
}

// widen adds a value beyond each end of the sweep's own lists at which the best cell lies, and says whether it did.
func (s *sweep) widen(grid axes, v *Verdict) (widened bool) {
	if v.Winner() == nil {
		return false
	}
	for _, edge := range v.Edges() {
		name := edge.Setting
		if !slices.Contains(s.own, name) || len(grid[name]) >= longestList {
			continue
		}
		next, isWorthIt := ladders[name].beyond(v.Line(name), edge)
		setting, _ := stages.Schema.Lookup(name)
		value, err := setting.Parse(next) // it fails past the setting's range
		if isWorthIt && err == nil && !slices.Contains(grid[name], value) {
			grid[name] = append(grid[name], value)
			widened = true
		}
	}
	return widened
}

// beyond returns the next value past the end of a line of cells.
func (l ladder) beyond(line []*Cell, edge Edge) (next float64, isWorthIt bool) {
	if len(line) < 2 { // the others have failed
		return 0, false
	}
	ratio := 1 / l.ratio
	if edge.Highest {
		slices.Reverse(line)
		ratio = l.ratio
	}
	best, neighbour := line[0], line[1]
	return l.round(number(best.Params[edge.Setting]) * ratio), neighbour.Behind() > *best.Value*l.leastGain
}
