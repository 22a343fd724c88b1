package sweep

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// task is one cell on one fold.
type task struct {
	cell  *candidate
	chain *pipeline.Chain
	plan  pipeline.Plan
}

// lazyChain makes a chain when the first task needs it, and keeps it for the others.
type lazyChain func() (*pipeline.Chain, error)

// then returns the chain with more stages done and stored.
func (before lazyChain) then(ctx context.Context, more ...pipeline.Stage) lazyChain {
	return sync.OnceValues(func() (*pipeline.Chain, error) {
		chain, err := before()
		if err != nil {
			return nil, err
		}
		chain = chain.Fork()
		if err := chain.Advance(ctx, more...); err != nil {
			return nil, err
		}
		return chain, chain.Save(ctx)
	})
}

// plan returns the tasks of this shard's unscored cells, fold by fold.
func (s *sweep) plan(ctx context.Context) ([][]task, error) {
	s.atOnce = s.sideBySide()
	tasks := make([][]task, s.order.Folds)
	for number := range tasks {
		var err error
		tasks[number], err = s.planFold(ctx, s.fold(number))
		if err != nil {
			return nil, err
		}
	}
	return tasks, nil
}

// planFold plans a fold's cells, the costliest first. They share the fold's rows, and equal starts.
func (s *sweep) planFold(ctx context.Context, f fold) (tasks []task, err error) {
	data := lazyChain(func() (*pipeline.Chain, error) { return s.chain, nil })
	folded := data.then(ctx, f.stage())
	starts := map[storage.Key]lazyChain{}
	for number, c := range s.cells {
		isAnotherShards := s.order.Shards > 0 && number%s.order.Shards != s.order.Shard-1
		if isAnotherShards || c.score != nil {
			continue
		}
		start := c.startKey()
		if starts[start] == nil {
			starts[start] = folded.then(ctx, c.startStages()...)
		}
		t := task{cell: c, chain: s.chain.Fork()}
		t.plan, err = t.chain.Plan(ctx, c.stage(f, s.store, starts[start]))
		if err != nil {
			return nil, err
		}
		if t.plan.Reason != "" {
			atOnce, err := s.chain.Afford(c.fitStages()[0])
			if err != nil {
				return nil, err
			}
			s.atOnce = min(s.atOnce, atOnce)
		}
		tasks = append(tasks, t)
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.cell.features(), a.cell.features()) })
	return tasks, nil
}

func (c *candidate) startKey() storage.Key {
	all := settings.Values{}
	for _, stage := range c.startStages() {
		maps.Copy(all, stage.Settings)
	}
	return pipeline.KeyOf(all)
}

// features returns the length of the cell's vectors, or zero if its settings do not say.
func (c *candidate) features() int {
	features, _ := strconv.Atoi(c.Job.Config.Values[featuresOf(c.subject.metric)])
	return features
}

// countFits counts the tasks whose results are not stored.
func countFits(tasks [][]task) (fits int) {
	for _, t := range slices.Concat(tasks...) {
		if t.plan.Reason != "" {
			fits++
		}
	}
	return fits
}

// score carries out the tasks, and adds their results to their cells. It uses up the list.
func (s *sweep) score(ctx context.Context, tasks [][]task) error {
	progress := stages.Event{Kind: stages.Started, Stage: "sweep"}
	progress.Total = int64(countFits(tasks))
	s.report(progress)
	progress.Kind = stages.Advanced

	var mutex sync.Mutex
	finish := func(t task, result *foldScore) {
		mutex.Lock()
		defer mutex.Unlock()
		t.cell.add(result)
		if t.plan.Reason != "" {
			progress.Done++
			s.report(progress)
		}
	}
	for fold := range tasks {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(s.atOnce)
		for _, t := range tasks[fold] {
			group.Go(func() error {
				result, err := t.do(ctx)
				if err == nil {
					finish(t, result)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		tasks[fold] = nil // and with them the fold's rows
	}
	return nil
}

func (t task) do(ctx context.Context) (*foldScore, error) {
	if err := t.chain.Follow(ctx, t.plan); err != nil {
		return nil, err
	}
	if err := t.chain.Save(ctx); err != nil {
		return nil, err
	}
	return cellScore.Get(ctx, t.chain)
}

// sideBySide runs small cells on a core each. A large one fills the cores, and the memory, by itself.
func (s *sweep) sideBySide() int {
	const ratingsAtOnce = 8_000_000
	return min(runtime.GOMAXPROCS(0), 1+ratingsAtOnce/split.FactsOf(s.chain.Steps).Train)
}
