package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// Files beside the store. Each exists only while it is in use, or after a kill until the next use.
const (
	lockSuffix = ".lock"      // locked by the one writer
	waitSuffix = ".wait"      // locked by that writer while readers keep it out
	holdSuffix = ".hold-"     // and a random name: locked by a holder
	newSuffix  = ".new-store" // a store being created or compacted
)

const (
	patience = 30 * time.Second       // for a lock, before ErrBusy
	courtesy = 250 * time.Millisecond // how long a reader lets a waiting writer go first
	tryOnce  = time.Nanosecond        // as bbolt's timeout: its own polls are 50 ms apart, and miss short gaps
)

// wait is one operation's wait for its locks.
type wait struct {
	ctx   context.Context
	start time.Time
}

func newWait(ctx context.Context) wait { return wait{ctx, time.Now()} }

func (w wait) elapsed() time.Duration { return time.Since(w.start) }

// until repeats try while it returns ErrBusy.
func (w wait) until(try func() error) error {
	// Windows refuses, for a moment, files that another process has open or is deleting.
	const accessDenied, sharingViolation, moment = 5, 32, 5 * time.Second
	for w.ctx.Err() == nil {
		err := try()
		busy := err == ErrBusy && w.elapsed() < patience
		refused := isWindowsError(err, accessDenied, sharingViolation) && w.elapsed() < moment
		if !busy && !refused {
			return err
		}
		time.Sleep(time.Millisecond)
	}
	return w.ctx.Err()
}

func isWindowsError(err error, codes ...syscall.Errno) bool {
	code, ok := errors.AsType[syscall.Errno](err)
	return ok && runtime.GOOS == "windows" && slices.Contains(codes, code)
}

// lockFile is a file that exists to be locked. The system unlocks it when its process dies.
type lockFile struct{ *flock.Flock }

func (w wait) lock(path string) (*lockFile, error) {
	lock := flock.New(path, flock.SetPermissions(0o666))
	err := w.until(func() error {
		if locked, err := lock.TryLock(); err != nil {
			return err
		} else if !locked {
			return ErrBusy
		}
		// The last owner may have removed the file between our opening and our locking it.
		opened, _ := lock.Stat()
		if named, _ := os.Stat(path); !os.SameFile(opened, named) {
			lock.Unlock()
			return ErrBusy
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return &lockFile{lock}, nil
}

// release removes the file while it is still ours. Windows removes only files that nobody has open,
// so there it is both necessary and safe to unlock first.
func (l *lockFile) release() {
	err := os.Remove(l.Path())
	l.Unlock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		os.Remove(l.Path())
	}
}

// isLocked tells whether a live process has the lock file at path. It creates nothing.
func isLocked(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer probe.Unlock()
	free, err := probe.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// exclusively calls work, with the store's real path, as its only writer. Readers are not kept out.
func (s *Store) exclusively(ctx context.Context, work func(path string) error) error {
	wait := newWait(ctx)
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	path := s.target()
	lock, err := wait.lock(path + lockSuffix)
	if err != nil {
		return s.explain(err)
	}
	defer lock.release()
	return s.explain(work(path))
}
