package sweep

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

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
	// Value is the verdict's metric, or nil if the fit failed. JSON has it under the metric's name.
	Value     *float64   `json:"-" msgpack:"RMSE"`
	Gap       float64    `json:"difference"` // the value less the best one
	Interval  [2]float64 `json:"interval"`   // 95%, of the gap, resampling users
	Best      bool       `json:"is_best"`
	Tied      bool       `json:"tied_with_best"` // the interval includes zero, or the gap is under 0.1%
	Converged bool       `json:"converged"`
	Failed    string     `json:"failed,omitempty"`

	Run        *stages.Run `json:"run,omitempty"` // in a comparison of runs
	Objectives []float64   `json:"-"`

	by   *metric.Metric
	sums metric.Sums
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

// metrics returns the verdict's metric, and any other that the cell's run has.
func (c *Cell) metrics() map[string]*float64 {
	values := map[string]*float64{}
	for _, m := range metric.All {
		if c.Run != nil && c.Run.Has(m) {
			value, _ := c.Run.Metrics.Value(m)
			values[m.Name] = &value
		}
	}
	values[c.by.Name] = c.Value
	return values
}

// judge finds the best of the cells by their sums, and how far behind it each other one is.
func judge(by *metric.Metric, cells []*Cell) Verdict {
	v := Verdict{By: by.Name, Cells: cells, Axes: axesOf(cells)}
	var fitted []*Cell
	for _, cell := range cells {
		cell.by = by
		if cell.Failed == "" {
			cell.Value = new(cell.sums.Value(by))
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
