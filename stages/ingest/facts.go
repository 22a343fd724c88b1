package ingest

import (
	"cmp"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Facts are what the stage understood. The counts cover the input, the test file and the user's own ratings.
type Facts struct {
	Feedback string  `json:"feedback"` // WithRatings or Implicit
	Ratings  int     `json:"ratings"`
	Users    int     `json:"users"`
	Items    int     `json:"items"`
	Min      float32 `json:"min"`
	Max      float32 `json:"max"`
	Mean     float64 `json:"mean"`

	Format        string     `json:"format"`
	Columns       string     `json:"columns,omitempty"`
	Duplicates    int        `json:"duplicates"`             // ratings that a later one of the same user and item replaced
	Skipped       int        `json:"skipped,omitempty"`      // rows that hold the missing value
	WithoutUser   int        `json:"without_user,omitempty"` // rows of implicit data that name no user
	WithoutItem   int        `json:"without_item,omitempty"` // or no item
	NotPositive   int        `json:"not_positive,omitempty"` // and those with a count of 0 or less
	RoundedIDs    int        `json:"rounded_ids,omitempty"`  // ratings with an id that a spreadsheet has rounded
	Overlap       int        `json:"overlap,omitempty"`      // pairs that both the input and the test file have
	Titled        int        `json:"titled"`                 // items with a title
	TitlesProblem string     `json:"titles_problem,omitempty"`
	FirstUser     string     `json:"-"` // for examples
	HasTimes      bool       `json:"has_times"`
	EqualTimes    bool       `json:"equal_times,omitempty"` // every rating has the same time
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
func FactsOf(steps pipeline.Steps) *Facts {
	facts := pipeline.Facts[Facts](steps, Name)
	if facts != nil {
		facts.Feedback = cmp.Or(facts.Feedback, WithRatings) // store format 1 knows no other
	}
	return facts
}

// The kinds of feedback.
const (
	WithRatings = "ratings"
	Implicit    = "implicit" // a row only says that the user chose the item
)

// IsImplicit says whether the data have no ratings. Their tables then hold a 1 for each distinct pair.
func (f *Facts) IsImplicit() bool { return f.Feedback == Implicit }

// LacksRatings says so if the steps have found that the data have no ratings, and is empty otherwise.
// It is the Skip of each stage that needs them.
func LacksRatings(steps pipeline.Steps) string {
	if facts := FactsOf(steps); facts != nil && facts.IsImplicit() {
		return "the data have no ratings, so only the rank stage fits a model"
	}
	return ""
}

// NeedTimes refuses a setting, spelled as the user gave it, if the steps have found that the ratings have no times.
func NeedTimes(steps pipeline.Steps, setting string) error {
	facts := FactsOf(steps)
	if facts == nil || facts.HasTimes {
		return nil
	}
	return source.Badf("%s needs the ratings' times: %s", setting, cmp.Or(facts.TimesProblem, "the input has none"))
}

// NeedOrderInTime is NeedTimes for a setting that must tell older ratings from newer ones.
func NeedOrderInTime(steps pipeline.Steps, setting string) error {
	facts := FactsOf(steps)
	if facts != nil && facts.EqualTimes {
		return source.Badf("%s needs older and newer ratings, but all have the same time; give --split random", setting)
	}
	return NeedTimes(steps, setting)
}

// allEqual reports whether the input has times, and they and the test file's are all the same.
func allEqual(seconds, testSeconds []uint32) bool {
	differs := func(s uint32) bool { return s != seconds[0] }
	return len(seconds) > 0 && !slices.ContainsFunc(seconds, differs) && !slices.ContainsFunc(testSeconds, differs)
}

func newFacts(data, test *input.Data) *Facts {
	return &Facts{
		Feedback:     feedbackOf(data),
		WithoutUser:  data.NoUser + test.NoUser,
		WithoutItem:  data.NoItem + test.NoItem,
		RoundedIDs:   data.Rounded + test.Rounded,
		EqualTimes:   allEqual(data.Times.Seconds, test.Times.Seconds),
		NotPositive:  data.NotPositive + test.NotPositive,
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
	if summary.Min == summary.Max && !f.IsImplicit() {
		return source.Badf("every rating is %v, so there is nothing to learn from the values; give --feedback implicit", summary.Min)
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
