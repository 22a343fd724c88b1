package sweep

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// negligible is the share of the best value under which a gap is a tie, however sure it is.
const negligible = 0.001

// Verdict is a set of cells, judged against the best of them.
type Verdict struct {
	By    string   `json:"by"` // the name of the metric
	Cells []*Cell  `json:"cells"`
	Axes  []string `json:"axes"` // the settings in which they differ
}

// Metric returns the metric by which the cells were judged.
func (v *Verdict) Metric() *metric.Metric { return metric.Find(v.By) }

// Cell is one combination of settings, scored on the same rows as the others.
type Cell struct {
	Params stages.Settings `json:"params"`
	// Value is the verdict's metric, or nil if the fit failed. In a sweep it is the mean of the Folds, and
	// so are the other figures. JSON has it under the metric's name.
	Value     *float64   `json:"-" msgpack:"RMSE"`
	Gap       float64    `json:"difference"` // the value less the best one
	Interval  [2]float64 `json:"interval"`   // 95%, of the gap, resampling users
	Best      bool       `json:"is_best"`
	Tied      bool       `json:"tied_with_best"` // the interval includes zero, or the gap is under 0.1%
	Converged bool       `json:"converged"`
	Failed    string     `json:"failed,omitempty"`

	// A figure that is not known is nil. Store format 1 has few of them.
	Folds     []float64          `json:"folds,omitempty"`      // the metric on each
	SD        *float64           `json:"sd,omitempty"`         // of two or more folds, as of a sample
	TrainRMSE *float64           `json:"train_rmse,omitempty"` // on the rows that the fit has seen
	Baseline  *float64           `json:"baseline,omitempty"`   // the metric of the offsets alone, or of the most popular items
	Others    map[string]float64 `json:"-"`                    // the other metrics by name, under which JSON has them

	Run        *stages.Run `json:"run,omitempty"`  // in a comparison of runs
	Name       string      `json:"name,omitempty"` // in its place, for another tool's predictions
	Objectives []float64   `json:"-"`

	by   *metric.Metric
	sums metric.Sums
}

// value is the mean of the cell's folds or, if it has none, the metric of its sums.
func (c *Cell) value() float64 {
	if len(c.Folds) > 0 {
		return stat.Mean(c.Folds, nil)
	}
	return c.sums.Value(c.by)
}

// Behind is how much worse than the best the cell is, whichever way its metric runs.
func (c *Cell) Behind() float64 { return math.Abs(c.Gap) }

// MarshalJSON adds the cell's metrics under their names.
func (c *Cell) MarshalJSON() ([]byte, error) {
	type fields Cell
	own, err := json.Marshal((*fields)(c))
	if err != nil {
		return nil, err
	}
	metrics, err := json.Marshal(c.metrics())
	if err != nil {
		return nil, err
	}
	// Two objects become one.
	return slices.Concat(metrics[:len(metrics)-1], []byte(","), own[1:]), nil
}

// Figure returns the cell's value of any metric, or nil.
func (c *Cell) Figure(m *metric.Metric) *float64 {
	if m == c.by {
		return c.Value
	}
	if value, ok := c.Others[m.Name]; ok {
		return &value
	}
	return nil
}

// metrics returns the verdict's metric, and any other that the cell has.
func (c *Cell) metrics() map[string]*float64 {
	values := map[string]*float64{}
	for name, value := range c.Others {
		values[name] = &value
	}
	values[c.by.Name] = c.Value
	return values
}

// judge finds the best of the cells, and how far behind it each other one is.
func judge(by *metric.Metric, cells []*Cell) Verdict {
	v := Verdict{By: by.Name, Cells: cells, Axes: axesOf(cells)}
	var fitted []*Cell
	for _, cell := range cells {
		cell.by = by
		if cell.Failed == "" {
			cell.Value = new(cell.value())
			fitted = append(fitted, cell)
		}
	}
	if len(fitted) == 0 {
		return v
	}
	best := slices.MinFunc(fitted, func(a, b *Cell) int { return by.Compare(*a.Value, *b.Value) })
	best.Best = true
	draws := newBootstrap(by, best.sums)
	parallel.For(len(fitted), func(j int) {
		cell := fitted[j]
		cell.Gap = *cell.Value - *best.Value
		cell.Interval = draws.interval(cell.sums)
		// The root of a mean over folds is not quite the mean of their roots, which the interval is about.
		gapOfSums := cell.sums.Value(by) - best.sums.Value(by)
		floats.AddConst(cell.Gap-gapOfSums, cell.Interval[:])
		mayBeZero := cell.Interval[0] <= 0 && 0 <= cell.Interval[1]
		cell.Tied = mayBeZero || cell.Behind() < *best.Value*negligible
	})
	return v
}

// Winner returns the best cell, or nil if all failed.
func (v *Verdict) Winner() *Cell {
	if at := slices.IndexFunc(v.Cells, func(c *Cell) bool { return c.Best }); at >= 0 {
		return v.Cells[at]
	}
	return nil
}

// Smallest returns the cell with the fewest features among those tied with the best.
func (v *Verdict) Smallest() *Cell {
	tied := slices.DeleteFunc(slices.Clone(v.Cells), func(c *Cell) bool { return !c.Tied })
	_, features := v.PlaneAxes()
	return slices.MinFunc(tied, func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(number(a.Params[features]), number(b.Params[features])), byGap(a, b))
	})
}
