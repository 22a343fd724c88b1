// Package storage keeps artifacts, the results that name them, runs and sweeps in one bbolt file.
//
// An artifact is a stored value, such as a table of ratings or a model, named by the hash of its bytes.
// A result says which artifacts one computation made, under a key that names the computation. A run is a
// list of results, and so is a sweep.
//
// The file is opened for each operation, so any number of goroutines and processes may share it.
// Everything read is checked before it is decoded. docs/store.md gives the format and the locks.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

// Store is a store file, which need not exist yet.
type Store struct {
	path string

	// These queue the goroutines of one process, which then need not poll the file locks.
	writing chan struct{} // full while one of them is the writer
	access  sync.RWMutex  // held by readers, or by the writer for a commit

	audited stamp // the file as last found sound; guarded by writing

	holding  sync.Mutex // guards holds and holdFile
	holds    int
	holdFile *lockFile
}

// At returns the store at path without touching it. The first write creates the file.
func At(path string) *Store {
	return &Store{path: path, writing: make(chan struct{}, 1)}
}

// Path is the path given to At.
func (s *Store) Path() string { return s.path }

// realPath follows symbolic links, even dangling ones, so that all names of a store share its locks.
func (s *Store) realPath() string {
	const mostLinks = 40 // as in Linux; it ends a loop
	path := s.path
	for range mostLinks {
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(link) {
			folder, _ := filepath.Split(path)
			link = folder + link // not Join, which would misread ".." after a linked folder
		}
		path = link
	}
	return path
}

// read calls look with the last commit, under the shared lock. The first flaw that it meets is an error.
func (s *Store) read(ctx context.Context, look func(*snapshot) error) error {
	return s.inspect(ctx, nil, look)
}

// readIfExists is read for a question to which a missing store is an empty one.
func (s *Store) readIfExists(ctx context.Context, look func(*snapshot) error) error {
	err := s.read(ctx, look)
	if errors.Is(err, ErrNoStore) {
		return nil
	}
	return err
}

// inspect is read that, given a log, adds flaws to it and goes on with whatever can be reached.
func (s *Store) inspect(ctx context.Context, flaws *flawLog, look func(*snapshot) error) error {
	wait := newWait(ctx)
	s.access.RLock()
	defer s.access.RUnlock()
	file, err := openShared(wait, s.realPath())
	if err != nil {
		return s.explain(err)
	}
	defer filelock.Close(file)
	snap, err := newSnapshot(file, flaws)
	if err != nil {
		return s.explain(err)
	}
	return s.explain(look(snap))
}

// openShared opens a store under its shared lock. It lets a waiting writer go first, for a while.
func openShared(wait wait, path string) (*os.File, error) {
	var opened *os.File
	err := wait.until(func() error {
		if wait.elapsed() < courtesy && isLocked(path+waitSuffix) {
			return filelock.ErrLocked
		}
		file, err := openStore(path, os.O_RDONLY)
		if err != nil {
			return err
		}
		if err := tryLock(file, filelock.Shared); err != nil {
			file.Close()
			return err
		}
		opened = file
		return nil
	})
	return opened, err
}

// openStore opens path if it could be a store.
func openStore(path string, flag int) (*os.File, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrNoStore
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is a folder or a device, not a file")
	case info.Size() < boltfile.MinSize:
		return nil, unreadable(fmt.Sprintf("it has only %d bytes", info.Size()))
	}
	return os.OpenFile(path, flag, 0)
}
