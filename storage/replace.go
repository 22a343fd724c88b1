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

	"github.com/cofipipe/cofipipe/storage/internal/boltfile"
	"github.com/cofipipe/cofipipe/storage/internal/filelock"
)

// replace builds a store beside path and renames it to path, so that a kill leaves either the old
// file or the new one. Only the writer may call it.
func replace(ctx context.Context, path string, fill func(*writer) error) error {
	if err := removeUnfinishedStore(path); err != nil {
		return err
	}
	temporary := path + newSuffix
	defer os.Remove(temporary)
	if err := createEmpty(temporary); err != nil {
		return err
	}
	if old, err := os.Stat(path); err == nil {
		if err := os.Chmod(temporary, old.Mode()); err != nil {
			return err
		}
	}
	if err := fillStore(ctx, temporary, fill); err != nil {
		return err
	}
	if err := renameStore(ctx, temporary, path); err != nil {
		return err
	}
	syncFolder(filepath.Dir(path))
	return nil
}

// removeUnfinishedStore removes what a killed replace has left.
func removeUnfinishedStore(path string) error {
	err := os.Remove(path + newSuffix)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func createEmpty(path string) error {
	db, err := boltfile.OpenForWriting(path, 0)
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
			sealed, err := seal(storeBucket, key, number)
			if err != nil {
				return err
			}
			if err := tx.Bucket([]byte(storeBucket)).Put([]byte(key), sealed); err != nil {
				return err
			}
		}
		return nil
	})
}

// fillStore writes to a store that nobody else knows of.
func fillStore(ctx context.Context, path string, fill func(*writer) error) error {
	w, err := openWriter(ctx, path, new(sync.RWMutex))
	if err != nil {
		return err
	}
	defer w.file.Close()
	if err := fill(w); err != nil {
		return err
	}
	return w.commit()
}

// renameStore waits for the old file's readers on Windows, which cannot replace a file that is open.
func renameStore(ctx context.Context, from, to string) error {
	return newWait(ctx).untilReadersLeave(to, func() error {
		err := os.Rename(from, to)
		if hasCode(err, inUseCodes) {
			return filelock.ErrLocked
		}
		return err
	})
}

func syncFolder(path string) {
	folder, err := os.Open(path)
	if err != nil {
		return
	}
	defer folder.Close()
	_ = folder.Sync() // not every system can sync a folder
}

// compact copies the store to a file without the free pages, unless they are few.
// Readers go on meanwhile. Other writers open the file only once they have the lock, so they get the new one.
func compact(ctx context.Context, path string) error {
	const fewBytes = 16 * boltfile.PageSize // a new file has about this much free
	file, err := openStore(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	old, err := newSnapshot(file, nil)
	if err != nil {
		return err
	}
	freeBytes, err := old.pages.FreeBytes()
	if err != nil || freeBytes <= fewBytes {
		return err
	}
	return replace(ctx, path, func(w *writer) error {
		defer file.Close() // before the rename, for Windows
		return w.copyAll(old)
	})
}

func (w *writer) copyAll(from *snapshot) error {
	for _, bucket := range bucketNames {
		entries, err := from.entries(bucket)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			if err := w.copyEntry(from, bucket, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) copyEntry(from *snapshot, bucket string, entry boltfile.Entry) error {
	if bucket == piecesBucket {
		err := w.copyPiece(from, Hash(entry.Key))
		if errors.Is(err, errBadPiece) {
			return nil // a corrupt piece is worth no more than a missing one
		}
		return err
	}
	sealed := from.pages.Bytes(entry.Value)
	if sealed == nil {
		return fmt.Errorf("record %q of its %s cannot be read", entry.Key, bucket)
	}
	w.putSealed(bucket, entry.Key, sealed)
	return nil
}
