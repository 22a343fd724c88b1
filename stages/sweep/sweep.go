// Package sweep compares settings on held-out rows, and says which differences are real.
//
// A sweep expands lists of settings into a grid of cells, scores each cell on validation rows cut
// from the training rows, and runs the best. Compare ranks stored runs in the same way.
package sweep

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// Limits of a sweep.
const (
	mostCells = 10_000
	mostFolds = 100
)

// Request asks for a sweep.
type Request struct {
	// Settings are those of a run, where a slice lists values to try. With no list, the sweep
	// chooses some for whichever of "lambda" and "features" are not given, and extends them while
	// the best is at an end. Lists of the rating model's settings are judged by RMSE. Those of the
	// ranking model's, and any sweep of data without ratings, are judged by NDCG.
	Settings stages.Settings
	Ratings  []stages.Rating // in place of the "input" setting

	Folds int // to cross-validate; otherwise a fifth of the training rows validates
	// FoldFiles, in place of Folds, each list the pairs that one fold holds out. There are then no
	// test rows, unless the settings ask for some.
	FoldFiles []string

	Shard, Shards int // do only share Shard, from 1, of Shards, and fit no winner
	Tag           string
	Progress      func(stages.Event)
}

// Result is a sweep's grid, scored on validation rows.
type Result struct {
	Verdict
	Folds  int         `json:"folds"`
	Fitted int         `json:"fitted"`         // fits of cells made now, one for each fold
	Best   *stages.Run `json:"best,omitempty"` // the best cell, fitted on all training rows and scored on the test rows
	Recipe *Recipe     `json:"-"`              // nil in a sweep that store format 1 holds

	// LeakyStart is the file that every cell starts from, if that is a stored model which trained on the validation rows.
	LeakyStart string `json:"leaky_start,omitempty"`
}

// sweep is a Request on its way.
type sweep struct {
	order    order
	store    *storage.Store
	progress func(stages.Event)
	subject  subject

	data   *request.Resolved // the request for the rows that all cells share
	chain  *pipeline.Chain   // through split
	cells  []*candidate
	own    []string // the settings whose lists the sweep chose
	atOnce int      // how many cells may be fitted side by side
	record record

	leakyStart string
}

// Run scores a grid on validation rows, and then runs its best cell. It fits only what is not stored.
func Run(ctx context.Context, project *stages.Project, r Request) (*Result, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	dataSettings, grid, err := parseAxes(r.Settings)
	if err != nil {
		return nil, err
	}
	foldFiles, err := newFoldFiles(r.FoldFiles)
	if err != nil {
		return nil, err
	}
	release, err := project.Store.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	data, err := r.dataRequest(ctx, project.Store, dataSettings)
	if err != nil {
		return nil, err
	}
	s := &sweep{store: project.Store, progress: r.Progress}
	s.order = order{
		Grid:      maps.Clone(grid),
		Folds:     max(r.Folds, len(foldFiles), 1),
		FoldFiles: foldFiles,
		Shard:     r.Shard,
		Shards:    r.Shards,
		Tag:       r.Tag,
	}
	defer s.close()
	return s.carryOut(ctx, data, grid)
}

// dataRequest asks for the sweep's rows, which are the latest run's unless the settings name others.
func (r Request) dataRequest(ctx context.Context, store *storage.Store, given settings.Values) (request.Request, error) {
	data := request.Request{Given: given, Ratings: r.Ratings, Tag: r.Tag}
	runs, err := store.Runs(ctx)
	if err != nil && !errors.Is(err, storage.ErrNoStore) {
		return data, err
	}
	if len(runs) > 0 && r.Ratings == nil {
		data.Parent = &runs[0]
	}
	if len(r.FoldFiles) > 0 {
		data.Given = withoutUsualSplit(given, data.Parent)
	}
	return data, nil
}

// carryOut does the sweep's order. It may add to the grid.
func (s *sweep) carryOut(ctx context.Context, data request.Request, grid axes) (result *Result, err error) {
	if err := s.prepareData(ctx, data); err != nil {
		return nil, err
	}
	if err := s.readFoldFiles(ctx); err != nil {
		return nil, err
	}
	s.subject, err = grid.subject(s.chain.Steps)
	if err != nil {
		return nil, err
	}
	if err := s.addDefaultAxes(ctx, grid); err != nil {
		return nil, err
	}
	if err := s.addCells(ctx, grid); err != nil {
		return nil, err
	}
	s.leakyStart, err = s.checkStarts(ctx)
	if err != nil {
		return nil, err
	}
	result, err = s.run(ctx, grid)
	return result, s.giveUpAfter(ctx, err)
}

