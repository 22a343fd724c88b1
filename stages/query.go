package stages

import (
	"context"
	"sync/atomic"

	"github.com/cofipipe/cofipipe/stages/internal/input"
	"github.com/cofipipe/cofipipe/stages/internal/parallel"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/stages/model"
)

// Pair is a user and an item to predict for, with the time if the file gives one.
type Pair = input.Pair

// ReadPairs reads a table of users and items, in any layout that ratings may have.
// Of the settings, it heeds "columns", "variable" and "rows".
func ReadPairs(ctx context.Context, path string, given Settings) ([]Pair, error) {
	values, err := readSettings(given)
	if err != nil {
		return nil, err
	}
	_, s, err := resolve(values, nil)
	if err != nil {
		return nil, err
	}
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return input.Pairs(ctx, file, s.inputOptions())
}

// ReadMyRatings reads one person's rows of item, by id or title, and rating.
func ReadMyRatings(ctx context.Context, path string) (mine []model.Rating, err error) {
	file, err := source.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rated, err := input.MyRatings(ctx, file)
	for _, r := range rated {
		mine = append(mine, model.Rating{Item: r.Item, Value: r.Value})
	}
	return mine, err
}

// Predicted is the prediction for a pair.
type Predicted struct {
	User       string  `json:"user"`
	Item       string  `json:"item"`
	Prediction float32 `json:"prediction"`
	Fallback   string  `json:"fallback,omitempty"` // what was unknown, so that only offsets could serve
}

// Predict predicts many pairs on all cores, and counts those that fell back.
func Predict(m *model.Model, pairs []Pair) ([]Predicted, int) {
	fallbacks := map[[2]bool]string{{true, false}: "unknown user", {false, true}: "unknown item", {true, true}: "unknown user and item"}
	all, fellBack := make([]Predicted, len(pairs)), atomic.Int64{}
	parallel.Ranges(len(pairs), 4096, func(from, to int) {
		for j, pair := range pairs[from:to] {
			p := m.PredictAt(pair.User, pair.Item, pair.Seconds)
			if all[from+j] = (Predicted{pair.User, pair.Item, p.Rating, ""}); p.UnknownUser || p.UnknownItem {
				all[from+j].Fallback = fallbacks[[2]bool{p.UnknownUser, p.UnknownItem}]
				fellBack.Add(1)
			}
		}
	})
	return all, int(fellBack.Load())
}
