// Package split is the stage that parts the ratings into training rows and test rows.
package split

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Name is the name of the stage.
const Name = "split"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say which ratings are held out.
type Settings struct {
	// TestFraction is nil while a test file stands in for the split.
	TestFraction *float64 `name:"test-fraction" default:"0.2" range:"0 0.99" help:"share of the ratings to hold out; 0 trains on everything"`

	Split string `name:"split" default:"random" choices:"random per-user time" help:"hold out any ratings, a share of each user's, or the newest"`

	Seed int `name:"split-seed" default:"1" range:"0 1e15" help:"seed of the split"`
}

// The artifacts of the stage. Each table has its own ids, so the training rows show nothing of the test rows.
const (
	Train      pipeline.Artifact[ratings.Table] = "training rows"
	TrainTimes pipeline.Artifact[ratings.Times] = "training times"
	Test       pipeline.Artifact[ratings.Table] = "test rows"
	TestTimes  pipeline.Artifact[ratings.Times] = "test times"
)

// Sizes are the stage's facts: the number of rows on each side.
type Sizes struct {
	Train int `json:"train"`
	Test  int `json:"test"`
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Sizes { return pipeline.Facts[Sizes](steps, Name) }

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	return pipeline.Stage{
		Version:   1,
		Reads:     []pipeline.Named{ingest.Ratings, ingest.Times, ingest.Test, ingest.TestTimes, ingest.Mine},
		MayRefuse: true,
		Check:     s.check,
		Do:        s.split,
	}
}

func (s Settings) check(steps pipeline.Steps) error {
	if s.Split == ratings.ByTime {
		return ingest.NeedOrderInTime(steps, "--split time")
	}
	return nil
}

func (s Settings) split(_ context.Context, w *pipeline.Work) (any, error) {
	train := ratings.Rows{Table: ingest.Ratings.Read(w), Times: ingest.Times.Read(w)}
	test := ratings.Rows{Table: ingest.Test.Read(w), Times: ingest.TestTimes.Read(w)}
	mine := ratings.Rows{Table: ingest.Mine.Read(w), Times: &ratings.Times{}}
	if err := w.Err(); err != nil {
		return nil, err
	}
	if s.TestFraction != nil {
		train, test = s.holdOut(train.With(test))
		if train.Table.Len() == 0 {
			return nil, settings.Usagef("--test-fraction %v leaves no rating to train on", *s.TestFraction)
		}
	}
	return Write(w, train.With(mine), test), nil
}

func (s Settings) holdOut(all ratings.Rows) (train, test ratings.Rows) {
	if *s.TestFraction == 0 {
		return all, ratings.NoRows()
	}
	rule := ratings.Rule{Order: s.Split, Seed: s.Seed}
	held := rule.Mark(all.Table, all.Times, 1-*s.TestFraction, 1)
	return all.Where(held, false), all.Where(held, true)
}

// Write makes rows the stage's artifacts. A stage that stands in for this one uses it too.
func Write(w *pipeline.Work, train, test ratings.Rows) Sizes {
	Train.Write(w, train.Table)
	TrainTimes.Write(w, train.Times)
	Test.Write(w, test.Table)
	TestTimes.Write(w, test.Times)
	return Sizes{Train: train.Table.Len(), Test: test.Table.Len()}
}
