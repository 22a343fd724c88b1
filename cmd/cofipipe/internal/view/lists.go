package view

import (
	"fmt"

	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// RankingWords describes a run's ranking model.
func RankingWords(run *stages.Run) string {
	ranking := run.Rank
	if ranking.Popular && ranking.HalfLife > 0 {
		return fmt.Sprintf("the items most popular lately (half-life %s days), "+
			"since no model beat them within the training rows", Brief(ranking.HalfLife))
	}
	if ranking.Popular {
		return "the most popular items, since no model beat them within the training rows"
	}
	words := fmt.Sprintf("%s, lambda %s, confidence %s",
		Count(ranking.Features, "feature"), Brief(ranking.Lambda), Brief(ranking.Confidence))
	if ranking.HalfLife > 0 {
		words += fmt.Sprintf(", half-life %s days", Brief(ranking.HalfLife))
	}
	if ranking.Trials > 0 {
		words += chosenWords
	}
	return words
}

// ListsTitle says whose lists were scored, and what a hit is.
func ListsTitle(run *stages.Run) string {
	hit := "rated above the mean"
	if liked, given := run.Params["liked"]; given {
		hit = "rated " + Brief(liked) + " or more"
	}
	if run.Data.IsImplicit() {
		hit = "chose"
	}
	return fmt.Sprintf("Top %d for %s. A hit is a test item that they %s.",
		run.Metrics.Top, Count(run.Metrics.RankedUsers, "test user"), hit)
}

// ListQuality is a table of the metrics of a run's lists, beside those of the most popular items.
func ListQuality(run *stages.Run, indent string) *Table {
	table := &Table{Header: []string{"", "this run", "popular", ""}}
	for _, m := range metric.All {
		if m.OfLists() {
			own, popular := m.In(nil, &run.Metrics.Lists), m.In(nil, &run.Metrics.Popular)
			table.add(indent+m.Label, share(*own), share(*popular), m.Meaning)
		}
	}
	return table
}

// MetricName names a metric of a run, with the length of the lists that it scores: RMSE, or NDCG@10.
func MetricName(m *metric.Metric, run *stages.Run) string {
	if !m.OfLists() || run == nil {
		return m.Label
	}
	return m.Label + "@" + Text(run.Params["top"])
}

// MetricValue words a run's metric, or is empty if the run lacks it.
func MetricValue(m *metric.Metric, run *stages.Run) string {
	value, ok := run.Metrics.Value(m)
	if !ok {
		return ""
	}
	return valueWords(m, value)
}

func valueWords(m *metric.Metric, value float64) string {
	if m.OfLists() {
		return share(value)
	}
	return Score(value)
}

// share words a number from 0 to 1.
func share(x float64) string { return fmt.Sprintf("%.4f", x) }
