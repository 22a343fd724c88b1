// Package rank is the stage that fits the ranking model, which says what a user will choose and like.
// docs/models.md has its mathematics. The stage reads nothing of the rating model.
package rank

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/fitting"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "rank"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// The orders of a list.
const (
	ByInterest = "interest" // by the ranking model
	ByRating   = "rating"   // by predicted rating
)

// Settings say how to fit. Whatever is auto is chosen by NDCG on validation rows.
type Settings struct {
	RankBy string `name:"rank-by" default:"interest items=rating users=rating" by:"freeze" choices:"interest rating" neutral:"rating" help:"order lists by what a user is likely to choose and like, or by predicted rating, which needs no ranking model"`

	Features settings.Tunable[int] `name:"rank-features" default:"auto" choices:"auto" range:"1 2048" only:"rank-by=interest" help:"length of the ranking model's vectors; auto doubles it while that pays"`

	Lambda settings.Tunable[float64] `name:"rank-lambda" default:"auto" choices:"auto" range:"0.001 1e9" only:"rank-by=interest" help:"regularisation of the ranking model"`

	Confidence settings.Tunable[float64] `name:"rank-confidence" default:"auto" choices:"auto" range:"0.001 1e6" only:"rank-by=interest" help:"how much more a typical row counts than a cell without one"`

	Iterations settings.Tunable[int] `name:"rank-iterations" default:"auto" choices:"auto" range:"1 1e6" only:"rank-by=interest" help:"iterations of the ranking model's fit; auto is 5"`

	HalfLife settings.Tunable[float64] `name:"half-life" default:"auto" choices:"auto none" range:"0.001 1e6" only:"rank-by=interest" help:"days after which a row counts half towards an item's trend; auto searches under a split by time, and is none otherwise"`

	Seed int `name:"rank-seed" default:"1" range:"0 1e15" only:"rank-by=interest" help:"seed of the ranking model's random start"`

	Split     string `borrow:"split"`
	SplitSeed int    `borrow:"split-seed"`
}

// Model is the artifact of the stage.
const Model pipeline.Artifact[lowrank.Ranking] = "ranking model"

// Facts describe a fit.
type Facts struct {
	// Popular says that nothing beat the popular list on the validation rows, so that is the model.
	// Features, Lambda, Confidence and Iterations are then zero.
	Popular    bool    `json:"popular"`
	Features   int     `json:"features"`
	Lambda     float64 `json:"lambda"`
	Confidence float64 `json:"confidence"`
	HalfLife   float64 `json:"half_life"` // in days; zero for none
	Iterations int     `json:"iterations"`
	Objective  float64 `json:"objective"` // L

	// Trials counts the candidates that were scored on validation rows. Without any, there is no NDCG.
	Trials      int     `json:"trials"`
	NDCG        float64 `json:"validation_ndcg,omitempty"`         // of the best vectors' top 20
	PopularNDCG float64 `json:"validation_ndcg_popular,omitempty"` // of the best popular list
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Facts { return pipeline.Facts[Facts](steps, Name) }

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	reads := []pipeline.Named{split.Train}
	if s.needsTimes() {
		reads = append(reads, split.TrainTimes)
	}
	return pipeline.Stage{
		Version: 1,
		Reads:   reads,
		Budget:  "rank-iterations",
		Costly:  true,
		Memory:  s.memory,
		Skip:    s.skip,
		Check:   s.check,
		Chosen:  s.chosen,
		Do:      s.fit,
	}
}

// usualFeatures is the most that auto has chosen on real sets.
const usualFeatures = 256

func (s Settings) memory(steps pipeline.Steps) pipeline.Need {
	features := s.Features.Value
	if data := ingest.FactsOf(steps); data != nil && s.Features.IsAuto() {
		features = min(usualFeatures, solver.AffordableFeatures(data.Ratings, data.Users, data.Items))
	}
	return fitting.Footprint{Copies: 3, BytesPerRating: 8}.Need(steps, features, "rank-features")
}

func (s Settings) needsTimes() bool { return s.Split == ratings.ByTime || s.HalfLife.Value > 0 }

func (s Settings) skip(pipeline.Steps) string {
	if s.RankBy != ByInterest {
		return "lists are ranked by rating"
	}
	return ""
}

func (s Settings) check(steps pipeline.Steps) error {
	if s.HalfLife.Value > 0 {
		return ingest.NeedTimes(steps, "--half-life")
	}
	return nil
}

// chosen leaves out what the fit had no use for.
func (s Settings) chosen(steps pipeline.Steps) map[string]float64 {
	facts := FactsOf(steps)
	chosen := map[string]float64{}
	add := func(name string, isAuto bool, value float64) {
		if isAuto && value > 0 {
			chosen[name] = value
		}
	}
	add("rank-features", s.Features.IsAuto(), float64(facts.Features))
	add("rank-lambda", s.Lambda.IsAuto(), facts.Lambda)
	add("rank-confidence", s.Confidence.IsAuto(), facts.Confidence)
	add("rank-iterations", s.Iterations.IsAuto(), float64(facts.Iterations))
	add("half-life", s.HalfLife.IsAuto(), facts.HalfLife)
	return chosen
}

func (s Settings) fit(ctx context.Context, w *pipeline.Work) (any, error) {
	train := ratings.Rows{Table: split.Train.Read(w), Times: &ratings.Times{}}
	if s.needsTimes() {
		train.Times = split.TrainTimes.Read(w)
	}
	if err := w.Err(); err != nil {
		return nil, err
	}
	problem := s.problem(train)
	driver, err := fitting.Driver(w, problem.Iterations)
	if err != nil {
		return nil, err
	}
	result, err := solver.FitRanking(ctx, problem, driver)
	if err != nil {
		return nil, err
	}
	Model.Write(w, result.Model)
	return newFacts(result), nil
}

func (s Settings) problem(train ratings.Rows) *solver.RankingProblem {
	p := &solver.RankingProblem{
		Train: train,
		Given: solver.RankingSettings{
			Features:   s.Features.Value,
			Lambda:     s.Lambda.Value,
			Confidence: s.Confidence.Value,
			HalfLife:   s.HalfLife.Value,
		},
		Rule:       ratings.Rule{Order: s.Split, Seed: s.SplitSeed},
		Iterations: s.Iterations.Value,
		Seed:       s.Seed,
	}
	if s.Iterations.IsAuto() {
		p.Iterations = solver.RankingIterations
	}
	p.ChooseHalfLife = s.HalfLife.IsAuto() && s.Split == ratings.ByTime && len(train.Times.Seconds) > 0
	return p
}

func newFacts(result *solver.RankingResult) Facts {
	return Facts{
		Popular:     result.Model.Popular,
		Features:    result.Chosen.Features,
		Lambda:      result.Chosen.Lambda,
		Confidence:  result.Chosen.Confidence,
		HalfLife:    result.Chosen.HalfLife,
		Iterations:  len(result.Objectives),
		Objective:   result.Objective,
		Trials:      len(result.Trials),
		NDCG:        result.NDCG,
		PopularNDCG: result.PopularNDCG,
	}
}
