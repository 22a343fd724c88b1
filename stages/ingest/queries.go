package ingest

import (
	"context"

	"github.com/cofipipe/cofipipe/pipeline/settings"
	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/model"
	"github.com/cofipipe/cofipipe/stages/ratings"
)

// readFile opens a file for one of package input's readers.
func readFile[T any](ctx context.Context, path string, read func(context.Context, *source.File) (T, error)) (T, error) {
	file, err := source.Open(path)
	if err != nil {
		var none T
		return none, err
	}
	defer file.Close()
	return read(ctx, file)
}

// optionsOf returns those of this stage's settings that say how to read a file.
func optionsOf(values settings.Values) (input.Options, error) {
	s := settings.Fill[Settings](Definition.Settings, values)
	return s.options(), s.check(nil)
}

// ReadPairs reads a table of users and items to predict for, in any layout that ratings may have.
// The given settings are those of this stage that say how to read a file, such as "columns".
func ReadPairs(ctx context.Context, path string, given map[string]any) ([]model.Pair, error) {
	values, err := settings.Schema(Definition.Settings).Parse(given)
	if err != nil {
		return nil, err
	}
	options, err := optionsOf(values)
	if err != nil {
		return nil, err
	}
	read, err := readFile(ctx, path, func(ctx context.Context, file *source.File) ([]input.Pair, error) {
		return input.Pairs(ctx, file, options)
	})
	pairs := make([]model.Pair, len(read))
	for j, pair := range read {
		pairs[j] = model.Pair(pair)
	}
	return pairs, err
}

// ReadTest reads rows to score stored models on, and says whether they have no ratings.
// The values are the settings of this stage, of which it uses those that say how to read a file.
func ReadTest(ctx context.Context, path string, values settings.Values) (rows ratings.Rows, implicit bool, err error) {
	options, err := optionsOf(values)
	if err != nil {
		return rows, false, err
	}
	data, err := readFile(ctx, path, func(ctx context.Context, file *source.File) (*input.Data, error) {
		return input.Ratings(ctx, file, options)
	})
	if err != nil {
		return rows, false, err
	}
	return rowsOf(data), data.Implicit, nil
}

// ReadMyRatings reads one person's rows of item, by id or title, and rating; or a basket of items alone.
// The model's titles tell the two apart where a title ends in a number.
func ReadMyRatings(ctx context.Context, path string, m *model.Model) (mine []model.Rating, err error) {
	rated, err := readFile(ctx, path, input.MyRatings)
	for _, r := range settleBasket(rated, m.FindWhole) {
		mine = append(mine, model.Rating{Item: r.Item, Value: r.Value, Unrated: r.NoValue})
	}
	return mine, err
}

// ReadItems reads a file that has an id or a title on each line.
func ReadItems(ctx context.Context, path string) ([]string, error) {
	return readFile(ctx, path, input.Items)
}
