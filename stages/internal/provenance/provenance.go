// Package provenance finds out whether a run's given start is a model from the same store that has seen its test rows.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/initialize"
	"github.com/cofipipe/cofipipe/stages/internal/lowrank"
	"github.com/cofipipe/cofipipe/stages/optimize"
	"github.com/cofipipe/cofipipe/stages/rank"
	"github.com/cofipipe/cofipipe/stages/ratings"
	"github.com/cofipipe/cofipipe/stages/split"
	"github.com/cofipipe/cofipipe/storage"
)

// Leak says why a run's score cannot be trusted, or returns "" if nothing speaks against it. Its start is
// recognised by its numbers, so a copied or converted export counts too.
func Leak(ctx context.Context, store *storage.Store, run storage.Run, others []storage.Run) (string, error) {
	steps := pipeline.Steps(run.Steps)
	if !startsFromFile(run) || split.FactsOf(steps).Test == 0 {
		return "", nil
	}
	// The verdict on the same start and test rows stands, even if the model that it names has been pruned.
	for _, other := range others {
		sameRows := pipeline.Steps(other.Steps).Hash(split.Test) == steps.Hash(split.Test)
		if other.Leak != "" && sameRows && other.Files["init"] == run.Files["init"] {
			return other.Leak, nil
		}
	}
	test, err := split.Test.Get(ctx, pipeline.NewChain(store, steps))
	if err != nil {
		return "", err
	}
	return leakInto(ctx, store, test, run, others)
}

func startsFromFile(run storage.Run) bool {
	return run.Files["init"] != "" && initialize.FactsOf(run.Steps) != nil
}

// leakInto looks for test rows in the model that a run starts from, in the one that this started from, and so on.
func leakInto(ctx context.Context, store *storage.Store, test *ratings.Table, run storage.Run, others []storage.Run) (string, error) {
	others = slices.DeleteFunc(slices.Clone(others), func(other storage.Run) bool {
		return other.Identity == run.Identity || other.Files["init"] == run.Files["init"]
	})
	start, err := startOf(ctx, pipeline.NewChain(store, run.Steps))
	if err != nil {
		return "", err
	}
	for _, other := range others {
		chain := pipeline.NewChain(store, other.Steps)
		source, learned, err := isSource(ctx, chain, other.Settings["freeze"], start)
		seen := 0
		if learned {
			seen, err = rowsSeen(ctx, chain, test)
		}
		switch {
		case errors.Is(err, storage.ErrDamaged): // another run's damage must not stop this one
		case err != nil:
			return "", err
		case seen > 0:
			return fmt.Sprintf("its start comes from run %d, which trained on %d of its test rows", other.Number, seen), nil
		case source && startsFromFile(other):
			if leak, err := leakInto(ctx, store, test, other, others); leak != "" || err != nil {
				return leak, err
			}
		}
	}
	return "", nil
}

// vectors are factors with their ids.
type vectors struct {
	users, items []string
	lowrank.Factors
}

func startOf(ctx context.Context, chain *pipeline.Chain) (vectors, error) {
	train, err := split.Train.Get(ctx, chain)
	if err != nil {
		return vectors{}, err
	}
	start, err := initialize.Start.Get(ctx, chain)
	if err != nil {
		return vectors{}, err
	}
	return vectors{users: train.Users, items: train.Items, Factors: start.Factors}, nil
}

// isSource says whether a stored run's models are where the start comes from, and if so whether that
// run learned those vectors, or merely passed on the frozen ones that it was given.
func isSource(ctx context.Context, chain *pipeline.Chain, frozen string, start vectors) (source, learned bool, err error) {
	rating, err := optimize.Model.Get(ctx, chain)
	if err != nil {
		return false, false, err
	}
	ranking, err := rank.Model.Get(ctx, chain)
	if err != nil {
		return false, false, err
	}
	if ranking != nil {
		users, items := start.sidesFrom(vectors{users: ranking.Users, items: ranking.Items, Factors: ranking.Factors})
		if users || items {
			return true, true, nil
		}
	}
	if rating == nil {
		return false, false, nil
	}
	users, items := start.sidesFrom(vectors{users: rating.Users, items: rating.Items, Factors: rating.Factors})
	return users || items, users && frozen != "users" || items && frozen != "items", nil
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

// rowsSeen counts the test rows among a stored run's training rows.
func rowsSeen(ctx context.Context, chain *pipeline.Chain, test *ratings.Table) (seen int, err error) {
	train, err := split.Train.Get(ctx, chain)
	if err != nil {
		return 0, err
	}
	for _, shared := range test.Shared(train) {
		if shared {
			seen++
		}
	}
	return seen, nil
}
