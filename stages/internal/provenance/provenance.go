// Package provenance finds out whether a run's given start is a model from the same store that has seen its test rows.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/initialize"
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
	return search{store: store, test: test}.ancestors(ctx, run, others)
}

// LeakOf is Leak for any rows, in place of the run's own test rows.
func LeakOf(ctx context.Context, store *storage.Store, rows *ratings.Table, run storage.Run, others []storage.Run) (string, error) {
	if !startsFromFile(run) {
		return "", nil
	}
	return search{store: store, test: rows}.ancestors(ctx, run, others)
}

func startsFromFile(run storage.Run) bool {
	return run.Files["init"] != "" && initialize.FactsOf(run.Steps) != nil
}

// search looks for one run's test rows among other runs' training rows.
type search struct {
	store *storage.Store
	test  *ratings.Table
}

// ancestors looks in the run whose model a run starts from, in the one that this started from, and so on.
func (s search) ancestors(ctx context.Context, run storage.Run, others []storage.Run) (string, error) {
	start, err := startOf(ctx, pipeline.NewChain(s.store, run.Steps))
	if err != nil {
		return "", err
	}
	// A run with the same start is a sibling. Leaving those out also ends the recursion.
	others = slices.DeleteFunc(slices.Clone(others), func(other storage.Run) bool {
		return other.Files["init"] == run.Files["init"]
	})
	for _, other := range others {
		leak, err := s.through(ctx, start, other, others)
		if errors.Is(err, storage.ErrDamaged) { // another run's damage must not stop this one
			continue
		}
		if leak != "" || err != nil {
			return leak, err
		}
	}
	return "", nil
}

// through says how the test rows have reached a start through one stored run, if they have.
func (s search) through(ctx context.Context, start vectors, run storage.Run, others []storage.Run) (string, error) {
	chain := pipeline.NewChain(s.store, run.Steps)
	isSource, learned, err := relation(ctx, chain, run.Settings["freeze"], start)
	if err != nil || !isSource {
		return "", err
	}
	if learned {
		seen, err := s.rowsSeen(ctx, chain)
		if err != nil {
			return "", err
		}
		if seen > 0 {
			return fmt.Sprintf("its start comes from run %d, which trained on %d of its test rows", run.Number, seen), nil
		}
	}
	if !startsFromFile(run) {
		return "", nil
	}
	return s.ancestors(ctx, run, others)
}

// relation says whether a stored run's models are where the start comes from, and if so whether that
// run learned those vectors, or merely passed on the frozen ones that it was given.
func relation(ctx context.Context, chain *pipeline.Chain, frozen string, start vectors) (isSource, learned bool, err error) {
	if err := chain.Load(ctx, optimize.Model, rank.Model); err != nil {
		return false, false, err
	}
	if m := rank.Model.Loaded(chain); m != nil {
		users, items := start.sidesFrom(vectors{users: m.Users, items: m.Items, Factors: m.Factors})
		if users || items {
			return true, true, nil
		}
	}
	m := optimize.Model.Loaded(chain)
	if m == nil {
		return false, false, nil
	}
	users, items := start.sidesFrom(vectors{users: m.Users, items: m.Items, Factors: m.Factors})
	return users || items, users && frozen != "users" || items && frozen != "items", nil
}

// rowsSeen counts the test rows among a stored run's training rows.
func (s search) rowsSeen(ctx context.Context, chain *pipeline.Chain) (seen int, err error) {
	train, err := split.Train.Get(ctx, chain)
	if err != nil {
		return 0, err
	}
	for _, shared := range s.test.Shared(train) {
		if shared {
			seen++
		}
	}
	return seen, nil
}
