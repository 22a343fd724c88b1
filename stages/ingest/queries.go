package ingest

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/model"
)

// ReadPairs reads a table of users and items to predict for, in any layout that ratings may have.
// The given settings are those of this stage that say how to read a file, such as "columns".
func ReadPairs(ctx context.Context, path string, given map[string]any) ([]model.Pair, error) {
	values, err := settings.Schema(Definition.Settings).Parse(given)
	if err != nil {
		return nil, err
	}
	s := settings.Fill[Settings](Definition.Settings, values)
	if err := s.check(nil); err != nil {
		return nil, err
	}
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	read, err := input.Pairs(ctx, file, s.options())
	pairs := make([]model.Pair, len(read))
	for j, pair := range read {
		pairs[j] = model.Pair(pair)
	}
	return pairs, err
}

// ReadMyRatings reads one person's rows of item, by id or title, and rating; or a basket of items alone.
// The model's titles tell the two apart where a title ends in a number.
func ReadMyRatings(ctx context.Context, path string, m *model.Model) (mine []model.Rating, err error) {
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rated, err := input.MyRatings(ctx, file)
	for _, r := range settleBasket(rated, m.FindWhole) {
		mine = append(mine, model.Rating{Item: r.Item, Value: r.Value, Unrated: r.NoValue})
	}
	return mine, err
}

// ReadItems reads a file that has an id or a title on each line.
func ReadItems(ctx context.Context, path string) ([]string, error) {
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return input.Items(ctx, file)
}
