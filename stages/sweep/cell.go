package sweep

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/metric"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// subject is the model that a sweep tunes.
type subject struct {
	metric     *metric.Metric    // by which its cells are judged
	start      pipeline.Pipeline // the stages before the fit, whose results cells share and the store keeps
	fit, score pipeline.Definition
}

var ratingModel = subject{
	metric: metric.RMSE,
	start:  pipeline.Pipeline{normalize.Definition, initialize.Definition},
	fit:    optimize.Definition,
	score:  evaluate.ErrorsOnly,
}

var rankingModel = subject{metric: metric.NDCG, fit: rank.Definition, score: evaluate.Definition}

func (s subject) stageNames() []string { return append(s.start.Names(), s.fit.Name) }

func (s subject) has(setting settings.Setting) bool {
	return slices.Contains(s.stageNames(), setting.Stage)
}

// candidate is a cell of the grid while the sweep works on it.
type candidate struct {
	*request.Resolved // the job of a run with the cell's settings
	subject           subject
	score             *score // over the folds so far; nil in another shard's cell
}

// cellReads is all that a cell may read of a run's data. The test rows are not among it.
var cellReads = []pipeline.Named{split.Train, split.TrainTimes, ingest.Titles}

// add takes in the score on the next fold.
func (c *candidate) add(fold *foldScore) {
	if c.score == nil {
		c.score = newScore(c.subject.metric, fold)
	}
	c.score.add(fold)
}

func (c *candidate) describe() *Cell {
	cell := &Cell{Params: stages.Schema.Typed(stages.Schema.Of(c.Job.Config.Values, c.subject.stageNames()...))}
	if c.score != nil {
		c.score.describe(cell)
	}
	return cell
}

func (c *candidate) startStages() []pipeline.Stage { return c.subject.start.Stages(c.Job.Config) }

// fitStages returns the fit and its scoring.
func (c *candidate) fitStages() []pipeline.Stage {
	return pipeline.Pipeline{c.subject.fit, c.subject.score}.Stages(c.Job.Config)
}

// stage is the fitting stages on one fold, as one stage that keeps only the score: nobody can use
// the model, and a score that stands alone survives a merge from another kind of CPU.
// Started returns the chain as far as the fit.
func (c *candidate) stage(f fold, store *storage.Store, started func() (*pipeline.Chain, error)) pipeline.Stage {
	cell := pipeline.Stage{Name: "cell", Version: 1, Settings: settings.Values{}}
	for _, inner := range slices.Concat([]pipeline.Stage{f.stage()}, c.startStages(), c.fitStages()) {
		maps.Copy(cell.Settings, inner.Settings)
		cell.Settings[inner.Name+" version"] = strconv.Itoa(inner.Version)
		for _, artifact := range inner.Reads {
			if slices.Contains(cellReads, artifact) {
				cell.Reads = append(cell.Reads, artifact)
			}
		}
	}
	cell.Do = func(ctx context.Context, w *pipeline.Work) (any, error) {
		shared, err := started()
		if err != nil {
			return nil, err
		}
		result, err := c.fit(ctx, shared.Fork(), store)
		if errors.Is(err, stages.ErrDiverged) {
			result, err = &foldScore{Sums: metric.NewSums(), Problem: err.Error()}, nil
		}
		cellScore.Write(w, result)
		return nil, err
	}
	return cell
}

// fit fits and scores the cell on a chain that is never saved.
func (c *candidate) fit(ctx context.Context, chain *pipeline.Chain, store *storage.Store) (*foldScore, error) {
	if err := stages.Pipeline.Check(c.Job.Config, c.Job.Given, chain.Steps); err != nil {
		return nil, err
	}
	fitStages := c.fitStages()
	checkpoint := chain.CheckpointKey(fitStages[0])
	if err := chain.Advance(ctx, fitStages...); err != nil {
		return nil, err
	}
	breakdown, err := evaluate.Details.Get(ctx, chain)
	if err != nil {
		return nil, err
	}
	sums, ok := breakdown.Sums(c.subject.metric)
	if !ok {
		return nil, settings.Usagef("the validation rows hold no hit, so there is no list to score")
	}
	result := &foldScore{Sums: sums, Converged: !optimize.StoppedEarly(c.Job.Config.Values, chain.Steps)}
	result.Metrics = evaluate.FactsOf(chain.Steps)
	result.Metrics.TrainRMSE, err = trainingRMSE(ctx, chain)
	if err != nil {
		return nil, err
	}
	history, err := optimize.Records.Get(ctx, chain)
	if err != nil {
		return nil, err
	}
	if history != nil {
		result.Objectives = history.Objectives
	}
	return result, store.DropCheckpoint(context.WithoutCancel(ctx), checkpoint)
}

// trainingRMSE scores the chain's rating model on its own rows. It is nil if there is no such model.
func trainingRMSE(ctx context.Context, chain *pipeline.Chain) (*float64, error) {
	model, err := optimize.Model.Get(ctx, chain)
	if model == nil || err != nil {
		return nil, err
	}
	table, err := split.Train.Get(ctx, chain)
	if err != nil {
		return nil, err
	}
	rows := ratings.Rows{Table: table}
	if len(model.Visits) > 0 {
		rows.Times, err = split.TrainTimes.Get(ctx, chain)
		if err != nil {
			return nil, err
		}
	}
	return new(evaluate.TrainingRMSE(model, rows)), nil
}
