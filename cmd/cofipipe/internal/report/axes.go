package report

import (
	"fmt"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/cofipipe/cofipipe/cmd/cofipipe/internal/view"
)

func labelAxis(axis *plot.Axis, label string) {
	axis.Label.Text = label
	axis.Label.TextStyle.Font = sans
	axis.Label.Padding = 4
	axis.Tick.Label.Font = sans
}

// shortTicks are the default ticks, without decimals on whole numbers.
func shortTicks(from, to float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(from, to)
	for at := range ticks {
		ticks[at].Label = strings.TrimSuffix(ticks[at].Label, ".00")
	}
	return ticks
}

// iterationTicks labels the multiples of a round step: 1, 2, 5, 10, 20 and so on.
func iterationTicks(_, last float64) []plot.Tick {
	const mostTicks = 6
	step := roundStep(last / mostTicks)
	var ticks []plot.Tick
	for n := step; float64(n) <= last; n += step {
		ticks = append(ticks, plot.Tick{Value: float64(n), Label: strconv.Itoa(n)})
	}
	return ticks
}

func roundStep(least float64) int {
	for power := 1; ; power *= 10 {
		for _, step := range []int{power, 2 * power, 5 * power} {
			if float64(step) >= least {
				return step
			}
		}
	}
}

// thinned keeps every nth tick, so that no more than fit are left.
func thinned(ticks []plot.Tick, fit int) plot.ConstantTicks {
	every := (len(ticks) + fit - 1) / fit
	var kept plot.ConstantTicks
	for at := 0; at < len(ticks); at += every {
		kept = append(kept, ticks[at])
	}
	return kept
}

// evenTicks labels the positions 0, 1, 2… with the values.
func evenTicks(values []any) plot.ConstantTicks {
	const mostTicks = 12
	var ticks []plot.Tick
	for at, value := range values {
		ticks = append(ticks, plot.Tick{Value: float64(at), Label: view.Brief(value)})
	}
	return thinned(ticks, mostTicks)
}

// scaleForLambdas spaces rising lambdas by ratio, unless one is zero, and labels them.
func scaleForLambdas(axis *plot.Axis, lambdas []float64) {
	const mostTicks = 7
	if len(lambdas) > 1 && lambdas[0] > 0 {
		axis.Scale = plot.LogScale{}
	}
	var ticks []plot.Tick
	for _, lambda := range lambdas {
		ticks = append(ticks, plot.Tick{Value: lambda, Label: fmt.Sprintf("%.3g", lambda)})
	}
	axis.Tick.Marker = thinned(ticks, mostTicks)
}
