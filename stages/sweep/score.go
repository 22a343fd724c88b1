package sweep

import (
	"cmp"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// foldScore is how one combination of settings did on one fold.
type foldScore struct {
	Sums       metric.Sums `msgpack:"Errors"`
	Problem    string      // why the fit failed; the rest then means nothing
	Converged  bool        // or had no tolerance to reach
	Objectives []float64
	Metrics    *evaluate.Metrics `msgpack:",omitempty"` // with the training RMSE; store format 1 lacks them
}

// cellScore is the artifact of a cell on one fold.
const cellScore pipeline.Artifact[foldScore] = "errors"

// score gathers a cell's folds, in their order.
type score struct {
	by         *metric.Metric
	values     []float64           // the metric on each fold
	metrics    []*evaluate.Metrics // likewise
	sums       metric.Sums         // weighted so that each fold counts the same, as it does in the mean
	problem    string
	converged  bool
	objectives []float64 // of the first fold
}

func newScore(by *metric.Metric, first *foldScore) *score {
	return &score{by: by, sums: metric.NewSums(), converged: true, objectives: first.Objectives}
}

func (s *score) add(fold *foldScore) {
	s.converged = s.converged && fold.Converged
	s.problem = cmp.Or(s.problem, fold.Problem)
	if s.problem != "" {
		return
	}
	s.values = append(s.values, fold.Sums.Value(s.by))
	s.metrics = append(s.metrics, fold.Metrics)
	weight := 1 / floats.Sum(fold.Sums.Terms)
	floats.AddScaled(s.sums.Terms, weight, fold.Sums.Terms)
	floats.AddScaled(s.sums.Totals, weight, fold.Sums.Totals)
}

// describe gives a cell the means over its folds.
func (s *score) describe(cell *Cell) {
	cell.Converged = s.converged
	cell.Failed = s.problem
	cell.Objectives = s.objectives
	if s.problem != "" {
		return
	}
	cell.sums = s.sums
	cell.Folds = s.values
	cell.Value = new(stat.Mean(s.values, nil))
	if len(s.values) > 1 {
		cell.SD = new(stat.StdDev(s.values, nil))
	}
	cell.addFigures(s.by, s.metrics...)
}

// addFigures gives a cell the mean of each figure that all the evaluations have. Any of them may be nil.
func (c *Cell) addFigures(by *metric.Metric, evaluations ...*evaluate.Metrics) {
	mean := func(figure func(*evaluate.Metrics) (float64, bool)) *float64 {
		total := 0.0
		for _, evaluation := range evaluations {
			value, ok := figure(evaluation)
			if !ok {
				return nil
			}
			total += value
		}
		return new(total / float64(len(evaluations)))
	}
	c.Others = map[string]float64{}
	for _, m := range metric.All {
		value := mean(func(e *evaluate.Metrics) (float64, bool) { return e.Value(m) })
		if value != nil && m != by {
			c.Others[m.Name] = *value
		}
	}
	c.Baseline = mean(func(e *evaluate.Metrics) (float64, bool) { return baselineOf(by, e) })
	c.TrainRMSE = mean(trainRMSEOf)
}

// baselineOf returns what there was to beat: the metric of the offsets alone, or of the most popular items.
func baselineOf(by *metric.Metric, e *evaluate.Metrics) (value float64, ok bool) {
	_, hasMetric := e.Value(by)
	switch {
	case hasMetric && by.OfLists():
		return *by.In(nil, &e.Popular), true
	case hasMetric && by == metric.RMSE:
		return e.BaselineRMSE, true
	}
	return 0, false
}

func trainRMSEOf(e *evaluate.Metrics) (value float64, ok bool) {
	if e == nil || e.TrainRMSE == nil {
		return 0, false
	}
	return *e.TrainRMSE, true
}
