package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// Me is the id of the user whose ratings the "my-ratings" setting gives.
const Me = "me"

// readRatings reads the ratings of a setting, which are a file, a table in memory, or none.
func readRatings(ctx context.Context, w *pipeline.Work, setting string, options input.Options) (*input.Data, error) {
	opened, err := pipeline.Open[any](w, setting)
	if err != nil {
		return nil, err
	}
	switch opened := opened.(type) {
	case *source.File:
		return input.Ratings(ctx, opened, options)
	case *input.Data:
		return opened, nil
	}
	return &input.Data{Table: &ratings.Table{}}, nil
}

// readTitles reads the titles file, or else takes the input's own column of titles.
// It notes a bad file in the facts, for check to judge.
func readTitles(ctx context.Context, w *pipeline.Work, facts *Facts, data *input.Data) (*ratings.Titles, error) {
	own := cmp.Or(data.Titles, &ratings.Titles{})
	file, err := pipeline.Open[*source.File](w, "titles")
	if file == nil || err != nil {
		return own, err
	}
	titles, err := input.Titles(ctx, file)
	if errors.Is(err, source.ErrBad) {
		facts.TitlesProblem = err.Error()
		return own, nil
	}
	return titles, err
}

// readMine reads the user's own ratings, of items that the other files know.
func readMine(ctx context.Context, w *pipeline.Work, facts *Facts, titles *ratings.Titles,
	all, test *ratings.Table) (*ratings.Table, error) {
	file, err := pipeline.Open[*source.File](w, "my-ratings")
	if file == nil || err != nil {
		return &ratings.Table{}, err
	}
	rated, err := input.MyRatings(ctx, file)
	if err != nil {
		return nil, err
	}
	if len(rated) == 0 {
		return nil, source.Badf("%s has no ratings", file.Name)
	}
	if slices.Contains(all.Users, Me) || slices.Contains(test.Users, Me) {
		return nil, source.Badf("the ratings already have a user %q, so --my-ratings cannot add one", Me)
	}
	finder := model.NewFinder(titles, ratings.Union(all.Items, test.Items))
	rated = settleBasket(rated, finder.FindWhole)
	if rated[0].NoValue && !facts.IsImplicit() {
		return nil, source.Badf("%s needs a rating beside each item, since the data have ratings", file.Name)
	}
	items := make([]string, len(rated))
	values := make([]float32, len(rated))
	for j, r := range rated {
		values[j] = r.Value
		if facts.IsImplicit() {
			values[j] = 1
		}
		items[j], err = finder.FindWhole(r.Item)
		if err != nil {
			return nil, source.Badf("%s line %d: %w", file.Name, r.Line, err)
		}
	}
	data, err := input.Build(slices.Repeat([]string{Me}, len(rated)), items, values, nil)
	if err != nil {
		return nil, err
	}
	return data.Table, nil
}

// settleBasket takes lines such as "Apollo 13" for titles, and not for ratings, if each of them is a title.
func settleBasket(rated []input.Rated, find func(title string) (string, error)) []input.Rated {
	basket := make([]input.Rated, len(rated))
	for j, r := range rated {
		if r.Whole == "" {
			return rated
		}
		if _, err := find(r.Whole); errors.Is(err, model.ErrNoItem) {
			return rated
		}
		basket[j] = input.Rated{Item: r.Whole, Value: 1, NoValue: true, Line: r.Line}
	}
	return basket
}
