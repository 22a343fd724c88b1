package stages

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// The artifacts of ingest. A table that was not given is empty.
const (
	allRatings    = "ratings"
	allTimes      = "times"
	fileTest      = "test file"
	fileTestTimes = "test file's times"
	myRatings     = "my ratings"
	itemTitles    = "titles"
)

// Me is the id of the user whose ratings the "my-ratings" setting gives.
const Me = "me"

// Ingested is what ingest understood.
type Ingested struct {
	Ratings int     `json:"ratings"`
	Users   int     `json:"users"`
	Items   int     `json:"items"`
	Min     float32 `json:"min"`
	Max     float32 `json:"max"`
	Mean    float64 `json:"mean"`

	Format        string     `json:"format"`
	Columns       string     `json:"columns,omitempty"`
	Duplicates    int        `json:"duplicates"`        // ratings that a later one of the same user and item replaced
	Skipped       int        `json:"skipped,omitempty"` // rows that hold the missing value
	Overlap       int        `json:"overlap,omitempty"` // ratings left out of the input because the test file has them
	Titled        int        `json:"titled"`            // items with a title
	TitlesProblem string     `json:"titles_problem,omitempty"`
	FirstUser     string     `json:"-"` // for examples
	HasTimes      bool       `json:"has_times"`
	TimesProblem  string     `json:"times_problem,omitempty"`
	Mine          []MyRating `json:"my_ratings,omitempty"`
}

// MyRating is one of the user's own ratings, as it was understood.
type MyRating struct {
	Item   string  `json:"item"`
	Title  string  `json:"title"`
	Rating float32 `json:"rating"`
}

func (j *job) ingest() pipeline.Stage {
	return pipeline.Stage{Name: "ingest", Version: 1, Settings: j.own("ingest"), Do: func(ctx context.Context, w *pipeline.Work) (any, error) {
		options := j.settings.inputOptions()
		data, err := j.readRatings(ctx, "input", options)
		if err != nil {
			return nil, err
		}
		options.Variable = j.settings.TestVariable
		if j.settings.TestVariable == "" && j.settings.Test != j.settings.Input {
			options.Variable = j.settings.Variable
		}
		test, err := j.readRatings(ctx, "test", options)
		if err != nil {
			return nil, err
		}
		facts := &Ingested{Format: data.Format, Columns: data.Columns, Duplicates: data.Duplicates + test.Duplicates,
			Skipped: data.Skipped + test.Skipped, HasTimes: len(data.Times.Seconds) > 0, TimesProblem: data.Times.Problem}
		all, times := data.Table, &ratings.Times{Seconds: data.Times.Seconds}
		if test.Table.Len() > 0 { // a rating in both files must not be trained on
			all, times = all.Select(times, all.Shared(test.Table), false)
			if facts.Overlap = data.Table.Len() - all.Len(); all.Len() == 0 {
				return nil, badInput("the test file holds every rating of the input, which leaves none to train on")
			}
		}
		summary := all.ByUser.Summarize()
		if summary.Min == summary.Max {
			return nil, badInput("%s: every rating is %v, so there is nothing to learn", sourceName(j.values), summary.Min)
		}
		titles, err := j.readTitles(ctx, facts)
		if err != nil {
			return nil, err
		}
		users, items := ratings.Union(all.Users, test.Table.Users), ratings.Union(all.Items, test.Table.Items)
		mine, err := j.readMine(ctx, facts, titles, users, items)
		if err != nil {
			return nil, err
		}
		for _, more := range []*ratings.Table{test.Table, mine} {
			if more.Len() > 0 {
				summary = summary.With(more.ByUser.Summarize())
			}
		}
		items = ratings.Union(items, mine.Items)
		facts.Ratings, facts.Min, facts.Max, facts.Mean = summary.Ratings, summary.Min, summary.Max, summary.Mean
		facts.FirstUser = all.Users[0]
		facts.Users, facts.Items = len(users)+len(mine.Users), len(items)
		facts.Titled = len(items) + len(titles.Items) - len(ratings.Union(items, titles.Items))
		w.Write(allRatings, all)
		w.Write(allTimes, times)
		w.Write(fileTest, test.Table)
		w.Write(fileTestTimes, &ratings.Times{Seconds: test.Times.Seconds})
		w.Write(myRatings, mine)
		w.Write(itemTitles, titles)
		return facts, nil
	}}
}

func (j *job) readRatings(ctx context.Context, name string, options input.Options) (*input.Data, error) {
	if name == "input" && j.files.memory != nil {
		return j.files.memory, nil
	}
	file, err := j.files.read(ctx, name)
	if file == nil || err != nil {
		return &input.Data{Table: &ratings.Table{}}, err
	}
	return input.Ratings(ctx, file, options)
}

// readTitles does not let a file that merely lies beside the input stop the run.
func (j *job) readTitles(ctx context.Context, facts *Ingested) (*ratings.Titles, error) {
	file, err := j.files.read(ctx, "titles")
	if file == nil || err != nil {
		return &ratings.Titles{}, err
	}
	titles, err := input.Titles(ctx, file)
	if errors.Is(err, ErrBadInput) && j.settings.Titles == "" {
		facts.TitlesProblem = err.Error()
		return &ratings.Titles{}, nil
	}
	return titles, err
}

func (j *job) readMine(ctx context.Context, facts *Ingested, titles *ratings.Titles, users, items []string) (*ratings.Table, error) {
	file, err := j.files.read(ctx, "my-ratings")
	if file == nil || err != nil {
		return &ratings.Table{}, err
	}
	rated, err := input.MyRatings(ctx, file)
	if len(rated) == 0 || err != nil {
		return nil, cmp.Or(err, badInput("%s has no ratings", file.Name))
	}
	if slices.Contains(users, Me) {
		return nil, badInput("the ratings already have a user %q, so --my-ratings cannot add one", Me)
	}
	finder, mine := ratings.NewFinder(titles, items), []Rating{}
	for _, r := range rated {
		item, err := finder.FindWhole(r.Item)
		if err != nil {
			return nil, badInput("%s line %d: %w", file.Name, r.Line, err)
		}
		mine = append(mine, Rating{User: Me, Item: item, Value: r.Value})
	}
	data, err := build(mine)
	if err != nil {
		return nil, err
	}
	for i, item := range data.Table.Items {
		facts.Mine = append(facts.Mine, MyRating{item, titles.Name(item), data.Table.ByUser.Value[i]})
	}
	return data.Table, nil
}
