package storage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

// Two Stores at one path share nothing but the file locks, just as two processes do.
func TestManyUsersLoseNothing(t *testing.T) {
	s, ctx := newStore(t), t.Context()
	const writers, runsEach = 6, 6
	var writing, rest sync.WaitGroup
	for i := range writers {
		own := s
		if i%2 == 0 {
			own = At(s.Path())
		}
		writing.Go(func() {
			for j := range runsEach {
				value := newSample(i*runsEach+j, 20_000)
				putRun(own, value.Name, newSample(-1, 100), value)
				putResult(own, "waste", newSample(-2-j, 20_000)) // gives the prunes a reason to compact
				time.Sleep(time.Duration(i) * 5 * time.Millisecond)
			}
		})
	}
	busy, finish := context.WithCancel(ctx)
	repeat := func(work func(*Store) error) {
		for own := At(s.Path()); busy.Err() == nil; time.Sleep(time.Millisecond) {
			if err := work(own); err != nil && !errors.Is(err, ErrNoStore) && busy.Err() == nil {
				t.Error(err)
			}
		}
	}
	rest.Go(func() {
		repeat(func(s *Store) error {
			_, err := s.Prune(busy, PruneOptions{})
			return err
		})
	})
	rest.Go(func() {
		repeat(func(s *Store) error {
			report, err := s.Check(busy)
			if err == nil && report.Problems != nil {
				return fmt.Errorf("%q", report.Problems)
			}
			return err
		})
	})
	writing.Wait()
	finish()
	rest.Wait()

	runs := must(s.Runs(ctx))
	equal(t, "runs", len(runs), writers*runsEach)
	for _, run := range runs {
		equal(t, "artifact", load(s, run.Steps[1].Outputs["out"]).Name, run.Settings["name"])
	}
}

func TestWriterQueuedBehindCompactionKeepsItsCommit(t *testing.T) {
	s := newStore(t)
	putRun(s, "large", newSample(1, 100_000))
	var queued sync.WaitGroup
	must(s.Prune(t.Context(), PruneOptions{Choose: func([]Run) ([]int, error) {
		queued.Go(func() { ok(At(s.Path()).StartRun(t.Context(), &Run{Identity: "queued"})) })
		time.Sleep(20 * time.Millisecond)
		return []int{1}, nil
	}}))
	queued.Wait()
	equal(t, "runs", numbers(s), []int{2})
}

func TestWaitForALockEnds(t *testing.T) {
	s := newStore(t)
	putRun(s, "a")
	defer must(bolt.Open(s.Path(), 0, nil)).Close()

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	equal(t, "writer", s.PutSweep(ctx, Sweep{Identity: "s"}), context.DeadlineExceeded)

	_, _, err := openShared(wait{t.Context(), time.Now().Add(-patience)}, s.Path())
	equal(t, "reader out of patience", errors.Is(s.explain(err), ErrBusy), true)
}
