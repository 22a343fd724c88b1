// Package normalize is the stage that learns the offsets: the part of a prediction that needs no factors.
package normalize

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "normalize"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say which offsets to learn.
type Settings struct {
	Normalize string `name:"normalize" default:"baseline" choices:"baseline item-mean none" help:"offsets: the mean with learned user and item biases, each item's fixed mean, or none"`

	Damping float64 `name:"damping" default:"3 auto=auto =auto" by:"lambda" choices:"auto" auto:"3" range:"0 1e9" only:"normalize=baseline" help:"pull of the baseline's biases towards zero, counted in ratings; auto is 3, unless the fit finds a clearly better one for users or for items"`
}

// Offsets is the artifact of the stage. On their own, the offsets are the baseline that a model must beat.
const Offsets pipeline.Artifact[lowrank.Offsets] = "offsets"

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	return pipeline.Stage{
		Version: 1,
		Reads:   []pipeline.Named{split.Train},
		Skip:    ingest.LacksRatings,
		Chosen:  s.chosen,
		Do:      s.fit,
	}
}

// chosen shows the number that auto stands for.
func (s Settings) chosen(pipeline.Steps) map[string]float64 {
	if s.Normalize != lowrank.Baseline {
		return nil
	}
	return map[string]float64{"damping": s.Damping}
}

func (s Settings) fit(_ context.Context, w *pipeline.Work) (any, error) {
	train := split.Train.Read(w)
	if err := w.Err(); err != nil {
		return nil, err
	}
	offsets := lowrank.FitOffsets(s.Normalize, s.Damping, &train.ByUser, train.ByItem())
	Offsets.Write(w, &offsets)
	return nil, nil
}
