package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"
)

// PruneOptions say what Prune removes.
type PruneOptions struct {
	// Choose returns the numbers of the runs to remove; nil removes none.
	// It is called with the store locked, so it must not use the store.
	Choose  func([]Run) ([]int, error)
	DryRun  bool   // only plan
	Waiting func() // called once, if Prune has to wait for holders
}

// PrunePlan is what a prune removes.
type PrunePlan struct {
	Counts
	Runs        []int `json:"runs,omitempty"`
	BytesBefore int64 `json:"bytes_before"` // the size of the file
	BytesAfter  int64 `json:"bytes_after"`  // an estimate in a dry run
}

var errHeld = errors.New("the store is held")

// Prune removes the chosen runs, the sweeps that they won, and all that no other run or sweep needs,
// and shrinks the file. It first waits until nobody holds the store; a dry run does not.
func (s *Store) Prune(ctx context.Context, options PruneOptions) (plan *PrunePlan, err error) {
	// Reading first also keeps a prune from creating the store.
	err = s.read(ctx, func(snap *snapshot) (err error) {
		if options.DryRun {
			plan, err = planPrune(snap, options, func(string, string) {})
		}
		return err
	})
	if err != nil || options.DryRun {
		return plan, err
	}
	if options.Waiting != nil {
		options.Waiting = sync.OnceFunc(options.Waiting)
	}
	for {
		err = s.exclusively(ctx, func(path string) (err error) {
			plan, err = s.pruneLocked(ctx, path, options)
			return err
		})
		if !errors.Is(err, errHeld) {
			return plan, err
		}
		if options.Waiting != nil {
			options.Waiting()
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// pruneLocked removes in place before it compacts, which frees room for later runs even on a disk
// too full for the copy.
func (s *Store) pruneLocked(ctx context.Context, path string, options PruneOptions) (plan *PrunePlan, err error) {
	if live, err := liveHolders(path); err != nil || live > 0 {
		return nil, cmp.Or(err, errHeld)
	}
	err = s.writeLocked(ctx, path, func(w *writer) (err error) {
		plan, err = planPrune(w.snapshot, options, w.remove)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := compact(ctx, path); err != nil {
		return nil, explained{fmt.Errorf("pruned, so later runs can use the space, but the file could not be shrunk: %w",
			s.explain(err))}
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	plan.BytesAfter = info.Size()
	return plan, nil
}

// planPrune calls remove for each record and piece that is to go.
func planPrune(snap *snapshot, options PruneOptions, remove func(bucket, key string)) (*PrunePlan, error) {
	free, err := snap.audit()
	if err != nil {
		return nil, err
	}
	all, err := snap.inventory()
	if err != nil {
		return nil, err
	}
	var chosen []int
	if options.Choose != nil {
		if chosen, err = options.Choose(runsOf(all.runs)); err != nil {
			return nil, explained{err}
		}
	}
	kept := all.keeping(chosen)
	pieces, bytes, err := snap.surplus(kept)
	if err != nil {
		return nil, err
	}
	plan := &PrunePlan{BytesBefore: snap.size, BytesAfter: snap.end() - free*pageSize - bytes}
	for _, r := range all.runs {
		if !slices.Contains(kept.runs, r) {
			plan.Runs = append(plan.Runs, r.Run.Number)
			remove(runsBucket, strconv.Itoa(r.Run.Number))
		}
	}
	slices.Sort(plan.Runs)
	for _, r := range all.sweeps {
		if !slices.Contains(kept.sweeps, r) {
			plan.Sweeps++
			remove(sweepsBucket, string(r.Sweep.Identity))
		}
	}
	plan.Results = removeOthers(resultsBucket, all.results, kept.results, remove)
	plan.Checkpoints = removeOthers(checkpointsBucket, all.checkpoints, kept.checkpoints, remove)
	plan.Artifacts = removeOthers(artifactsBucket, all.artifacts, kept.artifacts, remove)
	for _, hash := range pieces {
		remove(piecesBucket, string(hash))
	}
	return plan, nil
}

func removeOthers[K ~string, T any](bucket string, all, kept map[K]*T, remove func(bucket, key string)) int {
	for key := range all {
		if kept[key] == nil {
			remove(bucket, string(key))
		}
	}
	return len(all) - len(kept)
}

// compact copies the store to a file without the free pages, unless they are few.
// Readers go on meanwhile. Other writers open the file only once they have the lock, so they get the new one.
func compact(ctx context.Context, path string) error {
	const fewPages = 16 // a new file has about this many
	old, err := openWriter(ctx, path, nil)
	if err != nil {
		return err
	}
	defer old.file.Close()
	if free, _, err := old.freePages(); err != nil || len(free) <= fewPages {
		return err
	}
	return replace(ctx, path, func(w *writer) error {
		defer old.file.Close() // Windows cannot rename over an open file
		for _, bucket := range bucketNames {
			entries, err := old.entries(bucket)
			for i := 0; err == nil && i < len(entries); i++ {
				err = w.copyEntry(old.snapshot, bucket, entries[i])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *writer) copyEntry(from *snapshot, bucket string, e entry) error {
	if bucket == piecesBucket {
		if err := w.copyPiece(from, Hash(e.key)); err != errBadPiece {
			return err
		}
		return nil // a corrupt piece is worth no more than a missing one
	}
	value := make([]byte, e.value.size)
	_, err := from.file.ReadAt(value, e.value.at)
	w.putSealed(bucket, e.key, value)
	return err
}
