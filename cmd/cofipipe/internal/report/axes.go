package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
)

func labelAxis(axis *plot.Axis, label string) {
	axis.Label.Text = label
	axis.Label.TextStyle.Font = sans
	axis.Label.Padding = 4
	axis.Tick.Label.Font = sans
}

// flatShare is the share of its values within which a line counts as flat.
const flatShare = 1e-4

// widen leaves some room at both ends of an axis, and gives a flat line a range to lie in.
func widen(axis *plot.Axis) {
	const share = 0.05 // of the range
	room := max(share*(axis.Max-axis.Min), flatShare*math.Abs(axis.Max))
	axis.Min -= room
	axis.Max += room
}

// roundTicks labels the multiples of a round step, with no more decimal places than that has.
func roundTicks(from, to float64) []plot.Tick { return ticksEvery(roundStep(from, to), from, to) }

// wholeTicks is roundTicks for counts.
func wholeTicks(from, to float64) []plot.Tick {
	return ticksEvery(max(roundStep(from, to), 1), from, to)
}

// roundStep is 1, 2 or 5 times a power of ten.
func roundStep(from, to float64) float64 {
	const mostSteps = 6
	least := (to - from) / mostSteps
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, multiple := range []float64{1, 2, 5} {
		if multiple*power >= least {
			return multiple * power
		}
	}
	return 10 * power
}

func ticksEvery(step, from, to float64) (ticks []plot.Tick) {
	places := max(0, -int(math.Floor(math.Log10(step)+1e-9))) // a power of ten may come out a hair too small
	first := math.Ceil(from / step)
	for n := range int(math.Floor(to/step)-first) + 1 {
		value := (first + float64(n)) * step
		ticks = append(ticks, plot.Tick{Value: value, Label: strconv.FormatFloat(value, 'f', places, 64)})
	}
	return ticks
}

// spaced leaves out each tick whose label would touch the one before. They must rise.
func spaced(ticks []plot.Tick) (kept plot.ConstantTicks) {
	const lettersAcross = 42 // of a chart
	for _, tick := range ticks {
		if len(kept) > 0 {
			before := kept[len(kept)-1]
			letters := 1 + float64(len(before.Label)+len(tick.Label))/2
			if tick.Value-before.Value < (ticks[len(ticks)-1].Value-ticks[0].Value)*letters/lettersAcross {
				continue
			}
		}
		kept = append(kept, tick)
	}
	return kept
}

// evenTicks labels the positions 0, 1, 2… with the values.
func evenTicks(values []any) plot.ConstantTicks {
	var ticks []plot.Tick
	for at, value := range values {
		ticks = append(ticks, plot.Tick{Value: float64(at), Label: view.Brief(value)})
	}
	return spaced(ticks)
}

// byRatio labels an axis with rising values, and returns where each lies. They are spaced by their ratios,
// and zero, which has none, lies a usual step before the rest.
func byRatio(axis *plot.Axis, values []float64) (position func(value float64) float64) {
	positive := slices.DeleteFunc(slices.Clone(values), func(value float64) bool { return value <= 0 })
	var zero float64
	if len(positive) > 0 {
		first, last := math.Log(positive[0]), math.Log(positive[len(positive)-1])
		step := shareOf(last-first, float64(len(positive)-1))
		zero = first - cmp.Or(step, 1)
	}
	position = func(value float64) float64 {
		if value <= 0 {
			return zero
		}
		return math.Log(value)
	}
	var ticks []plot.Tick
	for _, value := range values {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 3, 64), 64)
		ticks = append(ticks, plot.Tick{Value: position(value), Label: strconv.FormatFloat(rounded, 'g', -1, 64)})
	}
	axis.Tick.Marker = spaced(ticks)
	return position
}
