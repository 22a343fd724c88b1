package report

import (
	"cmp"
	"fmt"
	"image"
	"image/color"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

func iterationPlot() *plot.Plot {
	p := newPlot("iteration", "objective")
	p.X.Tick.Marker = plot.TickerFunc(func(from, to float64) (all []plot.Tick) {
		step := 1
		for j := 0; float64(6*step) < to; j++ {
			step = step * []int{4, 5, 4}[j%3] / 2 // 1, 2, 5, 10, 20…
		}
		for n := step; float64(n) <= to; n += step {
			all = append(all, plot.Tick{Value: float64(n), Label: fmt.Sprint(n)})
		}
		return all
	})
	return p
}

// curve keeps every early iteration, and fewer of the later ones.
func curve(objectives []float64) (points plotter.XYs) {
	for n := 0; n < len(objectives); n += 1 + n/100 {
		points = append(points, plotter.XY{X: float64(n + 1), Y: objectives[n]})
	}
	return points
}

func learningCurve(course *stages.Course) figure {
	return lineFigure("The learning curve: the objective after each iteration.", iterationPlot(), series{points: curve(course.Objectives)})
}

func searchCurve(course *stages.Course) figure {
	p, line, lambdas := newPlot("lambda", "RMSE within the training rows"), series{}, []float64{}
	for _, t := range slices.SortedFunc(slices.Values(course.Trials), func(a, b stages.Trial) int { return cmp.Compare(a.Lambda, b.Lambda) }) {
		line.points, lambdas = append(line.points, plotter.XY{X: t.Lambda, Y: t.RMSE}), append(lambdas, t.Lambda)
	}
	logAxis(&p.X, lambdas)
	return lineFigure("The search for lambda, on a tenth of the training rows.", p, line)
}

func errorByPopularity(errors *stages.Errors) figure {
	p, model, baseline := newPlot("training ratings of the item, at least", "RMSE"), series{name: "model"}, series{name: "baseline"}
	var positions []float64
	fullest := slices.MaxFunc(errors.ByPopularity, func(a, b stages.Tally) int { return a.Rows - b.Rows })
	enough := min(20, 1+fullest.Rows/10) // fewer rows would show only noise
	for digits, tally := range errors.ByPopularity {
		if x := float64(digits); tally.Rows >= enough {
			positions = append(positions, x)
			model.points = append(model.points, plotter.XY{X: x, Y: tally.RMSE()})
			baseline.points = append(baseline.points, plotter.XY{X: x, Y: errors.Baseline[digits].RMSE()})
		}
	}
	p.X.Tick.Marker = ticks(9, positions, func(j int) string { return fmt.Sprint(1 << int(positions[j]) >> 1) })
	return lineFigure("Error by how many ratings an item has.", p, model, baseline)
}

// ranks gives each row its place when the rows are sorted by falling count.
func ranks(counts []int32) []int {
	order, rank := make([]int, len(counts)), make([]int, len(counts))
	for r := range order {
		order[r] = r
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
	for place, r := range order {
		rank[r] = place
	}
	return rank
}

func ratingMatrix(t *ratings.Table) figure {
	users, items, summary := len(t.Users), len(t.Items), t.ByUser.Summarize()
	width, height := min(users, 320), min(items, 240)
	columns, rows := ranks(t.ByUser.Counts()), ranks(t.ByUser.ColumnCounts())
	sums, sizes := make([]float64, width*height), make([]float64, width*height)
	for u := range users {
		index, values := t.ByUser.Row(u)
		for j, i := range index {
			bin := (height-1-rows[i]*height/items)*width + columns[u]*width/users
			sums[bin], sizes[bin] = sums[bin]+float64(values[j]), sizes[bin]+1
		}
	}
	picture, fullest := image.NewNRGBA(image.Rect(0, 0, width, height)), slices.Max(sizes)
	low, high := colours[3], colours[0]
	for bin, size := range sizes {
		if size > 0 {
			x := (sums[bin]/size - float64(summary.Min)) / max(float64(summary.Max-summary.Min), 1e-300)
			mix := func(a, b uint8) uint8 { return uint8(float64(a) + x*(float64(b)-float64(a))) }
			fill := uint8(255 * (0.25 + 0.75*math.Sqrt(size/fullest)))
			picture.SetNRGBA(bin%width, bin/width, color.NRGBA{mix(low.R, high.R), mix(low.G, high.G), mix(low.B, high.B), fill})
		}
	}
	p := newPlot("users, most active first", "items, most rated first")
	p.Add(plotter.NewImage(picture, 0, 0, float64(users), float64(items)))
	caption := "The items × users rating matrix: orange is low, blue is high, white is unrated."
	if width < users || height < items {
		caption += " A dot shows the mean of a bin, and is paler the emptier that is."
	}
	return figure{caption, p}
}

// histogram has a bar for each rating or, if there are many different ones, for each of twenty ranges.
func histogram(t *ratings.Table) figure {
	const most = 20
	counts, summary := map[float32]float64{}, t.ByUser.Summarize()
	for _, v := range t.ByUser.Value {
		if counts[v]++; len(counts) > most {
			break
		}
	}
	if step := (summary.Max - summary.Min) / most; len(counts) > most {
		clear(counts)
		middle := func(bin int) float32 { return summary.Min + step*(float32(bin)+0.5) }
		for bin := range most {
			counts[middle(bin)] = 0
		}
		for _, v := range t.ByUser.Value {
			counts[middle(min(int((v-summary.Min)/step), most-1))]++
		}
	}
	var heights plotter.Values
	var labels []any
	for _, v := range slices.Sorted(maps.Keys(counts)) {
		heights, labels = append(heights, 100*counts[v]/float64(t.Len())), append(labels, float64(v))
	}
	bars, _ := plotter.NewBarChart(heights, 190/vg.Length(len(heights)+1))
	bars.Color, bars.LineStyle.Width = colours[0], 0
	p := newPlot("rating", "% of ratings")
	p.Add(bars)
	p.X.Tick.Marker = nominal(labels)
	return figure{"The rating histogram.", p}
}
