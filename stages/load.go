package stages

import (
	"context"
	"fmt"
	"maps"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/storage"
)

// load reads a run's artifacts, by name, side by side.
func (p *Project) load(ctx context.Context, r *Run, into map[string]any) error {
	for name := range into {
		if r.artifact(name) == "" {
			return fmt.Errorf("run %d (%s) has not got that far; finish it with: cofipipe resume %d", r.Number, r.Status, r.Number)
		}
	}
	var group errgroup.Group
	for name, value := range into {
		group.Go(func() error { return p.Store.Load(ctx, r.artifact(name), value) })
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("run %d: %w", r.Number, err)
	}
	return nil
}

// Model loads a run's model, which predicts, finds similar items and serves new users.
func (p *Project) Model(ctx context.Context, r *Run) (*model.Model, error) {
	m, titles := &model.Model{}, &ratings.Titles{}
	err := p.load(ctx, r, map[string]any{fitted: m, itemTitles: titles})
	m.Titles = titles
	return m, err
}

// Recommender loads a run's model with its ratings, so that it can serve known users too.
func (p *Project) Recommender(ctx context.Context, r *Run) (*model.Recommender, error) {
	m, err := p.Model(ctx, r)
	if err != nil {
		return nil, err
	}
	train, test, err := p.Ratings(ctx, r)
	return model.NewRecommender(m, train, test), err
}

// Ratings loads a run's training and test rows.
func (p *Project) Ratings(ctx context.Context, r *Run) (train, test *ratings.Table, err error) {
	train, test = &ratings.Table{}, &ratings.Table{}
	return train, test, p.load(ctx, r, map[string]any{trainRows: train, testRows: test})
}

// Errors loads the breakdown of a run's errors.
func (p *Project) Errors(ctx context.Context, r *Run) (*Errors, error) {
	errors := &Errors{}
	return errors, p.load(ctx, r, map[string]any{testErrors: errors})
}

// Course loads how a run's fit went.
func (p *Project) Course(ctx context.Context, r *Run) (*Course, error) {
	course := &Course{}
	return course, p.load(ctx, r, map[string]any{fitCourse: course})
}

// Fit learns from ratings in memory, without a store or any file. Unless the settings give a
// "test-fraction", it trains on all of them.
func Fit(ctx context.Context, all []Rating, settings Settings) (*model.Recommender, *Run, error) {
	request := Request{Ratings: append([]Rating{}, all...), Settings: Settings{"test-fraction": 0}, Stage: "evaluate"}
	maps.Copy(request.Settings, settings)
	j, err := newJob(ctx, nil, request)
	if err != nil {
		return nil, nil, err
	}
	defer j.files.close()
	r, err := j.run(ctx)
	if err != nil {
		return nil, nil, err
	}
	r.Status = storage.StatusDone
	// Without a store every artifact is in memory, so getting one cannot fail.
	m, _ := pipeline.Get[model.Model](ctx, j.chain, fitted)
	m.Titles, _ = pipeline.Get[ratings.Titles](ctx, j.chain, itemTitles)
	train, _ := pipeline.Get[ratings.Table](ctx, j.chain, trainRows)
	test, _ := pipeline.Get[ratings.Table](ctx, j.chain, testRows)
	return model.NewRecommender(m, train, test), r, nil
}
