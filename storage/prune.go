package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"
)

// PruneOptions say what Prune removes.
type PruneOptions struct {
	// Choose returns the numbers of the runs to remove; nil removes none.
	// It is called with the store locked, so it must not use the store.
	Choose func([]Run) ([]int, error)
	// OldSweeps also removes the unfinished sweeps that are older than the newest of the runs chosen.
	OldSweeps bool
	DryRun    bool   // only plan
	Waiting   func() // called once, if Prune has to wait for holders
}

// PrunePlan is what a prune removes.
type PrunePlan struct {
	Counts
	Runs        []int `json:"runs,omitempty"`
	BytesBefore int64 `json:"bytes_before"` // the size of the file
	BytesAfter  int64 `json:"bytes_after"`  // an estimate in a dry run
}

// holderPollInterval is how often a waiting prune counts the holders.
const holderPollInterval = 20 * time.Millisecond

var errHeld = errors.New("the store is held")

// Prune removes the chosen runs, the sweeps that they won, and all that no other run or sweep needs,
// and shrinks the file. It first waits until nobody holds the store; a dry run does not.
func (s *Store) Prune(ctx context.Context, options PruneOptions) (*PrunePlan, error) {
	if options.DryRun {
		return s.planPrune(ctx, options)
	}
	// Reading first keeps a prune from creating the store.
	if err := s.read(ctx, func(*snapshot) error { return nil }); err != nil {
		return nil, err
	}
	for attempt := 0; ; attempt++ {
		var plan *PrunePlan
		err := s.asWriter(ctx, func(path string) (err error) {
			plan, err = s.pruneLocked(ctx, path, options)
			return err
		})
		if !errors.Is(err, errHeld) {
			return plan, err
		}
		if attempt == 0 && options.Waiting != nil {
			options.Waiting()
		}
		time.Sleep(holderPollInterval)
	}
}

func (s *Store) planPrune(ctx context.Context, options PruneOptions) (*PrunePlan, error) {
	var plan *PrunePlan
	err := s.read(ctx, func(snap *snapshot) error {
		p, err := newPruning(snap, options)
		if err != nil {
			return err
		}
		plan = p.plan()
		return nil
	})
	return plan, err
}

// pruneLocked removes in place before it compacts, which frees room for later runs even on a disk
// too full for the copy.
func (s *Store) pruneLocked(ctx context.Context, path string, options PruneOptions) (*PrunePlan, error) {
	holders, err := countHolders(path)
	if err != nil {
		return nil, err
	}
	if holders > 0 {
		return nil, errHeld
	}
	if err := removeUnfinishedStore(path); err != nil {
		return nil, err
	}
	var plan *PrunePlan
	err = s.writeLocked(ctx, path, func(w *writer) error {
		p, err := newPruning(w.snapshot, options)
		if err != nil {
			return err
		}
		plan = p.plan()
		p.carryOut(w)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := compact(ctx, path); err != nil {
		const outcome = "pruned, so later runs can use the space, but the file could not be shrunk"
		return nil, explained{fmt.Errorf("%s: %w", outcome, s.explain(err))}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	plan.BytesAfter = info.Size()
	return plan, nil
}

// pruning is a prune that has been worked out, but not yet carried out.
type pruning struct {
	all, kept   *inventory
	surplus     []Hash // the pieces that go
	bytesBefore int64
	bytesAfter  int64 // an estimate
}

func newPruning(snap *snapshot, options PruneOptions) (*pruning, error) {
	freeBytes, err := snap.audit()
	if err != nil {
		return nil, err
	}
	all, err := snap.inventory()
	if err != nil {
		return nil, err
	}
	removed, err := options.removal(all.runs)
	if err != nil {
		return nil, err
	}
	kept := all.survivors(removed)
	surplus, surplusBytes, err := snap.surplusPieces(kept)
	if err != nil {
		return nil, err
	}
	return &pruning{
		all:         all,
		kept:        kept,
		surplus:     surplus,
		bytesBefore: snap.pages.Size,
		bytesAfter:  snap.pages.End() - freeBytes - surplusBytes,
	}, nil
}

func (options PruneOptions) removal(runs []*runRecord) (removal, error) {
	if options.Choose == nil {
		return removal{}, nil
	}
	chosen, err := options.Choose(runsOf(runs))
	if err != nil {
		return removal{}, explained{err} // it is the caller's own error, so it stays as it is
	}
	removed := removal{runs: chosen}
	newest := first(runs, func(r *runRecord) bool { return slices.Contains(chosen, r.Run.Number) })
	if options.OldSweeps && newest != nil {
		removed.sweepsBefore = newest.Asked
	}
	return removed, nil
}

func (p *pruning) plan() *PrunePlan {
	all, kept := p.all.counts(), p.kept.counts()
	plan := &PrunePlan{
		Counts: Counts{
			Sweeps:      all.Sweeps - kept.Sweeps,
			Results:     all.Results - kept.Results,
			Artifacts:   all.Artifacts - kept.Artifacts,
			Checkpoints: all.Checkpoints - kept.Checkpoints,
		},
		BytesBefore: p.bytesBefore,
		BytesAfter:  p.bytesAfter,
	}
	for _, r := range without(p.all.runs, p.kept.runs) {
		plan.Runs = append(plan.Runs, r.Run.Number)
	}
	slices.Sort(plan.Runs)
	return plan
}

func (p *pruning) carryOut(w *writer) {
	for _, r := range without(p.all.runs, p.kept.runs) {
		w.remove(runsBucket, r.key())
	}
	for _, r := range without(p.all.sweeps, p.kept.sweeps) {
		w.remove(sweepsBucket, string(r.Sweep.Identity))
	}
	removeUnkept(w, resultsBucket, p.all.results, p.kept.results)
	removeUnkept(w, checkpointsBucket, p.all.checkpoints, p.kept.checkpoints)
	removeUnkept(w, artifactsBucket, p.all.artifacts, p.kept.artifacts)
	for _, hash := range p.surplus {
		w.remove(piecesBucket, string(hash))
	}
}

func removeUnkept[K ~string, T any](w *writer, bucket string, all, kept map[K]*T) {
	for key := range all {
		if kept[key] == nil {
			w.remove(bucket, string(key))
		}
	}
}

// without returns a copy of list that lacks the unwanted.
func without[T comparable](list, unwanted []T) []T {
	return slices.DeleteFunc(slices.Clone(list), func(item T) bool { return slices.Contains(unwanted, item) })
}
