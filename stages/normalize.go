package stages

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const baseOffsets = "offsets"

func (j *job) normalize() pipeline.Stage {
	return pipeline.Stage{Name: "normalize", Version: 1, Settings: j.own("normalize"), Reads: []string{trainRows}, Do: func(_ context.Context, w *pipeline.Work) (any, error) {
		train := pipeline.Read[ratings.Table](w, trainRows)
		if w.Err != nil {
			return nil, w.Err
		}
		offsets := model.FitOffsets(j.settings.Normalize, j.settings.Damping, &train.ByUser, train.ByItem())
		w.Write(baseOffsets, &offsets)
		return nil, nil
	}}
}
