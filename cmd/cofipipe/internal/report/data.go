package report

import (
	"cmp"
	"image"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// The picture of the rating matrix has at most this many pixels, which is about what a chart can show.
const (
	mostPixelsAcross = 320
	mostPixelsDown   = 240
)

// mostBars is how many bars a histogram has room for.
const mostBars = 20

// dataSection shows the ratings that a run was trained on.
func dataSection(run *stages.Run, train *ratings.Table) section {
	if run.Data.IsImplicit() {
		return section{Title: "The training rows"}.withFigures("data", choiceMatrix(train))
	}
	return section{Title: "The training ratings"}.withFigures("data", ratingMatrix(train), histogram(train))
}

func choiceMatrix(train *ratings.Table) figure {
	chart := ratingMatrix(train)
	chart.Caption = "Which users chose which items. A dot is paler the emptier its part of the matrix is."
	chart.plot.Y.Label.Text = "items, most chosen first"
	return chart
}

func ratingMatrix(train *ratings.Table) figure {
	users := len(train.Users)
	items := len(train.Items)
	width := min(users, mostPixelsAcross)
	height := min(items, mostPixelsDown)

	p := newPlot("users, most active first", "items, most rated first")
	p.X.Tick.Marker = plot.TickerFunc(wholeTicks)
	p.Y.Tick.Marker = p.X.Tick.Marker
	p.Add(plotter.NewImage(matrixPicture(train, width, height), 0, 0, float64(users), float64(items)))
	caption := "The items × users rating matrix: orange is low, blue is high, white is unrated."
	if width < users || height < items {
		caption += " A dot shows the mean of a bin, and is paler the emptier that is."
	}
	return figure{name: "matrix", Caption: caption, plot: p}
}

// pixel adds up the ratings that fall on it.
type pixel struct {
	sum   float64
	count float64
}

func matrixPicture(train *ratings.Table, width, height int) image.Image {
	const leastOpacity = 0.25 // so that a single rating shows
	pixels := binRatings(train, width, height)
	fullest := 0.0
	for _, p := range pixels {
		fullest = max(fullest, p.count)
	}
	scale := train.ByUser.Summarize()
	picture := image.NewNRGBA(image.Rect(0, 0, width, height))
	for at, p := range pixels {
		if p.count == 0 {
			continue
		}
		mean := p.sum / p.count
		dot := blend(vermilion, blue, 1-shareOf(float64(scale.Max)-mean, float64(scale.Max-scale.Min)))
		opacity := leastOpacity + (1-leastOpacity)*math.Sqrt(p.count/fullest)
		dot.A = uint8(255 * opacity)
		picture.SetNRGBA(at%width, at/width, dot)
	}
	return picture
}

// binRatings returns the pixels row by row from the top. The most active user and the most rated item
// are at the bottom left.
func binRatings(train *ratings.Table, width, height int) []pixel {
	userRanks := ranksByCount(train.ByUser.Counts())
	itemRanks := ranksByCount(train.ByUser.ColumnCounts())
	pixels := make([]pixel, width*height)
	for user, userRank := range userRanks {
		x := userRank * width / len(userRanks)
		items, values := train.ByUser.Row(user)
		for at, item := range items {
			y := height - 1 - itemRanks[item]*height/len(itemRanks)
			p := &pixels[y*width+x]
			p.sum += float64(values[at])
			p.count++
		}
	}
	return pixels
}

// fallingOrder returns the places of the values, from the highest to the lowest.
func fallingOrder[T cmp.Ordered](values []T) []int {
	order := make([]int, len(values))
	for at := range order {
		order[at] = at
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
	return order
}

// ranksByCount gives each row its place when the rows are sorted by falling count.
func ranksByCount(counts []int32) []int {
	order := fallingOrder(counts)
	ranks := make([]int, len(counts))
	for place, row := range order {
		ranks[row] = place
	}
	return ranks
}

// histogram has a bar for each rating or, if there are too many different ones, for each of equal ranges.
func histogram(train *ratings.Table) figure {
	const roomForBars = 190 // in points
	counts, fewEnough := countByValue(train.ByUser.Value)
	if !fewEnough {
		counts = countByRange(train.ByUser.Value)
	}
	if len(counts) < fewestPoints {
		return figure{}
	}
	var percents plotter.Values
	var labels []any
	for _, value := range slices.Sorted(maps.Keys(counts)) {
		percents = append(percents, 100*float64(counts[value])/float64(train.Len()))
		labels = append(labels, float64(value))
	}
	bars, _ := plotter.NewBarChart(percents, roomForBars/vg.Length(len(percents)+1)) // a run has some ratings
	bars.Color = blue
	bars.LineStyle.Width = 0

	p := newPlot("rating", "% of ratings")
	p.Add(bars)
	p.X.Tick.Marker = evenTicks(labels)
	return figure{name: "histogram", Caption: "The rating histogram.", plot: p}
}

func countByValue(values []float32) (counts map[float32]int, fewEnough bool) {
	counts = map[float32]int{}
	for _, value := range values {
		counts[value]++
		if len(counts) > mostBars {
			return nil, false
		}
	}
	return counts, true
}

// countByRange keys each range by its middle.
func countByRange(values []float32) map[float32]int {
	lowest := slices.Min(values)
	step := (slices.Max(values) - lowest) / mostBars
	var inRange [mostBars]int
	for _, value := range values {
		inRange[min(int((value-lowest)/step), mostBars-1)]++
	}
	counts := map[float32]int{}
	for bar, count := range inRange {
		middle := lowest + step*(float32(bar)+0.5)
		counts[middle] += count
	}
	return counts
}
