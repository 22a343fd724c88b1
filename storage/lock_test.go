package storage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

// Two Stores at one path share nothing but the file locks, just as two processes do.
func TestManyUsersLoseNothing(t *testing.T) {
	const writers, runsEach = 6, 6
	s := newStore(t)
	var writing sync.WaitGroup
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
	meanwhile, stop := context.WithCancel(t.Context())
	var upkeep sync.WaitGroup
	upkeep.Go(func() { repeat(meanwhile, t, At(s.Path()), pruneWaste) })
	upkeep.Go(func() { repeat(meanwhile, t, At(s.Path()), checkWhole) })
	writing.Wait()
	stop()
	upkeep.Wait()

	runs := must(s.Runs(t.Context()))
	equal(t, "runs", len(runs), writers*runsEach)
	for _, run := range runs {
		equal(t, "artifact", load(s, output(&run, 1)).Name, run.Settings["name"])
	}
}

// repeat does work until ctx ends.
func repeat(ctx context.Context, t *testing.T, s *Store, work func(context.Context, *Store) error) {
	for {
		err := work(ctx, s)
		if ctx.Err() != nil {
			return
		}
		if err != nil && !errors.Is(err, ErrNoStore) {
			t.Error(err)
		}
		time.Sleep(time.Millisecond)
	}
}

func pruneWaste(ctx context.Context, s *Store) error {
	_, err := s.Prune(ctx, PruneOptions{})
	return err
}

func checkWhole(ctx context.Context, s *Store) error {
	report, err := s.Check(ctx)
	if err == nil && report.Problems != nil {
		return fmt.Errorf("%q", report.Problems)
	}
	return err
}

func TestWriterQueuedBehindCompactionKeepsItsCommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		putRun(s, "large", newSample(1, 100_000))
		var queued sync.WaitGroup
		chooseSlowly := func([]Run) ([]int, error) {
			queued.Go(func() { ok(At(s.Path()).StartRun(t.Context(), &Run{Identity: "queued"})) })
			time.Sleep(refusalPatience + time.Second)
			return []int{1}, nil
		}
		must(s.Prune(t.Context(), PruneOptions{Choose: chooseSlowly}))
		queued.Wait()
		equal(t, "runs", numbers(s), []int{2})
	})
}

// Windows cannot replace a file that a reader has open.
func TestCompactionOutwaitsAReader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		putRun(s, "kept", newSample(1, 10))
		putCheckpoint(s, "fit", 1, newSample(2, 100_000))
		ok(s.DropCheckpoint(t.Context(), "fit")) // so the prune has nothing to commit, but much to give back

		reader := must(openShared(newWait(t.Context()), s.Path()))
		var reading sync.WaitGroup
		reading.Go(func() {
			time.Sleep(refusalPatience + time.Second)
			filelock.Close(reader)
		})
		plan := must(s.Prune(t.Context(), PruneOptions{}))
		reading.Wait()
		equal(t, "shrunk", sizeOf(s) < plan.BytesBefore/4, true)
	})
}

func TestReaderKeepsCommitsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStore(t)
		putRun(s, "a")
		reader := must(openShared(newWait(t.Context()), s.Path()))
		defer filelock.Close(reader)
		equal(t, "runs for a second reader", numbers(s), []int{1})

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		wantKind(t, s.PutSweep(ctx, Sweep{Identity: "s"}), context.DeadlineExceeded)
	})
}

func TestCommitKeepsReadersOutUntilTheirPatienceEnds(t *testing.T) {
	s := newStore(t)
	putRun(s, "a")
	committing := must(bolt.Open(s.Path(), 0, nil))
	defer committing.Close()
	longAgo := time.Now().Add(-patience)
	_, err := openShared(wait{ctx: t.Context(), start: longAgo}, s.Path())
	wantKind(t, err, ErrBusy)
}

// Windows refuses a lock file for a moment while its last owner removes it.
func TestRefusalIsRetriedHoweverLongTheQueue(t *testing.T) {
	const refusal = syscall.Errno(32)
	setForTest(t, &inUseCodes, []syscall.Errno{refusal})
	synctest.Test(t, func(t *testing.T) {
		const queued = 2 * refusalPatience
		w := newWait(t.Context())
		err := w.until(func() error {
			switch {
			case w.elapsed() < queued:
				return filelock.ErrLocked
			case w.elapsed() < queued+time.Second:
				return refusal
			default:
				return nil
			}
		})
		equal(t, "error after a short refusal", err, nil)
		wantKind(t, newWait(t.Context()).until(func() error { return refusal }), refusal)
	})
}

func setForTest[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

// lockAsNFS grants an exclusive lock only on a file that is open for writing.
func lockAsNFS(file *os.File, kind filelock.Kind) error {
	if kind == filelock.Exclusive {
		info := must(file.Stat())
		if err := file.Truncate(info.Size()); err != nil {
			return syscall.EBADF
		}
	}
	return filelock.Try(file, kind)
}

func TestEveryOperationWorksUnderTheRuleOfNFS(t *testing.T) {
	setForTest(t, &systemLock, lockAsNFS)
	ctx := t.Context()
	s := newStore(t)
	putRun(s, "a", newSample(1, 100_000))
	putRun(s, "b", newSample(2, 10))
	ok(s.PutSweep(ctx, Sweep{Identity: "sweep"}))
	equal(t, "pruned", must(s.Prune(ctx, choose(1))).Runs, []int{1})
	equal(t, "merged", must(newStore(t).Merge(ctx, s)).Runs, 1)
	ok(checkWhole(ctx, s))
}

func TestFileSystemWithoutLocksIsNamed(t *testing.T) {
	s := At(filepath.Join(t.TempDir(), "test.db"))
	putRun(s, "a")
	for _, code := range noLocksCodes {
		setForTest(t, &systemLock, func(*os.File, filelock.Kind) error { return code })
		_, readErr := s.Runs(t.Context())
		_, holdErr := s.Hold(t.Context())
		for _, err := range []error{readErr, holdErr, s.PutSweep(t.Context(), Sweep{Identity: "s"})} {
			wantError(t, err, "cannot use "+s.Path()+": its file system has no file locks")
		}
	}
}

func TestNoRoomIsRecognisedInTheTextOfAnError(t *testing.T) {
	s := At("test.db")
	for _, code := range noRoomCodes {
		cause := &os.PathError{Op: "truncate", Path: s.Path(), Err: code}
		err := s.explain(fmt.Errorf("mmap allocate error: %s", cause)) // as bbolt words it
		wantError(t, err, "no room for test.db")
	}
}
