// Package ingest is the first stage: it reads the user's files into tables.
package ingest

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Name is the name of the stage.
const Name = "ingest"

// Definition declares the stage.
var Definition = pipeline.Define(Name, Stage)

// Settings say which files to read, and how.
type Settings struct {
	Input []string `name:"input" path:"FILE" help:"ratings or clicks as CSV, Parquet, xlsx, JSON or MAT; a folder or a zip; - for standard input; repeat it to read several files as one"`

	Dataset string `name:"dataset" choices:"sample ml-100k ml-1m ml-10m ml-20m ml-25m ml-latest-small" key:"-" help:"the built-in synthetic sample, or a MovieLens set to download once"`

	Test string `name:"test" path:"FILE" help:"ratings to score on, in place of a split"`

	Titles string `name:"titles" path:"FILE" help:"item titles and genres, if they are not beside the input"`

	MyRatings string `name:"my-ratings" path:"FILE" help:"your own item,rating rows, or items alone for data without ratings, which join the training rows as user me"`

	Feedback string `name:"feedback" default:"auto" neutral:"auto" choices:"auto ratings implicit" help:"implicit: a row only says that the user chose the item; auto takes two columns, equal values and counts such as plays that way"`

	Variable string `name:"variable" help:"the variable of a MAT file, or the sheet of a workbook, that holds the ratings"`

	TestVariable string `name:"test-variable" help:"the variable or sheet that holds the test ratings or a mask for them, in the test file or else the input"`

	Rows string `name:"rows" choices:"items users" help:"read the input as a matrix with these as its rows"`

	Missing string `name:"missing" help:"the number or word that stands for no rating"`

	Columns string `name:"columns" help:"which columns hold the user, item, rating and time"`

	Ignore string `name:"ignore" help:"columns to leave out, such as those of a matrix that are not items or users, with commas between them"`

	DateOrder string `name:"date-order" choices:"dmy mdy" help:"whether 01/02/2024 has the day or the month first, if no other date in the file shows it"`
}

// The artifacts of the stage. A table that was not given is empty.
const (
	Ratings   pipeline.Artifact[ratings.Table]  = "ratings"
	Times     pipeline.Artifact[ratings.Times]  = "times"
	Test      pipeline.Artifact[ratings.Table]  = "test file"
	TestTimes pipeline.Artifact[ratings.Times]  = "test file's times"
	Mine      pipeline.Artifact[ratings.Table]  = "my ratings"
	Titles    pipeline.Artifact[ratings.Titles] = "titles"
)

// manyRatings take far longer to read than a collection does.
const manyRatings = 1 << 22

// Stage makes the stage.
func Stage(s Settings) pipeline.Stage {
	return pipeline.Stage{Version: 3, MayRefuse: true, Check: s.check, Do: s.read}
}

func (s Settings) options() input.Options {
	return input.Options{
		Variable:  s.Variable,
		Rows:      s.Rows,
		Missing:   s.Missing,
		Columns:   s.Columns,
		Ignore:    s.Ignore,
		Feedback:  s.Feedback,
		DateOrder: s.DateOrder,
	}
}

// testOptions read the test file as the input turned out to be.
func (s Settings) testOptions(data *input.Data, isSameFile bool) input.Options {
	options := s.options()
	options.Feedback = feedbackOf(data)
	options.DateOrder = cmp.Or(data.DateOrder, s.DateOrder)
	if s.TestVariable != "" || isSameFile {
		options.Variable = s.TestVariable
	}
	// Beside ratings on a wider scale, a matrix of 0 and 1 can only be a mask.
	isBeyondZeroAndOne := func(value float32) bool { return value != 0 && value != 1 }
	if data.Variable != "" && slices.ContainsFunc(data.Table.ByUser.Value, isBeyondZeroAndOne) {
		options.MaskOf = data.Variable
	}
	return options
}

func (s Settings) check(steps pipeline.Steps) error {
	if err := s.options().Check(); err != nil {
		return settings.Mark(settings.ErrUsage, err)
	}
	// A bad titles file stops a run that names it, but not one that it merely lies beside.
	if facts := FactsOf(steps); facts != nil && facts.TitlesProblem != "" && s.Titles != "" {
		return source.Badf("%s", facts.TitlesProblem)
	}
	return nil
}

func (s Settings) read(ctx context.Context, w *pipeline.Work) (any, error) {
	data, err := readRatings(ctx, w, "input", s.options())
	if err != nil {
		return nil, err
	}
	testData, err := readRatings(ctx, w, "test", s.testOptions(data, w.SameFile("input", "test")))
	if err != nil {
		return nil, err
	}
	facts := newFacts(data, testData)
	all, test, err := facts.separate(rowsOf(data), rowsOf(testData))
	if err != nil {
		return nil, err
	}
	titles, err := readTitles(ctx, w, facts, data)
	if err != nil {
		return nil, err
	}
	mine, err := readMine(ctx, w, facts, titles, all.Table, test.Table)
	if err != nil {
		return nil, err
	}
	if err := facts.describe(all.Table, test.Table, mine, titles); err != nil {
		return nil, err
	}
	if all.Table.Len() > manyRatings {
		debug.FreeOSMemory() // reading leaves holes that are too small for the later stages' arrays
	}
	Ratings.Write(w, all.Table)
	Times.Write(w, all.Times)
	Test.Write(w, test.Table)
	TestTimes.Write(w, test.Times)
	Mine.Write(w, mine)
	Titles.Write(w, titles)
	return facts, nil
}

func rowsOf(data *input.Data) ratings.Rows {
	return ratings.Rows{Table: data.Table, Times: &ratings.Times{Seconds: data.Times.Seconds}}
}

func feedbackOf(data *input.Data) string {
	if data.Implicit {
		return Implicit
	}
	return WithRatings
}

// separate leaves no pair in both files. A rating in both is not trained on. But without ratings, a test
// row that repeats a training pair is only a second purchase, and it is the test row that goes.
func (f *Facts) separate(all, test ratings.Rows) (_, _ ratings.Rows, err error) {
	if test.Table.Len() == 0 {
		return all, test, nil
	}
	before := all.Table.Len() + test.Table.Len()
	if f.IsImplicit() {
		test = test.Where(test.Table.Shared(all.Table), false)
	} else {
		all = all.Where(all.Table.Shared(test.Table), false)
	}
	f.Overlap = before - all.Table.Len() - test.Table.Len()
	switch {
	case all.Table.Len() == 0:
		err = source.Badf("the test file holds every rating of the input, which leaves none to train on")
	case test.Table.Len() == 0:
		err = source.Badf("the input holds every pair of the test file, which leaves none to test on")
	}
	return all, test, err
}
