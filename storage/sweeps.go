package storage

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Sweep is a set of computations made to choose one run.
type Sweep struct {
	Identity Key
	Cells    []Key  // the results that Prune keeps for it
	Winner   Key    // the Identity of the winning run; empty while it is unfinished, and for a shard
	Body     []byte // its outcome; opaque to the store
	Request  []byte // what was asked for, so that it can be resumed; opaque, and empty in format 1
}

type sweepRecord struct {
	Sweep Sweep
	Asked int64 // orders sweeps by recency
}

// PutSweep stores sweep as the most recent, in place of any with its Identity.
func (s *Store) PutSweep(ctx context.Context, sweep Sweep) error {
	return s.write(ctx, func(w *writer) error {
		records, err := w.sweeps()
		asked := time.Now().UnixNano()
		if len(records) > 0 {
			asked = max(asked, records[0].Asked+1)
		}
		w.put(sweepsBucket, string(sweep.Identity), sweepRecord{sweep, asked})
		return err
	})
}

// Sweeps lists the sweeps, the most recent first. A missing store has none.
func (s *Store) Sweeps(ctx context.Context) (sweeps []Sweep, err error) {
	err = s.readIfExists(ctx, func(snap *snapshot) error {
		records, err := snap.sweeps()
		for _, r := range records {
			sweeps = append(sweeps, r.Sweep)
		}
		return err
	})
	return sweeps, err
}

func (s *snapshot) sweeps() ([]*sweepRecord, error) {
	records, err := getHistory[sweepRecord](s, sweepsBucket)
	slices.SortStableFunc(records, func(a, b *sweepRecord) int { return cmp.Compare(b.Asked, a.Asked) })
	return records, err
}
