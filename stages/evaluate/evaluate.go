// Package evaluate is the stage that scores a run's models on the test rows.
package evaluate

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "evaluate"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say what to score.
type Settings struct {
	// UseTime shows in the key through the times that it makes the stage read.
	UseTime bool `borrow:"use-time" key:"-"`
}

// Details is the artifact of the stage.
const Details pipeline.Artifact[Breakdown] = "errors"

// Metrics are the stage's facts. A part that does not apply to the run is nil.
type Metrics struct {
	*HeldOut `msgpack:",noinline"` // inlined, it would never come back nil

	// TrainRMSE stands in if nothing was held out.
	TrainRMSE *float64 `json:"train_rmse,omitempty"`
}

// HeldOut scores the predicted ratings on every test row.
type HeldOut struct {
	metric.Errors
	BaselineRMSE float64 `json:"baseline_rmse"` // of the offsets alone
	Cold         int     `json:"cold"`          // rows whose user or item has no training rating
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Metrics { return pipeline.Facts[Metrics](steps, Name) }

// Value returns one metric on the test rows, if the run has it. The Metrics may be nil.
func (m *Metrics) Value(of *metric.Metric) (value float64, ok bool) {
	if m == nil || m.HeldOut == nil {
		return 0, false
	}
	if found := of.In(&m.Errors, nil); found != nil {
		return *found, true
	}
	return 0, false
}

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	reads := []pipeline.Named{optimize.Model, normalize.Offsets, split.Train, split.Test}
	if s.UseTime {
		reads = append(reads, split.TrainTimes, split.TestTimes)
	}
	return pipeline.Stage{Version: 1, Reads: reads, Costly: true, Do: s.evaluate}
}

func (s Settings) evaluate(_ context.Context, w *pipeline.Work) (any, error) {
	model := optimize.Model.Read(w)
	offsets := normalize.Offsets.Read(w)
	test := s.read(w, split.Test, split.TestTimes)
	if err := w.Err(); err != nil {
		return nil, err
	}
	breakdown := &Breakdown{}
	Details.Write(w, breakdown)
	if test.Table.Len() > 0 {
		return Metrics{HeldOut: scoreErrors(model, offsets, test, breakdown)}, nil
	}
	train := s.read(w, split.Train, split.TrainTimes)
	if err := w.Err(); err != nil {
		return nil, err
	}
	return Metrics{TrainRMSE: &scoreErrors(model, offsets, train, breakdown).RMSE}, nil
}

// read returns rows with their times, if the model uses times.
func (s Settings) read(w *pipeline.Work, table pipeline.Artifact[ratings.Table], times pipeline.Artifact[ratings.Times]) ratings.Rows {
	if !s.UseTime {
		return ratings.Rows{Table: table.Read(w), Times: &ratings.Times{}}
	}
	return ratings.Rows{Table: table.Read(w), Times: times.Read(w)}
}
