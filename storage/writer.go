package storage

import (
	"context"
	"errors"
	"os"
	"sync"

	bolt "go.etcd.io/bbolt"

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
)

const (
	// batchSize bounds the pieces in one commit, and so its memory and how long it keeps readers out.
	batchSize = 4 << 20
	// pageFill is how full bbolt leaves a page that it splits. Its default, a half, suits busier trees.
	pageFill = 0.9
	// mapSlack is room in the mapping for the pages of the trees that a commit rewrites.
	mapSlack = 1 << 20
)

// writer gathers changes, and commits them together. Its snapshot shows the last commit.
type writer struct {
	*snapshot
	ctx    context.Context
	access *sync.RWMutex // keeps this process's readers out during a commit

	changes      []func(*bolt.Tx) error
	pendingBytes int           // that the changes add
	wholePieces  map[Hash]bool // found whole, or among the changes
	scratch      []byte        // holds pieces until the commit
	sealErr      error         // from encoding a record; it fails the commit
}

// stamp tells whether a file has changed.
type stamp struct {
	meta     boltfile.Meta
	size     int64
	modified int64
}

// write calls change as the only writer, and commits what it asks for. It creates the store if need be.
func (s *Store) write(ctx context.Context, change func(*writer) error) error {
	return s.asWriter(ctx, func(path string) error { return s.writeLocked(ctx, path, change) })
}

// writeLocked is write for a caller that is the writer already.
func (s *Store) writeLocked(ctx context.Context, path string, change func(*writer) error) error {
	w, err := s.openOrCreate(ctx, path)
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

func (s *Store) openOrCreate(ctx context.Context, path string) (*writer, error) {
	w, err := openWriter(ctx, path, &s.access)
	if !errors.Is(err, ErrNoStore) {
		return w, err
	}
	leaveEmpty := func(*writer) error { return nil }
	if err := replace(ctx, path, leaveEmpty); err != nil {
		return nil, err
	}
	return openWriter(ctx, path, &s.access)
}

func openWriter(ctx context.Context, path string, access *sync.RWMutex) (*writer, error) {
	var file *os.File
	err := newWait(ctx).until(func() (err error) {
		file, err = openStore(path, os.O_RDWR)
		return err
	})
	if err != nil {
		return nil, err
	}
	snap, err := newSnapshot(file, nil)
	if err != nil {
		file.Close()
		return nil, err
	}
	return &writer{snapshot: snap, ctx: ctx, access: access, wholePieces: map[Hash]bool{}}, nil
}

func (w *writer) stamp() stamp {
	now := stamp{meta: w.pages.Meta}
	if info, err := w.file.Stat(); err == nil {
		now.size = info.Size()
		now.modified = info.ModTime().UnixNano()
	}
	return now
}

func (w *writer) put(bucket, key string, record any) {
	sealed, err := seal(bucket, key, record)
	w.sealErr = errors.Join(w.sealErr, err)
	w.putSealed(bucket, key, sealed)
}

func (w *writer) putSealed(bucket, key string, sealed []byte) {
	w.pendingBytes += len(sealed)
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		b := tx.Bucket([]byte(bucket))
		b.FillPercent = pageFill
		return b.Put([]byte(key), sealed)
	})
}

func (w *writer) remove(bucket, key string) {
	w.changes = append(w.changes, func(tx *bolt.Tx) error {
		if bucket == piecesBucket {
			return deletePiece(tx, Hash(key))
		}
		return tx.Bucket([]byte(bucket)).Delete([]byte(key))
	})
}

// commitIfFull commits a full batch. Callers add pieces before the records that name them.
func (w *writer) commitIfFull() error {
	if w.pendingBytes < batchSize {
		return w.ctx.Err()
	}
	return w.commit()
}

// commit writes the changes, and moves the snapshot on to them.
func (w *writer) commit() error {
	if w.sealErr != nil || len(w.changes) == 0 {
		return w.sealErr
	}
	if w.format < formatVersion { // so that an older cofipipe refuses the file, and does not misread it
		w.put(storeBucket, formatKey, formatVersion)
	}
	commitErr := w.transact()
	w.changes = nil
	w.pendingBytes = 0
	w.scratch = w.scratch[:0]

	snap, err := newSnapshot(w.file, nil)
	if err != nil {
		return errors.Join(commitErr, err)
	}
	w.snapshot = snap
	if end := w.pages.End(); w.pages.Size > end {
		_ = w.file.Truncate(end) // gives back what bbolt took in advance, or for a commit that failed
	}
	return commitErr
}

// transact applies the changes. It is the only time at which readers are kept out.
func (w *writer) transact() error {
	wait := newWait(w.ctx)
	w.access.Lock()
	defer w.access.Unlock()
	path := w.file.Name()
	mapSize := int(w.pages.End()) + 2*w.pendingBytes + mapSlack
	var db *bolt.DB
	err := wait.untilReadersLeave(path, func() (err error) {
		db, err = boltfile.OpenForWriting(path, mapSize)
		return err
	})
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
