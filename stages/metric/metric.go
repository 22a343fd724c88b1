// Package metric lists the ways in which a model is scored. Evaluation, the paired interval, sweeps,
// tables and charts all range over All, so a new metric needs only a field and an entry in this file.
package metric

import (
	"cmp"
	"math"
)

// Metric is a mean over test rows or over users' lists.
type Metric struct {
	Name           string // in JSON, CSV and flags
	Label          string // for people
	Meaning        string // in a few plain words
	HigherIsBetter bool

	// OfError is a test row's term, given its prediction less its rating, for a metric of errors.
	OfError func(err float64) float64
	// OfList is a user's term, for a metric of lists. A metric with neither is not a mean, and has no interval.
	OfList func(List) float64
	// Root says that the metric is the square root of the mean.
	Root bool

	inErrors func(*Errors) *float64
	inLists  func(*Lists) *float64
}

// Errors holds the metrics of predicted ratings.
type Errors struct {
	RMSE float64 `json:"rmse"`
	MAE  float64 `json:"mae"`
}

// Lists holds the metrics of top-N lists.
type Lists struct {
	NDCG      float64 `json:"ndcg"`
	Recall    float64 `json:"recall"`
	Precision float64 `json:"precision"`
	HitRate   float64 `json:"hit_rate"`
	Coverage  float64 `json:"coverage"`
}

// List is how one user's top-N list did.
type List struct {
	Hits     []bool // for each place, whether the user went on to choose the item, and to like it
	Relevant int    // how many hits there were to find, at least one
	Top      int    // N; the list may be shorter
}

// All lists the metrics.
var All = []*Metric{RMSE, MAE, NDCG, Recall, Precision, HitRate, Coverage}

// The metrics.
var (
	RMSE = &Metric{
		Name: "rmse", Label: "RMSE", Root: true,
		Meaning:  "the typical error of a predicted rating",
		OfError:  func(err float64) float64 { return err * err },
		inErrors: func(e *Errors) *float64 { return &e.RMSE },
	}
	MAE = &Metric{
		Name: "mae", Label: "MAE",
		Meaning:  "the mean size of an error",
		OfError:  math.Abs,
		inErrors: func(e *Errors) *float64 { return &e.MAE },
	}
	NDCG = &Metric{
		Name: "ndcg", Label: "NDCG", HigherIsBetter: true,
		Meaning: "hits, weighted towards the top; 1 is perfect",
		OfList:  ndcg,
		inLists: func(l *Lists) *float64 { return &l.NDCG },
	}
	Recall = &Metric{
		Name: "recall", Label: "recall", HigherIsBetter: true,
		Meaning: "share of a user's hits that the list finds",
		OfList:  func(l List) float64 { return l.hits() / float64(l.Relevant) },
		inLists: func(l *Lists) *float64 { return &l.Recall },
	}
	Precision = &Metric{
		Name: "precision", Label: "precision", HigherIsBetter: true,
		Meaning: "share of the list that is hits",
		OfList:  func(l List) float64 { return l.hits() / float64(l.Top) },
		inLists: func(l *Lists) *float64 { return &l.Precision },
	}
	HitRate = &Metric{
		Name: "hit_rate", Label: "hit rate", HigherIsBetter: true,
		Meaning: "share of users with at least one hit",
		OfList:  func(l List) float64 { return min(l.hits(), 1) },
		inLists: func(l *Lists) *float64 { return &l.HitRate },
	}
	Coverage = &Metric{
		Name: "coverage", Label: "coverage", HigherIsBetter: true,
		Meaning: "share of all items that are on some list",
		inLists: func(l *Lists) *float64 { return &l.Coverage },
	}
)

func (l List) hits() (hits float64) {
	for _, hit := range l.Hits {
		if hit {
			hits++
		}
	}
	return hits
}

// ndcg is the list's discounted cumulative gain over that of a perfect list.
func ndcg(l List) float64 {
	discount := func(place int) float64 { return 1 / math.Log2(float64(place+2)) }
	var gain, perfect float64
	for place, hit := range l.Hits {
		if hit {
			gain += discount(place)
		}
	}
	for place := range min(l.Top, l.Relevant) {
		perfect += discount(place)
	}
	return gain / perfect
}

// Find returns the metric of a name, or nil.
func Find(name string) *Metric {
	for _, m := range All {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// In returns where the metric stands among the values, or nil if they lack its kind. Either may be nil.
func (m *Metric) In(errors *Errors, lists *Lists) *float64 {
	switch {
	case m.inErrors != nil && errors != nil:
		return m.inErrors(errors)
	case m.inLists != nil && lists != nil:
		return m.inLists(lists)
	}
	return nil
}

// OfLists says whether the metric scores lists, and not predicted ratings.
func (m *Metric) OfLists() bool { return m.inLists != nil }

// IsMean says whether the metric has a term for each row or user, and so Sums and an interval.
func (m *Metric) IsMean() bool { return m.OfError != nil || m.OfList != nil }

// Of returns the metric of terms that add up to total.
func (m *Metric) Of(total, terms float64) float64 {
	if m.Root {
		return math.Sqrt(total / terms)
	}
	return total / terms
}

// Compare orders values of the metric, the best first.
func (m *Metric) Compare(a, b float64) int {
	if m.HigherIsBetter {
		return cmp.Compare(b, a)
	}
	return cmp.Compare(a, b)
}
