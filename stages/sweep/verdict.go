package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/random"
)

const (
	resamples  = 1000
	negligible = 0.001 // a share of the best RMSE
)

// Cell is one combination of settings, scored on the same rows as the others.
type Cell struct {
	Params    stages.Settings `json:"params"`
	RMSE      *float64        `json:"rmse"` // nil if it failed
	Gap       float64         `json:"difference"`
	Interval  [2]float64      `json:"interval"` // 95%, of the gap to the best, resampling users
	Best      bool            `json:"is_best"`
	Tied      bool            `json:"tied_with_best"` // the interval includes zero, or the gap is under 0.1%
	Converged bool            `json:"converged"`
	Failed    string          `json:"failed,omitempty"`

	Run        *stages.Run `json:"run,omitempty"` // in a comparison of runs
	Objectives []float64   `json:"-"`
}

// Verdict is a set of cells, judged against the best of them.
type Verdict struct {
	Cells []*Cell  `json:"cells"`
	Axes  []string `json:"axes"` // the settings in which they differ
}

func newVerdict(cells []*Cell) Verdict {
	v := Verdict{cells, []string{}}
	for _, s := range stages.Schema.Settings {
		// A setting that is absent for want of a use is no difference, but a file that is absent is.
		lacking := s.Stage == "ingest" && slices.ContainsFunc(cells, func(c *Cell) bool { return c.Params[s.Name] == nil })
		if values := v.Values(s.Name); s.Stage != "export" && (len(values) > 1 || len(values) == 1 && lacking) {
			v.Axes = append(v.Axes, s.Name)
		}
	}
	return v
}

func judge(cells []*Cell, pools []stages.Pools) Verdict {
	v, best := newVerdict(cells), -1
	for c, cell := range cells {
		if cell.Failed == "" {
			cell.RMSE = new(math.Sqrt(floats.Sum(pools[c].Squares) / floats.Sum(pools[c].Rows)))
			if best < 0 || *cell.RMSE < *cells[best].RMSE {
				best = c
			}
		}
	}
	if best < 0 {
		return v
	}
	resampled := resampler(pools[best].Rows)
	bestRMSEs := resampled(pools[best].Squares)
	parallel.For(len(cells), func(c int) {
		if cell := cells[c]; cell.Failed == "" {
			gaps := resampled(pools[c].Squares)
			floats.Sub(gaps, bestRMSEs)
			slices.Sort(gaps)
			cell.Gap, cell.Interval = *cell.RMSE-*cells[best].RMSE, [2]float64{gaps[resamples/40], gaps[resamples-1-resamples/40]}
			cell.Best, cell.Tied = c == best, cell.Interval[0] <= 0 || cell.Gap < negligible**cells[best].RMSE
		}
	})
	return v
}

// resampler draws the pools of users that have rows with replacement, many times. The function it
// returns gives a model's RMSE in each draw, so that any two models are compared on the same users.
func resampler(rows []float64) func(squares []float64) []float64 {
	occupied := func(values []float64) (kept []float64) {
		for pool, n := range rows {
			if n > 0 {
				kept = append(kept, values[pool])
			}
		}
		return kept
	}
	sizes, stream := occupied(rows), random.New()
	draws, totals := make([][]float64, resamples), make([]float64, resamples)
	for d := range draws {
		draws[d] = make([]float64, len(sizes))
		for range sizes {
			draws[d][stream.IntN(len(sizes))]++
		}
		totals[d] = floats.Dot(draws[d], sizes)
	}
	return func(squares []float64) (rmses []float64) {
		squares = occupied(squares)
		for d, times := range draws {
			rmses = append(rmses, math.Sqrt(floats.Dot(times, squares)/totals[d]))
		}
		return rmses
	}
}

// Values returns the distinct values that the cells have for a setting, numbers first and rising.
func (v *Verdict) Values(name string) (values []any) {
	for _, cell := range v.Cells {
		if value, ok := cell.Params[name]; ok && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	slices.SortStableFunc(values, func(a, b any) int { return cmp.Compare(number(a), number(b)) })
	return values
}

// number sorts words after all numbers.
func number(value any) float64 {
	if n, ok := value.(float64); ok {
		return n
	}
	return math.Inf(1)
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
	return slices.MinFunc(tied, func(a, b *Cell) int {
		return cmp.Or(cmp.Compare(number(a.Params["features"]), number(b.Params["features"])), cmp.Compare(a.Gap, b.Gap))
	})
}

// Edge is a setting whose best value is the least or greatest that was tried.
type Edge struct {
	Setting string
	Highest bool
}

// Edges says in which directions a better cell may lie beyond the grid.
func (v *Verdict) Edges() (edges []Edge) {
	for _, name := range []string{"lambda", "features", "lambda-exponent", "damping"} {
		line := Verdict{Cells: slices.DeleteFunc(slices.Clone(v.Cells), func(c *Cell) bool { return v.apartFrom(c, name) != v.apartFrom(v.Winner(), name) })}
		values := slices.DeleteFunc(line.Values(name), func(value any) bool { return math.IsInf(number(value), 1) })
		if best := v.Winner().Params[name]; len(values) > 1 && (best == values[0] && best != 0.0 || best == values[len(values)-1]) {
			edges = append(edges, Edge{name, best != values[0]})
		}
	}
	return edges
}

// At returns the best cell with the given lambda and features, or nil.
func (v *Verdict) At(lambda, features any) (best *Cell) {
	for _, c := range v.Cells {
		if c.Params["lambda"] == lambda && c.Params["features"] == features && (best == nil || best.RMSE == nil || c.RMSE != nil && c.Gap < best.Gap) {
			best = c
		}
	}
	return best
}

// Plane returns the largest set of cells that differ only in lambda and features; of equal sets, the better.
func (v *Verdict) Plane() *Verdict {
	planes, best := map[string][]*Cell{}, []*Cell{}
	for _, c := range v.Cells {
		if key := v.apartFrom(c, "lambda", "features"); c.Params["lambda"] != nil {
			planes[key] = append(planes[key], c)
		}
	}
	for _, c := range slices.SortedStableFunc(slices.Values(v.Cells), func(a, b *Cell) int { return cmp.Compare(a.Gap, b.Gap) }) {
		if plane := planes[v.apartFrom(c, "lambda", "features")]; len(plane) > len(best) && c.RMSE != nil {
			best = plane
		}
	}
	return new(newVerdict(best))
}

// apartFrom spells a cell's place on all the axes but some.
func (v *Verdict) apartFrom(c *Cell, some ...string) (place string) {
	for _, axis := range v.Axes {
		if !slices.Contains(some, axis) {
			place += fmt.Sprintf("%#v ", c.Params[axis])
		}
	}
	return place
}

// HasGrid says whether the cells differ in both lambda and features.
func (v *Verdict) HasGrid() bool {
	axes := v.Plane().Axes
	return slices.Contains(axes, "lambda") && slices.Contains(axes, "features")
}
