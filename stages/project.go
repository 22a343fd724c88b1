// Package stages is cofipipe as a library: it runs the seven stages against a store, and loads
// what they made.
//
//	project := stages.Open("cofipipe.db")
//	run, err := project.Run(ctx, stages.Request{Settings: stages.Settings{"input": "u.data"}})
//	recommender, err := project.Recommender(ctx, run)
//
// Work uses runtime.GOMAXPROCS cores, and its results do not depend on their number.
package stages

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/cofipipe/cofipipe/pipeline"
	"github.com/cofipipe/cofipipe/stages/internal/solver"
	"github.com/cofipipe/cofipipe/stages/internal/source"
	"github.com/cofipipe/cofipipe/storage"
)

// Kinds of failure, for errors.Is. Package storage has those of the store.
var (
	ErrUsage    = pipeline.ErrUsage
	ErrBadInput = source.ErrBad
	ErrDiverged = solver.ErrDiverged
)

func badInput(format string, args ...any) error {
	return pipeline.Mark(ErrBadInput, fmt.Errorf(format, args...))
}

// Project is the runs in one store. Any number of goroutines and processes may use it at once.
type Project struct {
	Store *storage.Store
}

// Open returns the project in a file, which the first run creates. It needs no closing.
func Open(path string) *Project { return &Project{storage.At(path)} }

// Runs lists the runs, the most recently asked for first.
func (p *Project) Runs(ctx context.Context) ([]*Run, error) {
	records, err := p.Store.Runs(ctx)
	runs := make([]*Run, len(records))
	for j := 0; j < len(records) && err == nil; j++ {
		if runs[j] = describe(records[j]); runs[j].Fit == nil && records[j].Checkpoint != "" {
			var saved *storage.Checkpoint
			saved, err = p.Store.Checkpoint(ctx, records[j].Checkpoint)
			runs[j].describeUnfinished(saved)
		}
	}
	return runs, err
}

// Find returns the run that a number, a tag, "latest" or "best" names. No name means the latest.
func (p *Project) Find(ctx context.Context, name string) (*Run, error) {
	runs, err := p.Runs(ctx)
	if err != nil {
		return nil, err
	}
	return Pick(runs, name)
}

// FindFitted is Find for a query: the latest run is the latest that has a model.
func (p *Project) FindFitted(ctx context.Context, name string) (*Run, error) {
	runs, err := p.Runs(ctx)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(runs, (*Run).hasModel); at >= 0 && cmp.Or(name, "latest") == "latest" {
		return runs[at], nil
	}
	return Pick(runs, name)
}

var errNoRuns = errors.New("the store has no runs; make one with: cofipipe run all")

// Pick is Find among runs already listed.
func Pick(runs []*Run, name string) (*Run, error) {
	if len(runs) == 0 {
		return nil, errNoRuns
	}
	switch name {
	case "", "latest":
		return runs[0], nil
	case "best":
		if groups := Ranked(runs); len(groups) > 0 {
			return groups[0][0], nil
		}
		return nil, errors.New("no run has a test RMSE, so none is the best")
	}
	for _, r := range runs {
		if strconv.Itoa(r.Number) == name || slices.Contains(r.Tags, name) {
			return r, nil
		}
	}
	return nil, pipeline.Usagef("no run has the number or tag %q; list them with: cofipipe runs", name)
}

// Ranked groups the scored runs by their test rows, in the order given, and sorts each group by RMSE.
func Ranked(runs []*Run) (groups [][]*Run) {
	places := map[storage.Hash]int{}
	for _, r := range runs {
		if r.Scored() {
			rows := r.artifact(testRows)
			if _, ok := places[rows]; !ok {
				places[rows], groups = len(groups), append(groups, nil)
			}
			groups[places[rows]] = append(groups[places[rows]], r)
		}
	}
	for _, group := range groups {
		slices.SortFunc(group, func(a, b *Run) int {
			return cmp.Or(cmp.Compare(a.Metrics.RMSE, b.Metrics.RMSE), cmp.Compare(a.Number, b.Number))
		})
	}
	return groups
}

// Pruning says which runs to remove: those named, and all but the best KeepBest of each set of
// test rows. Tagged runs stay, unless Tagged is set.
type Pruning struct {
	Runs     []string
	KeepBest int // zero for no such rule
	Tagged   bool
	DryRun   bool
	Waiting  func() // called if runs in progress make the prune wait
}

// Prune removes runs and all that no other run needs, and shrinks the file.
// It also returns the runs that only their tags saved.
func (p *Project) Prune(ctx context.Context, rules Pruning) (plan *storage.PrunePlan, spared []int, err error) {
	choose := func(records []storage.Run) (doomed []int, err error) {
		var runs, chosen []*Run
		for _, record := range records {
			runs = append(runs, describe(record))
		}
		for _, name := range rules.Runs {
			r, err := Pick(runs, name)
			if err != nil {
				return nil, err
			}
			chosen = append(chosen, r)
		}
		for _, group := range Ranked(runs) {
			chosen = append(chosen, group[min(cmp.Or(rules.KeepBest, len(group)), len(group)):]...)
		}
		for _, r := range slices.Backward(runs) {
			if slices.Contains(chosen, r) && len(r.Tags) > 0 && !rules.Tagged {
				spared = append(spared, r.Number)
			} else if slices.Contains(chosen, r) {
				doomed = append(doomed, r.Number)
			}
		}
		return doomed, nil
	}
	plan, err = p.Store.Prune(ctx, storage.PruneOptions{Choose: choose, DryRun: rules.DryRun, Waiting: rules.Waiting})
	return plan, spared, err
}
