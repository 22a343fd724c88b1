// Package stages is cofipipe as a library: it runs the stages against a store, and loads what they made.
//
//	project := stages.Open("cofipipe.db")
//	run, err := project.Run(ctx, stages.Request{Settings: stages.Settings{"input": "u.data"}})
//	recommender, err := project.Recommender(ctx, run)
//
// Each stage is a package below this one, whose Settings type lists its settings with their defaults:
// try "go doc optimize.Settings". Package model has the queries, and package sweep compares settings.
//
// Work uses runtime.GOMAXPROCS cores, and its results do not depend on their number.
package stages

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/evaluate"
	"github.com/cofipipe/cofipipe/stages/export"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/request"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// Pipeline lists the stages in order.
var Pipeline = pipeline.Pipeline{
	ingest.Definition,
	split.Definition,
	normalize.Definition,
	initialize.Definition,
	optimize.Definition,
	rank.Definition,
	evaluate.Definition,
	export.Definition,
}

// Schema describes every setting.
var Schema = request.Schema(Pipeline)

// Settings are named as the command's flags are: Settings{"input": "u.data", "lambda": 10}.
// Values may be numbers, bools or their text. What is left out takes its default.
type Settings map[string]any

// Rating is one rating held in memory.
type Rating = ratings.Rating

// Event reports progress.
type Event = pipeline.Event

// The kinds of Event. A stage whose result is reused only finishes.
const (
	Started  = pipeline.Started
	Advanced = pipeline.Advanced
	Finished = pipeline.Finished
)

// Kinds of failure, for errors.Is. Package storage has those of the store.
var (
	ErrUsage    = settings.ErrUsage
	ErrBadInput = source.ErrBad
	ErrDiverged = solver.ErrDiverged
)

// Project is the runs in one store. Any number of goroutines and processes may use it at once.
type Project struct {
	Store *storage.Store
}

// Open returns the project in a file, which the first run creates. It needs no closing.
func Open(path string) *Project { return &Project{Store: storage.At(path)} }
