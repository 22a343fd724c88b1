package stages

import (
	"context"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const testErrors = "errors"

// Metrics score a model on the test rows or, if there are none, on the training rows.
type Metrics struct {
	*HeldOut  `msgpack:",noinline"` // inlined, it would never come back nil
	TrainRMSE *float64              `json:"train_rmse,omitempty"`
}

// HeldOut scores a model on every test row.
type HeldOut struct {
	RMSE         float64 `json:"rmse"`
	MAE          float64 `json:"mae"`
	BaselineRMSE float64 `json:"baseline_rmse"` // of the offsets alone
	Cold         int     `json:"cold"`          // rows whose user or item has no training rating
}

// Errors break a model's squared errors down.
type Errors struct {
	ByUser Pools
	// ByPopularity[n] covers the items whose number of training ratings has n binary digits.
	ByPopularity []Tally
	Baseline     []Tally // the same for the offsets alone
}

// Tally sums the squared errors of some rows.
type Tally struct {
	Rows    int
	Squares float64
}

func (t *Tally) add(other Tally) { t.Rows, t.Squares = t.Rows+other.Rows, t.Squares+other.Squares }

// RMSE is the root mean square of the errors.
func (t Tally) RMSE() float64 { return math.Sqrt(t.Squares / float64(t.Rows)) }

func total(tallies []Tally) (all Tally) {
	for _, t := range tallies {
		all.add(t)
	}
	return all
}

// Pools sums squared errors by a hash of the user's id, which lines up any two models and folds in
// a fixed space. Users who share a pool are resampled together, which is as valid as resampling each.
type Pools struct {
	Rows    []float64 `msgpack:"-" array:"Rows"`
	Squares []float64 `msgpack:"-" array:"Squares"`
}

const userPools = 2048

func newPools() Pools { return Pools{make([]float64, userPools), make([]float64, userPools)} }

func (j *job) evaluate() pipeline.Stage {
	reads := []string{fitted, baseOffsets, trainRows, testRows}
	if j.settings.UseTime {
		reads = append(reads, trainTimes, testTimes)
	}
	return pipeline.Stage{Name: "evaluate", Version: 1, Reads: reads, Do: func(_ context.Context, w *pipeline.Work) (any, error) {
		m, offsets := pipeline.Read[model.Model](w, fitted), pipeline.Read[model.Offsets](w, baseOffsets)
		scored, timesName := rows{pipeline.Read[ratings.Table](w, testRows), &ratings.Times{}}, testTimes
		if w.Err == nil && scored.table.Len() == 0 {
			scored.table, timesName = pipeline.Read[ratings.Table](w, trainRows), trainTimes
		}
		if j.settings.UseTime {
			scored.times = pipeline.Read[ratings.Times](w, timesName)
		}
		if w.Err != nil {
			return nil, w.Err
		}
		errors, held := score(m, &model.Model{Model: lowrank.Model{Min: m.Min, Max: m.Max, Offsets: *offsets}}, scored)
		w.Write(testErrors, errors)
		if timesName == trainTimes {
			return Metrics{TrainRMSE: &held.RMSE}, nil
		}
		return Metrics{HeldOut: held}, nil
	}}
}

func score(m, baseline *model.Model, scored rows) (*Errors, *HeldOut) {
	t, seconds := &scored.table.ByUser, scored.times.Seconds
	users, items := ratings.Positions(scored.table.Users, m.Users), ratings.Positions(scored.table.Items, m.Items)
	type part struct {
		model, baseline [32]Tally
		absolute        float64
		cold            int
	}
	cuts := t.Parts(min(1+len(t.Index)/8192, 64))
	parts, byUser := make([]part, len(cuts)-1), make([]Tally, t.Rows())
	parallel.For(len(parts), func(task int) {
		p := &parts[task]
		for r := cuts[task]; r < cuts[task+1]; r++ {
			for at := t.Start[r]; at < t.Start[r+1]; at++ {
				u, i, when, digits := int(users[r]), int(items[t.Index[at]]), uint32(0), 0
				if len(seconds) > 0 {
					when = seconds[at]
				}
				if i != model.Unknown {
					digits = bits.Len32(uint32(m.Counts[i]))
				}
				if u == model.Unknown || i == model.Unknown {
					p.cold++
				}
				miss, plainMiss := float64(m.Rating(u, i, when)-t.Value[at]), float64(baseline.Rating(u, i, 0)-t.Value[at])
				byUser[r].add(Tally{Rows: 1, Squares: miss * miss})
				p.model[digits].add(Tally{Rows: 1, Squares: miss * miss})
				p.baseline[digits].add(Tally{Rows: 1, Squares: plainMiss * plainMiss})
				p.absolute += math.Abs(miss)
			}
		}
	})
	e, held := &Errors{newPools(), make([]Tally, 32), make([]Tally, 32)}, &HeldOut{}
	for r, id := range scored.table.Users {
		pool := xxh3.HashString(id) % userPools
		e.ByUser.Rows[pool] += float64(byUser[r].Rows)
		e.ByUser.Squares[pool] += byUser[r].Squares
	}
	for _, p := range parts {
		for digits := range p.model {
			e.ByPopularity[digits].add(p.model[digits])
			e.Baseline[digits].add(p.baseline[digits])
		}
		held.MAE, held.Cold = held.MAE+p.absolute/float64(len(t.Index)), held.Cold+p.cold
	}
	held.RMSE, held.BaselineRMSE = total(e.ByPopularity).RMSE(), total(e.Baseline).RMSE()
	return e, held
}
