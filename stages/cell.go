package stages

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Validated is how one combination of settings scored on validation rows, over all folds.
type Validated struct {
	Errors     Pools
	Problem    string    // why a fit failed; the errors then mean nothing
	Converged  bool      // or had no tolerance to reach
	Objectives []float64 // of the first fold
}

// fold cuts validation rows from the training rows by the split's own rule, and passes them on as
// the test rows. By time, each fold learns only from what came before it.
func (j *job) fold(fold, folds int) pipeline.Stage {
	rule, reads := j.settings.rule(), []string{trainRows, trainTimes}
	settings := pipeline.Values{"fold": fmt.Sprint(fold+1, " of ", folds), "split": j.values["split"], "split-seed": j.values["split-seed"]}
	return pipeline.Stage{Name: "fold", Version: 1, Settings: settings, Reads: reads, Do: func(_ context.Context, w *pipeline.Work) (any, error) {
		all := readRows(w, trainRows, trainTimes)
		if w.Err != nil {
			return nil, w.Err
		}
		part, parts := fold, folds
		if folds == 1 {
			part, parts = 4, 5
		} else if rule.Order == ratings.ByTime {
			part, parts = fold+1, folds+1
		}
		from, to := float64(part)/float64(parts), float64(part+1)/float64(parts)
		held := rule.Mark(all.table, all.times, from, to)
		unused := held
		if rule.Order == ratings.ByTime {
			unused = rule.Mark(all.table, all.times, from, 1)
		}
		if !slices.Contains(held, true) || !slices.Contains(unused, false) {
			return nil, pipeline.Usagef("%d training ratings are too few to cut validation rows %d of %d from", all.table.Len(), fold+1, folds)
		}
		return writeSplit(w, all.where(unused, false), all.where(held, true)), nil
	}}
}

// cell is the fitting stages on one fold, as one stage that keeps only the score: nobody can use
// the model, and a score that stands alone survives a merge from another kind of CPU.
// Prepared returns the chain through init, which cells share.
func (j *job) cell(fold, folds int, prepared func() (*pipeline.Chain, error)) pipeline.Stage {
	settings, reads := pipeline.Values{}, []string{trainRows, trainTimes}
	for _, s := range []pipeline.Stage{j.fold(fold, folds), j.normalize(), j.init(), j.optimize(), j.evaluate()} {
		settings = settings.With(s.Settings, pipeline.Values{s.Name + " version": fmt.Sprint(s.Version)})
	}
	if j.settings.Init == "genres" {
		reads = append(reads, itemTitles)
	}
	return pipeline.Stage{Name: "cell", Version: 1, Settings: settings, Reads: reads, Do: func(ctx context.Context, w *pipeline.Work) (any, error) {
		shared, err := prepared()
		if err != nil {
			return nil, err
		}
		j.chain = shared.Fork()
		if err := j.checkFit(); err != nil {
			return nil, err
		}
		result, checkpoint := &Validated{Errors: newPools()}, j.chain.CheckpointKey(j.optimize())
		w.Write(testErrors, result)
		if err := j.chain.Advance(ctx, j.optimize(), j.evaluate()); errors.Is(err, ErrDiverged) {
			result.Problem = err.Error()
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		scored, err := pipeline.Get[Errors](ctx, j.chain, testErrors)
		if err != nil {
			return nil, err
		}
		course, err := pipeline.Get[Course](ctx, j.chain, fitCourse)
		if err != nil {
			return nil, err
		}
		result.Errors, result.Objectives = scored.ByUser, course.Objectives
		result.Converged = j.settings.Tolerance == 0 || pipeline.Facts[Fitting](j.chain.Steps, "optimize").Converged
		return nil, j.store.DropCheckpoint(context.WithoutCancel(ctx), checkpoint)
	}}
}
