package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

// Files beside the store. Each exists only while it is in use, or after a kill until the next use.
const (
	lockSuffix = ".lock"      // locked by the one writer
	waitSuffix = ".wait"      // locked by that writer while readers keep it out
	holdSuffix = ".hold-"     // and a random name: locked by a holder
	newSuffix  = ".new-store" // a store being created or compacted
)

var errNoLocks = errors.New("its file system has no file locks")

// systemLock is a variable so that tests can apply the rules of other file systems.
var systemLock = filelock.Try

func tryLock(file *os.File, kind filelock.Kind) error {
	err := systemLock(file, kind)
	if hasCode(err, noLocksCodes) {
		return fmt.Errorf("%w (%w)", errNoLocks, err)
	}
	return err
}

// asWriter calls work, with the store's real path, as its only writer. Readers are not kept out.
func (s *Store) asWriter(ctx context.Context, work func(path string) error) error {
	wait := newWait(ctx)
	select {
	case s.writing <- struct{}{}:
		defer func() { <-s.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	path := s.realPath()
	lock, err := wait.lock(path + lockSuffix)
	if err != nil {
		return s.explain(err)
	}
	defer lock.release()
	return s.explain(work(path))
}

// lockFile is an empty file that exists to be locked. The system unlocks it when its process dies.
type lockFile struct{ file *os.File }

// lock creates the lock file at path if need be, and waits for its exclusive lock.
func (w wait) lock(path string) (*lockFile, error) {
	var lock *lockFile
	err := w.until(func() (err error) {
		lock, err = tryLockFile(path)
		return err
	})
	return lock, err
}

func tryLockFile(path string) (*lockFile, error) {
	file, err := openLockFile(path)
	if err != nil {
		return nil, err
	}
	if err := tryLock(file, filelock.Exclusive); err != nil {
		file.Close()
		return nil, err
	}
	// The last owner may have removed the file between our opening and our locking it.
	opened, _ := file.Stat()
	named, _ := os.Stat(path)
	if !os.SameFile(opened, named) {
		filelock.Close(file)
		return nil, filelock.ErrLocked
	}
	return &lockFile{file: file}, nil
}

// openLockFile opens for writing, which NFS asks of an exclusive lock. Another user's lock file may be
// read-only to us; a local disk can still lock that.
func openLockFile(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o666)
	if errors.Is(err, fs.ErrPermission) {
		return os.OpenFile(path, os.O_CREATE|os.O_RDONLY, 0o666)
	}
	return file, err
}

func (l *lockFile) path() string { return l.file.Name() }

// release removes the file while it is still ours. Windows removes only files that nobody has open,
// so there it is both necessary and safe to unlock first.
func (l *lockFile) release() {
	err := os.Remove(l.path())
	filelock.Close(l.file)
	if hasCode(err, inUseCodes) {
		os.Remove(l.path())
	}
}

// isLocked tells whether a live process has the lock file at path. It creates nothing, and if it cannot
// tell it says yes.
func isLocked(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	defer filelock.Close(file)
	return tryLock(file, filelock.Shared) != nil
}
