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
	Sweep  Sweep
	Asked  int64  // when it was last stored, in Unix nanoseconds
	Holder string `msgpack:",omitempty"` // the hold of the process that stored it
}

func (r *sweepRecord) isFinished() bool { return r.Sweep.Winner != "" }

// PutSweep stores sweep as the most recent, in place of any with its Identity.
func (s *Store) PutSweep(ctx context.Context, sweep Sweep) error {
	holder := s.holderName()
	return s.write(ctx, func(w *writer) error {
		records, err := w.sweeps()
		if err != nil {
			return err
		}
		asked := time.Now().UnixNano()
		if len(records) > 0 {
			asked = max(asked, records[0].Asked+1) // whatever the clock says
		}
		w.putSweep(&sweepRecord{Sweep: sweep, Asked: asked, Holder: holder})
		return nil
	})
}

func (w *writer) putSweep(r *sweepRecord) { w.put(sweepsBucket, string(r.Sweep.Identity), r) }

// Sweeps lists the sweeps, the most recent first. A missing store has none.
func (s *Store) Sweeps(ctx context.Context) ([]Sweep, error) {
	var sweeps []Sweep
	err := s.readIfExists(ctx, func(snap *snapshot) error {
		records, err := snap.sweeps()
		for _, r := range records {
			sweeps = append(sweeps, r.Sweep)
		}
		return err
	})
	return sweeps, err
}

// SweepState is a sweep, and where it stands among the runs.
type SweepState struct {
	Sweep
	Status    string // StatusRunning, StatusInterrupted or StatusDone
	Asked     time.Time
	LaterRuns []Key // of an unfinished sweep: the identities of the runs asked for since, the most recent first
}

// SweepStates is Sweeps with their states.
func (s *Store) SweepStates(ctx context.Context) ([]SweepState, error) {
	var states []SweepState
	err := s.readIfExists(ctx, func(snap *snapshot) error {
		records, err := snap.sweeps()
		if err != nil || len(records) == 0 {
			return err
		}
		runs, err := snap.runs()
		for _, r := range records {
			states = append(states, snap.stateOf(r, runs))
		}
		return err
	})
	return states, err
}

func (s *snapshot) stateOf(r *sweepRecord, runs []*runRecord) SweepState {
	state := SweepState{Sweep: r.Sweep, Status: StatusDone, Asked: time.Unix(0, r.Asked)}
	if r.isFinished() {
		return state
	}
	state.Status = StatusInterrupted
	if isLocked(holdPath(s.file.Name(), r.Holder)) {
		state.Status = StatusRunning
	}
	for _, run := range runs {
		if run.Asked > r.Asked {
			state.LaterRuns = append(state.LaterRuns, run.Run.Identity)
		}
	}
	return state
}

// sweeps returns the records of the sweeps, the most recent first.
func (s *snapshot) sweeps() ([]*sweepRecord, error) {
	records, err := getHistory[sweepRecord](s, sweepsBucket)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(records, func(a, b *sweepRecord) int { return cmp.Compare(b.Asked, a.Asked) })
	return records, nil
}
