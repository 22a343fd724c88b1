package evaluate

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/metric"
)

// Metrics are the stage's facts. A part that does not apply to the run is nil: check before using
// its fields, or call Value.
type Metrics struct {
	// Inlined in the store, these two would never come back nil.
	*HeldOut `msgpack:",noinline"`
	*Ranked  `msgpack:",noinline"`

	// TrainRMSE stands in for HeldOut if nothing was held out.
	TrainRMSE *float64 `json:"train_rmse,omitempty"`
	// NewItems counts the items without training rows that the models have gained.
	NewItems int `json:"new_items,omitempty"`
}

// HeldOut scores the predicted ratings on every test row.
type HeldOut struct {
	metric.Errors
	BaselineRMSE float64 `json:"baseline_rmse"` // of the offsets alone
	Cold         int     `json:"cold"`          // rows whose user or item has no training rating
}

// Ranked scores the top-N lists of the test users who have a hit to find.
type Ranked struct {
	Top         int `json:"top"`
	RankedUsers int `json:"ranked_users"`
	Hits        int `json:"hits_to_find"` // among those users' test rows
	metric.Lists
	Popular metric.Lists `json:"popular"` // the same for lists of the most popular items
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Metrics { return pipeline.Facts[Metrics](steps, Name) }

// Value returns one metric on the test rows, if the run has it. The Metrics may be nil.
func (m *Metrics) Value(of *metric.Metric) (value float64, ok bool) {
	switch {
	case m == nil:
	case of.OfLists() && m.Ranked != nil:
		return *of.In(nil, &m.Lists), true
	case !of.OfLists() && m.HeldOut != nil:
		return *of.In(&m.Errors, nil), true
	}
	return 0, false
}
