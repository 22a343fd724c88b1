package evaluate

import "github.com/cofipipe/cofipipe/stages/metric"

// Breakdown is what lies behind the Metrics.
type Breakdown struct {
	// ByPopularity[n] covers the items whose number of training ratings has n binary digits.
	ByPopularity []Tally
	Baseline     []Tally // the same for the offsets alone

	ByMetric []MetricSums `since:"2"`
	// SquaresOnly is all that store format 1 has in place of ByMetric.
	SquaresOnly metric.Sums `msgpack:"ByUser"`
}

// MetricSums are the sums of one metric.
type MetricSums struct {
	Metric string
	Sums   metric.Sums
}

// Sums returns a metric's terms by user, for a paired interval, if the run has them.
func (b *Breakdown) Sums(m *metric.Metric) (sums metric.Sums, ok bool) {
	for _, stored := range b.ByMetric {
		if stored.Metric == m.Name {
			return stored.Sums, true
		}
	}
	return b.SquaresOnly, m == metric.RMSE && b.SquaresOnly.Terms != nil
}

// Tally sums the squared errors of some rows.
type Tally struct {
	Rows    int
	Squares float64
}

// RMSE is the root mean square of the errors.
func (t Tally) RMSE() float64 { return metric.RMSE.Of(t.Squares, float64(t.Rows)) }

func (t *Tally) add(err float64) {
	t.Rows++
	t.Squares += err * err
}

func (t *Tally) join(other Tally) {
	t.Rows += other.Rows
	t.Squares += other.Squares
}
