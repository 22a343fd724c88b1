package evaluate

import (
	"github.com/cofipipe/cofipipe/stages/internal/kernel"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// TrainingRMSE scores a model on the rows that it was fitted on. A sweep asks for it after every fit, so
// it pads the vectors for the fast product, and leaves out all that the stage's own scoring adds.
func TrainingRMSE(model *lowrank.Model, train ratings.Rows) float64 {
	if len(model.Visits) > 0 {
		return scoreErrors(model, &model.Offsets, train, &Breakdown{}).RMSE
	}
	users := padded(model.Factors.Users, len(model.Users), model.Factors.Rank)
	items := padded(model.Factors.Items, len(model.Items), model.Factors.Rank)
	byUser := &train.Table.ByUser
	squares := byUser.Sum(func(user int) (sum float64) {
		vector := users.Row(user)
		offset := model.Offsets.Mean + model.Offsets.Users[user]
		rated, values := byUser.Row(user)
		for at, item := range rated {
			score := offset + model.Offsets.Items[item] + kernel.Dot(vector, items.Row(int(item)))
			err := float64(model.Clip(score) - values[at])
			sum += err * err
		}
		return sum
	})
	return metric.RMSE.Of(squares, float64(train.Table.Len()))
}

func padded(vectors []float32, count, length int) kernel.Matrix {
	m := kernel.NewMatrix(count, length)
	m.Unpack(vectors)
	return m
}
