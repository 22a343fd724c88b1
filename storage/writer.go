package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	bolt "go.etcd.io/bbolt"
)

// batchSize bounds the pieces in one commit, and so its memory and how long it keeps readers out.
const batchSize = 16 << 20

// writer gathers changes, and commits them together. Its snapshot shows the last commit.
type writer struct {
	*snapshot
	ctx    context.Context
	path   string
	access *sync.RWMutex

	changes []func(*bolt.Tx) error
	pending int           // bytes that the changes add
	added   map[Hash]bool // pieces known to be whole, or among the changes
	scratch []byte        // holds narrowed pieces until the commit
	failed  error         // of encoding a record; fails the commit
}

// stamp tells whether a file has changed.
type stamp struct {
	meta           meta
	size, modified int64
}

// write calls change as the only writer, and commits what it asks for. It creates the store if need be.
func (s *Store) write(ctx context.Context, change func(*writer) error) error {
	return s.exclusively(ctx, func(path string) error { return s.writeLocked(ctx, path, change) })
}

func (s *Store) writeLocked(ctx context.Context, path string, change func(*writer) error) error {
	w, err := openWriter(ctx, path, &s.access)
	if errors.Is(err, ErrNoStore) {
		if err = replace(ctx, path, func(*writer) error { return nil }); err == nil {
			w, err = openWriter(ctx, path, &s.access)
		}
	}
	if err != nil {
		return err
	}
	defer w.file.Close()
	if w.stamp() != s.audited {
		if _, err := w.audit(); err != nil {
			return err
		}
	}
	if err := change(w); err != nil {
		return err
	}
	if err := w.commit(); err != nil {
		return err
	}
	s.audited = w.stamp()
	return nil
}

func openWriter(ctx context.Context, path string, access *sync.RWMutex) (*writer, error) {
	file, err := openStore(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	snap, err := newSnapshot(file, nil)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &writer{snapshot: snap, ctx: ctx, path: path, access: access, added: map[Hash]bool{}}, nil
}

func (w *writer) stamp() stamp {
	now := stamp{meta: w.meta}
	if info, err := w.file.Stat(); err == nil {
		now.size, now.modified = info.Size(), info.ModTime().UnixNano()
	}
	return now
}

func (w *writer) put(bucket, key string, record any) {
	value, err := seal(bucket, key, record)
	w.failed = errors.Join(w.failed, err)
	w.putSealed(bucket, key, value)
}

func (w *writer) putSealed(bucket, key string, value []byte) {
	w.pending += len(value)
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		b.FillPercent = 0.9
		return b.Put([]byte(key), value)
	})
}

func (w *writer) remove(bucket, key string) {
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		if bucket == piecesBucket {
			return removePiece(tx, Hash(key))
		}
		return tx.Bucket([]byte(bucket)).Delete([]byte(key))
	})
}

// commitIfFull commits a full batch. Callers add pieces before the records that name them.
func (w *writer) commitIfFull() error {
	if w.pending < batchSize {
		return w.ctx.Err()
	}
	err := w.commit()
	// bbolt copies each batch into new memory. Collecting it now lets the next batch use the same
	// pages; left alone, the copies would pile up until the heap had doubled.
	runtime.GC()
	return err
}

func (w *writer) commit() error {
	if w.failed != nil || len(w.changes) == 0 {
		return w.failed
	}
	if w.format < formatVersion { // so that an older cofipipe refuses the file, and does not misread it
		w.put(storeBucket, formatKey, formatVersion)
	}
	err := w.transact()
	w.changes, w.pending, w.scratch = nil, 0, w.scratch[:0]
	snap, readErr := newSnapshot(w.file, nil)
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	w.snapshot = snap
	if w.size > w.end() {
		_ = w.file.Truncate(w.end()) // gives back what a failed or killed commit took
	}
	return err
}

// transact is the only time at which readers are kept out.
func (w *writer) transact() error {
	wait := newWait(w.ctx)
	w.access.Lock()
	defer w.access.Unlock()
	// A mapping that had to grow would make bbolt copy the whole batch once more.
	options := writeOptions(int(w.end()) + 2*w.pending + 1<<20)
	var db *bolt.DB
	var waiting *lockFile
	err := wait.until(func() (err error) {
		db, err = bolt.Open(w.path, 0o666, options)
		if err = boltError(err); err == ErrBusy && waiting == nil {
			waiting, _ = wait.lock(w.path + waitSuffix) // without it we only wait longer
		}
		return err
	})
	if waiting != nil {
		waiting.release()
	}
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Update(func(tx *bolt.Tx) error {
		for _, change := range w.changes {
			if err := change(tx); err != nil {
				return err
			}
		}
		return nil
	})
}

func writeOptions(mapSize int) *bolt.Options {
	return &bolt.Options{
		Timeout: tryOnce, PageSize: pageSize, InitialMmapSize: mapSize, NoStatistics: true,
		NoGrowSync: true, // the file grows by what is written, and the commit's own sync covers its length
	}
}

// replace builds a store beside path and renames it to path, so that a kill leaves either the old
// file or the new one. Only the writer may call it.
func replace(ctx context.Context, path string, fill func(*writer) error) error {
	temporary := path + newSuffix
	if err := os.Remove(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer os.Remove(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		if err := os.Chmod(temporary, old.Mode()); err != nil {
			return err
		}
	}
	w, err := openWriter(ctx, temporary, new(sync.RWMutex))
	if err != nil {
		return err
	}
	if err = fill(w); err == nil {
		err = w.commit()
	}
	if err := errors.Join(err, w.file.Close()); err != nil {
		return err
	}
	if err := newWait(ctx).until(func() error { return os.Rename(temporary, path) }); err != nil {
		return err
	}
	if folder, err := os.Open(filepath.Dir(path)); err == nil {
		_ = folder.Sync() // not every system can sync a folder
		folder.Close()
	}
	return nil
}

// create writes an empty store.
func create(path string) error {
	db, err := bolt.Open(path, 0o666, writeOptions(0))
	if err != nil {
		return err
	}
	defer db.Close()
	return db.Update(func(tx *bolt.Tx) error {
		for _, name := range bucketNames {
			if _, err := tx.CreateBucket([]byte(name)); err != nil {
				return err
			}
		}
		for key, number := range map[string]int{formatKey: formatVersion, nextRunKey: 1} {
			value, err := seal(storeBucket, key, number)
			if err == nil {
				err = tx.Bucket([]byte(storeBucket)).Put([]byte(key), value)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