func (r Request) check() error {
	switch {
	case r.Folds < 0 || r.Folds > mostFolds:
		return settings.Usagef("--folds takes a whole number from 2 to %d, not %d", mostFolds, r.Folds)
	case len(r.FoldFiles) > 0 && r.Folds > 0:
		return settings.Usagef("give --fold files or a number of --folds, not both")
	case len(r.FoldFiles) > mostFolds:
		return settings.Usagef("a sweep takes at most %d --fold files, not %d", mostFolds, len(r.FoldFiles))
	case r.Shards < 0 || r.Shard > r.Shards || r.Shard < min(1, r.Shards):
		return settings.Usagef("--shard takes I/N, where I is from 1 to N")
	}
	return nil
}

func (s *sweep) close() {
	for _, c := range s.cells {
		c.Close()
	}
	if s.data != nil {
		s.data.Close()
	}
}

// prepareData reads and splits the ratings as a run would, but stores nothing yet.
func (s *sweep) prepareData(ctx context.Context, r request.Request) (err error) {
	r.Pipeline = stages.Pipeline
	r.Progress = s.progress
	s.data, err = r.Resolve(ctx)
	if err != nil {
		return err
	}
	job := s.data.Job
	job.Store = s.store
	job.Target = split.Name
	job.Wanted = cellReads
	if len(s.order.FoldFiles) > 0 { // they are checked against the test rows
		job.Wanted = append(slices.Clone(cellReads), split.Test)
	}
	s.chain, err = job.Prepare(ctx)
	if err != nil {
		return err
	}
	s.order.Data = storage.Run{Settings: job.Config.Values, Chosen: job.Chosen, Files: job.Config.Hashes(), Steps: s.chain.Steps}
	return nil
}

func (s *sweep) run(ctx context.Context, grid axes) (*Result, error) {
	result := &Result{Folds: s.order.Folds, Recipe: s.order.recipe(), LeakyStart: s.leakyStart}
	err := s.scoreNewCells(ctx, result)
	if err != nil {
		return nil, err
	}
	if s.order.Shards > 0 {
		return result, s.putShard(ctx)
	}
	err = s.search(ctx, grid, result)
	if err != nil {
		return nil, err
	}

	best := slices.Index(result.Cells, result.Winner())
	if best < 0 {
		return nil, settings.Mark(stages.ErrDiverged, errors.New("every cell failed: "+result.Cells[0].Failed))
	}
	result.Best, err = s.runWinner(ctx, s.cells[best])
	if err != nil {
		return nil, err
	}
	return result, s.putFinished(ctx, *result)
}

// scoreNewCells brings the result up to date with the sweep's cells.
func (s *sweep) scoreNewCells(ctx context.Context, result *Result) error {
	tasks, err := s.plan(ctx)
	if err != nil {
		return err
	}
	if err := s.chain.Save(ctx); err != nil {
		return err
	}
	if err := s.keep(ctx, tasks); err != nil {
		return err
	}
	result.Fitted += countFits(tasks)
	if err := s.score(ctx, tasks); err != nil {
		return err
	}
	result.Verdict = s.verdict()
	return nil
}

// verdict judges the cells that have been scored. Its axes are those of the whole grid, even in a shard.
func (s *sweep) verdict() Verdict {
	var all, scored []*Cell
	for _, c := range s.cells {
		cell := c.describe()
		all = append(all, cell)
		if c.score != nil {
			scored = append(scored, cell)
		}
	}
	verdict := judge(s.subject.metric, scored)
	verdict.Axes = axesOf(all)
	return verdict
}

// runWinner fits a cell on all the training rows, scores it on the test rows, and stores it as a run.
func (s *sweep) runWinner(ctx context.Context, c *candidate) (*stages.Run, error) {
	s.order.Winner = stages.Pipeline.Identity(c.Job.Config)
	if err := s.putUnfinished(ctx); err != nil {
		return nil, err
	}
	job := c.Job
	job.Store = s.store
	job.Tag = s.order.Tag
	job.Progress = func(e stages.Event) {
		if !slices.Contains(request.DataStages, e.Stage) { // they have been reported
			s.report(e)
		}
	}
	state, err := job.Run(ctx)
	if err != nil {
		return nil, err
	}
	run := stages.Describe(state)
	run.Changed = s.data.Changed
	return run, nil
}

func (s *sweep) report(e stages.Event) {
	if s.progress != nil {
		s.progress(e)
	}
}
