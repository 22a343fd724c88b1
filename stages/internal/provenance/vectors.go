package provenance

import (
	"context"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
)

// vectors are factors with their ids.
type vectors struct {
	users, items []string
	lowrank.Factors
}

func startOf(ctx context.Context, chain *pipeline.Chain) (vectors, error) {
	if err := chain.Load(ctx, split.Train, initialize.Start); err != nil {
		return vectors{}, err
	}
	train := split.Train.Loaded(chain)
	return vectors{users: train.Users, items: train.Items, Factors: initialize.Start.Loaded(chain).Factors}, nil
}

// sidesFrom says which sides of v are those of a model.
func (v vectors) sidesFrom(model vectors) (users, items bool) {
	if v.Rank != model.Rank {
		return false, false
	}
	return alike(v.users, model.users, v.User, model.User), alike(v.items, model.items, v.Item, model.Item)
}

// alike says whether the given vectors are a model's, but for rounding. Those that were not given are zero.
func alike(ids, modelIDs []string, given, fitted func(int) []float32) bool {
	const tolerance = 0.02 // of their length: two decimal places, more or less
	var size, gap float64
	for row, at := range ratings.Positions(ids, modelIDs) {
		if at < 0 || !slices.ContainsFunc(given(row), func(x float32) bool { return x != 0 }) {
			continue
		}
		for f, x := range given(row) {
			difference := float64(x - fitted(int(at))[f])
			size += float64(x) * float64(x)
			gap += difference * difference
		}
	}
	return size > 0 && gap <= tolerance*tolerance*size
}
