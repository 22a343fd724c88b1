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
	Leak        string            // how its fit may have seen its test rows, if it may
	PendingTag  string            // another run's tag, which moves here once this one is done
	Files       map[string]string // the content hash of each file read, by the name of its setting
	ResumedFrom int               // the iteration from which its fit was continued, if any
	Folder      string            // where it was last exported
}

type runRecord struct {
	Run    Run
	Asked  int64  // when it was last asked for, in Unix nanoseconds
	Holder string // the hold of the process that runs it
	// PastCheckpoints are the keys that Run.Checkpoint has had. They tell Prune which checkpoints are no sweep's.
	PastCheckpoints []Key `msgpack:",omitempty"`
}

func (r *runRecord) key() string { return strconv.Itoa(r.Run.Number) }

// checkpoints lists the keys under which the run may have stored a checkpoint.
func (r *runRecord) checkpoints() []Key {
	if r.Run.Checkpoint == "" {
		return r.PastCheckpoints
	}
	return union(r.PastCheckpoints, []Key{r.Run.Checkpoint})
}

// succeed gives r what a run keeps through all its changes, from its stored record.
func (r *runRecord) succeed(stored *runRecord) {
	r.Run.Number = stored.Run.Number
	r.Run.Created = stored.Run.Created
	r.Run.Tags = stored.Run.Tags
	r.Asked = stored.Asked
	r.PastCheckpoints = union(r.PastCheckpoints, stored.checkpoints())
}

// Runs lists the runs, the most recently asked for first.
// A run is StatusRunning only while the Hold under which it was started lasts; then it is StatusInterrupted.
func (s *Store) Runs(ctx context.Context) ([]Run, error) {
	var runs []Run
	err := s.read(ctx, func(snap *snapshot) error {
		records, err := snap.runs()
		runs = runsOf(records)
		return err
	})
	return runs, err
}

// runs returns the records of the runs, the most recently asked for first.
func (s *snapshot) runs() ([]*runRecord, error) {
	records, err := getHistory[runRecord](s, runsBucket)
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		upgradeRun(&r.Run)
		if r.Run.Status == StatusRunning && !isLocked(holdPath(s.file.Name(), r.Holder)) {
			r.Run.Status = StatusInterrupted
		}
	}
	slices.SortStableFunc(records, func(a, b *runRecord) int { return cmp.Compare(b.Asked, a.Asked) })
	return records, nil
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
	started := &runRecord{Run: *run, Holder: s.holderName()}
	err := s.write(ctx, func(w *writer) error {
		records, err := w.runs()
		if err != nil {
			return err
		}
		if err := w.identify(started, predecessor(records, run)); err != nil {
			return err
		}
		started.Asked = time.Now().UnixNano()
		if len(records) > 0 {
			started.Asked = max(started.Asked, records[0].Asked+1) // whatever the clock says
		}
		for _, tag := range run.Tags {
			w.moveTag(records, started, tag)
		}
		w.putRun(started)
		return nil
	})
	if err != nil {
		return err
	}
	*run = started.Run
	return nil
}

// identify gives a starting run the place of its predecessor or, if that is nil, a new number.
func (w *writer) identify(started, predecessor *runRecord) error {
	if predecessor != nil {
		started.succeed(predecessor)
		return nil
	}
	number, err := w.nextRun()
	if err != nil {
		return err
	}
	w.put(storeBucket, nextRunKey, number+1)
	started.Run.Number = number
	started.Run.Created = time.Now().Round(0)
	started.Run.Tags = nil
	return nil
}

// predecessor returns the record whose place a starting run takes, or nil.
func predecessor(records []*runRecord, run *Run) *runRecord {
	if same := runWithIdentity(records, run.Identity); same != nil {
		return same
	}
	// Of two processes that continue one partial run, the second must not replace the first's work.
	continued := first(records, func(r *runRecord) bool { return r.Run.Number == run.Number })
	if continued == nil || continued.Run.Status == StatusDone || continued.Run.Status == StatusRunning {
		return nil
	}
	return continued
}

func runWithIdentity(records []*runRecord, identity Key) *runRecord {
	return first(records, func(r *runRecord) bool { return r.Run.Identity == identity })
}

// UpdateRun stores the progress of a started run. Its recency and its stored tags stay as they are.
func (s *Store) UpdateRun(ctx context.Context, run *Run) error {
	updated := &runRecord{Run: *run, Holder: s.holderName()}
	return s.write(ctx, func(w *writer) error {
		stored, err := get[runRecord](w.snapshot, runsBucket, updated.key())
		if err != nil {
			return err
		}
		if stored == nil {
			return fmt.Errorf("run %d is not stored", run.Number)
		}
		updated.succeed(stored)
		w.putRun(updated)
		return nil
	})
}

// moveTag adds a tag to target, and stores any other run without it.
func (w *writer) moveTag(records []*runRecord, target *runRecord, tag string) {
	for _, r := range records {
		if at := slices.Index(r.Run.Tags, tag); at >= 0 && r.Run.Number != target.Run.Number {
			r.Run.Tags = slices.Delete(r.Run.Tags, at, at+1)
			w.putRun(r)
		}
	}
	target.Run.Tags = union(target.Run.Tags, []string{tag})
}

func (w *writer) putRun(r *runRecord) { w.put(runsBucket, r.key(), r) }

// nextRun is the lowest number that no run has ever had.
func (s *snapshot) nextRun() (int, error) {
	next, err := get[int](s, storeBucket, nextRunKey)
	if err != nil {
		return 0, err
	}
	if next == nil {
		return 0, s.flaws.report("its count of runs is corrupt")
	}
	return *next, nil
}

// first returns the first record that matches, or nil.
func first[T any](records []*T, matches func(*T) bool) *T {
	if at := slices.IndexFunc(records, matches); at >= 0 {
		return records[at]
	}
	return nil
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
