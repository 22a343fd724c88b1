// Package sweep compares settings on held-out rows, and says which differences are real.
//
// A sweep expands lists of settings into a grid of cells, scores each cell on validation rows cut
// from the training rows, and runs the best. Compare ranks stored runs in the same way.
package sweep

import (
	"context"
	"errors"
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
	// chooses some for whichever of "lambda" and "features" are not given. Lists of the rating
	// model's settings are judged by RMSE. Those of the ranking model's, and any sweep of data
	// without ratings, are judged by NDCG.
	Settings stages.Settings
	Ratings  []stages.Rating // in place of the "input" setting

	Folds         int // to cross-validate; otherwise a fifth of the training rows validates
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
}

// sweep is a Request on its way.
type sweep struct {
	Request
	store   *storage.Store
	subject subject

	data  *request.Resolved // the request for the rows that all cells share
	chain *pipeline.Chain   // through split
	cells []*candidate
}

// Run scores a grid on validation rows, and then runs its best cell. It fits only what is not stored.
func Run(ctx context.Context, project *stages.Project, r Request) (*Result, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	dataSettings, axes, err := parseAxes(r.Settings)
	if err != nil {
		return nil, err
	}
	release, err := project.Store.Hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	r.Folds = max(r.Folds, 1)
	s := &sweep{Request: r, store: project.Store}
	defer s.close()
	if err := s.prepareData(ctx, dataSettings); err != nil {
		return nil, err
	}
	s.subject, err = axes.subject(s.chain.Steps)
	if err != nil {
		return nil, err
	}
	if err := s.addDefaultAxes(ctx, axes); err != nil {
		return nil, err
	}
	if err := s.addCells(ctx, axes); err != nil {
		return nil, err
	}
	return s.run(ctx)
}

func (r Request) check() error {
	switch {
	case r.Folds < 0 || r.Folds > mostFolds:
		return settings.Usagef("--folds takes a whole number from 2 to %d, not %d", mostFolds, r.Folds)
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
func (s *sweep) prepareData(ctx context.Context, given settings.Values) error {
	r := request.Request{Pipeline: stages.Pipeline, Given: given, Ratings: s.Ratings, Tag: s.Tag, Progress: s.Progress}
	runs, err := s.store.Runs(ctx)
	if err != nil && !errors.Is(err, storage.ErrNoStore) {
		return err
	}
	if len(runs) > 0 {
		r.Parent = &runs[0]
	}
	s.data, err = r.Resolve(ctx)
	if err != nil {
		return err
	}
	job := s.data.Job
	job.Store = s.store
	job.Target = split.Name
	job.Wanted = cellReads
	s.chain, err = job.Prepare(ctx)
	return err
}

func (s *sweep) run(ctx context.Context) (*Result, error) {
	tasks, err := s.plan(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.chain.Save(ctx); err != nil {
		return nil, err
	}
	record := newRecord(tasks)
	if err := s.keep(ctx, record); err != nil {
		return nil, err
	}
	result := &Result{Folds: s.Folds, Fitted: countFits(tasks)}
	if err := s.score(ctx, tasks); err != nil {
		return nil, err
	}
	result.Verdict = s.verdict()
	if s.Shards > 0 {
		return result, nil
	}

	best := slices.Index(result.Cells, result.Winner())
	if best < 0 {
		return nil, settings.Mark(stages.ErrDiverged, errors.New("every cell failed: "+result.Cells[0].Failed))
	}
	record.Body, err = encodeResult(result)
	if err != nil {
		return nil, err
	}
	result.Best, err = s.runWinner(ctx, s.cells[best])
	if err != nil {
		return nil, err
	}
	record.Winner = result.Best.Identity()
	return result, s.store.PutSweep(ctx, record)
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
	job := c.Job
	job.Store = s.store
	job.Tag = s.Tag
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
	if s.Progress != nil {
		s.Progress(e)
	}
}
