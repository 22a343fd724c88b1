package sweep

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/metric"
)

const (
	resamples = 1000
	tail      = resamples / 40 // 2.5% on each side
)

// bootstrap is a paired bootstrap against one reference model. It draws the pools of users with
// replacement, many times, and scores every model on the same draws.
type bootstrap struct {
	by        *metric.Metric
	pools     []int       // those that have users
	draws     [][]float64 // how often each draw takes each of them
	terms     []float64   // how many terms each draw has
	reference []float64   // the reference's metric in each draw
}

func newBootstrap(by *metric.Metric, reference metric.Sums) *bootstrap {
	b := &bootstrap{by: by}
	for pool, terms := range reference.Terms {
		if terms > 0 {
			b.pools = append(b.pools, pool)
		}
	}
	terms := b.inPools(reference.Terms)
	stream := random.New()
	for range resamples {
		draw := make([]float64, len(b.pools))
		for range b.pools {
			draw[stream.IntN(len(draw))]++
		}
		b.draws = append(b.draws, draw)
		b.terms = append(b.terms, floats.Dot(draw, terms))
	}
	b.reference = b.resample(reference)
	return b
}

func (b *bootstrap) inPools(values []float64) []float64 {
	kept := make([]float64, len(b.pools))
	for j, pool := range b.pools {
		kept[j] = values[pool]
	}
	return kept
}

// resample returns a model's metric in each draw.
func (b *bootstrap) resample(sums metric.Sums) []float64 {
	totals := b.inPools(sums.Totals)
	values := make([]float64, resamples)
	for d, draw := range b.draws {
		values[d] = b.by.Of(floats.Dot(draw, totals), b.terms[d])
	}
	return values
}

// interval returns the 95% interval of a model's metric less the reference's.
func (b *bootstrap) interval(sums metric.Sums) [2]float64 {
	gaps := b.resample(sums)
	floats.Sub(gaps, b.reference)
	slices.Sort(gaps)
	return [2]float64{gaps[tail], gaps[resamples-1-tail]}
}
