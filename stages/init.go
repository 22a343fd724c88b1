package stages

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/random"
	"github.com/cofipipe/cofipipe/stages/internal/svd"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

const startingPoint = "start"

// start is the artifact of init. The search for lambda needs to know how to make another like it.
type start struct {
	model.Factors
	FromSVD bool
	Seed    int
}

// Start describes where the vectors began.
type Start struct {
	Features       int       `json:"features"`
	SingularValues []float64 `json:"singular_values,omitempty"` // the largest few of the residuals
	Genres         []string  `json:"genres,omitempty"`          // the features, after a constant 1

	// With given vectors, those that are missing start at zero.
	ItemsGiven   int `json:"items_given,omitempty"`
	ItemsMissing int `json:"items_missing,omitempty"`
	UsersGiven   int `json:"users_given,omitempty"`
	UsersMissing int `json:"users_missing,omitempty"`
}

func (j *job) init() pipeline.Stage {
	reads := []string{trainRows, baseOffsets}
	if j.settings.Init == "genres" {
		reads = append(reads, itemTitles)
	}
	return pipeline.Stage{Name: "init", Version: 1, Settings: j.own("init"), Reads: reads, Do: func(ctx context.Context, w *pipeline.Work) (_ any, err error) {
		train, offsets := pipeline.Read[ratings.Table](w, trainRows), pipeline.Read[model.Offsets](w, baseOffsets)
		if w.Err != nil {
			return nil, w.Err
		}
		s, facts, k := &start{Seed: j.settings.Seed}, &Start{}, j.settings.Features
		switch j.settings.Init {
		case "svd":
			s.FromSVD = true
			s.Factors, facts.SingularValues, err = svd.Residuals(ctx, &train.ByUser, train.ByItem(), offsets, k, s.Seed)
			facts.SingularValues = facts.SingularValues[:min(5, len(facts.SingularValues))]
		case "random":
			s.Factors = model.Factors{Rank: k, Users: make([]float32, len(train.Users)*k), Items: make([]float32, len(train.Items)*k)}
			deviation := math.Sqrt(0.1 * offsets.Spread(&train.ByUser) / math.Sqrt(float64(k))) // for products a tenth of a residual
			random.New(s.Seed, 0).Normal(s.Users, deviation)
			random.New(s.Seed, 1).Normal(s.Items, deviation)
		default:
			var given *input.Features
			if given, err = j.givenFactors(ctx, w, facts); err == nil {
				s.Factors, err = align(given, train, facts)
			}
		}
		facts.Features = s.Rank
		w.Write(startingPoint, s)
		return facts, err
	}}
}

func (j *job) givenFactors(ctx context.Context, w *pipeline.Work, facts *Start) (*input.Features, error) {
	if j.settings.Init != "genres" {
		file, err := j.files.read(ctx, "init")
		if err != nil {
			return nil, err
		}
		return input.Factors(ctx, file)
	}
	titles := pipeline.Read[ratings.Titles](w, itemTitles)
	if w.Err != nil {
		return nil, w.Err
	}
	split := func(genres string) []string { return strings.FieldsFunc(genres, func(r rune) bool { return r == '|' }) }
	facts.Genres = slices.Compact(slices.Sorted(slices.Values(split(strings.Join(titles.Genres, "|")))))
	if len(facts.Genres) == 0 {
		return nil, badInput("--init genres needs a titles file with genres, such as u.item or movies.csv: give --titles")
	} else if err := checkRank(1 + len(facts.Genres)); err != nil {
		return nil, err
	}
	flags := &input.Vectors{IDs: titles.Items, Columns: 1 + len(facts.Genres)}
	for _, genres := range titles.Genres {
		row := make([]float32, flags.Columns)
		for _, genre := range split(genres) {
			at, _ := slices.BinarySearch(facts.Genres, genre)
			row[1+at] = 1
		}
		row[0] = 1
		flags.Values = append(flags.Values, row...)
	}
	return &input.Features{Items: flags}, nil
}

func checkRank(rank int) error {
	if limit, _ := Schema.Lookup("features"); float64(rank) > limit.Max {
		return badInput("--init gives %d features, and the limit is %v", rank, limit.Max)
	}
	return nil
}

// align puts given vectors in the order of the training rows' ids.
func align(given *input.Features, train *ratings.Table, facts *Start) (f model.Factors, err error) {
	f.Rank = cmp.Or(given.Items, given.Users).Columns
	if given.Users != nil && given.Users.Columns != f.Rank {
		return f, badInput("--init gives items %d features, but users %d", f.Rank, given.Users.Columns)
	} else if err := checkRank(f.Rank); err != nil {
		return f, err
	}
	place := func(v *input.Vectors, ids []string) (values []float32, found int) {
		values, seen := make([]float32, len(ids)*f.Rank), make([]bool, len(ids))
		for r := 0; v != nil && r < len(v.Values)/f.Rank; r++ {
			id := strconv.Itoa(r + 1)
			if v.IDs != nil {
				id = v.IDs[r]
			}
			if at := ratings.Find(ids, id); at >= 0 {
				copy(values[at*f.Rank:], v.Values[r*f.Rank:][:f.Rank])
				if !seen[at] {
					seen[at], found = true, found+1
				}
			}
		}
		return values, found
	}
	f.Items, facts.ItemsGiven = place(given.Items, train.Items)
	f.Users, facts.UsersGiven = place(given.Users, train.Users)
	facts.ItemsMissing, facts.UsersMissing = len(train.Items)-facts.ItemsGiven, len(train.Users)-facts.UsersGiven
	if facts.ItemsGiven+facts.UsersGiven == 0 {
		return f, badInput("--init found features for none of the ratings' ids, such as item %q; genres come from --titles", train.Items[0])
	}
	return f, nil
}
