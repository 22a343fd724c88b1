package stages

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Load loads any artifact of a run, such as split.Test.
func Load[T any](ctx context.Context, p *Project, r *Run, artifact pipeline.Artifact[T]) (*T, error) {
	if r.hash(artifact) == "" {
		return nil, r.unfinished()
	}
	value, err := artifact.Get(ctx, p.chain(r))
	return value, r.blame(err)
}

// Model loads a run's model, which predicts, finds similar items and serves new users.
func (p *Project) Model(ctx context.Context, r *Run) (*model.Model, error) {
	if !r.canAnswer() {
		return nil, r.unfinished()
	}
	m, err := loadModel(ctx, p.chain(r))
	return m, r.blame(err)
}

// Recommender loads a run's model with its rows, so that it can serve known users too.
func (p *Project) Recommender(ctx context.Context, r *Run) (*model.Recommender, error) {
	if !r.canAnswer() {
		return nil, r.unfinished()
	}
	recommender, err := loadRecommender(ctx, p.chain(r))
	return recommender, r.blame(err)
}

func (p *Project) chain(r *Run) *pipeline.Chain { return pipeline.NewChain(p.Store, r.record.Steps) }

func (r *Run) unfinished() error {
	return fmt.Errorf("run %d (%s) has not got that far; finish it with: cofipipe resume %d", r.Number, r.Status, r.Number)
}

// blame says which run an error, if there is one, is about.
func (r *Run) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("run %d: %w", r.Number, err)
}

// recommenderArtifacts are what loadRecommender reads.
var recommenderArtifacts = []pipeline.Named{optimize.Model, rank.Model, evaluate.NewItems, ingest.Titles, split.Train, split.Test}

func loadModel(ctx context.Context, chain *pipeline.Chain) (*model.Model, error) {
	var group errgroup.Group
	rating := loadMeanwhile(ctx, &group, chain, optimize.Model)
	ranking := loadMeanwhile(ctx, &group, chain, rank.Model)
	added := loadMeanwhile(ctx, &group, chain, evaluate.NewItems)
	titles := loadMeanwhile(ctx, &group, chain, ingest.Titles)
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return model.New((*rating).With(*added), (*ranking).With(*added), *titles), nil
}

func loadRecommender(ctx context.Context, chain *pipeline.Chain) (*model.Recommender, error) {
	var group errgroup.Group
	train := loadMeanwhile(ctx, &group, chain, split.Train)
	test := loadMeanwhile(ctx, &group, chain, split.Test)
	var m *model.Model
	group.Go(func() (err error) {
		m, err = loadModel(ctx, chain)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return model.NewRecommender(m, *train, *test), nil
}

// loadMeanwhile returns where an artifact will be once the group has finished.
func loadMeanwhile[T any](ctx context.Context, group *errgroup.Group, chain *pipeline.Chain, artifact pipeline.Artifact[T]) **T {
	loaded := new(*T)
	group.Go(func() (err error) {
		*loaded, err = artifact.Get(ctx, chain)
		return err
	})
	return loaded
}
