package storage

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// The statuses of a run.
const (
	StatusRunning     = "running"
	StatusInterrupted = "interrupted"
	StatusFailed      = "failed"
	StatusPartial     = "partial" // it did all that was asked, which was not enough to have a score
	StatusDone        = "done"
)

// Step is a result as one run came by it.
type Step struct {
	Result
	Cached bool
}

// Run is one passage through the stages.
type Run struct {
	Number     int
	Identity   Key // the same settings on the same data have the same identity
	Tags       []string
	Settings   map[string]string
	Steps      []Step
	Status     string
	Problem    string // why it failed
	Checkpoint Key    // of the stage that it is in, or stopped in
	Target     string // the last stage asked for
	Created    time.Time

	Chosen      []string          // the settings that the user named
	PendingTag  string            // another run's tag, which moves here once this one is done
	Files       map[string]string // the content hash of each file read, by the name of its setting
	ResumedFrom int               // the iteration from which its fit was continued, if any
	Folder      string            // where it was last exported
}

type runRecord struct {
	Run    Run
	Asked  int64  // orders runs by recency
	Holder string // the hold of the process that runs it
}

// Runs lists the runs, the most recently asked for first.
// A run is StatusRunning only while the Hold under which it was started lasts; then it is StatusInterrupted.
func (s *Store) Runs(ctx context.Context) (runs []Run, err error) {
	err = s.read(ctx, func(snap *snapshot) error {
		records, err := snap.runs()
		runs = runsOf(records)
		return err
	})
	return runs, err
}

func (s *snapshot) runs() ([]*runRecord, error) {
	records, err := getHistory[runRecord](s, runsBucket)
	for _, r := range records {
		upgradeRun(&r.Run)
		if r.Run.Status == StatusRunning && !isLocked(s.file.Name()+holdSuffix+r.Holder) {
			r.Run.Status = StatusInterrupted
		}
	}
	slices.SortStableFunc(records, func(a, b *runRecord) int { return cmp.Compare(b.Asked, a.Asked) })
	return records, err
}

func runsOf(records []*runRecord) []Run {
	runs := make([]Run, len(records))
	for i, r := range records {
		runs[i] = r.Run
	}
	return runs
}

// StartRun stores run as the most recent, and fills in its Number, Created and Tags.
//
// It takes the place of the stored run with its Identity; else of the one with its Number, unless that
// is done or running; else it gets a number that was never used. Its Tags leave any other run.
func (s *Store) StartRun(ctx context.Context, run *Run) error {
	started := *run
	err := s.write(ctx, func(w *writer) error {
		records, err := w.runs()
		if err != nil {
			return err
		}
		if before := predecessor(records, run); before != nil {
			started.Number, started.Created, started.Tags = before.Run.Number, before.Run.Created, before.Run.Tags
		} else {
			if started.Number, err = w.nextRun(); err != nil {
				return err
			}
			w.put(storeBucket, nextRunKey, started.Number+1)
			started.Created, started.Tags = time.Now().Round(0), nil
		}
		started.Tags = union(started.Tags, run.Tags)
		asked := time.Now().UnixNano()
		for _, other := range records {
			asked = max(asked, other.Asked+1) // whatever the clock says
			if kept := without(other.Run.Tags, run.Tags); len(kept) < len(other.Run.Tags) {
				other.Run.Tags = kept
				w.putRun(other)
			}
		}
		w.putRun(&runRecord{started, asked, s.holderName()})
		return nil
	})
	if err == nil {
		*run = started
	}
	return err
}

func predecessor(records []*runRecord, run *Run) *runRecord {
	if same := runWith(records, run.Identity); same != nil {
		return same
	}
	for _, r := range records {
		// Of two processes that continue one partial run, the second must not replace the first's work.
		if r.Run.Number == run.Number && r.Run.Status != StatusDone && r.Run.Status != StatusRunning {
			return r
		}
	}
	return nil
}

func runWith(records []*runRecord, identity Key) *runRecord {
	for _, r := range records {
		if r.Run.Identity == identity {
			return r
		}
	}
	return nil
}

// UpdateRun stores the progress of a started run. Its recency and its stored tags stay as they are.
func (s *Store) UpdateRun(ctx context.Context, run *Run) error {
	return s.write(ctx, func(w *writer) error {
		stored, err := get[runRecord](w.snapshot, runsBucket, strconv.Itoa(run.Number))
		if stored == nil {
			return cmp.Or(err, fmt.Errorf("run %d is not stored", run.Number))
		}
		updated := runRecord{*run, stored.Asked, s.holderName()}
		updated.Run.Tags, updated.Run.Created = stored.Run.Tags, stored.Run.Created
		w.putRun(&updated)
		return nil
	})
}

// Tag gives a tag to the run with this number, and takes it from any other run.
func (s *Store) Tag(ctx context.Context, number int, tag string) error {
	return s.write(ctx, func(w *writer) error {
		records, err := w.runs()
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(records, func(r *runRecord) bool { return r.Run.Number == number }) {
			return fmt.Errorf("run %d is not stored", number)
		}
		for _, r := range records {
			hasTag := slices.Contains(r.Run.Tags, tag)
			switch {
			case r.Run.Number == number && !hasTag:
				r.Run.Tags = append(r.Run.Tags, tag)
				w.putRun(r)
			case r.Run.Number != number && hasTag:
				r.Run.Tags = without(r.Run.Tags, []string{tag})
				w.putRun(r)
			}
		}
		return nil
	})
}

func (w *writer) putRun(r *runRecord) { w.put(runsBucket, strconv.Itoa(r.Run.Number), r) }

// nextRun is the lowest number that no run has ever had.
func (s *snapshot) nextRun() (int, error) {
	next, err := get[int](s, storeBucket, nextRunKey)
	if next == nil {
		return 0, cmp.Or(err, s.flaw("its count of runs is corrupt"))
	}
	return *next, nil
}

// union appends to a copy of list what it lacks of more.
func union[T comparable](list, more []T) []T {
	list = slices.Clone(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func without(list, unwanted []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(unwanted, item) })
}
