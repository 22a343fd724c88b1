package sweep

import (
	"context"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// fold is one cut of validation rows from the training rows, by the split's own rule.
type fold struct {
	number, of int // from zero
	rule       ratings.Rule
}

func (s *sweep) fold(number int) fold {
	own := settings.Fill[split.Settings](split.Definition.Settings, s.data.Job.Config.Values)
	return fold{number: number, of: s.Folds, rule: ratings.Rule{Order: own.Split, Seed: own.Seed}}
}

// stage stands in for split: it passes the validation rows on as the test rows.
func (f fold) stage() pipeline.Stage {
	return pipeline.Stage{
		Name:    "fold",
		Version: 1,
		Settings: settings.Values{
			"fold":       fmt.Sprint(f.number+1, " of ", f.of),
			"split":      f.rule.Order,
			"split-seed": fmt.Sprint(f.rule.Seed),
		},
		Reads: []pipeline.Named{split.Train, split.TrainTimes},
		Do:    f.cut,
	}
}

func (f fold) cut(_ context.Context, w *pipeline.Work) (any, error) {
	all := ratings.Rows{Table: split.Train.Read(w), Times: split.TrainTimes.Read(w)}
	if err := w.Err(); err != nil {
		return nil, err
	}
	from, to := f.span()
	held := f.rule.Mark(all.Table, all.Times, from, to)
	notTrained := held
	if f.rule.Order == ratings.ByTime { // a fold learns only from what came before it
		notTrained = f.rule.Mark(all.Table, all.Times, from, 1)
	}
	if !slices.Contains(held, true) || !slices.Contains(notTrained, false) {
		return nil, settings.Usagef("%d training ratings are too few to cut validation rows %d of %d from",
			all.Table.Len(), f.number+1, f.of)
	}
	return split.Write(w, all.Where(notTrained, false), all.Where(held, true)), nil
}

// span returns where the validation rows lie in the rule's order, as fractions of the way through it.
func (f fold) span() (from, to float64) {
	part, parts := f.number, f.of
	switch {
	case f.of == 1: // the last fifth
		part, parts = 4, 5
	case f.rule.Order == ratings.ByTime: // the oldest part has nothing before it to learn from
		part, parts = f.number+1, f.of+1
	}
	return float64(part) / float64(parts), float64(part+1) / float64(parts)
}
