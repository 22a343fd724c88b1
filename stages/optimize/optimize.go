// Package optimize is the stage that fits the rating model. docs/models.md has its mathematics.
package optimize

import (
	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/fitting"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "optimize"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say how to fit.
type Settings struct {
	Solver string `name:"solver" default:"als" choices:"als lbfgs sgd gibbs" help:"how to fit; gibbs is slower, and usually more accurate"`

	Lambda settings.Tunable[float64] `name:"lambda" default:"auto" choices:"auto" range:"0 1e15" only:"solver=als,lbfgs,sgd" instead:"rank-lambda" help:"regularisation, on the textbook's scale (about 10 on MovieLens 100K), not per rating as in Spark or LIBMF (about 0.1); auto searches within the training rows"`

	LambdaExponent float64 `name:"lambda-exponent" default:"0.5" range:"0 2" only:"solver=als,lbfgs,sgd" instead:"rank-lambda" help:"scale each row's lambda by (its rating count / the mean count) to this power; 0 is the textbook objective"`

	Iterations int `name:"iterations" default:"100 lbfgs=1000" by:"solver" range:"0 1e6" instead:"rank-iterations" help:"most iterations; raising it continues a fit"`

	Tolerance float64 `name:"tolerance" default:"5e-4 sgd=1e-4 lbfgs=3e-8" by:"solver" range:"0 1" only:"solver=als,lbfgs,sgd" instead:"rank-iterations" help:"stop when an iteration changes the objective by less than this share; 0 never stops early"`

	Freeze string `name:"freeze" default:"none" choices:"none items users" only:"solver=als,lbfgs,sgd" help:"keep this side as it starts, and learn only the other"`

	UseTime bool `name:"use-time" default:"false" only:"solver=gibbs" instead:"half-life" help:"learn a shift for each of a user's visits"`

	// Split matters only to a search. Gibbs, whose lambda is empty, makes one for its start.
	Split string `borrow:"split" only:"lambda=auto," neutral:"random"`
	// A given damping shows in the key through the offsets.
	Damping settings.Tunable[float64] `borrow:"damping" only:"damping=auto"`
	// Features show in the key through the start.
	Features int `borrow:"features" key:"-"`
}

// The artifacts of the stage.
const (
	Model   pipeline.Artifact[lowrank.Model] = "model"
	Records pipeline.Artifact[History]       = "course"
)

// History is how a fit went.
type History struct {
	Trials     []Trial
	Objectives []float64 // after each iteration
}

// Trial is a value of lambda that the search tried, and its RMSE on validation rows.
type Trial struct {
	Lambda float64 `json:"lambda"`
	RMSE   float64 `json:"rmse"`
}

// Facts describe a fit.
type Facts struct {
	Objective   float64 `json:"objective"` // J; for gibbs, half the squared training errors
	Iterations  int     `json:"iterations"`
	Converged   bool    `json:"converged"`
	ResumedFrom int     `json:"resumed_from"`
	Lambda      float64 `json:"-"`
	Trials      int     `json:"lambda_trials,omitempty"`
	Noise       float64 `json:"noise,omitempty"` // gibbs's estimate of a rating's standard deviation

	// Baseline says that no lambda beat the offsets alone on the validation rows. Unless the solver is gibbs,
	// they are then the model.
	Baseline bool `json:"baseline_won,omitempty"`
	// FeaturesUsed is set if the search has found that the other features fit only noise. They are then zero.
	FeaturesUsed int `json:"features_used,omitempty"`
	// UserDamping and ItemDamping are what the fit chose, if either is not the baseline's damping.
	UserDamping float64 `json:"user_damping,omitempty"`
	ItemDamping float64 `json:"item_damping,omitempty"`
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Facts { return pipeline.Facts[Facts](steps, Name) }

// StoppedEarly says whether a fit among the steps ran out of iterations before it reached its tolerance.
func StoppedEarly(values settings.Values, steps pipeline.Steps) bool {
	facts := FactsOf(steps)
	return facts != nil && !facts.Converged && settings.Fill[Settings](Definition.Settings, values).Tolerance > 0
}

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	reads := []pipeline.Named{split.Train, normalize.Offsets, initialize.Start}
	if s.needsTimes() {
		reads = append(reads, split.TrainTimes)
	}
	return pipeline.Stage{
		Version: s.version(),
		Reads:   reads,
		Budget:  "iterations",
		Costly:  true,
		Memory:  s.memory,
		Check:   s.check,
		Skip:    ingest.LacksRatings,
		Chosen:  s.chosen,
		Do:      s.fit,
	}
}

// footprints are those of the solvers. They cover the stages before and after the fit too.
var footprints = map[string]fitting.Footprint{
	"als":   {Copies: 3},
	"sgd":   {Copies: 5},
	"lbfgs": {Copies: 20},
	"gibbs": {Copies: 18, BytesPerRating: 20},
}

// visitBytes for each rating hold shifts of every length, where each visit has only two ratings.
const visitBytes = 120

func (s Settings) memory(steps pipeline.Steps) pipeline.Need {
	footprint := footprints[s.Solver]
	if s.UseTime {
		footprint.BytesPerRating += visitBytes
	}
	if start := initialize.FactsOf(steps); start != nil {
		s.Features = start.Features
	}
	return footprint.Need(steps, s.Features, "features")
}

// version keeps what is stored for the settings whose results have never changed.
func (s Settings) version() int {
	if s.searches() || s.Solver == "sgd" {
		return 2
	}
	return 1
}

func (s Settings) searches() bool { return s.Lambda.IsAuto() || s.Solver == "gibbs" }

func (s Settings) needsTimes() bool { return s.UseTime || s.Split == ratings.ByTime }

func (s Settings) chosen(steps pipeline.Steps) map[string]float64 {
	if !s.Lambda.IsAuto() {
		return nil
	}
	return map[string]float64{"lambda": FactsOf(steps).Lambda}
}

func (s Settings) check(steps pipeline.Steps) error {
	if s.Solver == "gibbs" && s.Iterations == 0 {
		return settings.Usagef("--solver gibbs needs --iterations of 1 or more")
	}
	if s.UseTime {
		return ingest.NeedTimes(steps, "--use-time")
	}
	start := initialize.FactsOf(steps)
	if start == nil {
		return nil
	}
	noUsers := start.UsersMissing > 0 && start.UsersGiven == 0
	noItems := start.ItemsMissing > 0 && start.ItemsGiven == 0
	if s.Freeze == "users" && noUsers || s.Freeze == "items" && noItems {
		return settings.Usagef("--freeze %s needs their vectors, which --init does not give", s.Freeze)
	}
	return nil
}
