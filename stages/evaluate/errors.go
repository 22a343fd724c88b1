package evaluate

import (
	"math/bits"
	"slices"

	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const (
	countDigits = 32 // binary digits that a count of ratings can have
	rowsPerTask = 8192
	mostTasks   = 64
)

// errorScorer scores predicted ratings on some rows.
type errorScorer struct {
	model, baseline *lowrank.Model
	rows            ratings.Rows
	users, items    []int32 // the model's number for each of the rows' ids
	metrics         []*metric.Metric
	totals          [][]float64 // for each metric, each user's total
}

// errorTask is what one task finds, apart from the totals.
type errorTask struct {
	model, baseline [countDigits]Tally
	cold            int
}

// scoreErrors scores a model and its baseline on every row, and fills in their part of the breakdown.
func scoreErrors(model *lowrank.Model, offsets *lowrank.Offsets, rows ratings.Rows, breakdown *Breakdown) *HeldOut {
	table := rows.Table
	s := &errorScorer{
		model:    model,
		baseline: &lowrank.Model{Min: model.Min, Max: model.Max, Offsets: *offsets},
		rows:     rows,
		users:    ratings.Positions(table.Users, model.Users),
		items:    lowrank.CatalogueOf(model.Items, model.Counts).Positions(table.Items),
		metrics:  slices.DeleteFunc(slices.Clone(metric.All), (*metric.Metric).OfLists),
	}
	for range s.metrics {
		s.totals = append(s.totals, make([]float64, len(table.Users)))
	}
	cuts := table.ByUser.Parts(min(1+table.Len()/rowsPerTask, mostTasks))
	tasks := make([]errorTask, len(cuts)-1)
	parallel.For(len(tasks), func(task int) {
		for row := cuts[task]; row < cuts[task+1]; row++ {
			s.scoreUser(row, &tasks[task])
		}
	})

	held := &HeldOut{}
	for j, m := range s.metrics {
		sums := metric.NewSums()
		for row, user := range table.Users {
			sums.Add(user, s.totals[j][row], table.ByUser.Count(row))
		}
		*m.In(&held.Errors, nil) = sums.Value(m)
		breakdown.ByMetric = append(breakdown.ByMetric, MetricSums{Metric: m.Name, Sums: sums})
	}
	breakdown.ByPopularity = make([]Tally, countDigits)
	breakdown.Baseline = make([]Tally, countDigits)
	var baseline Tally
	for _, task := range tasks {
		for digits := range countDigits {
			breakdown.ByPopularity[digits].join(task.model[digits])
			breakdown.Baseline[digits].join(task.baseline[digits])
			baseline.join(task.baseline[digits])
		}
		held.Cold += task.cold
	}
	held.BaselineRMSE = baseline.RMSE()
	return held
}

func (s *errorScorer) scoreUser(row int, task *errorTask) {
	byUser, times := &s.rows.Table.ByUser, s.rows.Times.Seconds
	user := int(s.users[row])
	for at := byUser.Start[row]; at < byUser.Start[row+1]; at++ {
		item := int(s.items[byUser.Index[at]])
		var seconds uint32
		if len(times) > 0 {
			seconds = times[at]
		}
		err := float64(s.model.Rating(user, item, seconds) - byUser.Value[at])
		for j, m := range s.metrics {
			s.totals[j][row] += m.OfError(err)
		}

		digits := 0
		if item != lowrank.Unknown {
			digits = bits.Len32(uint32(s.model.Counts[item]))
		}
		if digits == 0 { // the baseline does not know a new item
			item = lowrank.Unknown
		}
		task.model[digits].add(err)
		task.baseline[digits].add(float64(s.baseline.Rating(user, item, 0) - byUser.Value[at]))
		if user == lowrank.Unknown || item == lowrank.Unknown {
			task.cold++
		}
	}
}
