package ingest

import (
	"cmp"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Facts are what the stage understood. The counts cover the input, the test file and the user's own ratings.
type Facts struct {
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

// FactsOf returns the stage's facts, or nil if it is not among the steps.
func FactsOf(steps pipeline.Steps) *Facts { return pipeline.Facts[Facts](steps, Name) }

// NeedTimes refuses a setting, spelled as the user gave it, if the steps have found that the ratings have no times.
func NeedTimes(steps pipeline.Steps, setting string) error {
	facts := FactsOf(steps)
	if facts == nil || facts.HasTimes {
		return nil
	}
	return source.Badf("%s needs the ratings' times: %s", setting, cmp.Or(facts.TimesProblem, "the input has none"))
}

func newFacts(data, test *input.Data) *Facts {
	return &Facts{
		Format:       data.Format,
		Columns:      data.Columns,
		Duplicates:   data.Duplicates + test.Duplicates,
		Skipped:      data.Skipped + test.Skipped,
		HasTimes:     len(data.Times.Seconds) > 0,
		TimesProblem: data.Times.Problem,
	}
}

// describe counts what the tables hold, and refuses ratings that teach nothing.
func (f *Facts) describe(all, test, mine *ratings.Table, titles *ratings.Titles) error {
	summary := all.ByUser.Summarize()
	if summary.Min == summary.Max {
		return source.Badf("every rating is %v, so there is nothing to learn", summary.Min)
	}
	users, items := all.Users, all.Items
	for _, more := range []*ratings.Table{test, mine} {
		if more.Len() > 0 {
			summary = summary.With(more.ByUser.Summarize())
			users = ratings.Union(users, more.Users)
			items = ratings.Union(items, more.Items)
		}
	}
	f.Ratings = summary.Ratings
	f.Min, f.Max = summary.Min, summary.Max
	f.Mean = summary.Mean
	f.Users, f.Items = len(users), len(items)
	f.FirstUser = all.Users[0]
	for _, at := range ratings.Positions(items, titles.Items) {
		if at >= 0 {
			f.Titled++
		}
	}
	for i, item := range mine.Items {
		f.Mine = append(f.Mine, MyRating{Item: item, Title: titles.Name(item), Rating: mine.ByUser.Value[i]})
	}
	return nil
}
