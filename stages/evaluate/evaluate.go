// Package evaluate is the stage that scores a run on its test rows: the predicted ratings, and the top-N lists.
package evaluate

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "evaluate"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// ErrorsOnly declares the part of the stage that scores predicted ratings, for a sweep of the rating model.
var ErrorsOnly = pipeline.Define(Name, errorsStage)

// Settings say how lists are scored, and which items they may hold.
type Settings struct {
	Top int `name:"top" default:"10" neutral:"10" range:"1 10000" help:"length of the lists that are scored"`

	Liked *float64 `name:"liked" range:"-1e8 1e8" help:"the lowest test rating that counts as a hit; by default any above the training mean"`

	RankedUsers int `name:"ranked-users" default:"10000" neutral:"10000" range:"0 2e9" help:"score the lists of a fixed sample of this many test users; 0 is all"`

	NewItems string `name:"new-items" default:"attributes" neutral:"attributes" choices:"attributes none" help:"place the titled items that have no training rows by their genres and year, or leave them unknown"`

	// These show in the key through the artifacts that the stage reads.
	UseTime bool   `borrow:"use-time" key:"-"`
	Freeze  string `borrow:"freeze" key:"-"`
	RankBy  string `borrow:"rank-by" key:"-"`
}

type errorSettings struct {
	UseTime bool `borrow:"use-time" key:"-"`
}

// Details is the artifact of the stage.
const Details pipeline.Artifact[Breakdown] = "errors"

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	reads := append(errorSettings{UseTime: s.UseTime}.reads(), s.modelReads()...)
	return pipeline.Stage{Version: 2, Reads: reads, Costly: true, Check: s.check, Do: s.evaluate}
}

func errorsStage(s errorSettings) pipeline.Stage {
	do := func(_ context.Context, w *pipeline.Work) (any, error) {
		metrics, breakdown := &Metrics{}, &Breakdown{}
		Details.Write(w, breakdown)
		return metrics, s.score(w, optimize.Model.Read(w), metrics, breakdown)
	}
	return pipeline.Stage{Version: 1, Reads: s.reads(), Do: do}
}

func (s Settings) check(steps pipeline.Steps) error {
	why := ingest.LacksRatings(steps)
	switch {
	case why == "":
		return nil
	case s.RankBy == rank.ByRating:
		return settings.Usagef("--rank-by rating has no use here, because %s", why)
	case s.Liked != nil:
		return settings.Usagef("--liked has no use here, because %s: every test row is a hit", why)
	}
	return nil
}

func (s Settings) evaluate(ctx context.Context, w *pipeline.Work) (any, error) {
	models, newItems, err := s.completeModels(w)
	if err != nil {
		return nil, err
	}
	metrics, breakdown := &Metrics{NewItems: newItems}, &Breakdown{}
	Details.Write(w, breakdown)
	if err := (errorSettings{UseTime: s.UseTime}).score(w, models.rating, metrics, breakdown); err != nil {
		return nil, err
	}
	metrics.Ranked, err = s.scoreLists(ctx, w, models, breakdown)
	return metrics, err
}

func (s errorSettings) reads() []pipeline.Named {
	reads := []pipeline.Named{optimize.Model, normalize.Offsets, split.Train, split.Test}
	if s.UseTime {
		reads = append(reads, split.TrainTimes, split.TestTimes)
	}
	return reads
}

// score scores the rating model, if there is one, on the test rows or else on the training rows.
func (s errorSettings) score(w *pipeline.Work, model *lowrank.Model, metrics *Metrics, breakdown *Breakdown) error {
	offsets := normalize.Offsets.Read(w)
	test := s.read(w, split.Test, split.TestTimes)
	if err := w.Err(); err != nil || model == nil {
		return err
	}
	if test.Table.Len() > 0 {
		metrics.HeldOut = scoreErrors(model, offsets, test, breakdown)
		return nil
	}
	train := s.read(w, split.Train, split.TrainTimes)
	if err := w.Err(); err != nil {
		return err
	}
	metrics.TrainRMSE = &scoreErrors(model, offsets, train, breakdown).RMSE
	return nil
}

// read returns rows with their times, if the model uses times.
func (s errorSettings) read(w *pipeline.Work, table pipeline.Artifact[ratings.Table], times pipeline.Artifact[ratings.Times]) ratings.Rows {
	if !s.UseTime {
		return ratings.Rows{Table: table.Read(w), Times: &ratings.Times{}}
	}
	return ratings.Rows{Table: table.Read(w), Times: times.Read(w)}
}
