package stages

import (
	"context"
	"fmt"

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
	if !r.HasModel() {
		return nil, r.unfinished()
	}
	m, err := loadModel(ctx, p.chain(r))
	return m, r.blame(err)
}

// Recommender loads a run's model with its rows, so that it can serve known users too.
func (p *Project) Recommender(ctx context.Context, r *Run) (*model.Recommender, error) {
	if !r.HasModel() {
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

// What a model, and a recommender, are made of.
var (
	modelArtifacts       = []pipeline.Named{optimize.Model, rank.Model, evaluate.NewItems, ingest.Titles}
	recommenderArtifacts = append([]pipeline.Named{split.Train, split.Test}, modelArtifacts...)
)

func loadModel(ctx context.Context, chain *pipeline.Chain) (*model.Model, error) {
	if err := chain.Load(ctx, modelArtifacts...); err != nil {
		return nil, err
	}
	added := evaluate.NewItems.Loaded(chain)
	rating := optimize.Model.Loaded(chain).With(added)
	ranking := rank.Model.Loaded(chain).With(added)
	return model.New(rating, ranking, ingest.Titles.Loaded(chain)), nil
}

func loadRecommender(ctx context.Context, chain *pipeline.Chain) (*model.Recommender, error) {
	if err := chain.Load(ctx, recommenderArtifacts...); err != nil {
		return nil, err
	}
	m, err := loadModel(ctx, chain)
	if err != nil {
		return nil, err
	}
	return model.NewRecommender(m, split.Train.Loaded(chain), split.Test.Loaded(chain)), nil
}
