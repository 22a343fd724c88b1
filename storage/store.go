// Package storage keeps artifacts, the results that name them, runs and sweeps in one bbolt file.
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

	bolt "go.etcd.io/bbolt"
)

// Store is a store file, which need not exist yet.
type Store struct {
	path string

	// These queue the goroutines of one process, which then need not poll the file locks.
	writing chan struct{}
	access  sync.RWMutex

	audited stamp // the file as last found sound; guarded by writing

	holding sync.Mutex
	holds   int
	holder  *lockFile
}

// At returns the store at path without touching it. The first write creates the file.
func At(path string) *Store {
	return &Store{path: path, writing: make(chan struct{}, 1)}
}

// Path is the path given to At.
func (s *Store) Path() string { return s.path }

// target follows symbolic links, even dangling ones, so that all names of a store share its locks.
func (s *Store) target() string {
	path := s.path
	for range 40 {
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

// read shows the store to look, which the first flaw in its structure stops.
func (s *Store) read(ctx context.Context, look func(*snapshot) error) error {
	return s.inspect(ctx, nil, look)
}

// inspect is read that, given a list, adds flaws to it and goes on with whatever can be reached.
func (s *Store) inspect(ctx context.Context, flaws *[]string, look func(*snapshot) error) error {
	wait := newWait(ctx)
	s.access.RLock()
	defer s.access.RUnlock()
	path := s.target()
	db, file, err := openShared(wait, path)
	if err != nil {
		return s.explain(err)
	}
	defer db.Close()
	snap, err := newSnapshot(file, flaws)
	if err == nil {
		err = look(snap)
	}
	return s.explain(err)
}

// readIfExists is read for questions to which a missing store is an empty one.
func (s *Store) readIfExists(ctx context.Context, look func(*snapshot) error) error {
	if err := s.read(ctx, look); !errors.Is(err, ErrNoStore) {
		return err
	}
	return nil
}

// openShared takes bbolt's shared lock, and returns the file under it.
func openShared(wait wait, path string) (db *bolt.DB, file *os.File, err error) {
	options := &bolt.Options{ReadOnly: true, Timeout: tryOnce, NoStatistics: true}
	options.OpenFile = func(string, int, fs.FileMode) (_ *os.File, err error) {
		file, err = openStore(path, os.O_RDONLY)
		return file, err
	}
	err = wait.until(func() (err error) {
		if wait.elapsed() < courtesy && isLocked(path+waitSuffix) {
			return ErrBusy
		}
		db, err = bolt.Open(path, 0, options)
		return boltError(err)
	})
	return db, file, err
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
	case info.Size() < 2*pageSize:
		return nil, unreadable(fmt.Sprintf("it has only %d bytes", info.Size()))
	}
	return os.OpenFile(path, flag, 0)
}
