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

// fold is one set of validation rows, taken from the training rows.
type fold struct {
	key settings.Values // all that decides them
	// mark marks the validation rows, and the rows that the fold does not train on.
	mark func(all ratings.Rows) (held, notTrained []bool, err error)
}

// fold returns the sweep's fold of a number, from zero.
func (s *sweep) fold(number int) fold {
	if len(s.order.FoldFiles) > 0 {
		file := s.order.FoldFiles[number]
		key := settings.Values{"fold file": file.Hash, "columns": s.foldOptions().Columns}
		return fold{key: key, mark: file.mark}
	}
	own := settings.Fill[split.Settings](split.Definition.Settings, s.data.Job.Config.Values)
	c := cut{number: number, of: s.order.Folds, rule: ratings.Rule{Order: own.Split, Seed: own.Seed}}
	key := settings.Values{"fold": fmt.Sprint(number+1, " of ", c.of), "split": own.Split, "split-seed": fmt.Sprint(own.Seed)}
	return fold{key: key, mark: c.mark}
}

// stage stands in for split: it passes the validation rows on as the test rows.
func (f fold) stage() pipeline.Stage {
	reads := []pipeline.Named{split.Train, split.TrainTimes}
	return pipeline.Stage{Name: "fold", Version: 1, Settings: f.key, Reads: reads, Do: f.write}
}

func (f fold) write(_ context.Context, w *pipeline.Work) (any, error) {
	all := ratings.Rows{Table: split.Train.Read(w), Times: split.TrainTimes.Read(w)}
	if err := w.Err(); err != nil {
		return nil, err
	}
	held, notTrained, err := f.mark(all)
	if err != nil {
		return nil, err
	}
	return split.Write(w, all.Where(notTrained, false), all.Where(held, true)), nil
}

// cut is a fold that the split's own rule makes.
type cut struct {
	number, of int // from zero
	rule       ratings.Rule
}

func (c cut) mark(all ratings.Rows) (held, notTrained []bool, err error) {
	from, to := c.span()
	held = c.rule.Mark(all.Table, all.Times, from, to)
	notTrained = held
	if c.rule.Order == ratings.ByTime { // a fold learns only from what came before it
		notTrained = c.rule.Mark(all.Table, all.Times, from, 1)
	}
	if !slices.Contains(held, true) || !slices.Contains(notTrained, false) {
		return nil, nil, settings.Usagef("%d training ratings are too few to cut validation rows %d of %d from",
			all.Table.Len(), c.number+1, c.of)
	}
	return held, notTrained, nil
}

// span returns where the validation rows lie in the rule's order, as fractions of the way through it.
func (c cut) span() (from, to float64) {
	part, parts := c.number, c.of
	switch {
	case c.of == 1: // the last fifth
		part, parts = 4, 5
	case c.rule.Order == ratings.ByTime: // the oldest part has nothing before it to learn from
		part, parts = c.number+1, c.of+1
	}
	return float64(part) / float64(parts), float64(part+1) / float64(parts)
}
