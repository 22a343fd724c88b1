package stages

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/floats"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/storage"
)

// Validator scores settings on rows cut from the training rows, out of sight of the test rows.
// Package sweep is the easy way to use one.
type Validator struct {
	data    *job // through split
	folds   int
	cells   []*job
	release func()
}

// Validator prepares to score settings on the data and split that a request describes.
func (p *Project) Validator(ctx context.Context, request Request, folds int) (*Validator, error) {
	release, err := p.Store.Hold(ctx)
	if err != nil {
		return nil, err
	}
	j, err := newJob(ctx, p.Store, request)
	if err != nil {
		release()
		return nil, err
	}
	j.begin()
	return &Validator{data: j, folds: folds, release: release}, nil
}

// Close lets go of the files and the store.
func (v *Validator) Close() {
	for _, j := range append(v.cells, v.data) {
		j.files.close()
	}
	v.release()
}

// Add checks combinations of the later stages' settings, and returns them resolved. A setting is
// dropped from a combination that has no use for it, and combinations that come out equal count once.
func (v *Validator) Add(ctx context.Context, combinations []Settings) (params []Settings, err error) {
	used, seen := pipeline.Values{}, map[storage.Key]bool{}
	var given pipeline.Values
	for _, combination := range combinations {
		if given, err = readSettings(combination); err != nil {
			return nil, err
		}
		j := &job{Request: Request{resuming: true}, store: v.data.store, given: useful(given), inherited: dataSettings(v.data.values)}
		if err := j.settle(ctx, false); err != nil {
			return nil, err
		}
		if maps.Copy(used, j.given); seen[j.identity()] {
			j.files.close()
			continue
		}
		seen[j.identity()], v.cells = true, append(v.cells, j)
		params = append(params, typed(Schema.Of(j.values, "normalize", "init", "optimize")))
	}
	if len(used) < len(given) { // something has no use anywhere: say so as a run would
		_, _, err = resolve(given, nil)
	}
	return params, err
}

func (v *Validator) split(ctx context.Context) error {
	for _, s := range v.data.stages()[min(len(v.data.chain.Steps), 2):2] {
		if err := v.data.advance(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

// TypicalLambda returns a lambda that suits the training rows' size and scale.
func (v *Validator) TypicalLambda(ctx context.Context) (float64, error) {
	if err := v.split(ctx); err != nil {
		return 0, err
	}
	train, err := pipeline.Get[ratings.Table](ctx, v.data.chain, trainRows)
	if err != nil {
		return 0, err
	}
	offsets := model.FitOffsets(model.Baseline, v.data.settings.Damping, &train.ByUser, train.ByItem())
	return solver.NoiseLambda(&train.ByUser, offsets.Spread(&train.ByUser)), nil
}

// task is one cell on one fold.
type task struct {
	cell  int
	chain *pipeline.Chain
	plan  pipeline.Plan
}

// Score scores the added cells for which wanted is true, fitting only what is not stored. Before
// it fits, it passes the keys of all its results to begin. It returns how many fits it made.
func (v *Validator) Score(ctx context.Context, wanted func(cell int) bool, begin func([]storage.Key) error) (scores []*Validated, fits int, err error) {
	if err := v.split(ctx); err != nil {
		return nil, 0, err
	}
	tasks, keys := make([][]task, v.folds), []storage.Key{}
	for fold := range tasks {
		if tasks[fold], err = v.plan(ctx, fold, wanted); err != nil {
			return nil, 0, err
		}
		for _, t := range tasks[fold] {
			if keys = append(keys, t.plan.Key()); t.plan.Reason != "" {
				fits++
			}
		}
	}
	if err = v.data.chain.Save(ctx); err == nil {
		err = begin(keys)
	}
	if err != nil {
		return nil, 0, err
	}
	progress := Event{Kind: Started, Stage: "sweep", Total: int64(fits)}
	v.data.report(progress)
	var mutex sync.Mutex
	scores, progress.Kind = make([]*Validated, len(v.cells)), Advanced
	for fold := range tasks {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(v.sideBySide())
		for _, t := range tasks[fold] {
			group.Go(func() error {
				if err := cmp.Or(t.chain.Follow(ctx, t.plan), t.chain.Save(ctx)); err != nil {
					return err
				}
				result, err := pipeline.Get[Validated](ctx, t.chain, testErrors)
				if err != nil {
					return err
				}
				mutex.Lock()
				defer mutex.Unlock()
				if scores[t.cell] = scores[t.cell].with(result); t.plan.Reason != "" {
					progress.Done++
					v.data.report(progress)
				}
				return nil
			})
		}
		if err := group.Wait(); err != nil {
			return nil, 0, err
		}
		tasks[fold] = nil // and with them the fold's rows
	}
	return scores, fits, nil
}

// sideBySide runs small cells on a core each. A large one fills the cores, and the memory, by itself.
func (v *Validator) sideBySide() int {
	const ratingsAtOnce = 8_000_000
	return min(runtime.GOMAXPROCS(0), 1+ratingsAtOnce/pipeline.Facts[Split](v.data.chain.Steps, "split").Train)
}

// plan plans a fold's cells, the costliest first. They share the fold and equal starts.
func (v *Validator) plan(ctx context.Context, fold int, wanted func(cell int) bool) (tasks []task, err error) {
	after := func(before func() (*pipeline.Chain, error), stages ...pipeline.Stage) func() (*pipeline.Chain, error) {
		return sync.OnceValues(func() (*pipeline.Chain, error) {
			chain, err := before()
			if err == nil {
				chain = chain.Fork()
				err = cmp.Or(chain.Advance(ctx, stages...), chain.Save(ctx))
			}
			return chain, err
		})
	}
	folded := after(func() (*pipeline.Chain, error) { return v.data.chain, nil }, v.data.fold(fold, v.folds))
	starts := map[string]func() (*pipeline.Chain, error){}
	for cell, shared := range v.cells {
		if !wanted(cell) {
			continue
		}
		j, t := *shared, task{cell: cell, chain: v.data.chain.Fork()}
		j.chain = t.chain
		start := j.own("normalize").With(j.own("init")).Manifest()
		if starts[start] == nil {
			starts[start] = after(folded, j.normalize(), j.init())
		}
		t.plan, err = t.chain.Plan(ctx, j.cell(fold, v.folds, starts[start]), false)
		if err = cmp.Or(err, j.checkFit()); err != nil {
			return nil, err
		}
		tasks = append(tasks, t)
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return v.cells[b.cell].settings.Features - v.cells[a.cell].settings.Features })
	return tasks, nil
}

func (v *Validated) with(fold *Validated) *Validated {
	if v == nil {
		v = &Validated{Errors: newPools(), Converged: true, Objectives: fold.Objectives}
	}
	floats.Add(v.Errors.Rows, fold.Errors.Rows)
	floats.Add(v.Errors.Squares, fold.Errors.Squares)
	v.Problem, v.Converged = cmp.Or(v.Problem, fold.Problem), v.Converged && fold.Converged
	return v
}

// Run fits a cell on all the training rows, scores it on the test rows, and stores it as a run.
func (v *Validator) Run(ctx context.Context, cell int) (*Run, error) {
	j := v.cells[cell]
	j.Tag, j.runs, j.parent = v.data.Tag, v.data.runs, v.data.describe()
	j.Progress = func(e Event) {
		if e.Stage != "ingest" && e.Stage != "split" { // they have been reported
			v.data.report(e)
		}
	}
	j.files.changed = v.data.files.changed
	return j.run(ctx)
}
