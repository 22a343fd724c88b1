package solver

import (
	"math"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const secondsPerDay = 86400

// trendDamping pulls the trend of an item with few rows towards 1, like that many rows of average age.
const trendDamping = 10

// period returns when the rows begin and end, in Unix time. It leaves out the hundredth at each end,
// where one wrong date would otherwise make all the other rows look old.
func period(seconds []uint32) (begin, end uint32) {
	const sampleSize = 1000
	var sample []uint32
	for j := 0; j < len(seconds); j += 1 + len(seconds)/sampleSize {
		sample = append(sample, seconds[j])
	}
	slices.Sort(sample)
	margin := len(sample) / 100
	return sample[margin], sample[len(sample)-1-margin]
}

// recentCounts counts each item's rows, at half the weight for each half-life of their age in days, and scaled
// so that the mean weight is 1. With a half-life of zero, every weight is 1.
func recentCounts(rows ratings.Rows, halfLife float64) []float32 {
	counts := make([]float32, len(rows.Table.Items))
	if halfLife == 0 {
		for item := range counts {
			counts[item] = float32(rows.Table.ByItem().Count(item))
		}
		return counts
	}
	_, end := period(rows.Times.Seconds)
	sums := make([]float64, len(counts))
	for j, item := range rows.Table.ByUser.Index {
		days := float64(end-min(rows.Times.Seconds[j], end)) / secondsPerDay
		sums[item] += math.Exp2(-days / halfLife)
	}
	meanWeight := total(sums) / float64(rows.Table.Len())
	for item, sum := range sums {
		counts[item] = float32(sum / meanWeight)
	}
	return counts
}

// applyTrend multiplies each item's vector by its trend: how much of its popularity is recent. The
// factors say who likes what, which old rows show as well as new ones. The trend says what is wanted now.
func applyTrend(m *lowrank.Ranking) {
	m.Trend = make([]float32, len(m.Items))
	for item := range m.Trend {
		m.Trend[item] = (m.Popularity[item] + trendDamping) / (float32(m.Counts[item]) + trendDamping)
		vector := m.Factors.Item(item)
		for f := range vector {
			vector[f] *= m.Trend[item]
		}
	}
}
