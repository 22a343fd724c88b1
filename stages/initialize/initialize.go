// Package initialize is the stage named init: it chooses where the rating model's vectors start.
package initialize

import (
	"context"
	"math"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/ingest"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/normalize"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// Name is the name of the stage.
const Name = "init"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say how long the vectors are, and where they come from.
type Settings struct {
	// Features is zero if Init gives the vectors, and with them their length.
	Features int `name:"features" default:"60 gibbs=30" by:"solver" range:"1 1000" free:"init=svd,random" instead:"rank-features" help:"length of each user's and item's vector"`

	Init string `name:"init" default:"svd" choices:"svd random genres" path:"FILE" help:"where the vectors start; a file is a table of item features, or a MAT file with X or Theta"`

	Seed int `name:"seed" default:"1" range:"0 1e15" instead:"rank-seed" help:"seed of the start and the fit"`
}

// The choices of Settings.Init.
const (
	fromSVD    = "svd"
	fromRandom = "random"
	fromGenres = "genres"
)

const (
	mostFeatures = 1000 // as in the range of Settings.Features
	valuesShown  = 5    // singular values in the facts
)

// The artifacts of the stage.
const (
	Start pipeline.Artifact[Vectors] = "start"
	// Unrated holds the given vectors of items without training rows, if there are any.
	Unrated pipeline.Artifact[lowrank.NewItems] = "unrated features"
)

// Vectors are where a fit starts, with what a search on part of the rows needs to make others like them.
type Vectors struct {
	lowrank.Factors
	FromSVD bool
	Seed    int
}

// Facts describe where the vectors began.
type Facts struct {
	Features       int       `json:"features"`
	SingularValues []float64 `json:"singular_values,omitempty"` // the largest few of the residuals
	Genres         []string  `json:"genres,omitempty"`          // the features, after a constant 1

	// With given vectors, those that are missing start at zero.
	ItemsGiven   int `json:"items_given,omitempty"`
	ItemsMissing int `json:"items_missing,omitempty"`
	UsersGiven   int `json:"users_given,omitempty"`
	UsersMissing int `json:"users_missing,omitempty"`
}

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Facts { return pipeline.Facts[Facts](steps, Name) }

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	reads := []pipeline.Named{split.Train, normalize.Offsets}
	if s.Init == fromGenres {
		reads = append(reads, ingest.Titles)
	}
	isGiven := s.Init != fromSVD && s.Init != fromRandom
	version := 1
	if isGiven {
		version = 2
	}
	return pipeline.Stage{
		Version:   version,
		Reads:     reads,
		MayRefuse: isGiven,
		Skip:      ingest.LacksRatings,
		Chosen:    chosen,
		Do:        s.start,
	}
}

func chosen(steps pipeline.Steps) map[string]float64 {
	return map[string]float64{"features": float64(FactsOf(steps).Features)}
}

func (s Settings) start(ctx context.Context, w *pipeline.Work) (any, error) {
	train := split.Train.Read(w)
	offsets := normalize.Offsets.Read(w)
	err := w.Err()
	if err != nil {
		return nil, err
	}
	start := &Vectors{FromSVD: s.Init == fromSVD, Seed: s.Seed}
	facts := &Facts{}
	switch s.Init {
	case fromSVD:
		var values []float64
		start.Factors, values, err = svd.Residuals(ctx, &train.ByUser, train.ByItem(), offsets, s.Features, s.Seed)
		facts.SingularValues = values[:min(valuesShown, len(values))]
	case fromRandom:
		start.Factors = s.randomFactors(train, offsets)
	case fromGenres:
		start.Factors, err = genreFactors(w, train, facts)
	default:
		start.Factors, err = fileFactors(ctx, w, train, facts)
	}
	facts.Features = start.Rank
	Start.Write(w, start)
	return facts, err
}

// randomFactors draws vectors whose products are about a tenth of a typical residual.
func (s Settings) randomFactors(train *ratings.Table, offsets *lowrank.Offsets) lowrank.Factors {
	factors := lowrank.Factors{
		Rank:  s.Features,
		Users: make([]float32, len(train.Users)*s.Features),
		Items: make([]float32, len(train.Items)*s.Features),
	}
	deviation := math.Sqrt(0.1 * offsets.Spread(&train.ByUser) / math.Sqrt(float64(s.Features)))
	random.New(s.Seed, 0).Normal(factors.Users, deviation)
	random.New(s.Seed, 1).Normal(factors.Items, deviation)
	return factors
}
